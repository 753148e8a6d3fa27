//! The Feedforward Duplicated Resolver of Hozhabrierdi et al. (2020): a dense network over nested bigrams.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use prost::bytes::Bytes;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::bigrams::Bigrams;
use super::embedding::Embedding;
use super::head::Head;
use super::onnx;
use crate::syntax::Syntax;

/// The bigrams that a network knows, each with its column of the input.
pub struct Vocabulary {
    hashes: Vec<u64>,
    columns: FxHashMap<u64, u32>,
}

impl Vocabulary {
    pub fn new(hashes: Vec<u64>) -> Vocabulary {
        Vocabulary { columns: hashes.iter().copied().zip(0..).collect(), hashes }
    }

    /// The column of each known bigram, in the order given.
    pub fn columns(&self, bigrams: &[u64]) -> Vec<u32> {
        bigrams.iter().filter_map(|bigram| self.columns.get(bigram).copied()).collect()
    }

    /// The form that a model file's metadata holds.
    pub fn to_metadata(&self) -> String {
        self.hashes.iter().map(|hash| format!("{hash:x}")).collect::<Vec<_>>().join(" ")
    }

    fn from_metadata(text: &str) -> Result<Vocabulary> {
        let hashes: Result<Vec<u64>, _> = text.split(' ').map(|hash| u64::from_str_radix(hash, 16)).collect();
        Ok(Vocabulary::new(hashes.context("the vocabulary is not a list of hashes")?))
    }
}

/// The network's sparse input for these occurrences of columns: `1 + ln(count)` for each, scaled to unit length.
pub fn weigh(mut columns: Vec<u32>) -> Vec<(u32, f32)> {
    columns.sort_unstable();
    let weight = |count: usize| if count == 1 { 1.0 } else { 1.0 + (count as f32).ln() };
    let mut row: Vec<(u32, f32)> = columns.chunk_by(u32::eq).map(|run| (run[0], weight(run.len()))).collect();
    let length = row.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
    row.iter_mut().for_each(|(_, weight)| *weight /= length);
    row
}

/// The three places where the paper's resolver compares two samples.
pub struct Layers {
    /// The input, as `(column, weight)` in order of column.
    pub primary: Vec<(u32, f32)>,
    /// The first dense layer's output.
    pub intermediate: Vec<f32>,
    /// The last dense layer's output.
    pub last: Vec<f32>,
}

pub struct Fdr {
    file: Bytes,
    bigrams: Bigrams,
    vocabulary: Vocabulary,
    /// The first layer. A unit has a few hundred of the thousands of bigrams, so only their rows are read.
    rows: onnx::Tensor,
    features: usize,
    head: Head,
}

impl Fdr {
    /// Reads a model file and tries it, so that a damaged one is reported here and by name.
    pub fn load(path: &Path) -> Result<Fdr> {
        onnx::load(path, |file| Fdr::decode(file).and_then(|network| network.run(vec![(0, 1.0)]).map(|_| network)))
    }

    /// From the contents of a model file.
    pub fn decode(file: Bytes) -> Result<Fdr> {
        let model = onnx::Model::parse(file.clone())?;
        let rows = model.weights(onnx::BIGRAM_WEIGHTS)?;
        let [columns, features] = rows.shape()?;
        let bigrams = model.metadata(onnx::BIGRAM_KIND)?.parse()?;
        let vocabulary = Vocabulary::from_metadata(model.metadata(onnx::VOCABULARY)?)?;
        let known = vocabulary.hashes.len();
        ensure!(known == columns, "the vocabulary has {known} bigrams, but the first layer has {columns}");
        Ok(Fdr { file, bigrams, vocabulary, rows, features, head: Head::new(&model, features)? })
    }

    pub(super) fn hash(&self) -> u64 {
        xxh3_64(&self.file)
    }

    /// The kind of bigrams that it was trained on.
    pub fn bigrams(&self) -> Bigrams {
        self.bigrams
    }

    /// The hash of each input column's bigram, most frequent first.
    pub fn vocabulary(&self) -> &[u64] {
        &self.vocabulary.hashes
    }

    pub fn layers(&self, syntax: &Syntax) -> Result<Layers> {
        self.run(weigh(self.vocabulary.columns(&self.bigrams.of(syntax))))
    }

    pub fn embed(&self, syntax: &Syntax) -> Result<Embedding> {
        Ok(Embedding::new(self.layers(syntax)?.last))
    }

    fn run(&self, primary: Vec<(u32, f32)>) -> Result<Layers> {
        let mut intermediate = vec![0.0; self.features];
        let mut row = vec![0.0; self.features];
        for &(column, weight) in &primary {
            self.rows.read(column as usize * self.features, &mut row);
            intermediate.iter_mut().zip(&row).for_each(|(sum, value)| *sum += weight * value);
        }
        Ok(Layers { last: self.head.run(&intermediate)?, primary, intermediate })
    }
}
