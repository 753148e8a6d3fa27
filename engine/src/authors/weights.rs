//! From a contest to probabilities, by a softmax over the candidates and "none of these".

use serde::{Deserialize, Serialize};

use super::contest::{Basis, Contest};
use crate::{finding::PValue, profile::tail::Tail};

/// How much of an author's own activity is taken out of the doubt about their commit. A hijacked account is more
/// often one in use than not, and coming back after a break is no fault. Chosen on the `fusion` repositories.
const ACTIVITY_DISCOUNT: f32 = 0.5;

/// The subject line and activity can make the code's own p-value at most this many times smaller. So at the default
/// rate, no commit is flagged unless its code is among the least typical tenth.
const MAX_CIRCUMSTANCE: f64 = 33.0;

/// When the code was written, which decides whether it matters who is active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// Since the profile's base.
    Now,
    /// At any time: style alone counts.
    Any,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Weights {
    /// In the order of `Basis::ALL`.
    pub by_basis: [Softmax; Basis::ALL.len()],
    /// Of each of `Weights::doubts`, over commits that their authors really made.
    pub genuine: [Tail; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Softmax {
    /// One for each of a basis's features.
    pub weights: Vec<f32>,
    /// How far the score of "none of these" follows the candidates' total. At 0, a candidate who is far ahead of the
    /// others would leave no room for a newcomer who writes alike.
    pub caution: f32,
}

impl Softmax {
    /// One for each of `Contest::rows`, before `caution`.
    pub fn scores(&self, contest: &Contest, basis: Basis) -> Vec<f32> {
        let score = |row: &Vec<f32>| row[basis.features()].iter().zip(&self.weights).map(|(x, w)| x * w).sum();
        contest.rows.iter().map(score).collect()
    }

    /// The log of the sum of the scores' exponentials.
    pub fn total(scores: &[f32]) -> f32 {
        let highest = scores.iter().copied().fold(f32::MIN, f32::max);
        highest + scores.iter().map(|score| (score - highest).exp()).sum::<f32>().ln()
    }
}

impl Weights {
    /// Whether they were fitted to today's features.
    pub fn are_current(&self) -> bool {
        Basis::ALL.iter().zip(&self.by_basis).all(|(basis, softmax)| basis.features().len() == softmax.weights.len())
    }

    /// One for each of `Contest::rows`, adding up to 1.
    pub fn probabilities(&self, contest: &Contest, era: Era) -> Vec<f32> {
        let basis = if era == Era::Now { Basis::Both } else { Basis::Style };
        self.log_probabilities(contest, basis).into_iter().map(f32::exp).collect()
    }

    /// How far a commit points away from the candidate at this place, in log odds: all told, and by its code alone.
    pub fn doubts(&self, contest: &Contest, place: usize) -> [f32; 2] {
        let odds = |basis| {
            let log_probability = self.log_probabilities(contest, basis)[place];
            log_probability - (1e-6 - log_probability.exp_m1()).ln()
        };
        let field = (contest.rows.len() as f32).ln();
        [ACTIVITY_DISCOUNT * odds(Basis::Activity) - odds(Basis::Commit), -odds(Basis::Style) - field]
    }

    /// The chance that a commit really by the candidate at this place reads this little like them.
    pub fn mismatch(&self, contest: &Contest, place: usize) -> PValue {
        let doubts = self.doubts(contest, place);
        let [all_told, code_alone] = [0, 1].map(|at| self.genuine[at].survival(doubts[at]));
        PValue::new(all_told.max(code_alone / MAX_CIRCUMSTANCE))
    }

    fn log_probabilities(&self, contest: &Contest, basis: Basis) -> Vec<f32> {
        let (softmax, none) = (&self.by_basis[basis as usize], contest.authors.len());
        let mut scores = softmax.scores(contest, basis);
        scores[none] += softmax.caution * Softmax::total(&scores[..none]);
        let total = Softmax::total(&scores);
        scores.iter().map(|score| score - total).collect()
    }
}
