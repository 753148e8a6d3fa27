//! The units that commits added in one language.

use serde::{Deserialize, Serialize};

use super::postings::Postings;
use crate::{
    git::ObjectId,
    history::{AddedUnit, identity::AuthorId},
    language::Language,
    profile::bank::Bank,
    view::{Views, habits::Totals},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Lineup {
    pub bank: Bank,
    /// Row by row, as in `bank`.
    pub samples: Vec<Sample>,
    pub(super) postings: Postings,
    /// The root of each unit's number of n-grams.
    pub(super) norms: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub author: Option<AuthorId>,
    pub commit: ObjectId,
    /// As of that commit.
    pub path: String,
    pub line: u32,
}

impl Sample {
    /// Yet to be credited.
    pub fn new(commit: &ObjectId, added: &AddedUnit) -> Self {
        Self { author: None, commit: commit.clone(), path: added.path.clone(), line: added.unit.signature_line }
    }
}

impl Lineup {
    /// With these units, newest first, before its own.
    pub fn with_newer(self, language: Language, mut samples: Vec<Sample>, units: &[(&str, &Views)]) -> Self {
        if units.is_empty() {
            return self;
        }
        let mut bank = Bank::default();
        units.iter().for_each(|(_, views)| bank.push(views));
        bank.append(&self.bank, 0..self.bank.size());
        samples.extend(self.samples);
        let postings = self.postings.with_newer(language, &units.iter().map(|unit| unit.0).collect::<Vec<_>>());
        let norms = postings.sizes(samples.len()).into_iter().map(|size| (size as f32 + 1.0).sqrt()).collect();
        Self { bank, samples, postings, norms }
    }

    /// The habits of one author's units.
    pub fn habits_of(&self, author: AuthorId) -> Totals {
        self.samples
            .iter()
            .zip(&self.bank.habits)
            .filter(|(sample, _)| sample.author == Some(author))
            .map(|(_, habits)| habits)
            .collect()
    }
}
