//! Winnowed fingerprints (Schleimer, Wilkerson and Aiken, 2003): a sample of a code's runs of symbols, chosen so that
//! two codes that share a long enough run choose the same ones from it.

use std::ops::Range;

use super::{Code, mix};

/// Names what `Code` and this file compute. Text-free galleries hold nothing else, so a release that changes either
/// must add a scheme and keep reading this one.
pub const SCHEME: u32 = 1;

/// One print is chosen from every this many runs. A ten-line function still gets about a dozen of each reading.
pub(super) const WINDOW: usize = 8;

/// What of the code a print looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// No spelling at all, so it survives any renaming.
    Shape,
    /// Also literals, members and callees. It tells apart code whose shape is commonplace.
    Calls,
    /// The words of comments and docstrings.
    Prose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Print {
    pub hash: u32,
    pub reading: Reading,
    /// The index of its first symbol.
    pub at: u32,
}

impl Reading {
    /// How many symbols or words a print covers: a line or two.
    pub fn length(self) -> usize {
        match self {
            Self::Shape => 14,
            Self::Calls => 9,
            Self::Prose => 6,
        }
    }

    fn values(self, code: &Code) -> Vec<u32> {
        let symbols = code.symbols.iter().enumerate();
        match self {
            Self::Shape => code.symbols.iter().map(|symbol| symbol.shape()).collect(),
            Self::Calls => {
                symbols.map(|(at, symbol)| if code.is_fixed(at) { symbol.spelled() } else { symbol.shape() }).collect()
            }
            Self::Prose => code.words.iter().map(|word| word.hash).collect(),
        }
    }
}

impl Print {
    /// The symbols it covers.
    pub fn symbols(&self) -> Range<usize> {
        let length = if self.reading == Reading::Prose { 0 } else { self.reading.length() };
        self.at as usize..self.at as usize + length
    }
}

pub fn prints(code: &Code) -> Vec<Print> {
    let mut prints = Vec::new();
    if code.symbols.is_empty() {
        return prints;
    }
    for reading in [Reading::Shape, Reading::Calls, Reading::Prose] {
        let seed = mix(reading as u64 + 1, code.language as u32);
        let hash = |run: &[u32]| (run.iter().fold(seed, |hash, &value| mix(hash, value)) >> 32) as u32;
        let hashes: Vec<u32> = reading.values(code).windows(reading.length()).map(hash).collect();
        for index in winnow(&hashes) {
            let at = match reading {
                Reading::Prose => code.words[index].before.min(code.symbols.len() as u32 - 1),
                _ => index as u32,
            };
            prints.push(Print { hash: hashes[index], reading, at });
        }
    }
    prints
}

/// The index of each window's least hash. A tie keeps the earlier choice, so repetitive code yields few.
fn winnow(hashes: &[u32]) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for start in 0..hashes.len().saturating_sub(WINDOW - 1) {
        let least = (start..start + WINDOW).rev().min_by_key(|&index| hashes[index]).unwrap_or(start);
        if !chosen.last().is_some_and(|&last| last >= start && hashes[last] == hashes[least]) {
            chosen.push(least);
        }
    }
    chosen
}
