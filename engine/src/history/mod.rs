//! Author-labelled code from a repository's commits, newest first, as it was when written.
//! Profiles, galleries and the trainer all learn from this one pass.

mod addition;
pub mod identity;
mod log;

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::addition::{AddedUnit, Addition, Delta, Effort};
use self::identity::{AuthorId, People};
use crate::{
    git::{Blobs, Commit, ObjectId, Repository},
    index::Index,
    progress::Progress,
    scope::Scope,
    snapshot::Files,
};

/// Older commits are not read. Few projects have more, and style that old says little about today's.
pub const MAX_COMMITS: usize = 30_000;

/// Commits read side by side before the budget is looked at again.
const BATCH: usize = 48;

pub struct History<'a> {
    repository: &'a Repository,
    blobs: &'a Blobs<'a>,
    scope: &'a Scope,
    index: &'a Index,
    /// Without merges, newest first.
    pub commits: Vec<Commit>,
    /// How many of them came after the checkpoint.
    pub newer: usize,
    pub people: People,
    /// Who may be credited with each of `commits`: no one for bots, excluded people, shared work or listed reformats.
    pub credits: Vec<Option<AuthorId>>,
    /// Whether a shallow clone cuts the history short.
    pub shallow: bool,
}

/// How much to learn of each author. The newest code is taken first, so profiles follow a drifting style.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub effort: Effort,
    pub units_per_author: usize,
    pub units: usize,
    /// Authors with fewer commits are not read.
    pub min_commits: usize,
}

/// What the commit at this place in `History::commits` added.
pub struct Contribution {
    pub commit: usize,
    pub addition: Addition,
}

impl<'a> History<'a> {
    /// `files` is the snapshot of `tip`, which `.mailmap` and `.git-blame-ignore-revs` are taken from.
    pub fn open(
        repository: &'a Repository,
        tip: &ObjectId,
        files: &'a Files,
        scope: &'a Scope,
        index: &'a Index,
    ) -> Result<Self> {
        Self::since(repository, tip, tip, files, scope, index)
    }

    /// With the commits that the ancestor `checkpoint` lacks first, whatever their dates.
    pub fn since(
        repository: &'a Repository,
        checkpoint: &ObjectId,
        tip: &ObjectId,
        files: &'a Files,
        scope: &'a Scope,
        index: &'a Index,
    ) -> Result<Self> {
        let optional = |path| anyhow::Ok(files.read(path)?.and_then(Result::ok).unwrap_or_default());
        let boundary = repository.shallow_boundary();
        let mut commits = log::between(repository, checkpoint, tip, &boundary)?;
        let newer = commits.len();
        commits.extend(log::up_to(repository, checkpoint, &boundary, index)?);
        commits.truncate(MAX_COMMITS);
        let people = People::new(&commits, &optional(".mailmap")?);

        let listed = optional(".git-blame-ignore-revs")?;
        let reformats: FxHashSet<_> =
            listed.lines().filter_map(|line| ObjectId::parse(line.split('#').next()?.trim())).collect();
        let excluded =
            |person: &identity::Person| scope.settings.exclude_authors.iter().any(|name| person.answers_to(name));
        let profiled: Vec<bool> = people.all().iter().map(|person| !person.bot && !excluded(person)).collect();
        let mut known = FxHashMap::default();
        let mut credits = Vec::with_capacity(commits.len());
        for commit in &commits {
            let author = *known.entry(&commit.author).or_insert_with(|| people.identify(&commit.author));
            let alone = !reformats.contains(&commit.id) && (commit.co_authors.is_empty() || !people.is_shared(commit));
            credits.push(author.filter(|author| alone && profiled[author.0 as usize]));
        }
        Ok(Self {
            repository,
            blobs: files.blobs().context("a work tree has no history")?,
            scope,
            index,
            commits,
            newer,
            people,
            credits,
            shallow: !boundary.is_empty(),
        })
    }

    /// Each commit's place in `commits`.
    pub fn places(&self) -> FxHashMap<&ObjectId, usize> {
        self.commits.iter().map(|commit| &commit.id).zip(0..).collect()
    }

    /// Reads the newest `count` commits in order, whoever made them, or until `enough` says so after one.
    pub fn recent(
        &self,
        count: usize,
        effort: Effort,
        progress: &dyn Progress,
        mut enough: impl FnMut(&Addition) -> bool,
    ) -> Result<Vec<Contribution>> {
        let mut recent = Vec::new();
        for batch in (0..count).collect::<Vec<_>>().chunks(BATCH) {
            for contribution in self.read(batch, effort)? {
                let done = enough(&contribution.addition);
                recent.push(contribution);
                if done {
                    return Ok(recent);
                }
            }
            progress.step(batch.len())?;
        }
        Ok(recent)
    }

    /// Reads credited commits from place `from` on, passing over authors who have their share.
    pub fn by_author(&self, from: usize, budget: Budget, progress: &dyn Progress) -> Result<Vec<Contribution>> {
        let mut held = vec![0; self.people.all().len()];
        let mut commit_counts = vec![0; held.len()];
        self.credits.iter().flatten().for_each(|author| commit_counts[author.0 as usize] += 1);
        let author = |commit: usize| self.credits[commit].map(|author| author.0 as usize);

        let (mut contributions, mut total, mut next) = (Vec::new(), 0, from);
        while next < self.commits.len() && total < budget.units {
            let wanted = |&commit: &usize| {
                author(commit)
                    .is_some_and(|a| held[a] < budget.units_per_author && commit_counts[a] >= budget.min_commits)
            };
            let batch: Vec<usize> = (next..self.commits.len()).filter(wanted).take(BATCH).collect();
            let end = batch.last().map_or(self.commits.len(), |last| last + 1);
            for mut contribution in self.read(&batch, budget.effort)? {
                let held = &mut held[author(contribution.commit).expect("only credited commits are read")];
                let room = budget.units_per_author.saturating_sub(*held).min(budget.units - total);
                if room > 0 {
                    contribution.addition.units.truncate(room);
                    *held += contribution.addition.units.len();
                    total += contribution.addition.units.len();
                    contributions.push(contribution);
                }
            }
            progress.step(end - next)?;
            next = end;
        }
        Ok(contributions)
    }

    /// Takes what the index has, and reads only the other commits from git.
    fn read(&self, commits: &[usize], effort: Effort) -> Result<Vec<Contribution>> {
        let key = |commit: usize| format!("{:x} {effort:?} {}", self.scope.key(), self.commits[commit].id);
        let (mut found, mut unread) = (Vec::new(), Vec::new());
        for (&commit, stored) in commits.iter().zip(self.index.get_all("addition", commits.iter().map(|&at| key(at)))) {
            match stored {
                Some(addition) => found.push(Contribution { commit, addition }),
                None => unread.push(commit),
            }
        }
        let edits = self.repository.edits(&unread.iter().map(|&commit| &self.commits[commit].id).collect::<Vec<_>>());
        let edits = edits.context(
            "could not read the history. In a partial clone, `git fetch --refetch --no-filter` brings what is missing",
        )?;
        let read = |(commit, edits): (usize, Vec<_>)| {
            Ok(Contribution { commit, addition: Addition::read(self.blobs, &edits, self.scope, effort)? })
        };
        let read: Vec<Contribution> = unread.into_par_iter().zip(edits).map(read).collect::<Result<_>>()?;
        // What is missing today may be fetched tomorrow.
        let whole = read.iter().filter(|contribution| contribution.addition.missing.is_empty());
        self.index.put("addition", whole.map(|contribution| (key(contribution.commit), &contribution.addition)));
        found.extend(read);
        found.sort_by_key(|contribution| contribution.commit);
        Ok(found)
    }
}
