//! The commits up to a tip. Git takes longer to list them all than an update takes to learn the newest.

use anyhow::Result;

use super::MAX_COMMITS;
use crate::{
    git::{Commit, ObjectId, Repository},
    index::Index,
};

/// Enough for a few branches at once.
const LOGS_KEPT: usize = 3;

/// What `Repository::log` gives for `tip`, without the commits at which a shallow clone is cut off: each seems to add
/// its whole tree.
pub fn up_to(repository: &Repository, tip: &ObjectId, boundary: &[ObjectId], index: &Index) -> Result<Vec<Commit>> {
    // Deepening a shallow clone gives old commits new ancestors.
    let key = format!("{tip} {boundary:?}");
    if let Some(commits) = index.get("log", &key) {
        return Ok(commits);
    }
    let commits = listed(repository, tip.as_str(), boundary)?;
    index.put("log", [(key, &commits)]);
    index.keep_latest("log", LOGS_KEPT);
    Ok(commits)
}

/// The same for what `tip` has and `old_tip` lacks.
pub fn between(
    repository: &Repository,
    old_tip: &ObjectId,
    tip: &ObjectId,
    boundary: &[ObjectId],
) -> Result<Vec<Commit>> {
    if old_tip == tip { Ok(Vec::new()) } else { listed(repository, &format!("{old_tip}..{tip}"), boundary) }
}

fn listed(repository: &Repository, revision: &str, boundary: &[ObjectId]) -> Result<Vec<Commit>> {
    let mut commits = repository.log(&[revision], MAX_COMMITS)?;
    commits.retain(|commit| !boundary.contains(&commit.id));
    Ok(commits)
}
