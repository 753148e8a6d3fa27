//! What the same-author probability is made from: two files' likeness, beside their likeness to the rest.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::overlap::Overlaps;
use crate::voice::{Voice, cosine, network};

pub const FEATURES: usize = 12;

/// The first this many are on one model's scale.
pub const MODEL_SCALED: usize = 3;

/// With fewer files, the spread of a file's similarities says too little to measure by.
const MIN_FOR_SPREAD: usize = 8;

/// The share of pairs with one author is estimated from the set, starting from this many pairs at even odds.
const PRIOR_PAIRS: f64 = 4.0;
const PRIOR_ROUNDS: usize = 30;

pub struct AuthorFeatures<'a> {
    voices: &'a [&'a Voice],
    grams: Overlaps,
    /// For each file and embedding, the mean and deviation of its cosines with the others.
    spreads: Vec<[(f32, f32); 2]>,
}

impl<'a> AuthorFeatures<'a> {
    pub fn new(voices: &'a [&'a Voice]) -> Self {
        let grams = voices.iter().map(|voice| voice.grams.iter().map(|&gram| (gram.into(), 1.0)).collect()).collect();
        let grams = Overlaps::new(grams, &vec![voices.len(); voices.len()], &FxHashSet::default());
        let spread = |file: usize| {
            let others = voices.iter().enumerate().filter(|other| other.0 != file);
            let row: Vec<_> = others.map(|(_, other)| cosines(voices[file], other)).collect();
            [0, 1].map(|view| {
                let mean = row.iter().map(|it| it[view]).sum::<f32>() / row.len() as f32;
                let variance = row.iter().map(|it| (it[view] - mean).powi(2)).sum::<f32>() / row.len() as f32;
                (mean, variance.max(1e-4).sqrt())
            })
        };
        let measured = if voices.len() >= MIN_FOR_SPREAD { voices.len() } else { 0 };
        Self { voices, grams, spreads: (0..measured).into_par_iter().map(spread).collect() }
    }

    /// With each file that comes after `file`.
    pub fn row(&self, file: usize) -> Vec<[f32; FEATURES]> {
        let pair = |(other, grams): (usize, super::overlap::Overlap)| {
            let (a, b) = (self.voices[file], self.voices[other]);
            let cosines = cosines(a, b);
            let spreads = [file, other].map(|at| self.spreads.get(at));
            let over =
                |view: usize| spreads.iter().flatten().map(|it| (cosines[view] - it[view].0) / it[view].1).sum::<f32>();
            let size = |bytes: u32| (bytes.max(1) as f32).ln();
            [
                cosines[0],
                cosines[1],
                spreads.iter().flatten().map(|it| cosines[0] - it[0].0).sum(),
                over(0).asinh(),
                over(1).asinh(),
                grams.contained.sqrt(),
                grams.mutual.sqrt(),
                size(a.bytes.min(b.bytes)),
                size(a.bytes.max(b.bytes)),
                // Past the sizes that were fitted to, a larger set changes little.
                (self.voices.len().min(200) as f32).ln(),
                1.0 / self.voices.len() as f32,
                f32::from(self.spreads.is_empty()),
            ]
        };
        (file + 1..).zip(self.grams.row(file)).map(pair).collect()
    }
}

fn cosines(a: &Voice, b: &Voice) -> [f32; 2] {
    [cosine(&a.characters, &b.characters), cosine(&a.structure, &b.structure)]
}

/// What to add to log-odds that assume even odds. Among a thousand files nearly every pair has two authors, so the same
/// likeness must count for less. Estimated by expectation-maximisation (Saerens, Latinne and Decaestecker, 2002).
pub fn prior_log_odds(log_odds: &[f32]) -> f32 {
    (0..PRIOR_ROUNDS).fold(0.0, |prior, _| {
        let sum = |part: &[f32]| part.iter().map(|one| f64::from(network::probability(one + prior))).sum::<f64>();
        let same: f64 = log_odds.par_chunks(1 << 16).map(sum).collect::<Vec<_>>().iter().sum();
        ((same + PRIOR_PAIRS / 2.0) / (log_odds.len() as f64 - same + PRIOR_PAIRS / 2.0)).ln() as f32
    })
}
