//! How often n-grams occur in one repository, and in public code.

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{
    language::Language,
    view::ngrams::{self, BUCKETS, FAMILIES, Family},
};

/// A count's byte holds this many of its bits, and a flag that says whether it has more.
const LOW_BITS: u32 = 7;
const HAS_MORE: u8 = 1 << LOW_BITS;
const LOW: u8 = HAS_MORE - 1;

/// One language's counts. They add and subtract, which makes updating and going back in time cheap.
///
/// Nearly all are small. At a byte each they stay in the processor's cache, and load as one copy.
#[derive(Clone, Serialize, Deserialize)]
pub struct Counts {
    #[serde(with = "crate::index::raw")]
    low: Vec<u8>,
    /// The other bits, of the counts that have any.
    high: FxHashMap<u32, u32>,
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
        Self { low: vec![0; BUCKETS], high: FxHashMap::default(), totals: [0; FAMILIES] }
    }
}

impl Counts {
    pub fn add(&mut self, language: Language, text: &str) {
        ngrams::scan_in_batches(language, text, |family, buckets| {
            self.change(family, buckets.iter().map(|&at| (at, 1)))
        });
    }

    pub fn subtract(&mut self, language: Language, text: &str) {
        ngrams::scan_in_batches(language, text, |family, buckets| {
            self.change(family, buckets.iter().map(|&at| (at, -1)))
        });
    }

    /// Undoing commits from several branches can take away what a merge had already dropped, so counts stop at zero.
    #[inline]
    pub(super) fn change(&mut self, family: Family, changes: impl Iterator<Item = (u32, i32)>) {
        let mut total = self.totals[family as usize];
        for (bucket, mut by) in changes {
            let low = &mut self.low[bucket as usize];
            if (0..=LOW.into()).contains(&(i32::from(*low & LOW) + by)) {
                *low = low.wrapping_add(by as u8);
            } else {
                let old = self.get(bucket);
                let new = old.saturating_add_signed(by);
                self.set(bucket, new);
                by = new.wrapping_sub(old) as i32;
            }
            total = total.wrapping_add_signed(by.into());
        }
        self.totals[family as usize] = total;
    }

    pub fn merge(&mut self, other: &Self) {
        for bucket in 0..BUCKETS as u32 {
            self.set(bucket, self.get(bucket).saturating_add(other.get(bucket)));
        }
        self.totals.iter_mut().zip(other.totals).for_each(|(total, more)| *total += more);
    }

    pub fn count(&self, bucket: u32, less: &Tally) -> u32 {
        self.get(bucket).saturating_sub(less.count(bucket))
    }

    /// The counts of many buckets. It has no branch on a count, which could not be predicted.
    pub(super) fn get_all(&self, buckets: &[u32]) -> Vec<u32> {
        let mut counts: Vec<u32> = buckets.iter().map(|&bucket| self.low[bucket as usize].into()).collect();
        let (mut large, mut found) = (vec![0; counts.len()], 0);
        for (at, &low) in (0u32..).zip(&counts) {
            large[found] = at;
            found += (low >> LOW_BITS) as usize;
        }
        large[..found].iter().for_each(|&at| counts[at as usize] = self.get(buckets[at as usize]));
        counts
    }

    #[inline(always)]
    fn get(&self, bucket: u32) -> u32 {
        let low = self.low[bucket as usize];
        if low & HAS_MORE == 0 { low.into() } else { self.high[&bucket] << LOW_BITS | u32::from(low & LOW) }
    }

    #[inline]
    fn set(&mut self, bucket: u32, count: u32) {
        let (low, high) = (&mut self.low[bucket as usize], count >> LOW_BITS);
        if high > 0 {
            self.high.insert(bucket, high);
        } else if *low & HAS_MORE != 0 {
            self.high.remove(&bucket);
        }
        *low = count as u8 & LOW | if high > 0 { HAS_MORE } else { 0 };
    }

    pub fn total(&self, family: Family) -> u64 {
        self.totals[family as usize]
    }
}

impl Tally {
    pub fn of(language: Language, text: &str) -> Self {
        let mut tally = Self::default();
        // A file of ordinary length has about as many distinct n-grams as bytes.
        tally.buckets.reserve(text.len().min(1 << 16));
        ngrams::scan_in_batches(language, text, |family, buckets| {
            buckets.iter().for_each(|&bucket| *tally.buckets.entry(bucket).or_default() += 1);
            tally.totals[family as usize] += buckets.len() as u64;
        });
        tally
    }

    pub(super) fn count(&self, bucket: u32) -> u32 {
        self.buckets.get(&bucket).copied().unwrap_or(0)
    }

    pub(super) fn totals(&self) -> [u64; FAMILIES] {
        self.totals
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
    fn counts_stay_exact_past_what_a_byte_holds() {
        let (line, mut counts, mut other) = ("total = weigh(shelf)\n", Counts::default(), Counts::default());
        let once = Tally::of(Language::Python, line);
        let check = |counts: &Counts, lines: u32| {
            let (buckets, expected): (Vec<u32>, Vec<u32>) = once.buckets.iter().map(|(at, n)| (at, n * lines)).unzip();
            assert_eq!(counts.get_all(&buckets), expected);
            assert_eq!(counts.totals, once.totals.map(|total| total * u64::from(lines)));
        };
        counts.add(Language::Python, &line.repeat(300));
        other.add(Language::Python, &line.repeat(100));
        counts.merge(&other);
        for lines in (0..=400).rev().chain([0]) {
            check(&counts, lines);
            counts.subtract(Language::Python, line);
        }
        assert!(counts.high.is_empty());
    }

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
        assert!(both.low == alone.low && both.totals == alone.totals);
    }
}
