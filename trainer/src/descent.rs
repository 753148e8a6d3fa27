//! Fits a `Network` to decisions among rival options, of which one or none is right.

use byline_engine::voice::network::{Network, Neuron, shares};
use rand::prelude::*;

const STEPS: usize = 4_000;
const BATCH: usize = 64;
const RATE: f32 = 0.01;

pub struct Decision {
    pub options: Vec<Vec<f32>>,
    pub right: Option<usize>,
    pub weight: f32,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub hidden: usize,
    /// This many of the first features are not used.
    pub ignored: usize,
    /// The pull of each weight towards zero.
    pub ridge: f32,
}

impl Decision {
    pub fn yes_or_no(features: &[f32], yes: bool) -> Self {
        Self { options: vec![features.to_vec()], right: yes.then_some(0), weight: 1.0 }
    }
}

/// Reweighs so that decisions with a right option count as much in all as those with none.
pub fn balance(decisions: &mut [Decision]) {
    let (all, yes) = (decisions.len() as f32, decisions.iter().filter(|it| it.right.is_some()).count() as f32);
    for decision in decisions {
        decision.weight *= all / 2.0 / if decision.right.is_some() { yes } else { all - yes };
    }
}

/// Adam, with a rate that falls to zero. It works on standardised features, and returns weights for raw ones.
pub fn fit(decisions: &[Decision], shape: Shape) -> Network {
    let mut rng = StdRng::seed_from_u64(0);
    let scales = scales(decisions, shape.ignored);
    let mut neuron = |spread: f32| Neuron {
        weights: scales.iter().map(|_| spread * rng.random_range(-1.0..1.0)).collect(),
        bias: 0.0,
    };
    let mut network = Network { linear: neuron(0.0), hidden: (0..shape.hidden).map(|_| (neuron(0.2), 0.0)).collect() };
    let mut gradient = network.clone();
    let mut moments = vec![(0.0f32, 0.0f32); parameters(&mut network).count()];
    for step in 1..=STEPS {
        parameters(&mut gradient).for_each(|slope| *slope = 0.0);
        for decision in (0..BATCH).filter_map(|_| decisions.choose(&mut rng)) {
            let standard =
                |raw: &Vec<f32>| raw.iter().zip(&scales).map(|(raw, (mean, scale))| (raw - mean) * scale).collect();
            let options: Vec<Vec<f32>> = decision.options.iter().map(standard).collect();
            let shares = shares(&options.iter().map(|option| network.log_odds(option)).collect::<Vec<_>>());
            for (index, (option, share)) in options.iter().zip(shares).enumerate() {
                let error = (share - f32::from(decision.right == Some(index))) * decision.weight / BATCH as f32;
                accumulate(&mut gradient, &network, option, error);
            }
        }
        let rate = RATE * (1.0 - step as f32 / STEPS as f32);
        let warmed = |decay: f32| 1.0 - decay.powi(step as i32);
        for ((value, slope), (mean, square)) in
            parameters(&mut network).zip(parameters(&mut gradient)).zip(&mut moments)
        {
            let slope = *slope + shape.ridge * *value;
            (*mean, *square) = (0.9 * *mean + 0.1 * slope, 0.999 * *square + 0.001 * slope * slope);
            *value -= rate * (*mean / warmed(0.9)) / ((*square / warmed(0.999)).sqrt() + 1e-8);
        }
    }
    for neuron in std::iter::once(&mut network.linear).chain(network.hidden.iter_mut().map(|it| &mut it.0)) {
        for (weight, (mean, scale)) in neuron.weights.iter_mut().zip(&scales) {
            *weight *= scale;
            neuron.bias -= *weight * mean;
        }
    }
    network
}

/// Each feature's mean, and what to multiply by for a deviation of 1.
fn scales(decisions: &[Decision], ignored: usize) -> Vec<(f32, f32)> {
    let scale = |feature: usize| {
        let values = || decisions.iter().map(|decision| f64::from(decision.options[0][feature]));
        let mean = values().sum::<f64>() / decisions.len() as f64;
        let deviation = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / decisions.len() as f64).sqrt();
        (mean as f32, if feature < ignored || deviation < 1e-6 { 0.0 } else { 1.0 / deviation as f32 })
    };
    (0..decisions.first().map_or(0, |decision| decision.options[0].len())).map(scale).collect()
}

fn accumulate(gradient: &mut Network, network: &Network, inputs: &[f32], error: f32) {
    let add = |neuron: &mut Neuron, error: f32| {
        neuron.bias += error;
        neuron.weights.iter_mut().zip(inputs).for_each(|(slope, input)| *slope += error * input);
    };
    add(&mut gradient.linear, error);
    for ((neuron, weight), (slopes, weight_slope)) in network.hidden.iter().zip(&mut gradient.hidden) {
        let sum = neuron.sum(inputs);
        if sum > 0.0 {
            *weight_slope += error * sum;
            add(slopes, error * weight);
        }
    }
}

fn parameters(network: &mut Network) -> impl Iterator<Item = &mut f32> {
    fn own(neuron: &mut Neuron) -> impl Iterator<Item = &mut f32> {
        neuron.weights.iter_mut().chain([&mut neuron.bias])
    }
    own(&mut network.linear).chain(network.hidden.iter_mut().flat_map(|(neuron, weight)| own(neuron).chain([weight])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_boundary_that_no_line_draws_is_learnt_from_raw_features() {
        let mut rng = StdRng::seed_from_u64(0);
        let decision = |_| {
            let value: f32 = rng.random_range(90.0..110.0);
            let inside = (value - 100.0).abs() < 5.0;
            Decision::yes_or_no(&[f32::from(inside), value], inside)
        };
        let network = fit(&(0..500).map(decision).collect::<Vec<_>>(), Shape { hidden: 4, ignored: 1, ridge: 1e-4 });
        // The first feature would give the answer away, were it not ignored.
        assert!(network.log_odds(&[0.0, 100.0]) > 2.0);
        assert!(network.log_odds(&[1.0, 91.0]) < -2.0 && network.log_odds(&[1.0, 109.0]) < -2.0);
    }
}
