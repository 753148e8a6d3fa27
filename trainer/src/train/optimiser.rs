//! Adam and Ranger, and the learning rate's course.

use std::f64::consts::PI;

use anyhow::{Context, Result};
use candle_core::backprop::GradStore;
use candle_core::{DType, Tensor, Var};

use super::ops::{AdamStep, adam};
use super::recipe::{Method, Recipe};

/// The linear schedule ends at this share of the highest rate: the char-CNN paper goes from 1e-3 to 1e-6.
const LAST_RATE_SHARE: f64 = 1e-3;
const SQUARE_DECAY: f64 = 0.999;
/// Ranger's published defaults: every sixth step, the weights go halfway back to where they were.
const LOOKAHEAD_STEPS: usize = 6;
const LOOKAHEAD_SHARE: f64 = 0.5;
/// RAdam trusts the variance once it rests on more samples than this.
const MIN_RECTIFIED_LENGTH: f64 = 5.0;

struct Slot {
    weights: Var,
    moments: Var,
    /// Lookahead's slow weights.
    anchor: Option<Var>,
}

pub struct Optimiser<'a> {
    recipe: &'a Recipe,
    slots: Vec<Slot>,
}

/// The learning rate of a step, counted from 0.
fn rate(recipe: &Recipe, step: usize) -> f64 {
    let done = (step as f64 + 0.5) / recipe.steps as f64;
    if done < recipe.warm_up {
        return recipe.rate * done / recipe.warm_up;
    }
    let done = (done - recipe.warm_up) / (1.0 - recipe.warm_up);
    if recipe.cycles == 0 {
        return recipe.rate * (1.0 - done * (1.0 - LAST_RATE_SHARE));
    }
    // Cycle `k` spans `2^k` to `2^(k + 1)` on this scale.
    let place = 1.0 + done * f64::from((1 << recipe.cycles) - 1);
    let within = place / place.log2().floor().exp2() - 1.0;
    recipe.rate * (1.0 + (PI * within).cos()) / 2.0
}

fn adam_step(recipe: &Recipe, step: usize) -> AdamStep {
    let (rate, count) = (rate(recipe, step), step as f64 + 1.0);
    let (mean_decay, mut floor) = if recipe.optimiser == Method::Ranger { (0.95_f64, 1e-5) } else { (0.9, 1e-8) };
    let forgotten = SQUARE_DECAY.powf(count);
    let (mut size, mut square_scale) = (rate / (1.0 - mean_decay.powf(count)), 1.0 / (1.0 - forgotten));
    if recipe.optimiser == Method::Ranger {
        // Liu et al. (2020), algorithm 2.
        let limit = 2.0 / (1.0 - SQUARE_DECAY) - 1.0;
        let length = limit - 2.0 * count * forgotten / (1.0 - forgotten);
        if length > MIN_RECTIFIED_LENGTH {
            size *= ((length - 4.0) * (length - 2.0) * limit / ((limit - 4.0) * (limit - 2.0) * length)).sqrt();
        } else {
            (square_scale, floor) = (0.0, 1.0);
        }
    }
    AdamStep {
        mean_decay: mean_decay as f32,
        square_decay: SQUARE_DECAY as f32,
        shrink: (1.0 - rate * recipe.weight_decay) as f32,
        rate: size as f32,
        square_scale: square_scale as f32,
        floor,
    }
}

impl<'a> Optimiser<'a> {
    pub fn new(recipe: &'a Recipe, variables: Vec<Var>) -> Result<Self> {
        let slot = |weights: Var| -> Result<Slot> {
            let moments = Var::zeros((weights.elem_count(), 2), DType::F32, weights.device())?;
            let looks_ahead = recipe.optimiser == Method::Ranger;
            let anchor = looks_ahead.then(|| Var::from_tensor(&weights.detach())).transpose()?;
            Ok(Slot { weights, moments, anchor })
        };
        Ok(Optimiser { recipe, slots: variables.into_iter().map(slot).collect::<Result<_>>()? })
    }

    /// The weights and all that it remembers about them, always in the same order.
    pub fn state(&self) -> impl Iterator<Item = &Var> {
        self.slots.iter().flat_map(|slot| [&slot.weights, &slot.moments].into_iter().chain(&slot.anchor))
    }

    pub fn update(&self, gradients: &GradStore, step: usize) -> Result<()> {
        for Slot { weights, moments, anchor } in &self.slots {
            // Some candle operations silently pass no gradient on.
            let gradient = gradients.get(weights).context("some weights received no gradient")?;
            adam(weights, moments, gradient, adam_step(self.recipe, step))?;
            if let Some(anchor) = anchor.as_ref().filter(|_| (step + 1).is_multiple_of(LOOKAHEAD_STEPS)) {
                let between: Tensor =
                    ((anchor.detach() * (1.0 - LOOKAHEAD_SHARE))? + (weights.detach() * LOOKAHEAD_SHARE)?)?;
                anchor.set(&between)?;
                weights.set(&between)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;

    #[test]
    fn the_papers_rate_warms_up_for_one_percent_then_falls_to_a_millionth() {
        let recipe = Recipe::char_cnn_paper();
        for (step, expected) in [(1_250, 5e-4), (2_500, 1e-3), (126_250, 5.005e-4), (249_999, 1e-6)] {
            assert!((rate(&recipe, step) / expected - 1.0).abs() < 0.01, "step {step}");
        }
    }

    #[test]
    fn warm_restarts_double_in_length() {
        let recipe = Recipe { steps: 700, ..Recipe::fdr_paper() };
        let restarts: Vec<usize> = (1..700).filter(|&step| rate(&recipe, step) > rate(&recipe, step - 1)).collect();
        assert_eq!(restarts, [100, 300]);
    }

    #[test]
    fn ranger_starts_as_momentum_and_looks_back_every_sixth_step() {
        let recipe = Recipe { rate: 1.0, warm_up: 0.0, ..Recipe::char_cnn_paper() };
        let weight = Var::new(&[0.0_f32], &Device::Cpu).unwrap();
        let optimiser = Optimiser::new(&recipe, vec![weight.clone()]).unwrap();
        let path: Vec<f32> = (0..6)
            .map(|step| {
                let loss = (weight.as_tensor() * 2.0).unwrap().sum_all().unwrap();
                optimiser.update(&loss.backward().unwrap(), step).unwrap();
                weight.to_vec1().unwrap()[0]
            })
            .collect();
        // Five steps of the gradient itself, then a rectified one of 0.026, then halfway back to 0.
        assert!((path[4] + 10.0).abs() < 1e-3 && (path[5] + 10.026 / 2.0).abs() < 1e-3, "{path:?}");
    }
}
