//! The char-CNN's first layer: a character embedding, four banks of convolutions and a maximum over time.

use byline_engine::language::Language;
use byline_engine::model::scan::{ALPHABET, MIN_CHARACTERS, OFFSETS, WIDTHS, banks};
use byline_engine::model::{characters, onnx};
use candle_core::{DType, Device, Result, Tensor, Var};
use rand::prelude::*;
use rand_distr::StandardNormal;

use super::dataset::Reading;
use super::export::{GraphWriter, int, ints};
use super::ops::{self, Ragged};
use super::recipe::Recipe;
use super::stem::{Reader, Stem, uniform, variable};

/// The size of a character's embedding, as in the paper.
const CHANNELS: usize = 128;

pub struct Characters;

pub struct Filters {
    /// `[character, channel]`
    alphabet: Var,
    /// `[offset, channel, filter]`, with the banks' offsets one after another.
    weights: Var,
}

impl Reader for Characters {
    type Item = u8;
    type Entry = u8;
    type Stem = Filters;

    fn read(&self, _: Language, text: &str) -> Option<Reading<u8>> {
        let codes = characters(text);
        Some(Reading { characters: codes.len(), items: codes.into() })
    }

    fn row(&self, mut codes: Vec<u8>) -> Vec<u8> {
        codes.resize(codes.len().max(MIN_CHARACTERS), 0);
        codes
    }

    fn stem(&self, recipe: &Recipe, random: &mut SmallRng, device: &Device) -> Result<Filters> {
        let alphabet = uniform(&[ALPHABET, CHANNELS], recipe.alphabet_scale, random, device)?;
        // He-normal, as in the paper: a filter's fan-in is its window times the channels.
        let deviations = WIDTHS.into_iter().flat_map(|width| {
            std::iter::repeat_n((2.0 / (width * CHANNELS) as f32).sqrt(), width * CHANNELS * recipe.width)
        });
        let values = deviations.map(|deviation| deviation * random.sample::<f32, _>(StandardNormal));
        Ok(Filters { alphabet, weights: variable(&[OFFSETS, CHANNELS, recipe.width], values, device)? })
    }

    fn export(&self, stem: &Filters, graph: &mut GraphWriter) -> Result<()> {
        graph.input(onnx::CHARACTERS, onnx::INT64, None);
        let alphabet = graph.weights(onnx::ALPHABET_WEIGHTS, &stem.alphabet)?;
        let embedded = graph.node("Gather", &[&alphabet, onnx::CHARACTERS], []);
        let channels = graph.node("Transpose", &[&embedded], [ints("perm", &[0, 2, 1])]);
        let mut pooled = Vec::new();
        for (width, first) in banks() {
            let weights = stem.weights.narrow(0, first, width)?.permute([2, 1, 0])?;
            let weights = graph.weights(&onnx::filter_weights(width), &weights)?;
            let responses = graph.node("Conv", &[&channels, &weights], [ints("kernel_shape", &[width as i64])]);
            pooled.push(graph.node("ReduceMax", &[&responses], [ints("axes", &[2]), int("keepdims", 0)]));
        }
        graph.node("Concat", &pooled.iter().map(String::as_str).collect::<Vec<_>>(), [int("axis", 1)]);
        Ok(())
    }
}

impl Stem for Filters {
    type Entry = u8;

    fn width(&self) -> usize {
        WIDTHS.len() * self.weights.dims()[2]
    }

    fn variables(&self) -> Vec<Var> {
        vec![self.alphabet.clone(), self.weights.clone()]
    }

    fn features(&self, texts: Ragged<u8>, rate: f32, seed: u32) -> Result<Tensor> {
        // Spatial dropout has one mask for the whole batch, since the batch shares one folded table.
        let mask = ops::dropout(&Tensor::ones((1, CHANNELS), DType::F32, self.alphabet.device())?, rate, seed)?;
        let table = self.alphabet.broadcast_mul(&mask)?.broadcast_matmul(&self.weights)?;
        ops::scan(&table, texts)
    }
}
