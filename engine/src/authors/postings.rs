//! Which units of a lineup hold each n-gram.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    language::Language,
    view::ngrams::{self, Family},
};

/// Runs of bytes would multiply the size, and overlap with phrases and shapes.
pub const FAMILIES: [Family; 4] = [Family::Names, Family::Parts, Family::Phrases, Family::Shapes];

/// Only a unit's start is read, as the char-CNN does, so that a huge one cannot outweigh the rest.
const MAX_BYTES: usize = 3_000;

#[derive(Default, Serialize, Deserialize)]
pub struct Postings {
    /// Sorted. An n-gram of a single unit says more of its topic than of its author, so it is not here.
    #[serde(with = "crate::index::raw")]
    buckets: Vec<u32>,
    /// Where each bucket's part of `rows` ends.
    #[serde(with = "crate::index::raw")]
    ends: Vec<u32>,
    #[serde(with = "crate::index::raw")]
    rows: Vec<u16>,
}

/// A text's distinct buckets in each of `FAMILIES`, in order of appearance.
pub fn distinct(language: Language, text: &str) -> [Vec<u32>; FAMILIES.len()] {
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    let mut families = FAMILIES.map(|_| Vec::with_capacity(text.len()));
    ngrams::scan(
        language,
        text,
        #[inline(always)]
        |gram| {
            if let Some(at) = FAMILIES.iter().position(|&family| family == gram.family) {
                families[at].push(gram.bucket());
            }
        },
    );
    families.map(|mut buckets| {
        ngrams::keep_distinct(&mut buckets);
        buckets.as_slice().into()
    })
}

impl Postings {
    /// With `texts` as its first rows.
    pub fn with_newer(&self, language: Language, texts: &[&str]) -> Self {
        let count = |rows: usize| u16::try_from(rows).expect("the history's budget keeps a lineup small");
        let entries = |(row, text): (usize, &&str)| {
            let buckets = distinct(language, text).into_iter().flatten();
            buckets.map(move |bucket| u64::from(bucket) << u16::BITS | u64::from(count(row)))
        };
        let mut entries: Vec<u64> = texts.par_iter().enumerate().flat_map_iter(entries).collect();
        entries.par_sort_unstable();

        let bucket = |entry: &u64| (entry >> u16::BITS) as u32;
        let (mut merged, mut next, shift) = (Self::default(), 0, count(texts.len()));
        merged.rows.reserve(self.rows.len() + entries.len());
        for same in entries.chunk_by(|a, b| bucket(a) == bucket(b)) {
            let bucket = bucket(&same[0]);
            let end = next + self.buckets[next..].partition_point(|&older| older < bucket);
            merged.append(self, next..end, shift);
            next = end;
            let is_known = self.buckets.get(next) == Some(&bucket);
            if is_known || same.len() > 1 {
                merged.rows.extend(same.iter().map(|&entry| entry as u16));
            }
            // The older rows of a known one follow with the next stretch.
            if !is_known && same.len() > 1 {
                merged.buckets.push(bucket);
                merged.ends.push(merged.rows.len() as u32);
            }
        }
        merged.append(self, next..self.buckets.len(), shift);
        merged.rows.shrink_to_fit();
        merged
    }

    /// A stretch of another's buckets, with their rows moved down.
    fn append(&mut self, other: &Self, buckets: Range<usize>, shift: u16) {
        let (start, end) = (other.start(buckets.start), other.start(buckets.end));
        let growth = (self.rows.len() - start) as u32;
        self.buckets.extend(&other.buckets[buckets.clone()]);
        self.ends.extend(other.ends[buckets].iter().map(|end| end + growth));
        self.rows.extend(other.rows[start..end].iter().map(|row| row + shift));
    }

    fn start(&self, at: usize) -> usize {
        at.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
    }

    /// How many n-grams each of `count` units has here.
    pub fn sizes(&self, count: usize) -> Vec<u32> {
        let mut sizes = vec![0; count];
        self.rows.iter().for_each(|&row| sizes[usize::from(row)] += 1);
        sizes
    }

    pub fn rows(&self, bucket: u32) -> &[u16] {
        let Ok(at) = self.buckets.binary_search(&bucket) else { return &[] };
        &self.rows[self.start(at)..self.start(at + 1)]
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn each_n_gram_leads_to_the_units_that_hold_it_after_newer_ones_are_put_in_front() {
        let (language, mut random) = (Language::Python, StdRng::seed_from_u64(1));
        let mut name = || format!("name{}", random.random_range(0..60));
        let texts: Vec<String> = (0..40).map(|_| format!("{} = {}({})\n", name(), name(), name())).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let buckets: Vec<Vec<u32>> = texts.iter().map(|text| distinct(language, text).concat()).collect();
        for newer in [0, 1, 15, 40] {
            let older = Postings::default().with_newer(language, &texts[newer..]);
            let postings = older.with_newer(language, &texts[..newer]);
            for bucket in buckets.concat() {
                let holders =
                    |rows: Range<usize>| rows.filter(|&row| buckets[row].contains(&bucket)).collect::<Vec<_>>();
                let if_shared = |rows: Vec<usize>| if rows.len() > 1 { rows } else { Vec::new() };
                let expected = if_shared([holders(0..newer), if_shared(holders(newer..texts.len()))].concat());
                assert_eq!(postings.rows(bucket).iter().map(|&row| usize::from(row)).collect::<Vec<_>>(), expected);
            }
        }
    }
}
