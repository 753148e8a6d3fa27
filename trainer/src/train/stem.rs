//! What the two networks differ in: how they read a text, and their first layer.

use byline_engine::language::Language;
use candle_core::{Device, Result, Tensor, Var};
use rand::rngs::SmallRng;

use super::dataset::Reading;
use super::export::GraphWriter;
use super::ops::Ragged;
use super::recipe::Recipe;

/// Turns text into a network's input. It holds no weights, so threads and runs share one.
pub trait Reader: Sync {
    /// What a text is a sequence of. Augmentation cuts pieces out of that sequence.
    type Item: Copy + Send + Sync;
    /// What a row of the first layer's input is made of.
    type Entry: Copy + Send;
    type Stem: Stem<Entry = Self::Entry>;

    /// `None` when the text has nothing to learn from.
    fn read(&self, language: Language, text: &str) -> Option<Reading<Self::Item>>;

    fn row(&self, items: Vec<Self::Item>) -> Vec<Self::Entry>;

    /// A first layer with new weights.
    fn stem(&self, recipe: &Recipe, random: &mut SmallRng, device: &Device) -> Result<Self::Stem>;

    /// Writes the first layer as dense ONNX operators that end in the features.
    fn export(&self, stem: &Self::Stem, graph: &mut GraphWriter) -> Result<()>;
}

pub trait Stem {
    type Entry;

    /// How many features it gives.
    fn width(&self) -> usize;

    fn variables(&self) -> Vec<Var>;

    /// A row of features for each row of input, with dropout at `rate`.
    fn features(&self, rows: Ragged<Self::Entry>, rate: f32, seed: u32) -> Result<Tensor>;
}

/// New weights. Candle cannot seed its own generator on the CPU.
pub fn variable(shape: &[usize], values: impl Iterator<Item = f32>, device: &Device) -> Result<Var> {
    Var::from_vec(values.take(shape.iter().product()).collect(), shape, device)
}

/// Weights drawn evenly from `-limit` to `limit`.
pub fn uniform(shape: &[usize], limit: f32, random: &mut SmallRng, device: &Device) -> Result<Var> {
    variable(shape, std::iter::repeat_with(|| rand::Rng::random_range(random, -limit..limit)), device)
}

/// A dense layer's weights, Glorot-uniform.
pub fn glorot(inputs: usize, outputs: usize, random: &mut SmallRng, device: &Device) -> Result<Var> {
    uniform(&[inputs, outputs], (6.0 / (inputs + outputs) as f32).sqrt(), random, device)
}
