//! Which of a change's commits brought in a finding's lines.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Proposal;
use crate::{
    change::Change,
    finding::Finding,
    git::{Commit, Repository},
};

/// Shorter lines, such as braces and `else:`, are in every commit.
const TELLING_LINE_BYTES: usize = 8;

impl Proposal {
    /// For each finding, the commit that added most of its new lines, if one added at least half of them.
    pub fn committed_by(&self, repository: &Repository, findings: &[&Finding]) -> Result<Vec<Option<Commit>>> {
        if findings.is_empty() {
            return Ok(Vec::new());
        }
        let paths: FxHashSet<&str> = findings.iter().map(|finding| finding.path.as_str()).collect();
        let ids: Vec<_> = self.commits.iter().map(|commit| &commit.id).collect();
        let (blobs, mut changes) = (repository.blobs(), Vec::new());
        for mut edits in repository.edits(&ids)? {
            // Deletions stay, so that a rename is known for one.
            edits.retain(|edit| paths.contains(edit.path.as_str()) || edit.new.is_none());
            changes.push(Change::from_edits(&blobs, &edits, &self.scope)?);
        }
        let mailed = self.mailed.iter().rev().map(|(commit, change)| (commit, change));
        let newest_first: Vec<_> = self.commits.iter().zip(&changes).chain(mailed).collect();

        let credit = |finding: &&Finding| {
            if let Some(id) = &finding.commit {
                return newest_first.iter().map(|step| step.0).find(|commit| commit.id == *id);
            }
            let new = added_lines(&self.change, &finding.path);
            let text = self.change.files.iter().find(|file| file.path == finding.path)?.new.as_deref()?;
            let lines = text.lines().take(finding.end_line as usize).skip(finding.start_line as usize - 1);
            let lines: Vec<_> = lines.map(str::trim_ascii).filter(|line| new.contains(line)).collect();
            let tally = newest_first.iter().map(|(commit, change)| {
                let added = added_lines(change, &finding.path);
                (*commit, lines.iter().filter(|line| added.contains(**line)).count())
            });
            // Of equals this gives the last, which is the oldest: a later one only moved the lines.
            let (commit, added) = tally.max_by_key(|tally| tally.1)?;
            (added > 0 && 2 * added >= lines.len()).then_some(commit)
        };
        Ok(findings.iter().map(|finding| credit(finding).cloned()).collect())
    }
}

fn added_lines<'a>(change: &'a Change, path: &str) -> FxHashSet<&'a str> {
    let Some(file) = change.files.iter().chain(&change.self_declared).find(|file| file.path == path) else {
        return FxHashSet::default();
    };
    file.comparison().added_lines().filter(|line| line.len() >= TELLING_LINE_BYTES).collect()
}
