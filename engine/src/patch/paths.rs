//! Which file a diff means. Tools put `a/`, `old/`, a temporary folder or nothing before its path.

use anyhow::{Context, Result, ensure};
use diffy::patch_set::FileOperation;

use super::Target;

pub enum Paths {
    Create(String),
    Delete(String),
    /// `may_create` is set when the one hunk has no old lines, which is how `diff -N` adds a file.
    Modify {
        old: String,
        new: String,
        may_create: bool,
    },
    /// Git writes these without a prefix.
    Move {
        from: String,
        to: String,
        keeps_source: bool,
    },
}

impl Paths {
    pub fn new(operation: &FileOperation<'_, str>, may_create: bool) -> Self {
        match operation {
            FileOperation::Create(path) => Self::Create(path.to_string()),
            FileOperation::Delete(path) => Self::Delete(path.to_string()),
            FileOperation::Modify { original, modified } => {
                Self::Modify { old: original.to_string(), new: modified.to_string(), may_create }
            }
            FileOperation::Rename { from, to } => {
                Self::Move { from: from.to_string(), to: to.to_string(), keeps_source: false }
            }
            FileOperation::Copy { from, to } => {
                Self::Move { from: from.to_string(), to: to.to_string(), keeps_source: true }
            }
        }
    }

    pub fn as_written(&self) -> [&str; 2] {
        match self {
            Self::Create(path) | Self::Delete(path) => [path, path],
            Self::Modify { old, new, .. } | Self::Move { from: old, to: new, .. } => [old, new],
        }
    }

    pub fn resolve(&self, exists: impl Fn(&str) -> bool) -> Result<Target> {
        let target = |from: Option<&str>, to: Option<&str>, keeps_source| {
            if let Some(to) = to {
                ensure!(to.split('/').all(|part| !matches!(part, "" | "." | "..")), "{to}: is outside the project");
                ensure!(from == Some(to) || !exists(to), "{to}: the patch adds it, but it is already there");
            }
            Ok(Target { from: from.map(str::to_owned), to: to.map(str::to_owned), keeps_source })
        };
        let absent = |path: &str| format!("{}: the patch changes it, but it is not there", without_git_prefix(path));
        match self {
            Self::Create(path) => target(None, Some(without_git_prefix(path)), false),
            Self::Delete(path) => {
                let found = [without_git_prefix(path)].into_iter().chain(suffixes(path)).find(|path| exists(path));
                target(Some(found.with_context(|| absent(path))?), None, false)
            }
            Self::Move { from, to, keeps_source } => {
                ensure!(exists(from), absent(from));
                target(Some(from), Some(to), *keeps_source)
            }
            Self::Modify { old, new, may_create } => {
                // What both sides end in is the path, if they name the same file in two trees.
                let ends_old = |suffix: &&str| {
                    old.strip_suffix(suffix).is_some_and(|folders| folders.is_empty() || folders.ends_with('/'))
                };
                let shared = suffixes(new).find(ends_old);
                if let Some(path) = shared.filter(|path| *may_create && !exists(path)) {
                    return target(None, Some(path), false);
                }
                let found = shared.into_iter().chain(suffixes(new)).chain(suffixes(old)).find(|path| exists(path));
                let found = found.with_context(|| absent(shared.unwrap_or(new)))?;
                target(Some(found), Some(found), false)
            }
        }
    }
}

/// The path, then the path without its first folder, and so on.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
    starts.map(|at| &path[at..]).filter(|suffix| !suffix.starts_with(['/']) && !suffix.starts_with("./"))
}

/// Drops `a/`, `b/`, `./` or a prefix of `diff.mnemonicPrefix`.
fn without_git_prefix(path: &str) -> &str {
    match path.split_once('/') {
        Some(("a" | "b" | "c" | "i" | "o" | "w" | "1" | "2" | ".", rest)) => rest,
        _ => path,
    }
}
