//! Which units of a lineup hold each n-gram.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    language::Language,
    view::ngrams::{self, BUCKETS, Family},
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

/// A text's distinct buckets in each of `FAMILIES`.
pub fn distinct(language: Language, text: &str) -> [Vec<u32>; FAMILIES.len()] {
    let mut families: [Vec<u32>; FAMILIES.len()] = Default::default();
    ngrams::scan(language, &text[..text.floor_char_boundary(MAX_BYTES)], |gram| {
        if let Some(at) = FAMILIES.iter().position(|&family| family == gram.family) {
            families[at].push(gram.bucket());
        }
    });
    for buckets in &mut families {
        buckets.sort_unstable();
        buckets.dedup();
    }
    families
}

impl Postings {
    pub fn new(language: Language, texts: &[&str]) -> Self {
        let units: Vec<Vec<u32>> = texts.par_iter().map(|text| distinct(language, text).concat()).collect();
        // First each bucket's count, then where its next row goes.
        let mut places = vec![0u32; BUCKETS];
        units.iter().flatten().for_each(|&bucket| places[bucket as usize] += 1);
        let (mut postings, mut total) = (Self::default(), 0);
        for (bucket, place) in (0..).zip(&mut places) {
            let count = std::mem::replace(place, u32::MAX);
            if count > 1 {
                *place = total;
                total += count;
                postings.buckets.push(bucket);
                postings.ends.push(total);
            }
        }
        postings.rows = vec![0; total as usize];
        for (row, buckets) in units.iter().enumerate() {
            for &bucket in buckets {
                if let Some(slot) = postings.rows.get_mut(places[bucket as usize] as usize) {
                    *slot = u16::try_from(row).expect("the history's budget keeps a lineup small");
                    places[bucket as usize] += 1;
                }
            }
        }
        postings
    }

    /// How many n-grams each of `count` units has here.
    pub fn sizes(&self, count: usize) -> Vec<u32> {
        let mut sizes = vec![0; count];
        self.rows.iter().for_each(|&row| sizes[usize::from(row)] += 1);
        sizes
    }

    pub fn rows(&self, bucket: u32) -> &[u16] {
        let Ok(at) = self.buckets.binary_search(&bucket) else { return &[] };
        &self.rows[at.checked_sub(1).map_or(0, |before| self.ends[before]) as usize..self.ends[at] as usize]
    }
}
