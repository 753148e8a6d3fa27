//! How often n-grams occur in one repository, and in public code.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    language::Language,
    view::ngrams::{self, BUCKETS, FAMILIES, Family},
};

/// One language's counts. They add and subtract, which makes updating and going back in time cheap.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counts {
    buckets: Vec<u32>,
    totals: [u64; FAMILIES],
}

/// The counts of one file, to be left out of a `Counts` without changing it.
#[derive(Default)]
pub struct Tally {
    buckets: FxHashMap<u32, u32>,
    totals: [u64; FAMILIES],
}

impl Default for Counts {
    fn default() -> Self {
        Self { buckets: vec![0; BUCKETS], totals: [0; FAMILIES] }
    }
}

impl Counts {
    pub fn add(&mut self, language: Language, text: &str) {
        ngrams::scan(language, text, |gram| {
            let count = &mut self.buckets[gram.bucket() as usize];
            *count = count.saturating_add(1);
            self.totals[gram.family as usize] += 1;
        });
    }

    /// Undoing commits from several branches can take away what a merge had already dropped, so counts stop at zero.
    pub fn subtract(&mut self, language: Language, text: &str) {
        ngrams::scan(language, text, |gram| {
            let count = &mut self.buckets[gram.bucket() as usize];
            self.totals[gram.family as usize] -= u64::from(*count > 0);
            *count = count.saturating_sub(1);
        });
    }

    pub fn merge(&mut self, other: &Self) {
        self.buckets.iter_mut().zip(&other.buckets).for_each(|(count, more)| *count = count.saturating_add(*more));
        self.totals.iter_mut().zip(other.totals).for_each(|(total, more)| *total += more);
    }

    pub fn count(&self, bucket: u32, less: &Tally) -> u32 {
        self.buckets[bucket as usize].saturating_sub(less.buckets.get(&bucket).copied().unwrap_or(0))
    }

    pub fn total(&self, family: Family, less: &Tally) -> u64 {
        self.totals[family as usize].saturating_sub(less.totals[family as usize])
    }
}

impl Tally {
    pub fn of(language: Language, text: &str) -> Self {
        let mut tally = Self::default();
        ngrams::scan(language, text, |gram| {
            *tally.buckets.entry(gram.bucket()).or_default() += 1;
            tally.totals[gram.family as usize] += 1;
        });
        tally
    }
}

/// For each language and bucket, one byte: its share of its family in public code, on a scale of quarter octaves.
/// Zero means that it is particular to one project, or unseen.
#[derive(Clone)]
pub struct Public {
    levels: std::borrow::Cow<'static, [u8]>,
    shares: [f32; 256],
}

impl Public {
    const STEPS_PER_OCTAVE: f32 = 4.0;

    pub fn new(levels: impl Into<std::borrow::Cow<'static, [u8]>>) -> Result<Self> {
        let levels = levels.into();
        ensure!(
            levels.len() == Language::ALL.len() * BUCKETS,
            "the public counts are not of the size that this version reads"
        );
        let share = |level: usize| if level == 0 { 0.0 } else { (-(level as f32) / Self::STEPS_PER_OCTAVE).exp2() };
        Ok(Self { levels, shares: std::array::from_fn(share) })
    }

    /// The byte that stands for a share.
    pub fn level(share: f32) -> u8 {
        if share > 0.0 { (-share.log2() * Self::STEPS_PER_OCTAVE).round().clamp(1.0, 255.0) as u8 } else { 0 }
    }

    /// Of a sample of the table, since reading all of it would slow every start. New counts differ throughout.
    pub fn fingerprint(&self) -> u64 {
        self.levels
            .chunks(BUCKETS)
            .fold(0, |seed, levels| xxhash_rust::xxh3::xxh3_64_with_seed(&levels[..1 << 16], seed))
    }

    pub fn share(&self, language: Language, bucket: u32) -> f32 {
        self.shares[usize::from(self.levels[language as usize * BUCKETS + bucket as usize])]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subtracting_and_leaving_out_both_undo_adding() {
        let (kept, gone) = ("total = weigh(shelf)\n", "total = count(shelf, 2)\n");
        let (mut alone, mut both) = (Counts::default(), Counts::default());
        alone.add(Language::Python, kept);
        both.add(Language::Python, &format!("{kept}    {gone}"));
        let (nothing, left_out) = (Tally::default(), Tally::of(Language::Python, gone));
        ngrams::scan(Language::Python, gone, |gram| {
            assert_eq!(both.count(gram.bucket(), &left_out), alone.count(gram.bucket(), &nothing));
        });
        both.subtract(Language::Python, gone);
        assert!(both.buckets == alone.buckets && both.totals == alone.totals);
    }
}
