//! One repository's outcomes, kept by commit so that intervals can allow for units coming in bunches.

use std::collections::BTreeMap;

use rand::prelude::*;

use crate::eval::metrics::Curve;

const RESAMPLES: usize = 400;
const CONFIDENCE_BINS: usize = 10;

#[derive(Default)]
pub struct Ledger {
    /// By measure, then by commit or author: hits and chances.
    rates: BTreeMap<String, BTreeMap<String, (f64, f64)>>,
    scores: BTreeMap<String, Vec<(f32, bool)>>,
}

impl Ledger {
    /// `bunch` is the commit, or the author for measures that are averaged over authors.
    pub fn count(&mut self, measure: impl Into<String>, bunch: &str, hit: bool) {
        let (hits, chances) = self.rates.entry(measure.into()).or_default().entry(bunch.into()).or_default();
        *hits += f64::from(hit);
        *chances += 1.0;
    }

    pub fn score(&mut self, measure: impl Into<String>, score: f32, outcome: bool) {
        self.scores.entry(measure.into()).or_default().push((score, outcome));
    }

    /// The scores of several repositories together, for measures that small samples bias.
    pub fn pooled<'a>(ledgers: impl Iterator<Item = &'a Self>) -> Self {
        let mut pooled = Self::default();
        for (measure, scores) in ledgers.flat_map(|ledger| &ledger.scores) {
            pooled.scores.entry(measure.clone()).or_default().extend(scores);
        }
        pooled
    }

    pub fn chances(&self, measure: &str) -> f64 {
        self.rates.get(measure).map_or(0.0, |bunches| bunches.values().map(|bunch| bunch.1).sum())
    }

    pub fn rate(&self, measure: &str) -> Option<f64> {
        Some(rate(self.rates.get(measure)?.values()))
    }

    pub fn mean_of_rates(&self, measure: &str) -> Option<f64> {
        let bunches = self.rates.get(measure)?;
        Some(bunches.values().map(|(hits, chances)| hits / chances).sum::<f64>() / bunches.len() as f64)
    }

    /// The 95% interval of `rate`, by resampling commits.
    pub fn interval(&self, measure: &str) -> Option<(f64, f64)> {
        let bunches: Vec<_> = self.rates.get(measure)?.values().collect();
        let mut random = StdRng::seed_from_u64(0);
        let mut resample = || rate((0..bunches.len()).map(|_| bunches[random.random_range(0..bunches.len())]));
        let mut rates: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect();
        rates.sort_by(f64::total_cmp);
        Some((rates[RESAMPLES / 40], rates[RESAMPLES - 1 - RESAMPLES / 40]))
    }

    pub fn auc(&self, measure: &str) -> Option<f64> {
        Some(Curve::new(self.scores.get(measure)?.iter().copied()).auc()).filter(|auc| auc.is_finite())
    }

    /// The expected calibration error of scores that are probabilities.
    pub fn calibration_error(&self, measure: &str) -> Option<f64> {
        let scores = self.scores.get(measure)?;
        let mut gaps = [0.0; CONFIDENCE_BINS];
        for &(probability, right) in scores {
            gaps[((probability * CONFIDENCE_BINS as f32) as usize).min(CONFIDENCE_BINS - 1)] +=
                f64::from(probability) - f64::from(right);
        }
        Some(gaps.iter().map(|gap| gap.abs()).sum::<f64>() / scores.len() as f64)
    }
}

fn rate<'a>(bunches: impl Iterator<Item = &'a (f64, f64)>) -> f64 {
    let (hits, chances) = bunches.fold((0.0, 0.0), |sum, bunch| (sum.0 + bunch.0, sum.1 + bunch.1));
    hits / chances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hits_that_share_a_commit_widen_the_interval() {
        let mut ledger = Ledger::default();
        for unit in 0..1_000 {
            ledger.count("bunched", &(unit / 50).to_string(), unit < 100);
            ledger.count("spread", &(unit / 50).to_string(), unit % 10 == 0);
        }
        assert_eq!([ledger.rate("bunched"), ledger.rate("spread")], [Some(0.1); 2]);
        assert_eq!(ledger.interval("spread"), Some((0.1, 0.1)));
        assert!(ledger.interval("bunched").unwrap().1 > 0.19);
    }

    #[test]
    fn overconfidence_is_measured() {
        let mut ledger = Ledger::default();
        (0..100).for_each(|at| ledger.score("who", 0.75, at < 50));
        assert_eq!(ledger.calibration_error("who"), Some(0.25));
    }
}
