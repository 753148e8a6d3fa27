//! Trees with one folder per author.

use std::path::Path;

use anyhow::Result;
use byline_engine::language::Language;
use byline_engine::text;
use ignore::WalkBuilder;

use super::split::set_validation_authors_aside;
use super::{Corpus, Record, Split};

/// A file's task is its path inside its author's folder, so that `a/sort.py` and `b/sort.py` solve the same one.
pub(super) fn read(root: &Path) -> Result<Corpus> {
    let group = root.canonicalize()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut corpus = Corpus::default();
    let mut walk = WalkBuilder::new(root);
    // Corpora usually sit in a folder that git ignores.
    walk.standard_filters(false).hidden(true).follow_links(true).sort_by_file_name(Ord::cmp);
    for entry in walk.build() {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => {
                corpus.reject(root, None, error);
                continue;
            }
        };
        let Some(language) = Language::of_path(&path).filter(|_| path.is_file()) else { continue };
        let parts: Vec<_> = path.strip_prefix(root)?.iter().map(|part| part.to_string_lossy()).collect();
        if parts.len() < 2 {
            corpus.reject(&path, None, "is in no author's folder");
            continue;
        }
        match text::read(&path) {
            Ok(text) => corpus.records.push(Record {
                id: parts.join("/"),
                author: parts[0].to_string(),
                language,
                task: parts[1..].join("/"),
                group: group.clone(),
                split: Split::Train,
                text,
            }),
            Err(error) => corpus.reject(&path, None, error),
        }
    }
    set_validation_authors_aside(&mut corpus.records);
    Ok(corpus)
}
