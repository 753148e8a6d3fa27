//! The profile that knows a repository's authors, for the subcommands that speak of them.

use std::sync::Arc;

use anyhow::Result;
use byline_engine::{
    git::ObjectId,
    profile::{Depth, Profile},
    progress::Progress,
    project::Project,
    scope::Scope,
    snapshot::Snapshot,
};

/// `None` outside git, and before the first commit.
pub fn head(project: &Project) -> Result<Option<ObjectId>> {
    Ok(project.repository().map(|repository| repository.resolve("HEAD")).transpose()?.flatten())
}

pub fn at_head(project: &Project, scope: &Scope, progress: &dyn Progress) -> Result<Option<Arc<Profile>>> {
    head(project)?.map(|head| project.profile(&Snapshot::Commit(head), scope, Depth::History, progress)).transpose()
}

/// The user's own settings. A bare repository has only those that were committed.
pub fn scope(project: &Project) -> Result<Scope> {
    match project.repository() {
        Some(repository) if repository.is_bare() => {
            let head = repository.resolve("HEAD")?;
            head.map_or_else(|| Scope::new(Default::default(), &[]), |head| project.scope(&Snapshot::Commit(head)))
        }
        _ => project.scope(&Snapshot::WorkTree),
    }
}

/// Why `at_head` gave nothing.
pub fn absence(project: &Project) -> &'static str {
    match project.repository() {
        Some(_) => "There is no history yet: authors are learnt from commits.",
        None => "There is no history, as this is not a git repository: authors are learnt from commits.",
    }
}
