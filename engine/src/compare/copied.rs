//! What the copy score is made from: runs of symbols that two files share and the rest do not.

use rayon::prelude::*;

use super::{
    Work,
    overlap::{Features, Overlaps},
};
use crate::copy::{Symbol, mix, rarity};

#[derive(Clone, Copy)]
enum Reading {
    /// Shapes, literals, and which names within the run are the same one. Renaming changes none of it.
    Pattern(usize),
    Spelled(usize),
}

/// Short runs survive rewriting, long ones rarely match by chance, and spellings catch the careless. Chosen on
/// ConPlag's training pairs.
const READINGS: [Reading; 3] = [Reading::Pattern(5), Reading::Pattern(10), Reading::Spelled(2)];

pub const FEATURES: usize = 2 * READINGS.len();

/// Code that the program never calls is a personal library or padding. It still counts a little, as a marker's tests
/// may call it.
const UNUSED_WEIGHT: f32 = 0.15;

/// A run counts in full from this many bits a symbol, about the mean. An idiom counts less, but never under the least.
const FULL_BITS: f32 = 1.5;
const LEAST_WEIGHT: f32 = 0.3;

pub struct CopyFeatures(Vec<Overlaps>);

impl CopyFeatures {
    pub fn new(works: &[&Work], templates: &[&Work]) -> Self {
        let peers = Work::peers(works);
        let overlaps = |&reading: &Reading| {
            let template = templates.iter().flat_map(|work| features(work, reading)).map(|it| it.0).collect();
            Overlaps::new(works.par_iter().map(|work| features(work, reading)).collect(), &peers, &template)
        };
        Self(READINGS.par_iter().map(overlaps).collect())
    }

    /// With each file that comes after `file`.
    pub fn row(&self, file: usize) -> Vec<[f32; FEATURES]> {
        let rows: Vec<_> = self.0.iter().map(|overlaps| overlaps.row(file)).collect();
        let pair = |other: usize| {
            std::array::from_fn(|at| [rows[at / 2][other].contained, rows[at / 2][other].mutual][at % 2])
        };
        (0..rows[0].len()).map(pair).collect()
    }
}

fn features(work: &Work, reading: Reading) -> Features {
    let (Reading::Pattern(length) | Reading::Spelled(length)) = reading;
    let costs = rarity::costs(&work.code);
    let feature = |(at, run): (usize, &[Symbol])| {
        let value = |symbol: &Symbol| match reading {
            Reading::Spelled(_) => symbol.spelled(),
            _ if symbol.is_literal() => symbol.spelled(),
            _ if symbol.is_name() => u32::MAX - run.iter().take_while(|other| *other != symbol).count() as u32,
            _ => symbol.shape(),
        };
        let hash = run.iter().map(value).fold(mix(1, work.code.language as u32), mix);
        let bits: f32 = costs[at..at + length].iter().map(|cost| cost.shape + cost.spelling).sum();
        let used = if work.used[at] { 1.0 } else { UNUSED_WEIGHT };
        (hash, used * (bits / (FULL_BITS * length as f32)).clamp(LEAST_WEIGHT, 1.0))
    };
    work.code.symbols.windows(length).enumerate().map(feature).collect()
}
