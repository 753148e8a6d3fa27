//! Builds a profile from its parts: the tree first, then the history.

use anyhow::Result;

use super::{
    Depth, House, Profile, Tree,
    evidence::{Evidence, Style},
};
use crate::{
    authors::Roster,
    git::{Commit, ObjectId, Repository},
    index::Index,
    model::Models,
    progress::Progress,
    scope::Scope,
    snapshot::Files,
    unit::Unit,
    view::Views,
};

pub struct Builder<'a> {
    pub files: &'a Files<'a>,
    /// The commit that `files` are of, if any.
    pub base: Option<(&'a Repository, &'a ObjectId)>,
    pub scope: &'a Scope,
    pub index: &'a Index,
    pub models: &'a Models,
    pub progress: &'a dyn Progress,
    /// Sees every calibration unit as it is scored. The fusion is learnt from these.
    pub observer: Option<&'a (dyn Fn(Trial) + Sync)>,
}

/// One of the repository's own units, with a style that has not seen it.
pub struct Trial<'a> {
    pub style: &'a Style<'a>,
    pub house: &'a House,
    pub path: &'a str,
    pub unit: &'a Unit,
    pub views: &'a Views,
    pub evidence: &'a Evidence,
    /// `None` for a held-out file.
    pub past: Option<Past<'a>>,
}

pub struct Past<'a> {
    pub commit: &'a Commit,
    pub roster: &'a Roster,
    /// The unit's row in the house's lineup.
    pub row: usize,
    /// How many of the newest commits the style has been taken back by.
    pub undone: usize,
}

impl Builder<'_> {
    /// The `earlier` tree, of any profile of the same repository, scope and models, saves learning what the two share.
    pub fn build(&self, depth: Depth, earlier: Tree) -> Result<Profile> {
        let mut profile = self.learn_tree(depth, earlier)?;
        profile.houses.iter_mut().try_for_each(|house| self.sample(house))?;
        self.learn_past(&mut profile)?;
        Ok(profile)
    }
}
