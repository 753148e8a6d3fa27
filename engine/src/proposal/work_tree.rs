//! Uncommitted work. `git diff` and `git status` would run the repository's clean filters, so only
//! the index is read through git, and files are compared here.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    change::Change,
    git::{Edit, ObjectId, Repository},
    language::Language,
    scope::Scope,
    snapshot::{Files, read_inside},
};

struct IndexEntry {
    id: Option<ObjectId>,
    regular: bool,
    conflicted: bool,
    /// Left off the disk by a sparse checkout.
    sparse: bool,
    /// The file's modification time and size when git last read it.
    stamp: Option<(Duration, u64)>,
}

/// The change from `base` to the files on disk, and the paths that differ.
pub fn on_disk(repository: &Repository, base: &Files, work: &Files, scope: &Scope) -> Result<(Change, Vec<String>)> {
    let index = index(repository)?;
    let written = stamp(&repository.git_dir().join("index")).map(|stamp| stamp.0);
    let may_differ = |path: &&str| {
        let Some(entry) = index.get(*path) else { return true };
        let on_disk = stamp(&repository.root().join(path));
        if entry.sparse && on_disk.is_none() {
            return false;
        }
        // A file saved again in the clock tick in which the index was written keeps its stamp.
        let settled = entry.stamp.zip(written).is_some_and(|(stamp, written)| stamp.0 < written);
        let same_as_index = settled && !entry.conflicted && entry.stamp == on_disk;
        !same_as_index || entry.id.as_ref() != base.find(path).and_then(|file| file.id.as_ref())
    };
    let matters = |path: &&str| Language::of_path(path).is_some() || super::steers(path);
    let paths: BTreeSet<&str> = base.list().iter().chain(work.list()).map(|file| file.path.as_str()).collect();
    let suspects: Vec<&str> = paths.into_par_iter().filter(matters).filter(may_differ).collect();

    let (mut change, mut touched) = (Change::default(), Vec::new());
    for path in suspects {
        let (old, new) = (base.read(path)?, read_inside(repository.root(), path));
        // Two texts that cannot be read may still differ, as when a file stays too large.
        let unchanged = old == new && (matches!(new, Some(Ok(_))) || same_in_index(&index, base, path));
        if !unchanged {
            change.add(path, scope, || Ok((old, new)))?;
            touched.push(path.to_owned());
        }
    }
    Ok((change, touched))
}

fn same_in_index(index: &FxHashMap<String, IndexEntry>, base: &Files, path: &str) -> bool {
    index.get(path).map(|entry| &entry.id) == base.find(path).map(|file| &file.id)
}

/// What the index changes in `base`. During a merge, files taken whole from the other side are not new.
pub fn staged(repository: &Repository, base: &Files) -> Result<Vec<Edit>> {
    let index = index(repository)?;
    let merging = repository.resolve("MERGE_HEAD")?.map(|other| Files::of_commit(repository, &other)).transpose()?;
    let id_in = |files: &Files, path: &str| files.find(path).and_then(|file| file.id.clone());
    let paths: BTreeSet<&String> = index.keys().chain(base.list().iter().map(|file| &file.path)).collect();
    let mut edits = Vec::new();
    for path in paths {
        let entry = index.get(path);
        ensure!(entry.is_none_or(|entry| !entry.conflicted), "{path} has a conflict: resolve it and stage it first");
        let (old, new) = (id_in(base, path), entry.and_then(|entry| entry.id.clone()));
        let merged = merging.as_ref().is_some_and(|other| id_in(other, path) == new);
        if old != new && !merged && entry.is_none_or(|entry| entry.regular) {
            edits.push(Edit { path: path.clone(), old, new });
        }
    }
    Ok(edits)
}

fn index(repository: &Repository) -> Result<FxHashMap<String, IndexEntry>> {
    Ok(parse_index(&String::from_utf8_lossy(&repository.run(&["ls-files", "-z", "-t", "--stage", "--debug"])?)))
}

/// Each entry is `TAG MODE ID STAGE\tPATH\0`, then indented lines of details. Git does not promise
/// those details: without them an entry has no stamp, and its file is read to be sure.
fn parse_index(listing: &str) -> FxHashMap<String, IndexEntry> {
    let mut entries = FxHashMap::default();
    let mut rest = listing;
    while let Some((header, after)) = rest.split_once('\0') {
        let details: usize = after.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
        rest = &after[details..];
        let Some((fields, path)) = header.split_once('\t') else { continue };
        let [tag, mode, id, stage] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
        let (regular, conflicted, sparse) = (mode.starts_with("100"), stage != "0", tag == "S");
        let stamp = parse_stamp(&after[..details]);
        entries.insert(path.into(), IndexEntry { id: ObjectId::parse(id), regular, conflicted, sparse, stamp });
    }
    entries
}

fn parse_stamp(details: &str) -> Option<(Duration, u64)> {
    let value = |name: &str| details.split_once(name)?.1.split_ascii_whitespace().next();
    let (seconds, nanoseconds) = value("mtime: ")?.split_once(':')?;
    let modified = Duration::from_secs(seconds.parse::<u32>().ok()?.into());
    Some((modified + Duration::from_nanos(nanoseconds.parse::<u32>().ok()?.into()), value("size: ")?.parse().ok()?))
}

fn stamp(path: &Path) -> Option<(Duration, u64)> {
    let metadata = fs::symlink_metadata(path).ok()?;
    Some((metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, metadata.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_are_read_and_may_be_absent() {
        let id = "1".repeat(40);
        let details = "  ctime: 1:2\n  mtime: 30:40\n  dev: 5\tino: 6\n  uid: 0\tgid: 0\n  size: 70\tflags: 0\n";
        let index = parse_index(&format!("H 100644 {id} 0\ta\n b.py\0{details}M 100644 {id} 2\tc.py\0"));
        assert_eq!(index["a\n b.py"].stamp, Some((Duration::new(30, 40), 70)));
        assert!(index["c.py"].conflicted && index["c.py"].stamp.is_none());
    }
}
