//! Which lines of a new text were really written, and not kept, moved or reformatted.

use std::{hash::BuildHasher, ops::Range};

use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::text;

/// This many words in a row rarely recur by chance, and survive any change of layout or quotes.
const SHINGLE_WORDS: usize = 5;

/// A line is old if this share of its words is, which lets a rename or a new argument pass.
const MOVED_SHARE: f32 = 0.6;

/// Room left round the changed lines, so that a hunk can slide to where a function starts.
const SLIDE_LINES: usize = 20;

/// Two versions of a text, compared by line without regard to indentation.
pub struct Comparison<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// The lines that each hunk removes from `old` and adds to `new`.
    hunks: Vec<(Range<usize>, Range<usize>)>,
}

/// The words that a change takes away, from any of its files. Where they turn up again, they are not new.
#[derive(Default)]
pub struct Removed(FxHashSet<u64>);

impl<'a> Comparison<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let lines = |text: &'a str| text::lines(text).map(str::trim_ascii).collect::<Vec<_>>();
        let (old, new) = (lines(old), lines(new));
        // Most edits are local, and lines that match at either end need not be hashed.
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (head, tail) = (head.saturating_sub(SLIDE_LINES), tail.saturating_sub(SLIDE_LINES));
        let mut input = InternedInput::default();
        input.update_before(old[head..old.len() - tail].iter().copied());
        input.update_after(new[head..new.len() - tail].iter().copied());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let at = |lines: Range<u32>| head + lines.start as usize..head + lines.end as usize;
        let hunks = diff.hunks().map(|hunk| (at(hunk.before), at(hunk.after))).collect();
        Self { old, new, hunks }
    }

    pub fn added_lines(&self) -> impl Iterator<Item = &'a str> {
        self.hunks.iter().flat_map(|(_, added)| &self.new[added.clone()]).copied()
    }

    pub fn removed_lines(&self) -> impl Iterator<Item = &'a str> {
        self.hunks.iter().flat_map(|(removed, _)| &self.old[removed.clone()]).copied()
    }

    pub fn added_text(&self) -> String {
        self.added_lines().flat_map(|line| [line, "\n"]).collect()
    }

    pub fn removed_text(&self) -> String {
        self.removed_lines().flat_map(|line| [line, "\n"]).collect()
    }

    /// For each line of the new text, whether it is newly written.
    pub fn fresh_lines(&self, removed: &Removed) -> Vec<bool> {
        let mut fresh = vec![false; self.new.len()];
        for (_, added) in &self.hunks {
            let words = Words::of(&self.new[added.clone()]);
            let mut moved = vec![false; words.hashes.len()];
            for span in words.spans().filter(|span| removed.0.contains(&words.hash(span))) {
                moved[span].fill(true);
            }
            // A line of punctuation goes with the line above it.
            let mut is_fresh = !moved.first().is_some_and(|&moved| moved);
            for (flag, line) in fresh[added.clone()].iter_mut().zip(words.lines) {
                if !line.is_empty() {
                    let old = moved[line.clone()].iter().filter(|&&moved| moved).count();
                    is_fresh = (old as f32) < MOVED_SHARE * line.len() as f32;
                }
                *flag = is_fresh;
            }
        }
        fresh
    }

    /// How many of the lines that `fresh_lines` marked are not blank, and their bytes.
    pub fn measure(&self, fresh: &[bool]) -> (usize, usize) {
        let lines = self.new.iter().zip(fresh).filter(|(line, fresh)| **fresh && !line.is_empty());
        lines.fold((0, 0), |(count, bytes), (line, _)| (count + 1, bytes + line.len() + 1))
    }
}

impl Removed {
    pub fn of<'a>(comparisons: impl IntoIterator<Item = &'a Comparison<'a>>) -> Self {
        let mut shingles = FxHashSet::default();
        for comparison in comparisons {
            for (removed, _) in &comparison.hunks {
                let words = Words::of(&comparison.old[removed.clone()]);
                shingles.extend(words.spans().map(|span| words.hash(&span)));
            }
        }
        Self(shingles)
    }
}

struct Words {
    hashes: Vec<u64>,
    /// Each line's part of `hashes`.
    lines: Vec<Range<usize>>,
}

impl Words {
    fn of(lines: &[&str]) -> Self {
        let mut hashes = Vec::new();
        let mut line = |text: &&str| {
            let start = hashes.len();
            let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
            hashes.extend(words.filter(|word| !word.is_empty()).map(|word| FxBuildHasher.hash_one(word)));
            start..hashes.len()
        };
        let lines = lines.iter().map(&mut line).collect();
        Self { hashes, lines }
    }

    /// Every shingle, and every whole line of more than one word, since a hunk can be shorter than a shingle.
    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let shingles = (SHINGLE_WORDS..=self.hashes.len()).map(|end| end - SHINGLE_WORDS..end);
        shingles.chain(self.lines.iter().filter(|line| line.len() > 1).cloned())
    }

    fn hash(&self, span: &Range<usize>) -> u64 {
        FxBuildHasher.hash_one(&self.hashes[span.clone()])
    }
}
