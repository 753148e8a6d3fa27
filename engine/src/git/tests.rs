use rand::prelude::*;

use super::*;
use crate::{fuzz, history::identity::People, text::MAX_FILE_BYTES};

const WORDS: [&str; 12] = ["\0", "\n", "\t", " ", ":", "<", ">", "é", "İ", "missing", "120000", "160000"];

/// A repository decides most of what git prints: names, paths, subjects, sizes and its `.mailmap`.
#[test]
fn fuzzed_output_gives_only_whole_records() {
    let (a, b, none) = ("a1".repeat(20), "b2".repeat(32), "0".repeat(40));
    let log = format!(
        "{a}\0{b}\0Author É\0e@example.invalid\x001600000000\0Add\0Author B <b@example.invalid>\n\0\
         {b}\0\0tidy[bot]\0\0-1\0\0\0"
    );
    let mailmap = "# People\nAuthor A <a@example.invalid> Author É <E@example.invalid>\n<b@example.invalid> <>\n";
    let entries = format!("100644 blob {a}\ta b.py\x00120000 blob {b}\tlink\x00160000 commit {a}\tlibrary\0");
    let edits = format!("{a}\0:000000 100644 {none} {b} A\0:a.py\0{b}\0:100755 120000 {a} {b} T\0é.py\0");
    let stage =
        format!("H 100644 {a} 0\ta\n.py\0  ctime: 1:2\n  mtime: 30:40\n  size: 70\tflags: 0\nM 100644 {b} 2\tc\0");
    let replies = format!("{a} blob 6\nx = 1\n\n{b} missing\n{a} blob 0\n\n");

    let is_id = |id: &ObjectId| ObjectId::parse(id.as_str()).is_some() && id.short().len() == 10;
    fuzz::run(3_000, |rng| {
        let kind = rng.random_range(0..5);
        let mut altered =
            |sample: &str| String::from_utf8_lossy(&fuzz::mutate(rng, sample.as_bytes(), &WORDS)).into_owned();
        match kind {
            0 => {
                let commits = log::parse(&altered(&log));
                let people = People::new(&commits, &altered(mailmap));
                for commit in &commits {
                    let known = people.identify(&commit.author).is_some_and(|id| (id.0 as usize) < people.all().len());
                    assert!(known && is_id(&commit.id), "{commit:?}");
                    assert!(!people.is_shared(commit) || !commit.co_authors.is_empty());
                }
                commits.len() == 2
            }
            1 => {
                let entries = tree::parse_entries(&altered(&entries));
                assert!(entries.iter().all(|entry| is_id(&entry.id) && !entry.path.contains('\0')));
                entries.len() == 2
            }
            2 => {
                let edits = tree::parse_edits(&altered(&edits), tree::FILE_MODE, Vec::new()).concat();
                assert!(edits.iter().all(|edit| edit.old != edit.new && edit.old.iter().chain(&edit.new).all(is_id)));
                edits.len() == 2
            }
            3 => {
                let stage = stage::parse(&altered(&stage));
                assert!(stage.iter().all(|(path, staged)| !path.contains('\0') && staged.id.iter().all(is_id)));
                stage.len() == 2
            }
            _ => {
                let replies = altered(&replies);
                let mut output = replies.as_bytes();
                let read: Vec<_> = std::iter::from_fn(|| blobs::reply(&mut output).ok()).collect();
                assert!(read.iter().flatten().all(|bytes| bytes.len() <= replies.len().min(MAX_FILE_BYTES)));
                read.len() == 3
            }
        }
    });
}
