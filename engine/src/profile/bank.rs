//! The views of many units, to compare another with.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::view::{
    Rows, Views,
    habits::{Habits, Totals},
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bank {
    pub characters: Rows,
    pub structure: Rows,
    pub habits: Vec<Habits>,
    totals: Totals,
}

impl Bank {
    pub fn push(&mut self, views: &Views) {
        self.characters.push(&views.characters);
        self.structure.push(&views.structure);
        self.habits.push(views.habits.clone());
        self.totals.add(&views.habits);
    }

    pub fn append(&mut self, other: &Self, rows: Range<usize>) {
        self.characters.append(&other.characters, rows.clone());
        self.structure.append(&other.structure, rows.clone());
        self.habits.extend_from_slice(&other.habits[rows.clone()]);
        other.habits[rows].iter().for_each(|habits| self.totals.add(habits));
    }

    pub fn size(&self) -> usize {
        self.habits.len()
    }

    pub fn totals_without(&self, hidden: Range<usize>) -> Totals {
        let mut totals = self.totals.clone();
        self.habits[hidden].iter().for_each(|habits| totals.subtract(habits));
        totals
    }
}

/// The mean of the `count` largest values, which end up in front.
pub fn mean_of_largest(values: &mut [f32], count: usize) -> f32 {
    let count = count.min(values.len());
    if count < values.len() {
        values.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
    }
    values[..count].iter().sum::<f32>() / count.max(1) as f32
}

/// Drops most of the values that are not among the `count` largest, far quicker than they can be selected.
pub fn keep_contenders(values: &mut Vec<f32>, count: usize) {
    /// Values are dealt into this many heaps. The more heaps, the fewer needless values are kept.
    const HEAPS: usize = 256;
    if count >= HEAPS || values.len() < 2 * HEAPS {
        return;
    }
    let mut tops = [f32::MIN; HEAPS];
    for round in values.chunks(HEAPS) {
        tops.iter_mut().zip(round).for_each(|(top, &value)| *top = if value > *top { value } else { *top });
    }
    // The tops of `count` other heaps reach this.
    let floor = *tops.select_nth_unstable_by(count, |a, b| b.total_cmp(a)).1;
    values.retain(|&value| value >= floor);
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn the_largest_values_are_among_the_contenders() {
        let mut random = StdRng::seed_from_u64(1);
        for (length, distinct) in [(0, 1), (99, 50), (512, 3), (2_500, 10_000), (2_500, 40)] {
            let mut all: Vec<f32> = (0..length).map(|_| random.random_range(-distinct..distinct) as f32).collect();
            let mut contenders = all.clone();
            keep_contenders(&mut contenders, 100);
            assert_eq!(mean_of_largest(&mut contenders, 100), mean_of_largest(&mut all, 100));
        }
    }
}
