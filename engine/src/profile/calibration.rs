//! From evidence to a p-value, by comparison with a repository's own units that the profile had not seen.

use serde::{Deserialize, Serialize};

use super::{
    evidence::{Evidence, MEASURES},
    tail::Tail,
};
use crate::{finding::PValue, fusion::Detector};

/// With fewer units of its own, a repository gets no verdicts in that language.
pub const MIN_UNITS: usize = 20;

/// How many of a repository's own units the shipped tail is worth.
const BORROWED_UNITS: f64 = 150.0;

/// The same for the shipped trend with length, which a few units could tilt wildly.
const BORROWED_TREND: f32 = 30.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub units: usize,
    /// The usual evidence here. The detector sees a unit's own beside it.
    centre: Vec<f32>,
    trend: Trend,
    tail: Tail,
}

/// How scores and their spread go with a unit's length, as lines in its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pivot: f32,
    level: f32,
    pub slope: f32,
    spread: f32,
    pub spread_slope: f32,
}

impl Calibration {
    pub fn fit(natives: &[Evidence], detector: &Detector) -> Option<Self> {
        if natives.len() < MIN_UNITS {
            return None;
        }
        let centre = centre(natives);
        let points: Vec<_> =
            natives.iter().map(|native| (native.log_length(), detector.score(native, &centre))).collect();
        let trend = Trend::fit(&points, detector.slopes);
        let residuals = points.iter().map(|&(length, score)| trend.residual(length, score)).collect();
        Some(Self { units: natives.len(), centre, trend, tail: Tail::fit(residuals, Some(detector.tail.decay)) })
    }

    pub fn p_value(&self, evidence: &Evidence, detector: &Detector) -> PValue {
        let residual = self.trend.residual(evidence.log_length(), detector.score(evidence, &self.centre));
        let own = self.units as f64 / (self.units as f64 + BORROWED_UNITS);
        PValue::new(own * self.tail.survival(residual) + (1.0 - own) * detector.tail.survival(residual))
    }
}

pub fn centre(natives: &[Evidence]) -> Vec<f32> {
    (0..MEASURES).map(|at| natives.iter().map(|native| native.0[at]).sum::<f32>() / natives.len() as f32).collect()
}

impl Trend {
    /// From pairs of log length and score. `prior` holds the usual `slope` and `spread_slope`.
    pub fn fit(points: &[(f32, f32)], prior: (f32, f32)) -> Self {
        let count = points.len() as f32;
        let pivot = points.iter().map(|point| point.0).sum::<f32>() / count;
        let line = |values: &dyn Fn(f32, f32) -> f32, prior: f32| {
            let mean = points.iter().map(|&(x, y)| values(x, y)).sum::<f32>() / count;
            let covariance: f32 = points.iter().map(|&(x, y)| (x - pivot) * (values(x, y) - mean)).sum();
            let variance: f32 = points.iter().map(|&(x, _)| (x - pivot).powi(2)).sum();
            (mean, (covariance + BORROWED_TREND * prior) / (variance + BORROWED_TREND))
        };
        let (level, slope) = line(&|_, y| y, prior.0);
        let deviation = |x: f32, y: f32| (y - level - slope * (x - pivot)).abs();
        let spread = line(&deviation, 0.0).0.max(1e-3);
        let spread_slope = line(&|x, y| deviation(x, y) / spread, prior.1).1;
        Self { pivot, level, slope, spread, spread_slope }
    }

    pub fn residual(&self, log_length: f32, score: f32) -> f32 {
        // Few units are over seven times the usual length, so the lines are not trusted further.
        let x = (log_length - self.pivot).clamp(-2.0, 2.0);
        (score - self.level - self.slope * x) / (self.spread * (self.spread_slope * x).exp())
    }
}
