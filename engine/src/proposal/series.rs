//! A series of patches, applied in memory to the base's files.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::{
    change::{Change, Version},
    git::Commit,
    language::Language,
    patch::{FileDiff, Patch},
    scope::Scope,
    skip::Skip,
    snapshot::Files,
    text::MAX_FILE_BYTES,
};

/// Each step keeps whole files, and a few bytes of patch can copy a large one. A thousand ordinary commits fit.
const MAX_CHANGED_BYTES: usize = 256 << 20;

pub struct Applied {
    pub change: Change,
    pub commits: Vec<(Commit, Change)>,
    pub touched: Vec<String>,
    pub notes: Vec<String>,
}

/// The base with the patches so far laid over it.
struct Overlay<'a> {
    base: &'a Files<'a>,
    written: BTreeMap<String, Version>,
    /// Each diff counts for the longer of its two texts, so one that fails to apply counts too.
    changed_bytes: usize,
    notes: Vec<String>,
}

pub fn apply(patches: &[Patch], base: &Files, scope: &Scope) -> Result<Applied> {
    let mut overlay = Overlay { base, written: BTreeMap::new(), changed_bytes: 0, notes: Vec::new() };
    let mut commits = Vec::new();
    for patch in patches {
        let mut change = Change::default();
        for diff in &patch.files {
            let in_commit = |error: anyhow::Error| match &patch.commit {
                Some(commit) if patches.len() > 1 => error.context(format!("{:?}", commit.subject)),
                _ => error,
            };
            for (path, new) in overlay.outcome(diff).map_err(in_commit)? {
                change.add(&path, scope, || Ok((overlay.read(&path)?, new.clone())))?;
                overlay.written.insert(path, new);
            }
        }
        commits.extend(patch.commit.clone().map(|commit| (commit, change)));
    }
    let (mut change, mut touched) = (Change::default(), Vec::new());
    for (path, new) in overlay.written {
        change.add(&path, scope, || Ok((base.read(&path)?, new)))?;
        touched.push(path);
    }
    Ok(Applied { change, commits, touched, notes: overlay.notes })
}

impl Overlay<'_> {
    fn exists(&self, path: &str) -> bool {
        self.written.get(path).map_or_else(|| self.base.find(path).is_some(), Option::is_some)
    }

    fn read(&self, path: &str) -> Result<Version> {
        self.written.get(path).map_or_else(|| self.base.read(path), |version| Ok(version.clone()))
    }

    /// The files that one diff writes or deletes.
    fn outcome(&mut self, diff: &FileDiff) -> Result<Vec<(String, Version)>> {
        let target = match diff.target(|path| self.exists(path)) {
            Ok(target) => target,
            Err(error) if !diff.names_source() => {
                self.notes.push(format!("Passed over {error}."));
                return Ok(Vec::new());
            }
            Err(error) => return Err(error),
        };
        let mut outcome = Vec::new();
        if let Some(path) = &target.to {
            let before = target.from.as_deref().map(|from| self.read(from)).transpose()?.flatten();
            let bytes_before = before.iter().flatten().map(String::len).sum::<usize>();
            let after = match (before.unwrap_or(Ok(String::new())), &diff.opaque) {
                (Err(skip), _) => Err(skip),
                (_, Some(skip)) => Err(skip.clone()),
                (Ok(before), None) => match diff.apply(&before) {
                    Ok(after) if after.len() > MAX_FILE_BYTES => Err(Skip::TooLarge),
                    Ok(after) if after.contains('\0') => Err(Skip::Binary),
                    Ok(after) => Ok(after),
                    // A conflict in a changelog is no reason to leave the code unreviewed.
                    Err(error) if Language::of_path(path).is_none() => Err(Skip::Unreadable(error.to_string())),
                    Err(error) => return Err(error).context(path.clone()),
                },
            };
            self.changed_bytes += bytes_before.max(after.as_ref().map_or(0, String::len));
            ensure!(
                self.changed_bytes <= MAX_CHANGED_BYTES,
                "the files that it changes pass the limit of {} MiB: check the commits with --range",
                MAX_CHANGED_BYTES >> 20
            );
            outcome.push((path.clone(), Some(after)));
        }
        let gone = target.from.filter(|from| !target.keeps_source && Some(from) != target.to.as_ref());
        outcome.extend(gone.map(|path| (path, None)));
        Ok(outcome)
    }
}
