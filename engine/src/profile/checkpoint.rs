//! Calibrating takes most of the time of an update, and a commit hardly moves the result. So in a long history it is
//! done at checkpoints, and a profile is its checkpoint's with the later commits added.

use anyhow::Result;

use super::{Builder, House, Profile, Tree, bank::Bank};
use crate::git::{ObjectId, Repository};

/// The checkpoint is one of this many newest commits of the main line, and moves with about one commit in 16.
const WINDOW: usize = 32;

/// In a history shorter than this, a few commits do matter, and calibrating is quick.
const MIN_COMMITS: usize = 256;

/// A language keeps its checkpoint's calibration while its lines of code are within this share of what they were.
const MAX_GROWTH: f32 = 0.25;

/// The least id in the window, which every clone agrees on without counting all its commits.
pub fn candidate(repository: &Repository, tip: &ObjectId) -> Result<ObjectId> {
    Ok(repository.main_line(tip, WINDOW)?.into_iter().fold(tip.clone(), Ord::min))
}

/// Whether a candidate has enough history behind it. This reads many more commits, so ask only of a new one.
pub fn is_checkpoint(repository: &Repository, candidate: &ObjectId) -> Result<bool> {
    Ok(repository.main_line(candidate, MIN_COMMITS)?.len() == MIN_COMMITS)
}

impl Builder<'_> {
    /// From what `build` gave for the base's `checkpoint`. The counts and the authors are the base's own.
    pub fn advance(&self, mut checkpoint: Profile, earlier: Tree) -> Result<Profile> {
        let mut profile = self.learn_tree(checkpoint.depth, earlier)?;
        for house in &mut profile.houses {
            let mut old = checkpoint.houses.iter_mut().find(|old| old.language == house.language);
            house.lineup = old.as_mut().map(|old| std::mem::take(&mut old.lineup)).unwrap_or_default();
            match old.filter(|old| old.speaks_for(house)) {
                Some(old) => house.borrow(old),
                None => self.sample(house)?,
            }
        }
        profile.missing.append(&mut checkpoint.missing);
        self.learn_since(&mut profile, checkpoint)?;
        Ok(profile)
    }
}

impl House {
    fn speaks_for(&self, later: &Self) -> bool {
        self.held_out.is_some() && self.lines().abs_diff(later.lines()) as f32 <= MAX_GROWTH * self.lines() as f32
    }

    /// Takes over the sample and both calibrations. A file that has moved leaves the sample, or it would vouch for itself.
    fn borrow(&mut self, old: &Self) {
        self.sample = Bank::default();
        for file in &mut self.files {
            let start = self.sample.size();
            old.file(&file.path).into_iter().for_each(|then| self.sample.append(&old.sample, then.rows.clone()));
            file.rows = start..self.sample.size();
        }
        (self.held_out, self.recent, self.borrowed) = (old.held_out.clone(), old.recent.clone(), true);
    }
}
