//! The commits up to a tip. Git takes longer to list them all than an update takes to learn the newest.

use anyhow::Result;

use super::MAX_COMMITS;
use crate::{
    git::{Commit, ObjectId, Repository},
    index::Index,
};

/// Past this many new commits, the whole log is read and stored again.
const MAX_NEW_COMMITS: usize = 200;

/// What `Repository::log` gives for `tip`.
pub fn up_to(repository: &Repository, tip: &ObjectId, index: &Index) -> Result<Vec<Commit>> {
    // Deepening a shallow clone gives old commits new ancestors.
    let key = format!("{:?}", repository.shallow_boundary());
    if let Some((old_tip, older)) = index.get::<(ObjectId, Vec<Commit>)>("log", &key)
        && let Some(newer) = chain(repository, &old_tip, tip)
    {
        return Ok(newer.into_iter().chain(older).take(MAX_COMMITS).collect());
    }
    let commits = repository.log(&[tip.as_str()], MAX_COMMITS)?;
    index.put("log", [(key, (tip, &commits))]);
    index.keep_latest("log", 1);
    Ok(commits)
}

/// The commits from `tip` back to `old_tip`, if they form one line. A merge would interleave them with older ones.
fn chain(repository: &Repository, old_tip: &ObjectId, tip: &ObjectId) -> Option<Vec<Commit>> {
    let commits = repository.log(&[&format!("{old_tip}..{tip}")], MAX_NEW_COMMITS).ok()?;
    let end = commits.iter().try_fold(tip, |next, commit| commit.parent.as_ref().filter(|_| commit.id == *next))?;
    (end == old_tip).then_some(commits)
}
