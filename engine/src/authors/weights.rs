//! From resemblances to probabilities, by a softmax over the candidates and "none of these".

use serde::{Deserialize, Serialize};

use super::{
    lineup::{LIKENESSES, Resemblance},
    roster::{HORIZONS, Roster},
};
use crate::{finding::PValue, history::identity::AuthorId, profile::tail::Tail};

/// Evidence is counted in units of this many characters, and one unit counts for at most `MAX_WEIGHT`.
const TYPICAL_CHARACTERS: f32 = 800.0;
const MAX_WEIGHT: f32 = 3.0;

/// Beyond this much evidence, confidence grows no further: the weights were fitted on no more.
const MAX_EVIDENCE: f32 = 24.0;

/// The share of commits that someone who has long been away still counts for.
const DORMANT: f32 = 0.002;

/// A row holds, in order: likenesses and the number of units, each alone and times the log of the evidence;
/// what tells "none of these"; and activity.
const STYLE: usize = 2 * (LIKENESSES + 1);
const NONE: usize = 5;
pub const FEATURES: usize = STYLE + NONE + 2 * HORIZONS.len();

/// When the code was written, which decides whether it matters who is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// Since the profile's base.
    Now,
    /// At any time: style alone counts.
    Any,
}

/// The candidates for some units pooled, each as a row of features. One more row, the last, is "none of these".
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contest {
    pub authors: Vec<AuthorId>,
    pub rows: Vec<Vec<f32>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weights {
    pub now: Vec<f32>,
    pub any: Vec<f32>,
    /// Of `Weights::doubt`, over commits that their authors really made.
    pub genuine: Tail,
}

impl Contest {
    /// `None` if there is no candidate. `undone` is how many of the newest commits to forget.
    pub fn new(units: &[&Resemblance], roster: &Roster, undone: usize) -> Option<Self> {
        let weight = |unit: &Resemblance| (unit.characters as f32 / TYPICAL_CHARACTERS).min(MAX_WEIGHT);
        let evidence: f32 = units.iter().map(|unit| weight(unit)).sum();
        let boost = evidence.min(MAX_EVIDENCE).ln();

        // Leaving a unit's file out can take a candidate away from it, so each is pooled over the units that have them.
        let mut pooled: std::collections::BTreeMap<AuthorId, (f32, [f32; LIKENESSES + 1])> = Default::default();
        for unit in units {
            for likeness in &unit.candidates {
                let (total, sums) = pooled.entry(likeness.author).or_default();
                *total += weight(unit);
                let measures = likeness.measures.into_iter().chain([(likeness.units as f32).ln()]);
                sums.iter_mut().zip(measures).for_each(|(sum, measure)| *sum += weight(unit) * measure);
            }
        }
        pooled.retain(|_, (total, _)| *total >= evidence / 2.0);
        let means: Vec<_> = pooled.values().map(|(total, sums)| sums.map(|sum| sum / total)).collect();
        let count = means.len() as f32;
        let average: [f32; LIKENESSES + 1] =
            std::array::from_fn(|at| means.iter().map(|mean| mean[at]).sum::<f32>() / count);

        let activity = roster.activity(undone);
        let mut others = [1.0f32; HORIZONS.len()];
        let mut rows = Vec::new();
        for (author, mean) in pooled.keys().zip(&means) {
            let shares = activity[author.0 as usize];
            others.iter_mut().zip(shares).for_each(|(rest, share)| *rest -= share);
            let mut row: Vec<f32> =
                mean.iter().zip(average).flat_map(|(m, average)| [m - average, (m - average) * boost]).collect();
            row.resize(STYLE + NONE, 0.0);
            row.extend(shares.map(|share| (share + DORMANT).ln()));
            row.resize(FEATURES, 0.0);
            rows.push(row);
        }
        let nearest = units.iter().map(|unit| weight(unit) * unit.nearest).sum::<f32>() / evidence;
        let mut none = vec![0.0; STYLE];
        none.extend([1.0, boost, count.ln(), nearest, nearest * boost]);
        none.resize(FEATURES - HORIZONS.len(), 0.0);
        none.extend(others.map(|share| (share.max(0.0) + DORMANT).ln()));
        rows.push(none);
        (!pooled.is_empty()).then(|| Self { authors: pooled.into_keys().collect(), rows })
    }

    /// The features that an era may use.
    pub fn features(era: Era) -> usize {
        if era == Era::Now { FEATURES } else { STYLE + NONE }
    }

    pub fn log_probabilities(&self, weights: &[f32]) -> Vec<f32> {
        let logits: Vec<f32> = self.rows.iter().map(|row| row.iter().zip(weights).map(|(x, w)| x * w).sum()).collect();
        let highest = logits.iter().copied().fold(f32::MIN, f32::max);
        let total = highest + logits.iter().map(|logit| (logit - highest).exp()).sum::<f32>().ln();
        logits.iter().map(|logit| logit - total).collect()
    }
}

impl Weights {
    /// One for each of `Contest::rows`, adding up to 1.
    pub fn probabilities(&self, contest: &Contest, era: Era) -> Vec<f32> {
        contest
            .log_probabilities(if era == Era::Now { &self.now } else { &self.any })
            .into_iter()
            .map(f32::exp)
            .collect()
    }

    /// How far the code points away from an author, as the sum of two log odds: against them among all the
    /// candidates by style alone, and among those who commit here lately with their own activity taken out.
    pub fn doubt(&self, contest: &Contest, author: AuthorId) -> Option<f32> {
        let at = contest.authors.iter().position(|&candidate| candidate == author)?;
        let odds = |weights: &[f32]| {
            let log_probability = contest.log_probabilities(weights)[at];
            log_probability - (1e-6 - log_probability.exp_m1()).ln()
        };
        let mut blind = self.now.clone();
        blind.iter_mut().take(2 * LIKENESSES).for_each(|weight| *weight = 0.0);
        let field = (contest.rows.len() as f32).ln();
        Some(-(odds(&self.any) + field) - (odds(&self.now) - odds(&blind)))
    }

    /// The chance that a commit really by `author` reads this little like them.
    pub fn mismatch(&self, contest: &Contest, author: AuthorId) -> Option<PValue> {
        Some(PValue::new(self.genuine.survival(self.doubt(contest, author)?)))
    }
}
