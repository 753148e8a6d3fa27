//! The files of one split, their obfuscated twins, and views of either that are computed once, when first drawn.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use byline_engine::language::Language;
use ndarray::Array2;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::corpus::Record;
use crate::obfuscate::obfuscate;

/// A file of a [`Pool`], as written or obfuscated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub file: usize,
    pub obfuscated: bool,
}

impl Sample {
    pub fn original(file: usize) -> Sample {
        Sample { file, obfuscated: false }
    }
}

pub struct Pool {
    pub records: Vec<Record>,
    twins: Vec<OnceLock<String>>,
}

impl Pool {
    pub fn new(records: Vec<Record>) -> Pool {
        let twins = records.iter().map(|_| OnceLock::new()).collect();
        Pool { records, twins }
    }

    /// A file that cannot be obfuscated has an empty twin, and so counts as a miss rather than an easy hit.
    pub fn text(&self, sample: Sample) -> &str {
        let record = &self.records[sample.file];
        if !sample.obfuscated {
            return &record.text;
        }
        self.twins[sample.file]
            .get_or_init(|| obfuscate(record.language, &record.text, xxh3_64(record.id.as_bytes())).unwrap_or_default())
    }

    /// The wanted files in order, gathered by a label such as their author, in the order of the labels.
    pub fn gather<'a, Label: Ord>(
        &'a self,
        wanted: impl Fn(&Record) -> bool,
        label: impl Fn(&'a Record) -> Label,
    ) -> Vec<Vec<usize>> {
        let mut files: BTreeMap<Label, Vec<usize>> = BTreeMap::new();
        for (file, record) in self.records.iter().enumerate().filter(|(_, record)| wanted(record)) {
            files.entry(label(record)).or_default().push(file);
        }
        files.into_values().collect()
    }
}

type Compute<'a, T> = Box<dyn Fn(Language, &str) -> T + Sync + 'a>;

/// One representation of every sample of a pool.
pub struct View<'a, T> {
    pool: &'a Pool,
    compute: Compute<'a, T>,
    values: Vec<[OnceLock<T>; 2]>,
}

impl<'a, T: Send + Sync> View<'a, T> {
    pub fn new(pool: &'a Pool, compute: impl Fn(Language, &str) -> T + Sync + 'a) -> Self {
        View { pool, compute: Box::new(compute), values: pool.records.iter().map(|_| Default::default()).collect() }
    }

    pub fn of(&self, samples: &[Sample]) -> Vec<&T> {
        let value = |&sample: &Sample| {
            self.values[sample.file][usize::from(sample.obfuscated)]
                .get_or_init(|| (self.compute)(self.pool.records[sample.file].language, self.pool.text(sample)))
        };
        samples.par_iter().map(value).collect()
    }
}

/// A view by a network. An empty vector stands for a sample that it could not embed.
pub type Embeddings<'a> = View<'a, Vec<f32>>;

impl Embeddings<'_> {
    /// One row per sample.
    pub fn matrix(&self, samples: &[Sample]) -> Array2<f32> {
        stack(&self.of(samples))
    }
}

/// Vectors as the rows of a matrix, padded with zeros to the longest.
pub fn stack(rows: &[impl AsRef<[f32]>]) -> Array2<f32> {
    let width = rows.iter().map(|row| row.as_ref().len()).max().unwrap_or(0);
    let mut matrix = Array2::zeros((rows.len(), width));
    for (mut target, row) in matrix.rows_mut().into_iter().zip(rows) {
        target.iter_mut().zip(row.as_ref()).for_each(|(target, value)| *target = *value);
    }
    matrix
}
