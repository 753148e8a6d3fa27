//! A distribution of scores that gives p-values, even below one in its number of samples.

use serde::{Deserialize, Serialize};

/// An exponential takes over from ranks for this many of the highest samples, or for this top share if that is fewer.
const TAIL_SAMPLES: f32 = 100.0;
const MAX_TAIL_SHARE: f32 = 0.05;

/// The ranks that are kept. Each leaves the same fraction of the samples above the one before it.
const STEPS: usize = 20;

/// Excesses past this many typical ones count as that many, so that code which really is foreign cannot hide itself.
const MAX_EXCESS: f32 = 5.0;

/// How many excesses the prior rate of decay is worth.
const PRIOR_EXCESSES: f32 = 10.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    quantiles: [f32; STEPS],
    /// The share of the samples above the last quantile.
    share: f32,
    /// The mean excess over the last quantile.
    pub decay: f32,
}

impl Tail {
    /// `scores` must not be empty. A `prior` decay steadies a small sample.
    pub fn fit(mut scores: Vec<f32>, prior: Option<f32>) -> Self {
        scores.sort_unstable_by(f32::total_cmp);
        let share = (TAIL_SAMPLES / scores.len() as f32).min(MAX_TAIL_SHARE);
        let rank = |step: usize| ((scores.len() - 1) as f32 * (1.0 - above(share, step as f32))).round() as usize;
        let quantiles: [f32; STEPS] = std::array::from_fn(|step| scores[rank(step)]);
        let (cap, weight) = prior.map_or((f32::INFINITY, 0.0), |decay| (MAX_EXCESS * decay, PRIOR_EXCESSES));
        let tail = &scores[rank(STEPS - 1) + 1..];
        let excess: f32 = tail.iter().map(|score| (score - quantiles[STEPS - 1]).min(cap)).sum();
        let decay = (excess + weight * prior.unwrap_or(0.0)) / (tail.len() as f32 + weight).max(1.0);
        Self { quantiles, share, decay: decay.max(f32::EPSILON) }
    }

    /// The share of scores that are at least this high.
    pub fn survival(&self, score: f32) -> f64 {
        f64::from(match self.quantiles.partition_point(|&quantile| quantile < score) {
            0 => 1.0,
            STEPS => self.share * ((self.quantiles[STEPS - 1] - score) / self.decay).exp(),
            step => {
                let (low, high) = (self.quantiles[step - 1], self.quantiles[step]);
                above(self.share, (step - 1) as f32 + (score - low) / (high - low))
            }
        })
    }
}

/// The share of samples above a step, which may lie between two that are kept.
fn above(tail_share: f32, step: f32) -> f32 {
    tail_share.powf(step / (STEPS - 1) as f32)
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn p_values_of_fresh_draws_are_uniform_far_into_the_tail() {
        let mut random = StdRng::seed_from_u64(1);
        let mut draw = |count| (0..count).map(|_| -random.random::<f32>().ln()).collect::<Vec<_>>();
        // One fit's tail rests on a hundred samples, so it is the mean of many that must be right.
        let trials: Vec<_> = (0..40).map(|_| (Tail::fit(draw(5_000), None), draw(20_000))).collect();
        for level in [0.5, 0.1, 0.01, 0.001] {
            let below =
                |(tail, fresh): &(Tail, Vec<f32>)| fresh.iter().filter(|&&score| tail.survival(score) <= level).count();
            let rate = trials.iter().map(below).sum::<usize>() as f64 / (40.0 * 20_000.0);
            assert!((0.75..1.3).contains(&(rate / level)), "{rate} at {level}");
        }
    }
}
