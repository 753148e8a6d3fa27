//! Applying hunks to normalised text.

use anyhow::{Result, bail};
use diffy::Line;

use crate::text;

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
    fn find(&self, file: &[&str], earliest: usize, expected: usize) -> Option<usize> {
        // Mail programs and editors drop trailing spaces.
        let old: Vec<&str> = self.lines.iter().filter(|l| l.0 != Side::New).map(|l| l.1.trim_end()).collect();
        let last = file.len().checked_sub(old.len())?;
        let fits = |&at: &usize| old.iter().zip(&file[at..]).all(|(old, line)| *old == line.trim_end());
        // As in git, context on one side only ties a hunk to that end of the file. Otherwise a
        // patch that appends would apply twice.
        let is_context = |line: Option<&(Side, String)>| line.is_some_and(|line| line.0 == Side::Both);
        let (first, last) = match (is_context(self.lines.first()), is_context(self.lines.last())) {
            (true, false) => (last.max(earliest), last),
            (false, true) if self.offset == 0 => (earliest, 0),
            _ => (earliest, last),
        };
        let expected = expected.min(last).max(first);
        let after = (expected..=last).find(fits);
        if after == Some(expected) {
            return after;
        }
        let before = (first..expected).rev().find(fits);
        before.into_iter().chain(after).min_by_key(|at| at.abs_diff(expected))
    }
}

pub fn apply(hunks: &[Hunk], before: &str) -> Result<String> {
    let file: Vec<&str> = before.lines().collect();
    let mut after: Vec<&str> = Vec::new();
    let (mut next, mut drift) = (0, 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let Some(at) = hunk.find(&file, next, hunk.offset.saturating_add_signed(drift)) else {
            bail!("hunk {} ({}) does not apply", index + 1, hunk.header);
        };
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
