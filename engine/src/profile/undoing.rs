//! What undoing a commit does to the counts. Most n-grams of an edited line stay, so this is far shorter than the
//! n-grams of the lines that came and went, and every checkpoint undoes the same commits again.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::counts::Counts;
use crate::{
    history::Delta,
    view::{
        self,
        ngrams::{self, BUCKETS, FAMILIES, Family},
    },
};

/// A step holds a bucket, and in this many bits below it the change of its count plus `MAX_CHANGE`.
const CHANGE_BITS: u32 = u32::BITS - BUCKETS.next_power_of_two().trailing_zeros();
const MAX_CHANGE: i32 = (1 << (CHANGE_BITS - 1)) - 1;

/// By family.
#[derive(Default, Serialize, Deserialize)]
pub struct Undoing([Steps; FAMILIES]);

#[derive(Default, Serialize, Deserialize)]
struct Steps(#[serde(with = "crate::index::raw")] Vec<u32>);

impl Undoing {
    /// Counts stop at zero, so order matters: each file is undone whole before the next.
    pub fn of(deltas: &[&Delta]) -> Self {
        let (mut undoing, mut changes) = (Self::default(), <[FxHashMap<u32, i32>; FAMILIES]>::default());
        for delta in deltas {
            for (text, by) in [(&delta.removed, 1), (&delta.added, -1)] {
                ngrams::scan_in_batches(delta.language, text, |family, buckets| {
                    buckets.iter().for_each(|&bucket| *changes[family as usize].entry(bucket).or_default() += by);
                });
            }
            for (Steps(steps), changes) in undoing.0.iter_mut().zip(&mut changes) {
                for (bucket, mut rest) in changes.drain() {
                    while rest != 0 {
                        let by = rest.clamp(-MAX_CHANGE, MAX_CHANGE);
                        steps.push(bucket << CHANGE_BITS | (by + MAX_CHANGE) as u32);
                        rest -= by;
                    }
                }
            }
        }
        undoing
    }

    pub fn key(deltas: &[&Delta]) -> String {
        let texts =
            deltas.iter().flat_map(|delta| [&delta.removed, &delta.added].map(|text| view::key(delta.language, text)));
        format!("{:x}", xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&texts.collect::<Vec<u64>>())))
    }

    pub fn apply(&self, counts: &mut Counts) {
        for (family, Steps(steps)) in Family::ALL.into_iter().zip(&self.0) {
            counts.change(
                family,
                steps.iter().map(|step| (step >> CHANGE_BITS, (step % (1 << CHANGE_BITS)) as i32 - MAX_CHANGE)),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Language;

    #[test]
    fn it_equals_putting_back_and_taking_out_each_files_lines_even_where_counts_run_out() {
        let (language, line) = (Language::Python, |word: &str, times| format!("total = {word}(shelf)\n").repeat(times));
        let delta = |removed, added| Delta { language, added, removed };
        let deltas = [delta(line("weigh", 2), line("count", 2_000)), delta(line("count", 1_200), line("sort", 3))];
        let mut direct = Counts::default();
        direct.add(language, &(line("count", 700) + &line("sort", 5)));
        let mut undone = direct.clone();
        Undoing::of(&deltas.each_ref()).apply(&mut undone);
        for delta in &deltas {
            direct.add(language, &delta.removed);
            direct.subtract(language, &delta.added);
        }
        let all: Vec<u32> = (0..BUCKETS as u32).collect();
        assert!(undone.get_all(&all) == direct.get_all(&all));
        assert_eq!(Family::ALL.map(|family| undone.total(family)), Family::ALL.map(|family| direct.total(family)));
    }
}
