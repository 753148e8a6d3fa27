//! Trains the small network that scores evidence, and the calibration that small repositories borrow.

use anyhow::Result;
use byline_engine::{
    fusion::{Detector, Neuron},
    profile::{
        calibration::{Calibration, Trend},
        evidence::{Evidence, MEASURES},
        tail::Tail,
    },
};
use candle_core::{Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use ndarray::{Array1, Array2, Axis};
use rand::prelude::*;

use super::collect::Group;

const NEURONS: usize = 48;
const STEPS: usize = 2_500;
const BATCH: usize = 512;
const LEARNING_RATE: f64 = 4e-3;
const WEIGHT_DECAY: f64 = 1.0;

/// A false alarm costs this many misses, which spends the network on the scores near the threshold.
const NATIVE_WEIGHT: f32 = 5.0;

/// Uses only the measures for which `used` is true.
pub fn fit(groups: &[Group], used: impl Fn(usize) -> bool) -> Result<Detector> {
    let (mut inputs, mut foreign) = (Vec::new(), Vec::new());
    for group in groups {
        let natives = group.natives.iter().map(|evidence| (evidence, false));
        for (Evidence(measures), label) in natives.chain(group.foreign.iter().map(|(_, evidence)| (evidence, true))) {
            inputs.extend_from_slice(measures);
            foreign.push(label);
        }
    }
    let inputs = Array2::from_shape_vec((foreign.len(), MEASURES), inputs)?;
    let mean = inputs.mean_axis(Axis(0)).ok_or_else(|| anyhow::anyhow!("no repository gave any evidence"))?;
    let deviation = inputs.std_axis(Axis(0), 0.0);
    let scale =
        Array1::from_shape_fn(MEASURES, |at| if used(at) && deviation[at] > 1e-3 { 1.0 / deviation[at] } else { 0.0 });
    let (weights, biases, outputs) = train(&((inputs - &mean) * &scale), &foreign)?;

    let neuron = |at: usize| {
        let weights = &weights.column(at) * &scale;
        Neuron { bias: biases[at] - weights.dot(&mean), weights: weights.to_vec(), output: outputs[at] }
    };
    let detector = Detector { hidden: (0..NEURONS).map(neuron).collect(), ..Detector::default() };
    Ok(with_calibration(detector, groups))
}

fn train(inputs: &Array2<f32>, foreign: &[bool]) -> Result<(Array2<f32>, Vec<f32>, Vec<f32>)> {
    let (device, mut random) = (&Device::Cpu, StdRng::seed_from_u64(0));
    let mut variable = |rows: usize, columns: usize, size: f32| {
        Var::from_vec((0..rows * columns).map(|_| random.random_range(-size..=size)).collect(), (rows, columns), device)
    };
    let (weights, biases, outputs, offset) = (
        variable(MEASURES, NEURONS, 0.05)?,
        variable(1, NEURONS, 0.05)?,
        variable(NEURONS, 1, 0.2)?,
        variable(1, 1, 0.0)?,
    );
    let settings = ParamsAdamW { lr: LEARNING_RATE, weight_decay: WEIGHT_DECAY, ..Default::default() };
    let mut optimiser = AdamW::new(vec![weights.clone(), biases.clone(), outputs.clone(), offset.clone()], settings)?;
    for step in 0..STEPS {
        let rows: Vec<usize> = (0..BATCH).map(|_| random.random_range(0..foreign.len())).collect();
        let batch = Tensor::from_iter(inputs.select(Axis(0), &rows), device)?.reshape((BATCH, MEASURES))?;
        let per_row = |native: f32, planted: f32| {
            Tensor::from_iter(rows.iter().map(|&row| if foreign[row] { planted } else { native }), device)
        };
        let scores = batch
            .matmul(&weights)?
            .broadcast_add(&biases)?
            .relu()?
            .matmul(&outputs)?
            .broadcast_add(&offset)?
            .squeeze(1)?;
        // The logistic loss, in a form that cannot overflow.
        let wrong = (scores * per_row(1.0, -1.0)?)?;
        let loss = (wrong.relu()? + (wrong.abs()?.neg()?.exp()? + 1.0)?.log()?)?;
        optimiser.set_learning_rate(LEARNING_RATE * (1.0 - step as f64 / STEPS as f64));
        optimiser.backward_step(&(loss * per_row(NATIVE_WEIGHT, 1.0)?)?.mean_all()?)?;
    }
    let values = |variable: &Var| variable.flatten_all()?.to_vec1::<f32>();
    Ok((Array2::from_shape_vec((MEASURES, NEURONS), values(&weights)?)?, values(&biases)?, values(&outputs)?))
}

fn with_calibration(detector: Detector, groups: &[Group]) -> Detector {
    let (trends, residuals): (Vec<Trend>, Vec<_>) =
        groups.iter().map(|group| Trend::fit(&group.natives, &detector)).unzip();
    let slope = trends.iter().map(|trend| trend.slope).sum::<f32>() / trends.len() as f32;
    let detector = Detector { slope, tail: Tail::fit(residuals.concat(), None), ..detector };
    let natives: Vec<Evidence> = groups.iter().flat_map(|group| &group.natives).cloned().collect();
    Detector { pooled: Calibration::fit(&natives, &detector), ..detector }
}
