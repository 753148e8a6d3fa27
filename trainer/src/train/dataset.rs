//! Training records in the form that a network reads, by corpus.

use std::collections::BTreeMap;

use indicatif::ProgressBar;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::stem::Reader;
use crate::corpus::{Record, Split};
use crate::obfuscate::obfuscate;

/// With a single twin, a network could learn its random names by heart. Each further one costs a parse and a copy.
const TWINS: u64 = 3;

/// Contest solutions and units of real projects get set shares of each batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Contest,
    Repository,
}

/// What a network reads of one text.
pub struct Reading<T> {
    pub items: Box<[T]>,
    /// The length of the text that the items cover, since crops are measured in characters.
    pub characters: usize,
}

pub struct Sample<T> {
    pub plain: Reading<T>,
    /// Obfuscated forms, which only contest solutions have.
    pub twins: Vec<Reading<T>>,
    /// The same in every group, so that one person is never their own negative.
    pub author: u32,
    /// The contest problem or the file. A sample with none has one of its own.
    pub task: u64,
}

/// One language of one corpus or repository.
pub struct Group<T> {
    pub name: String,
    pub source: Source,
    pub samples: Vec<Sample<T>>,
}

pub struct Dataset<T> {
    pub groups: Vec<Group<T>>,
    /// Changes with the records, so that a checkpoint is never resumed on others.
    pub fingerprint: u64,
}

/// The records that may be learnt from, each with its source.
pub fn trainable(source: Source, records: &[Record]) -> Vec<(Source, &Record)> {
    records.iter().filter(|record| record.split == Split::Train).map(|record| (source, record)).collect()
}

impl<T: Send> Dataset<T> {
    pub fn new(
        records: &[(Source, &Record)],
        reader: &impl Reader<Item = T>,
        with_twins: bool,
        progress: &ProgressBar,
    ) -> Dataset<T> {
        let mut authors: FxHashMap<&str, u32> = FxHashMap::default();
        let mut fingerprint = Xxh3::new();
        let mut grouped: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
        for &(source, record) in records {
            let next = authors.len() as u32;
            authors.entry(&record.author).or_insert(next);
            grouped.entry((source, &record.group, record.language)).or_default().push(record);
            for field in [&record.author, &record.group, &record.task, &record.text] {
                fingerprint.update(field.as_bytes());
            }
        }
        let sample = |source: Source, Record { author, language, task, text, .. }: &Record| {
            progress.inc(1);
            let hash = xxh3_64(text.as_bytes());
            let seeds = 0..if with_twins && source == Source::Contest { TWINS } else { 0 };
            let twins = seeds.filter_map(|seed| reader.read(*language, &obfuscate(*language, text, hash ^ seed)?));
            Some(Sample {
                plain: reader.read(*language, text)?,
                twins: twins.collect(),
                author: authors[author.as_str()],
                task: if task.is_empty() { hash } else { xxh3_64(task.as_bytes()) },
            })
        };
        let groups = grouped.into_par_iter().map(|((source, name, _), records)| Group {
            name: name.clone(),
            source,
            samples: records.into_par_iter().filter_map(|record| sample(source, record)).collect(),
        });
        Dataset { groups: groups.collect(), fingerprint: fingerprint.digest() }
    }
}
