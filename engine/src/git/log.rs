//! Commits and who made them.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{ObjectId, Repository, fields};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub email: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    pub parent: Option<ObjectId>,
    /// As recorded, before `.mailmap`.
    pub author: Signature,
    /// When it was written, in seconds since 1970.
    pub time: i64,
    pub subject: String,
    pub co_authors: Vec<Signature>,
}

const FORMAT: &str = "--format=%H%x00%P%x00%an%x00%ae%x00%at%x00%s%x00%(trailers:key=Co-authored-by,valueonly,unfold)";

impl Signature {
    /// Reads `Name <address>`. Either part may be missing.
    pub fn parse(text: &str) -> Self {
        let (name, email) = text.rsplit_once('<').unwrap_or((text, ""));
        Self { name: name.trim().into(), email: email.trim().trim_end_matches('>').into() }
    }
}

impl Repository {
    /// Up to `limit` commits, newest first and without merges. `revisions` are as `git log` takes them, such as `A..B`.
    pub fn log(&self, revisions: &[&str], limit: usize) -> Result<Vec<Commit>> {
        let limit = format!("--max-count={}", limit.min(i32::MAX as usize));
        let plain = ["--no-show-signature", "--no-use-mailmap", "--no-notes", "--no-color", "--encoding=UTF-8", "-z"];
        let args = [&["log", "--no-merges", FORMAT, &limit], &plain[..], &["--end-of-options"], revisions, &["--"]];
        Ok(parse(&String::from_utf8_lossy(&self.run(&args.concat())?)))
    }

    /// Up to `limit` commits from `tip` back, by each one's first parent.
    pub fn main_line(&self, tip: &ObjectId, limit: usize) -> Result<Vec<ObjectId>> {
        let listed = self.run(&["rev-list", "--first-parent", &format!("--max-count={limit}"), tip.as_str(), "--"])?;
        Ok(String::from_utf8_lossy(&listed).lines().filter_map(ObjectId::parse).collect())
    }
}

pub(super) fn parse(output: &str) -> Vec<Commit> {
    let commit = |&[id, parent, name, email, time, subject, trailers]: &[&str; 7]| {
        Some(Commit {
            id: ObjectId::parse(id)?,
            parent: ObjectId::parse(parent),
            author: Signature { name: name.into(), email: email.into() },
            time: time.parse().unwrap_or(0),
            subject: subject.into(),
            co_authors: trailers.lines().filter(|line| !line.trim().is_empty()).map(Signature::parse).collect(),
        })
    };
    fields(output).collect::<Vec<_>>().as_chunks().0.iter().filter_map(commit).collect()
}
