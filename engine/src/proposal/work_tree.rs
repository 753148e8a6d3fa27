//! Uncommitted work. `git diff` and `git status` would run the repository's clean filters, so only
//! the index is read through git, and files are compared here.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::{
    change::Change,
    git::{Edit, Repository, Stage},
    language::Language,
    scope::Scope,
    snapshot::{Files, read_inside},
};

/// The change from `base` to the files on disk, and the paths that differ.
pub fn on_disk(repository: &Repository, base: &Files, work: &Files, scope: &Scope) -> Result<(Change, Vec<String>)> {
    let index = repository.stage()?;
    let written = stamp(&repository.git_dir().join("index")).map(|stamp| stamp.0);
    let may_differ = |path: &&str| {
        let Some(entry) = index.get(*path) else { return true };
        let on_disk = stamp(&repository.root().join(path));
        if entry.sparse && on_disk.is_none() {
            return false;
        }
        // A file saved again in the clock tick in which the index was written keeps its stamp.
        let settled = entry.stamp.zip(written).is_some_and(|(stamp, written)| stamp.0 < written);
        let same_as_index = settled && !entry.conflicted && entry.stamp == on_disk;
        !same_as_index || entry.id.as_ref() != base.find(path).and_then(|file| file.id.as_ref())
    };
    let matters = |path: &&str| Language::of_path(path).is_some() || super::steers(path);
    let paths: BTreeSet<&str> = base.list().iter().chain(work.list()).map(|file| file.path.as_str()).collect();
    let suspects: Vec<&str> = paths.into_par_iter().filter(matters).filter(may_differ).collect();

    let (mut change, mut touched) = (Change::default(), Vec::new());
    for path in suspects {
        let (old, new) = (base.read(path)?, read_inside(repository.root(), path));
        // Two texts that cannot be read may still differ, as when a file stays too large.
        let unchanged = old == new && (matches!(new, Some(Ok(_))) || same_in_index(&index, base, path));
        if !unchanged {
            change.add(path, scope, || Ok((old, new)))?;
            touched.push(path.to_owned());
        }
    }
    Ok((change, touched))
}

fn same_in_index(index: &Stage, base: &Files, path: &str) -> bool {
    index.get(path).map(|entry| &entry.id) == base.find(path).map(|file| &file.id)
}

/// What the index changes in `base`, as `Repository::edits_between` gives it.
/// During a merge, files taken whole from the other side are not new.
pub fn staged(repository: &Repository, base: &Files) -> Result<(Vec<Edit>, Vec<String>)> {
    let index = repository.stage()?;
    let merging = repository.resolve("MERGE_HEAD")?.map(|other| Files::of_commit(repository, &other)).transpose()?;
    let id_in = |files: &Files, path: &str| files.find(path).and_then(|file| file.id.clone());
    let paths: BTreeSet<&String> = index.keys().chain(base.list().iter().map(|file| &file.path)).collect();
    let (mut edits, mut links) = (Vec::new(), Vec::new());
    for path in paths {
        let entry = index.get(path);
        ensure!(entry.is_none_or(|entry| !entry.conflicted), "{path} has a conflict: resolve it and stage it first");
        let (old, new) = (id_in(base, path), entry.and_then(|entry| entry.id.clone()));
        let merged = merging.as_ref().is_some_and(|other| id_in(other, path) == new);
        if old != new && !merged && entry.is_none_or(|entry| entry.regular) {
            edits.push(Edit { path: path.clone(), old, new });
        } else if old != new && !merged && entry.is_some_and(|entry| entry.link) {
            links.push(path.clone());
        }
    }
    Ok((edits, links))
}

fn stamp(path: &Path) -> Option<(Duration, u64)> {
    let metadata = fs::symlink_metadata(path).ok()?;
    Some((metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, metadata.len()))
}
