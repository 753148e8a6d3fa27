//! Who first wrote each line of a repository's files.
//!
//! A line is credited to the oldest commit that has it beside one of its present neighbours, in any file and with any
//! spacing. So moving, renaming and re-indenting pass no credit on, and history is read once instead of once a file.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    git::{Blobs, Commit, ObjectId, Repository},
    language::Language,
    progress::Progress,
};

/// Two lines with fewer characters between them, such as `return null; }`, could be anyone's.
const MIN_PAIR_BYTES: usize = 28;

/// Counts commits from the oldest, which is 1. Text from before them, as in a shallow clone, has age 0.
type Age = usize;

/// For each line of each file, its commit's index in `commits`, which are newest first.
pub fn trace(
    repository: &Repository,
    commits: &[Commit],
    files: &[(&str, &str)],
    progress: &dyn Progress,
) -> Result<Vec<Vec<Option<usize>>>> {
    let mut versions: BTreeMap<String, Vec<(Age, ObjectId)>> = BTreeMap::new();
    let edits = repository.edits(&commits.iter().rev().map(|commit| &commit.id).collect::<Vec<_>>())?;
    for (age, edits) in (1..).zip(edits) {
        for edit in edits.into_iter().filter(|edit| Language::of_path(&edit.path).is_some()) {
            let before = || edit.old.into_iter().map(|old| (0, old)).collect();
            versions.entry(edit.path).or_insert_with(before).extend(edit.new.map(|new| (age, new)));
        }
    }

    progress.stage("Reading its history", versions.len());
    let wanted: FxHashSet<u64> = files.par_iter().flat_map_iter(|(_, text)| pairs(text).filter_map(key)).collect();
    let blobs = repository.blobs();
    let read = |(_, versions): (&String, &Vec<_>)| {
        progress.step(1)?;
        first_ages(&blobs, versions, &wanted)
    };
    let mut ages: FxHashMap<u64, Age> = FxHashMap::default();
    for (key, age) in versions.par_iter().map(read).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        ages.entry(key).and_modify(|oldest| *oldest = age.min(*oldest)).or_insert(age);
    }

    let lines = |(path, text): &(&str, &str)| {
        let created = versions.get(*path).and_then(|versions| versions.first()).map(|version| version.0);
        let line_ages = match created {
            Some(created) => line_ages(text, &ages, created),
            None => vec![0; text.lines().count()],
        };
        line_ages.into_iter().map(|age| (age > 0).then(|| commits.len() - age)).collect()
    };
    Ok(files.par_iter().map(lines).collect())
}

/// When each wanted pair first appears among one path's versions.
fn first_ages(blobs: &Blobs, versions: &[(Age, ObjectId)], wanted: &FxHashSet<u64>) -> Result<Vec<(u64, Age)>> {
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    for (age, id) in versions {
        let Ok(text) = blobs.text(id)? else { continue };
        // Nearly every pair was in the last version too, and this hash is the quicker one.
        let new = pairs(&text).filter(|pair| seen.insert(xxh3_64(pair.text.as_bytes())));
        found.extend(new.filter_map(key).filter(|key| wanted.contains(key)).map(|key| (key, *age)));
    }
    Ok(found)
}

/// A line with no age of its own goes with the line above it.
fn line_ages(text: &str, ages: &FxHashMap<u64, Age>, created: Age) -> Vec<Age> {
    let mut own: Vec<Option<Age>> = vec![None; text.lines().count()];
    for pair in pairs(text) {
        if let Some(&age) = key(pair).and_then(|key| ages.get(&key)) {
            pair.lines.iter().for_each(|&line| own[line] = Some(own[line].map_or(age, |other| other.min(age))));
        }
    }
    let mut above = own.iter().flatten().next().copied().unwrap_or(created);
    let inherit = |own: Option<Age>| {
        above = own.unwrap_or(above);
        above
    };
    own.into_iter().map(inherit).collect()
}

/// Two lines with only blank ones between them.
#[derive(Clone, Copy)]
struct Pair<'a> {
    lines: [usize; 2],
    text: &'a str,
}

fn pairs(text: &str) -> impl Iterator<Item = Pair<'_>> {
    let (mut start, mut last) = (0, None);
    memchr::memchr_iter(b'\n', text.as_bytes()).enumerate().filter_map(move |(line, end)| {
        let start = std::mem::replace(&mut start, end + 1);
        if text[start..end].trim_ascii_end().is_empty() {
            return None;
        }
        let (first, from) = last.replace((line, start))?;
        Some(Pair { lines: [first, line], text: &text[from..end] })
    })
}

fn key(pair: Pair) -> Option<u64> {
    let written: Vec<u8> =
        pair.text.bytes().filter(|byte| !byte.is_ascii_whitespace() && !b"'\"".contains(byte)).collect();
    (written.len() >= MIN_PAIR_BYTES).then(|| xxh3_64(&written))
}
