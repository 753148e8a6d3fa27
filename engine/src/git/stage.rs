//! What is staged: git's index, read without looking at the work tree.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{
    ObjectId, Repository,
    tree::{FILE_MODE, LINK_MODE},
};

/// By path.
pub type Stage = FxHashMap<String, Staged>;

pub struct Staged {
    pub id: Option<ObjectId>,
    pub regular: bool,
    pub link: bool,
    pub conflicted: bool,
    /// Left off the disk by a sparse checkout.
    pub sparse: bool,
    /// The file's modification time and size when git last read it.
    pub stamp: Option<(Duration, u64)>,
}

impl Repository {
    pub fn stage(&self) -> Result<Stage> {
        Ok(parse(&String::from_utf8_lossy(&self.run(&["ls-files", "-z", "-t", "--stage", "--debug"])?)))
    }
}

/// Each entry is `TAG MODE ID STAGE\tPATH\0`, then indented lines of details. Git does not promise
/// those details: without them an entry has no stamp, and its file is read to be sure.
pub(super) fn parse(listing: &str) -> Stage {
    let mut entries = FxHashMap::default();
    let mut rest = listing;
    while let Some((header, after)) = rest.split_once('\0') {
        let details: usize = after.split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
        rest = &after[details..];
        let Some((fields, path)) = header.split_once('\t') else { continue };
        let [tag, mode, id, stage] = fields.split(' ').collect::<Vec<_>>()[..] else { continue };
        let (regular, link, conflicted, sparse) =
            (mode.starts_with(FILE_MODE), mode == LINK_MODE, stage != "0", tag == "S");
        let stamp = parse_stamp(&after[..details]);
        entries.insert(path.into(), Staged { id: ObjectId::parse(id), regular, link, conflicted, sparse, stamp });
    }
    entries
}

fn parse_stamp(details: &str) -> Option<(Duration, u64)> {
    let value = |name: &str| details.split_once(name)?.1.split_ascii_whitespace().next();
    let (seconds, nanoseconds) = value("mtime: ")?.split_once(':')?;
    let modified = Duration::from_secs(seconds.parse::<u32>().ok()?.into());
    Some((modified + Duration::from_nanos(nanoseconds.parse::<u32>().ok()?.into()), value("size: ")?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stamps_are_read_and_may_be_absent() {
        let id = "1".repeat(40);
        let details = "  ctime: 1:2\n  mtime: 30:40\n  dev: 5\tino: 6\n  uid: 0\tgid: 0\n  size: 70\tflags: 0\n";
        let index = parse(&format!("H 100644 {id} 0\ta\n b.py\0{details}M 100644 {id} 2\tc.py\0"));
        assert_eq!(index["a\n b.py"].stamp, Some((Duration::new(30, 40), 70)));
        assert!(index["c.py"].conflicted && index["c.py"].stamp.is_none());
    }
}
