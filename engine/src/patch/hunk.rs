//! Applying hunks to normalised text.

use std::ops::RangeInclusive;

use anyhow::{Context, Result, anyhow};
use diffy::Line;

use crate::text;

/// The search for all of a file's hunks may read it this many times over. Looking everywhere takes about one pass, or
/// seven in a table of equal lines, while a crafted patch could take a pass for each of its own lines.
const MAX_SEARCH_PASSES: usize = 16;

pub struct Hunk {
    header: String,
    /// How many lines the header says come before the hunk.
    offset: usize,
    lines: Vec<(Side, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Both,
    Old,
    New,
}

impl Hunk {
    pub fn new(hunk: &diffy::Hunk<'_, str>) -> Self {
        let mut lines = Vec::new();
        for line in hunk.lines() {
            let (side, content) = match line {
                Line::Context(content) => (Side::Both, content),
                Line::Delete(content) => (Side::Old, content),
                Line::Insert(content) => (Side::New, content),
            };
            // To git, a file with CR line endings is one line.
            lines.extend(text::normalise(content).lines().map(|line| (side, line.to_owned())));
        }
        let old = hunk.old_range();
        let offset = if old.is_empty() { old.start() } else { old.start().saturating_sub(1) };
        Self { header: format!("@@ -{old} +{} @@", hunk.new_range()), offset, lines }
    }

    pub fn added(&self) -> usize {
        self.lines.iter().filter(|line| line.0 == Side::New).count()
    }

    pub fn starts_from_nothing(&self) -> bool {
        self.offset == 0 && self.added() == self.lines.len()
    }

    /// Where the hunk's old lines stand, at or after `earliest` and as near to `expected` as can be.
    /// Each byte compared is taken from `budget`.
    fn find(&self, file: &[&str], earliest: usize, expected: usize, budget: &mut usize) -> Result<Option<usize>> {
        // Mail programs and editors drop trailing spaces.
        let old: Vec<&str> = self.lines.iter().filter(|l| l.0 != Side::New).map(|l| l.1.trim_end()).collect();
        let Some(last) = file.len().checked_sub(old.len()) else { return Ok(None) };
        // As in git, context on one side only ties a hunk to that end of the file. Otherwise a
        // patch that appends would apply twice.
        let is_context = |line: Option<&(Side, String)>| line.is_some_and(|line| line.0 == Side::Both);
        let places = match (is_context(self.lines.first()), is_context(self.lines.last())) {
            (true, false) => last.max(earliest)..=last,
            (false, true) if self.offset == 0 => earliest..=0,
            _ => earliest..=last,
        };
        'places: for at in nearest_first(places, expected) {
            for (old, line) in old.iter().zip(&file[at..]) {
                *budget = budget.checked_sub(line.len() + 1).with_context(|| {
                    format!("is not found within the limit of {MAX_SEARCH_PASSES} passes over the file")
                })?;
                if *old != line.trim_end() {
                    continue 'places;
                }
            }
            return Ok(Some(at));
        }
        Ok(None)
    }
}

/// Of two that are as near, the earlier comes first.
fn nearest_first(places: RangeInclusive<usize>, expected: usize) -> impl Iterator<Item = usize> {
    let (first, last) = places.into_inner();
    let expected = expected.min(last).max(first);
    let (mut before, mut after) = ((first..expected).rev().peekable(), (expected..=last).peekable());
    std::iter::from_fn(move || {
        let is_nearer = |at: &usize| after.peek().is_none_or(|next| expected - at <= next - expected);
        before.next_if(is_nearer).or_else(|| after.next())
    })
}

pub fn apply(hunks: &[Hunk], before: &str) -> Result<String> {
    let file: Vec<&str> = before.lines().collect();
    let mut after: Vec<&str> = Vec::new();
    let (mut next, mut drift, mut budget) = (0, 0, MAX_SEARCH_PASSES * before.len());
    for (index, hunk) in hunks.iter().enumerate() {
        let found = hunk.find(&file, next, hunk.offset.saturating_add_signed(drift), &mut budget);
        let found = found.and_then(|at| at.context("does not apply"));
        let at = found.map_err(|cause| anyhow!("hunk {} ({}) {cause}", index + 1, hunk.header))?;
        drift = (at as isize).saturating_sub_unsigned(hunk.offset);
        after.extend(&file[next..at]);
        next = at;
        for (side, line) in &hunk.lines {
            match side {
                Side::Both => after.push(file[next]),
                Side::New => after.push(line),
                Side::Old => {}
            }
            next += usize::from(*side != Side::New);
        }
    }
    after.extend(&file[next..]);
    after.push("");
    Ok(after.join("\n"))
}
