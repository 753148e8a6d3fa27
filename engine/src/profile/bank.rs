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
