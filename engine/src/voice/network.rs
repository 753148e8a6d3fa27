//! A network of one hidden layer beside a linear term, which turns a few similarities into log-odds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Network {
    pub linear: Neuron,
    /// Each rectified neuron, with its weight in the result.
    pub hidden: Vec<(Neuron, f32)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Neuron {
    pub weights: Vec<f32>,
    pub bias: f32,
}

impl Neuron {
    pub fn sum(&self, inputs: &[f32]) -> f32 {
        self.bias + ndarray::aview1(&self.weights).dot(&ndarray::aview1(&inputs[..self.weights.len()]))
    }
}

impl Network {
    pub fn log_odds(&self, inputs: &[f32]) -> f32 {
        let hidden = self.hidden.iter().map(|(neuron, weight)| weight * neuron.sum(inputs).max(0.0));
        self.linear.sum(inputs) + hidden.sum::<f32>()
    }
}

pub fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The probability of each of several rival answers, where "none of these" has log-odds 0.
pub fn shares(log_odds: &[f32]) -> Vec<f32> {
    let most = log_odds.iter().copied().fold(0.0, f32::max);
    let total = (-most).exp() + log_odds.iter().map(|one| (one - most).exp()).sum::<f32>();
    log_odds.iter().map(|one| (one - most).exp() / total).collect()
}
