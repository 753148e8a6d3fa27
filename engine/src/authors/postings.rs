//! Which units of a lineup hold each n-gram.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    language::Language,
    view::ngrams::{self, Family},
};

/// Runs of bytes would multiply the size, and overlap with phrases and shapes. In the order of their buckets.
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
    pub fn new(language: Language, texts: &[&str]) -> Self {
        let units: Vec<_> = texts.par_iter().map(|text| distinct(language, text)).collect();
        let (mut postings, mut places) = (Self::default(), Vec::new());
        // One family at a time, so that its table stays in the processor's cache.
        for (at, family) in FAMILIES.into_iter().enumerate() {
            postings.append(family.buckets(), units.iter().map(|unit| unit[at].as_slice()), &mut places);
        }
        postings
    }

    /// A counting sort. `places` holds first each bucket's count, and then where its next row goes.
    fn append<'a>(
        &mut self,
        buckets: Range<u32>,
        units: impl Iterator<Item = &'a [u32]> + Clone,
        places: &mut Vec<u32>,
    ) {
        places.clear();
        places.resize(buckets.len(), 0);
        let (first, places, mut total) = (buckets.start, &mut places[..], self.rows.len() as u32);
        units.clone().flatten().for_each(|bucket| places[(bucket - first) as usize] += 1);
        for (bucket, place) in buckets.zip(&mut *places) {
            let count = std::mem::replace(place, u32::MAX);
            if count > 1 {
                *place = total;
                total += count;
                self.buckets.push(bucket);
                self.ends.push(total);
            }
        }
        self.rows.resize(total as usize, 0);
        for (row, buckets) in units.enumerate() {
            let row = u16::try_from(row).expect("the history's budget keeps a lineup small");
            for bucket in buckets {
                let place = &mut places[(bucket - first) as usize];
                if let Some(slot) = self.rows.get_mut(*place as usize) {
                    *slot = row;
                    *place += 1;
                }
            }
        }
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
