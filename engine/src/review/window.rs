//! Reviews only the edited part of a large file, which keeps a keystroke's cost apart from the file's size.
//!
//! Parsing the whole file would not: one unclosed bracket makes a single unit of all that follows it.

use std::ops::Range;

use anyhow::Result;

use super::{FileReview, Reviewer, UnitReview};
use crate::{
    syntax::{MAX_REPARSE_BYTES, Syntax, shared_ends},
    unit::Unit,
};

/// The lines between the last unit before an edit and the first after it. Lines count from 1.
pub struct Window {
    /// Those lines alone, below enough blank ones to keep their numbers.
    pub syntax: Syntax,
    old: Range<u32>,
    /// How many lines the edit added.
    growth: i32,
}

impl Window {
    /// `whole` is the review of every unit in `old`. `None` where reviewing all of `new` costs little more.
    pub fn around(whole: &FileReview, old: &str, new: &str) -> Option<Self> {
        if new.len() <= MAX_REPARSE_BYTES {
            return None;
        }
        let (old, (head, tail)) = (old.as_bytes(), shared_ends(old.as_bytes(), new.as_bytes()));
        let breaks = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count() as u32;
        let first = 1 + breaks(&old[..head]);
        let last = first + breaks(&old[head..old.len() - tail]);
        let growth = breaks(&new.as_bytes()[head..new.len() - tail]) as i32 - (last - first) as i32;

        let units = || whole.units.iter().map(|review| &review.unit);
        let start = units().map(Unit::end_line).rfind(|&end| end < first).unwrap_or(0) + 1;
        let end = units()
            .map(Unit::start_line)
            .find(|&start| start > last)
            .unwrap_or(last + 1 + breaks(&old[old.len() - tail..]));
        let mut line_starts = [0].into_iter().chain(memchr::memchr_iter(b'\n', new.as_bytes()).map(|at| at + 1));
        let from = line_starts.nth(start as usize - 1)?;
        let to = line_starts.nth((end.saturating_add_signed(growth) - start) as usize - 1).unwrap_or(new.len());
        if to - from > MAX_REPARSE_BYTES / 2 {
            return None;
        }
        let syntax = Syntax::parse(whole.language, "\n".repeat(start as usize - 1) + &new[from..to]).ok()?;
        Some(Self { syntax, old: start..end, growth })
    }

    /// Where a line of the new text was in the old. Those in the window were all at its start.
    pub fn old_line(&self, line: u32) -> u32 {
        let below = line.saturating_add_signed(-self.growth);
        if below >= self.old.end && line >= self.old.start { below } else { line.min(self.old.start) }
    }

    pub fn held(&self, old_line: u32) -> bool {
        self.old.contains(&old_line)
    }

    /// How far some old lines have moved. `None` if they reach into the window.
    pub(super) fn shift(&self, first: u32, last: u32) -> Option<i32> {
        if last < self.old.start { Some(0) } else { (first >= self.old.end).then_some(self.growth) }
    }

    fn moved(&self, unit: &Unit) -> Option<Unit> {
        self.shift(unit.start_line(), unit.end_line()).map(|lines| unit.shifted(lines))
    }
}

impl Reviewer {
    /// `earlier` with the window's units judged again. For added code, `fresh` marks the new text's written lines.
    ///
    /// The result differs from `file`'s only where an edit changes how the code outside the window is read.
    pub fn revise(&self, earlier: &FileReview, window: &Window, fresh: Option<&[bool]>) -> Result<FileReview> {
        let syntax = &window.syntax;
        let part =
            FileReview { left_out: earlier.left_out.clone(), ..FileReview::empty(&earlier.path, earlier.language) };
        let mut review = self.cover(part, syntax, fresh)?;
        review.whole = earlier.whole;
        review.outside.carry_over(&earlier.outside, window);
        review.prose.extend(earlier.prose.iter().filter_map(|unit| window.moved(unit)));
        review.units.extend(earlier.units.iter().filter_map(|kept| {
            Some(UnitReview { unit: window.moved(&kept.unit)?, views: kept.views.clone(), p_value: kept.p_value })
        }));
        review.prose.sort_by_key(Unit::start_line);
        review.units.sort_by_key(|review| review.unit.start_line());
        Ok(review)
    }
}
