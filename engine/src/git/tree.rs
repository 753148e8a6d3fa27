//! The files of a commit, and which of them commits change.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{ObjectId, Repository, fields};

const DIFF_TREE: [&str; 7] = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"];
/// How the modes of regular files and of symbolic links start.
pub(super) const FILE_MODE: &str = "100";
pub(super) const LINK_MODE: &str = "120000";

/// A file or symbolic link in a tree. Submodules are other repositories, so they are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub path: String,
    pub id: ObjectId,
    pub link: bool,
}

/// A regular file's content before and after. A rename is a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl Repository {
    pub fn tree(&self, commit: &ObjectId) -> Result<Vec<Entry>> {
        self.entries(&["ls-tree", "-r", "-z", "--full-tree", commit.as_str()])
    }

    /// What a commit has at one path.
    pub fn entry(&self, commit: &ObjectId, path: &str) -> Result<Option<Entry>> {
        Ok(self.entries(&["ls-tree", "-z", "--full-tree", commit.as_str(), "--", path])?.pop())
    }

    fn entries(&self, args: &[&str]) -> Result<Vec<Entry>> {
        Ok(parse_entries(&String::from_utf8_lossy(&self.run(args)?)))
    }

    /// What each of these commits changes, in their order. Only trees are read.
    pub fn edits(&self, commits: &[&ObjectId]) -> Result<Vec<Vec<Edit>>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let input: String = commits.iter().flat_map(|id| [id.as_str(), "\n"]).collect();
        let args = [&DIFF_TREE[..], &["--stdin", "--root", "--always"]].concat();
        let edits = parse_edits(
            &String::from_utf8_lossy(&self.run_with_input(&args, input.as_bytes())?),
            FILE_MODE,
            Vec::new(),
        );
        anyhow::ensure!(edits.len() == commits.len(), "git diff-tree could not read a commit");
        Ok(edits)
    }

    /// The regular files that differ, and the paths of symbolic links that are new or lead elsewhere.
    pub fn edits_between(&self, old: &ObjectId, new: &ObjectId) -> Result<(Vec<Edit>, Vec<String>)> {
        let output = self.run(&[&DIFF_TREE[..], &[old.as_str(), new.as_str()]].concat())?;
        let of_mode = |mode| parse_edits(&String::from_utf8_lossy(&output), mode, vec![Vec::new()]).concat();
        let links = of_mode(LINK_MODE).into_iter().filter(|edit| edit.new.is_some()).map(|edit| edit.path);
        Ok((of_mode(FILE_MODE), links.collect()))
    }
}

pub(super) fn parse_entries(output: &str) -> Vec<Entry> {
    let entry = |line: &str| {
        let (header, path) = line.split_once('\t')?;
        let [mode, "blob", id] = header.split(' ').collect::<Vec<_>>()[..] else { return None };
        Some(Entry { path: path.into(), id: ObjectId::parse(id)?, link: mode == LINK_MODE })
    };
    fields(output).filter_map(entry).collect()
}

/// Adds to the last of `commits`, and starts a new one at each commit id. Only files whose mode starts with `kind` count.
pub(super) fn parse_edits(output: &str, kind: &str, mut commits: Vec<Vec<Edit>>) -> Vec<Vec<Edit>> {
    let of_kind = |mode: &str, id| ObjectId::parse(id).filter(|_| mode.starts_with(kind));
    let mut fields = fields(output);
    while let Some(field) = fields.next() {
        let Some(header) = field.strip_prefix(':') else {
            commits.push(Vec::new());
            continue;
        };
        if let ([old_mode, new_mode, old, new, _], Some(path), Some(edits)) =
            (&header.split(' ').collect::<Vec<_>>()[..], fields.next(), commits.last_mut())
        {
            let (old, new) = (of_kind(old_mode, old), of_kind(new_mode, new));
            if old != new {
                edits.push(Edit { path: path.into(), old, new });
            }
        }
    }
    commits
}
