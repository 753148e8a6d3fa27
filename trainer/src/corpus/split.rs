//! Which records may be learnt from.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Record;

/// One author in this many leaves some hundreds per contest corpus to validate on, and costs training little.
const AUTHORS_PER_VALIDATION_AUTHOR: u64 = 8;
/// Changing this would validate the shipped models on authors they were trained on.
const SEED: u64 = 2020;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Split {
    #[default]
    Train,
    /// Authors or repositories unseen in training, for tuning.
    Validation,
    /// Other files by the training authors, for tuning.
    Dev,
    /// For reporting only.
    Test,
}

/// Moves some training authors to validation, unless the corpus brings tuning data of its own.
///
/// The choice depends on the author's label alone, so it is the same in every run and in every corpus.
pub(super) fn set_validation_authors_aside(records: &mut [Record]) {
    if records.iter().any(|record| matches!(record.split, Split::Validation | Split::Dev)) {
        return;
    }
    for record in records.iter_mut().filter(|record| record.split == Split::Train) {
        if xxh3_64_with_seed(record.author.as_bytes(), SEED).is_multiple_of(AUTHORS_PER_VALIDATION_AUTHOR) {
            record.split = Split::Validation;
        }
    }
}
