//! Accuracy, ROC curves and their spread over repeats.

use ndarray::Array2;

/// A figure's mean and standard deviation over repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    /// Absent after a single repeat.
    pub deviation: Option<f64>,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Spread {
        let values: Vec<f64> = values.into_iter().collect();
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Spread { mean, deviation: (values.len() > 1).then(|| (squares / (count - 1.0)).sqrt()) }
    }

    pub fn percent(self) -> String {
        Spread { mean: self.mean * 100.0, deviation: self.deviation.map(|deviation| deviation * 100.0) }.decimals(1)
    }

    pub fn decimals(self, digits: usize) -> String {
        match self.deviation {
            Some(deviation) => format!("{:.digits$} ± {deviation:.digits$}", self.mean),
            None => format!("{:.digits$}", self.mean),
        }
    }
}

/// The share of outcomes that are true.
pub fn share(outcomes: impl IntoIterator<Item = bool>) -> f64 {
    Spread::of(outcomes.into_iter().map(f64::from)).mean
}

/// Where each query's author stands among the authors, from 1. Ties count against it, so equal scores name no one.
pub fn ranks(scores: &Array2<f32>, truth: &[Option<usize>]) -> Vec<usize> {
    let rank = |(row, author): (ndarray::ArrayView1<f32>, &Option<usize>)| match author {
        Some(author) => row.len() - row.iter().filter(|&&score| score < row[*author]).count(),
        None => usize::MAX,
    };
    scores.rows().into_iter().zip(truth).map(rank).collect()
}

/// The share of queries whose author is among the first `n`.
pub fn top(n: usize, ranks: &[usize]) -> f64 {
    share(ranks.iter().map(|&rank| rank <= n))
}

/// Calling everything that scores `threshold` or more a positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub threshold: f32,
    /// The share of negatives that are called positive.
    pub false_alarms: f64,
    /// The share of positives that are.
    pub recall: f64,
    pub precision: f64,
}

/// Every distinct cut through scored positives and negatives, from the strictest.
pub struct Curve(pub Vec<Cut>);

impl Curve {
    pub fn new(scored: impl IntoIterator<Item = (f32, bool)>) -> Curve {
        let mut scored: Vec<(f32, bool)> = scored.into_iter().collect();
        scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let positives = scored.iter().filter(|(_, positive)| *positive).count() as f64;
        let negatives = scored.len() as f64 - positives;
        let mut cuts = vec![Cut { threshold: f32::INFINITY, false_alarms: 0.0, recall: 0.0, precision: 1.0 }];
        let (mut hits, mut called) = (0.0, 0.0);
        for tied in scored.chunk_by(|a, b| a.0 == b.0) {
            hits += tied.iter().filter(|(_, positive)| *positive).count() as f64;
            called += tied.len() as f64;
            cuts.push(Cut {
                threshold: tied[0].0,
                false_alarms: (called - hits) / negatives,
                recall: hits / positives,
                precision: hits / called,
            });
        }
        Curve(cuts)
    }

    /// The area under the ROC curve.
    pub fn auc(&self) -> f64 {
        let area = |cuts: &[Cut]| (cuts[1].false_alarms - cuts[0].false_alarms) * (cuts[0].recall + cuts[1].recall);
        self.0.windows(2).map(area).sum::<f64>() / 2.0
    }

    /// The recall at no more than this share of false alarms.
    pub fn caught_at(&self, false_alarms: f64) -> f64 {
        self.last(|cut| cut.false_alarms <= false_alarms).recall
    }

    pub fn at(&self, threshold: f32) -> Cut {
        self.last(|cut| cut.threshold >= threshold)
    }

    /// The cut where precision and recall meet.
    pub fn break_even(&self) -> Cut {
        self.last(|cut| cut.recall <= cut.precision)
    }

    fn last(&self, allowed: impl Fn(&Cut) -> bool) -> Cut {
        *self.0.iter().rfind(|cut| allowed(cut)).unwrap_or(&self.0[0])
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use rand::prelude::*;

    use super::*;

    #[test]
    fn auc_is_the_chance_that_a_positive_outscores_a_negative() {
        let mut rng = StdRng::seed_from_u64(0);
        let scored: Vec<(f32, bool)> =
            (0..200).map(|n| ((rng.random_range(0..6) + n % 2) as f32, n % 2 == 1)).collect();
        let scores = |wanted| scored.iter().filter(move |(_, positive)| *positive == wanted).map(|(score, _)| *score);
        let wins = scores(true).flat_map(|p| scores(false).map(move |n| (f64::from(p > n) + f64::from(p >= n)) / 2.0));
        assert!((Curve::new(scored.clone()).auc() - Spread::of(wins).mean).abs() < 1e-9);
    }

    #[test]
    fn cuts_count_what_scores_at_least_the_threshold() {
        let curve = Curve::new([(4.0, true), (3.0, false), (2.0, true), (1.0, false)]);
        assert_eq!(curve.at(1.5), Cut { threshold: 2.0, false_alarms: 0.5, recall: 1.0, precision: 2.0 / 3.0 });
        assert_eq!(curve.caught_at(0.01), 0.5);
        assert_eq!(curve.break_even().threshold, 3.0);
    }

    #[test]
    fn ties_and_undefined_scores_are_misses() {
        let scores = array![[0.9, 0.1, 0.2], [0.0, 0.0, 0.0], [f32::NAN, 0.1, 0.2], [0.5, 0.6, 0.1]];
        assert_eq!(ranks(&scores, &[Some(0); 4]), [1, 3, 3, 2]);
    }

    #[test]
    fn spread_is_the_sample_deviation() {
        assert_eq!(Spread::of([0.90, 0.92, 0.94]).percent(), "92.0 ± 2.0");
    }
}
