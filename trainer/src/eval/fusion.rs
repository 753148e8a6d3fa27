//! A weighted sum of several scores, with the weights fitted by softmax regression.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

/// Cosines differ by tenths, so useful weights are in the tens. This only stops them from growing without bound.
const RIDGE: f64 = 0.003;
const NEWTON_STEPS: usize = 25;

/// One decision: a row of scores for each option, the right option first.
pub struct Choice {
    scores: Array2<f64>,
    weight: f64,
}

impl Choice {
    fn new(scores: Array2<f64>) -> Choice {
        Choice { scores, weight: 1.0 }
    }

    /// Option `right` of `rows`, judged on some of their scores.
    pub fn among(rows: &[Vec<f32>], right: usize, columns: Range<usize>) -> Choice {
        let score = |(row, column): (usize, usize)| rows[(right + row) % rows.len()][columns.start + column].into();
        Choice::new(Array2::from_shape_fn((rows.len(), columns.len()), score))
    }

    /// The same, counting for this many.
    pub fn weighing(self, weight: f64) -> Choice {
        Choice { weight, ..self }
    }

    /// A yes-or-no decision, which makes the fit a logistic regression. The last weight is its bias.
    pub fn binary(scores: &[f32], yes: bool) -> Choice {
        let score = |column: usize| scores.get(column).map_or(1.0, |&score| f64::from(score));
        Choice::new(Array2::from_shape_fn((2, scores.len() + 1), |(row, column)| {
            f64::from((row == 0) == yes) * score(column)
        }))
    }

    /// For each query whose author is enrolled, that author against all the others.
    pub fn among_authors(evidence: &[Array2<f32>], truth: &[Option<usize>]) -> Vec<Choice> {
        let authors = evidence[0].ncols();
        let choice = |(query, author): (usize, &Option<usize>)| {
            let author = (*author)?;
            let score = |(row, column): (usize, usize)| evidence[column][(query, (author + row) % authors)].into();
            Some(Choice::new(Array2::from_shape_fn((authors, evidence.len()), score)))
        };
        truth.iter().enumerate().filter_map(choice).collect()
    }

    fn probabilities(&self, weights: &Array1<f64>) -> Array1<f64> {
        let logits = self.scores.dot(weights);
        let highest = logits.fold(f64::MIN, |a, &b| a.max(b));
        let odds = logits.mapv(|logit| (logit - highest).exp());
        &odds / odds.sum()
    }
}

#[derive(Clone, Debug)]
pub struct Fusion(pub Vec<f32>);

impl Fusion {
    /// `None` if there is nothing to learn from.
    pub fn fit(choices: &[Choice]) -> Option<Fusion> {
        let count = choices.first()?.scores.ncols();
        let loss = |weights: &Array1<f64>| {
            RIDGE / 2.0 * weights.dot(weights)
                - choices.iter().map(|c| c.weight * c.probabilities(weights)[0].ln()).sum::<f64>()
        };
        let mut weights = Array1::zeros(count);
        for _ in 0..NEWTON_STEPS {
            let (mut gradient, mut hessian) = (&weights * RIDGE, Array2::eye(count) * RIDGE);
            for choice in choices {
                let probabilities = choice.probabilities(&weights);
                let centred = &choice.scores - &probabilities.dot(&choice.scores);
                gradient.scaled_add(-choice.weight, &centred.row(0));
                hessian += &centred.t().dot(&(&centred * &(probabilities * choice.weight).insert_axis(Axis(1))));
            }
            // A whole Newton step can overshoot, so it is halved until it helps.
            let (step, before) = (solve(hessian, gradient), loss(&weights));
            let mut shorter_steps = (0..10).map(|halvings| &weights - &step * 0.5f64.powi(halvings));
            let Some(better) = shorter_steps.find(|weights| loss(weights) < before - 1e-3) else { break };
            weights = better;
        }
        Some(Fusion(weights.iter().map(|&weight| weight as f32).collect()))
    }

    pub fn fuse(&self, evidence: &[Array2<f32>]) -> Array2<f32> {
        let mut sum = Array2::zeros(evidence[0].dim());
        self.0.iter().zip(evidence).for_each(|(&weight, scores)| sum.scaled_add(weight, scores));
        sum
    }

    pub fn score(&self, scores: &[f32]) -> f32 {
        self.0.iter().zip(scores).map(|(weight, score)| weight * score).sum()
    }
}

/// Gauss-Jordan elimination. The matrix is positive definite, so it needs no pivoting.
fn solve(mut matrix: Array2<f64>, mut vector: Array1<f64>) -> Array1<f64> {
    for pivot in 0..vector.len() {
        let pivot_row = matrix.row(pivot).to_owned();
        for row in (0..vector.len()).filter(|&row| row != pivot) {
            let factor = matrix[(row, pivot)] / pivot_row[pivot];
            matrix.row_mut(row).scaled_add(-factor, &pivot_row);
            vector[row] -= factor * vector[pivot];
        }
    }
    vector / matrix.diag()
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;
    use crate::eval::metrics::{ranks, top};

    #[test]
    fn logistic_weights_are_recovered() {
        let mut rng = StdRng::seed_from_u64(0);
        let choice = |_| {
            let scores: [f32; 2] = [rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)];
            Choice::binary(&scores, rng.random::<f32>() < 1.0 / (1.0 + (1.0 - 3.0 * scores[0]).exp()))
        };
        let Fusion(weights) = Fusion::fit(&(0..4000).map(choice).collect::<Vec<_>>()).unwrap();
        assert!(weights.iter().zip([3.0, 0.0, -1.0]).all(|(found, real)| (found - real).abs() < 0.25), "{weights:?}");
    }

    #[test]
    fn two_weak_views_and_a_useless_one_beat_each_alone() {
        let mut rng = StdRng::seed_from_u64(0);
        let truth: Vec<Option<usize>> = (0..500).map(|query| Some(query % 40)).collect();
        let evidence = [0.5, 0.5, 0.0].map(|signal| {
            Array2::from_shape_fn((500, 40), |(query, author)| {
                signal * f32::from(query % 40 == author) + rng.random::<f32>()
            })
        });
        let fused = Fusion::fit(&Choice::among_authors(&evidence, &truth)).unwrap().fuse(&evidence);
        let accuracy = |scores: &Array2<f32>| top(1, &ranks(scores, &truth));
        assert!(evidence.iter().all(|alone| accuracy(&fused) > accuracy(alone) + 0.1));
    }
}
