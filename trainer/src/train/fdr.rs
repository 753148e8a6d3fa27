//! FDR's vocabulary of nested bigrams, and its first layer.

use std::cmp::Reverse;

use anyhow::ensure;
use byline_engine::language::Language;
use byline_engine::model::{Bigrams, Vocabulary, onnx, weigh};
use byline_engine::syntax::Syntax;
use candle_core::{Device, Result, Tensor, Var};
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::dataset::{Reading, Source};
use super::export::GraphWriter;
use super::ops::{self, Ragged};
use super::recipe::Recipe;
use super::stem::{Reader, Stem, glorot};
use crate::corpus::Record;

/// Bigrams are counted in this many samples, spread evenly. Most bigrams occur once, so counting more fills memory,
/// and the 8,000th is already seen in dozens.
const SAMPLES_COUNTED: usize = 40_000;
/// Samples parsed in parallel between two rounds of counting.
const SAMPLES_AT_ONCE: usize = 1_024;

pub struct NestedBigrams {
    bigrams: Bigrams,
    vocabulary: Vocabulary,
    columns: usize,
}

/// `[column, feature]`
pub struct Rows(Var);

/// Where one bigram was seen.
struct Tally {
    samples: u32,
    first_author: u64,
    is_shared: bool,
    /// Equal for bigrams that occur equally often in every sample.
    pattern: u64,
}

impl NestedBigrams {
    /// Keeps the bigrams that are in the most training samples, among those that two or more authors use.
    pub fn choose(records: &[(Source, &Record)], recipe: &Recipe) -> anyhow::Result<NestedBigrams> {
        let counted: Vec<&Record> =
            records.iter().map(|pair| pair.1).step_by(records.len().div_ceil(SAMPLES_COUNTED).max(1)).collect();
        let mut tallies: FxHashMap<u64, Tally> = FxHashMap::default();
        for records in counted.chunks(SAMPLES_AT_ONCE) {
            let sorted = |record: &&Record| {
                let mut bigrams = occurrences(recipe.bigrams, record.language, &record.text);
                bigrams.sort_unstable();
                bigrams
            };
            for (record, bigrams) in records.iter().zip(records.par_iter().map(sorted).collect::<Vec<_>>()) {
                let (author, sample) = (xxh3_64(record.author.as_bytes()), xxh3_64(record.text.as_bytes()));
                for run in bigrams.chunk_by(u64::eq) {
                    let unseen = Tally { samples: 0, first_author: author, is_shared: false, pattern: 0 };
                    let tally = tallies.entry(run[0]).or_insert(unseen);
                    tally.samples += 1;
                    tally.is_shared |= tally.first_author != author;
                    tally.pattern = tally.pattern.wrapping_add(sample.wrapping_mul(run.len() as u64));
                }
            }
        }
        let mut shared: Vec<(u64, Tally)> = tallies.into_iter().filter(|(_, tally)| tally.is_shared).collect();
        shared.sort_unstable_by_key(|(bigram, tally)| (Reverse(tally.samples), *bigram));
        // A subtree gives a bigram for each child, and those always occur together. One of them says it all.
        let mut patterns = FxHashSet::default();
        let distinct = shared.into_iter().filter(|(_, tally)| patterns.insert(tally.pattern));
        let hashes: Vec<u64> = distinct.map(|(bigram, _)| bigram).take(recipe.vocabulary).collect();
        ensure!(!hashes.is_empty(), "no nested bigram is used by two or more training authors");
        Ok(NestedBigrams { bigrams: recipe.bigrams, columns: hashes.len(), vocabulary: Vocabulary::new(hashes) })
    }
}

fn occurrences(bigrams: Bigrams, language: Language, text: &str) -> Vec<u64> {
    Syntax::parse(language, text).map(|syntax| bigrams.of(&syntax)).unwrap_or_default()
}

impl Reader for NestedBigrams {
    type Item = u32;
    type Entry = (u32, f32);
    type Stem = Rows;

    fn read(&self, language: Language, text: &str) -> Option<Reading<u32>> {
        let columns = self.vocabulary.columns(&occurrences(self.bigrams, language, text));
        (!columns.is_empty()).then(|| Reading { items: columns.into(), characters: text.chars().count() })
    }

    fn row(&self, columns: Vec<u32>) -> Vec<(u32, f32)> {
        weigh(columns)
    }

    fn stem(&self, recipe: &Recipe, random: &mut SmallRng, device: &Device) -> Result<Rows> {
        glorot(self.columns, recipe.width, random, device).map(Rows)
    }

    fn export(&self, stem: &Rows, graph: &mut GraphWriter) -> Result<()> {
        graph.metadata(onnx::BIGRAM_KIND, self.bigrams.to_string());
        graph.metadata(onnx::VOCABULARY, self.vocabulary.to_metadata());
        graph.input(onnx::BIGRAMS, onnx::FLOAT, Some(self.columns));
        let rows = graph.weights(onnx::BIGRAM_WEIGHTS, &stem.0)?;
        graph.node("MatMul", &[onnx::BIGRAMS, &rows], []);
        Ok(())
    }
}

impl Stem for Rows {
    type Entry = (u32, f32);

    fn width(&self) -> usize {
        self.0.dims()[1]
    }

    fn variables(&self) -> Vec<Var> {
        vec![self.0.clone()]
    }

    fn features(&self, mut rows: Ragged<(u32, f32)>, rate: f32, seed: u32) -> Result<Tensor> {
        let mut random = SmallRng::seed_from_u64(seed.into());
        for (_, weight) in rows.items_mut() {
            *weight *= f32::from(u8::from(random.random::<f32>() >= rate)) / (1.0 - rate);
        }
        ops::bag(&self.0, rows)
    }
}
