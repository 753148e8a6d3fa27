//! What byline knows of a repository as of one snapshot. A profile is a pure function of that snapshot,
//! its ancestors, the scope and the models: whatever else the index holds has no effect on it.

pub mod bank;
mod build;
pub mod calibration;
mod checkpoint;
pub mod counts;
pub mod evidence;
mod past;
mod recent;
mod sample;
pub mod tail;
mod tree;
mod undoing;
mod wording;

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use self::{
    bank::Bank,
    calibration::Calibration,
    counts::{Counts, Public, Tally},
    evidence::Style,
};
pub use self::{
    build::{Builder, Past, Trial},
    checkpoint::{candidate, is_checkpoint},
    tree::Tree,
};
use crate::{
    authors::{Lineup, Roster},
    git::ObjectId,
    language::Language,
    view,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    /// The house style of one language, for the first verdict on a file that has just been opened.
    Language(Language),
    /// The house style from the tree alone, ready in seconds.
    #[default]
    House,
    /// Also authors, and calibration on recent commits.
    History,
}

/// The default profile knows nothing, and abstains on everything.
#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    /// `None` for the work tree.
    pub base: Option<ObjectId>,
    pub depth: Depth,
    houses: Vec<House>,
    pub roster: Roster,
    /// Commits in the history, without merges.
    pub commits: usize,
    pub shallow: bool,
    /// Files of which this clone lacks some version.
    pub missing: BTreeSet<String>,
    /// How many lines each commit that was read newly wrote.
    written: Vec<(ObjectId, usize)>,
    /// Source files that are generated, binary, too large or without code, so that an update need not read them. Sorted.
    uncounted: Vec<(Language, ObjectId)>,
}

/// A repository's style in one language.
#[derive(Serialize, Deserialize)]
pub struct House {
    pub language: Language,
    counts: Arc<Counts>,
    /// Sorted by path.
    files: Vec<Counted>,
    /// A sample of the tree's units, by file.
    sample: Bank,
    /// From the sample, each file scored with itself left out.
    held_out: Option<Calibration>,
    /// Whether the sample and the calibrations are a checkpoint's.
    borrowed: bool,
    /// What commits added, newest first. It is stored after the rest, which an update can then read without it.
    #[serde(skip)]
    pub lineup: Lineup,
    /// From recent commits, each scored against the style from before it.
    recent: Option<Calibration>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Counted {
    path: String,
    id: Option<ObjectId>,
    /// `view::key` of its text.
    key: u64,
    lines: usize,
    /// Its units in the sample.
    rows: Range<usize>,
}

/// A file taken out of a house, so that it cannot vouch for itself.
#[derive(Default)]
pub struct LeftOut {
    tally: Tally,
    rows: Range<usize>,
}

/// One language's line in `byline status`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub language: Language,
    pub files: usize,
    pub lines: usize,
    /// Units learnt from commits.
    pub history_units: usize,
    /// The units that added code is calibrated on. With none, byline abstains.
    pub calibration_units: usize,
    /// Whether those come from recent commits, and not from held-out files.
    pub calibrated_on_commits: bool,
}

impl Profile {
    pub fn house(&self, language: Language) -> Option<&House> {
        self.houses.iter().find(|house| house.language == language)
    }

    pub(crate) fn lineups(&self) -> Vec<&Lineup> {
        self.houses.iter().map(|house| &house.lineup).collect()
    }

    pub(crate) fn with_lineups(mut self, lineups: Vec<Lineup>) -> Self {
        self.houses.iter_mut().zip(lineups).for_each(|(house, lineup)| house.lineup = lineup);
        self
    }

    pub fn summary(&self) -> Vec<Summary> {
        let summarise = |house: &House| Summary {
            language: house.language,
            files: house.files.len(),
            lines: house.lines(),
            history_units: house.lineup.bank.size(),
            calibration_units: house
                .recent
                .as_ref()
                .or(house.held_out.as_ref())
                .map_or(0, |calibration| calibration.units),
            calibrated_on_commits: house.recent.is_some(),
        };
        self.houses.iter().map(summarise).collect()
    }

    /// What is missing from the history and how to get it, in whole sentences.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = Vec::new();
        if self.shallow {
            gaps.push(
                "This is a shallow clone, so older authors are unknown. `git fetch --unshallow` brings them.".into(),
            );
        }
        if let Some(first) = self.missing.first() {
            let others = self.missing.len() - 1;
            let others = if others == 0 { String::new() } else { format!(" and {others} more files") };
            gaps.push(format!(
                "This clone lacks a version of {first}{others}, and byline never fetches. \
                 In a partial clone, `git fetch --refetch --no-filter` brings what is missing."
            ));
        }
        gaps
    }
}

impl House {
    /// `text` is the file as the profile's snapshot has it. A file that the profile never counted needs no leaving out.
    pub fn leave_out(&self, path: &str, text: &str) -> LeftOut {
        let Some(file) = self.file(path) else { return LeftOut::default() };
        let counted = file.key == view::key(self.language, text);
        let tally = if counted { Tally::of(self.language, text) } else { Tally::default() };
        LeftOut { tally, rows: file.rows.clone() }
    }

    fn file(&self, path: &str) -> Option<&Counted> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }

    fn lines(&self) -> usize {
        self.files.iter().map(|file| file.lines).sum()
    }

    /// The style of the tree, for code that is part of it.
    pub fn without<'a>(&'a self, file: &'a LeftOut, public: &'a Public) -> Style<'a> {
        self.style(public, &self.counts, &file.tally, &self.sample, file.rows.clone())
    }

    /// What to judge by, if there is enough: `left_out` is the file for existing code, and `None` for added code.
    pub fn standard<'a>(
        &'a self,
        left_out: Option<&'a LeftOut>,
        public: &'a Public,
    ) -> Option<(Style<'a>, &'a Calibration)> {
        match (left_out, &self.recent) {
            (None, Some(recent)) => {
                Some((self.style(public, &self.counts, &NOTHING.tally, &self.lineup.bank, 0..0), recent))
            }
            _ => Some((self.without(left_out.unwrap_or(&NOTHING), public), self.held_out.as_ref()?)),
        }
    }

    fn style<'a>(
        &self,
        public: &'a Public,
        counts: &'a Counts,
        left_out: &'a Tally,
        bank: &'a Bank,
        hidden: Range<usize>,
    ) -> Style<'a> {
        Style {
            language: self.language,
            public,
            counts,
            left_out,
            bank,
            habits: bank.totals_without(hidden.clone()),
            hidden,
        }
    }
}

pub(crate) static NOTHING: std::sync::LazyLock<LeftOut> = std::sync::LazyLock::new(LeftOut::default);
