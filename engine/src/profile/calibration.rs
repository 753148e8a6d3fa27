//! From evidence to a p-value, by comparison with a repository's own units that the profile had not seen.

use serde::{Deserialize, Serialize};

use super::{evidence::Evidence, tail::Tail};
use crate::{finding::PValue, fusion::Detector};

/// With fewer units of its own, a repository gets no verdicts in that language.
pub const MIN_UNITS: usize = 20;

/// How many of a repository's own units the shipped tail and slope are worth.
const BORROWED_UNITS: f32 = 150.0;

/// The trend follows this quantile of the scores. Their mean would follow plainly native code, which decides nothing.
const QUANTILE: f32 = 0.8;

/// Later commits stray further than recent ones, as new parts of a project are begun. In the fusion repositories,
/// 1.3% of the newest third of units passed the 1% point of the rest, and more where one commit added many.
const DRIFT: f64 = 1.5;

/// The same where other repositories have a say, which adds false alarms. Chosen by replaying the validation
/// repositories, as the least that keeps their mean under 1.5% at p ≤ 0.01.
const POOLED_DRIFT: f64 = 2.25;

/// Other repositories can make a p-value at most this many times smaller, as some projects really are of mixed styles.
const MAX_OVERRULE: f64 = 4.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    pub units: usize,
    trend: Trend,
    tail: Tail,
}

/// How high scores go at each length, as a line in its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    pivot: f32,
    level: f32,
    pub slope: f32,
}

impl Calibration {
    pub fn fit(natives: &[Evidence], detector: &Detector) -> Option<Self> {
        (natives.len() >= MIN_UNITS).then(|| {
            let (trend, residuals) = Trend::fit(natives, detector);
            Self { units: natives.len(), trend, tail: Tail::fit(residuals, Some(detector.tail.decay)) }
        })
    }

    pub fn p_value(&self, evidence: &Evidence, detector: &Detector) -> PValue {
        let point = (evidence.log_length(), detector.score(evidence));
        let (residual, own) = (self.trend.residual(point), f64::from(own_share(self.units)));
        let here = own * self.tail.survival(residual) + (1.0 - own) * detector.tail.survival(residual);
        // A library that was pasted in last month fattens the tail here, and would hide the next one.
        // A small repository has borrowed already, and its scores are too unlike large ones' to be set beside them.
        let pooled = detector.pooled.as_ref().filter(|_| self.units as f32 >= BORROWED_UNITS);
        let anywhere = pooled.map(|pooled| pooled.tail.survival(pooled.trend.residual(point)));
        let (survival, drift) = anywhere
            .map_or((here, DRIFT), |anywhere| ((here * anywhere).sqrt().max(here / MAX_OVERRULE), POOLED_DRIFT));
        PValue::new(1.0 - (1.0 - survival).max(0.0).powf(drift))
    }
}

impl Trend {
    /// Through the shorter half of the units and the longer half. Also gives their residuals.
    pub fn fit(natives: &[Evidence], detector: &Detector) -> (Self, Vec<f32>) {
        let mut points: Vec<_> = natives.iter().map(|native| (native.log_length(), detector.score(native))).collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (shorter, longer) = points.split_at(points.len() / 2);
        let length = |points: &[(f32, f32)]| points.iter().map(|point| point.0).sum::<f32>() / points.len() as f32;
        let score = |points: &[(f32, f32)]| quantile(points.iter().map(|point| point.1).collect());
        // Units of nearly one length would make any difference a steep slope.
        let slope = (score(longer) - score(shorter)) / (length(longer) - length(shorter)).max(0.5);
        let own = own_share(points.len());
        let mut trend = Self { pivot: length(&points), level: 0.0, slope: own * slope + (1.0 - own) * detector.slope };
        let residuals = |trend: &Self| points.iter().map(|&point| trend.residual(point)).collect();
        trend.level = quantile(residuals(&trend));
        (trend, residuals(&trend))
    }

    fn residual(&self, (log_length, score): (f32, f32)) -> f32 {
        // Few units are over four times the usual length, so the line is not trusted further.
        score - self.level - self.slope * (log_length - self.pivot).clamp(-1.5, 1.5)
    }
}

fn own_share(units: usize) -> f32 {
    units as f32 / (units as f32 + BORROWED_UNITS)
}

fn quantile(mut values: Vec<f32>) -> f32 {
    let rank = ((values.len() - 1) as f32 * QUANTILE).round() as usize;
    *values.select_nth_unstable_by(rank, f32::total_cmp).1
}
