//! One Adam update, in place. Candle's own makes a dozen temporary copies of every weight.

use candle_core::{CpuStorage, InplaceOp2, Layout, Result, Tensor, bail};
use rayon::prelude::*;

use super::cuda::{Grid, launch};

/// Weights that one job updates: enough to outweigh handing it to a thread.
const WEIGHTS_PER_JOB: usize = 1 << 15;

/// `weight = weight × shrink − rate × mean / (√(square × square_scale) + floor)`, where `mean` and `square` are
/// running averages of the gradient and its square. Adam, AdamW and RAdam differ only in these numbers.
#[derive(Clone, Copy)]
pub struct AdamStep {
    pub mean_decay: f32,
    pub square_decay: f32,
    pub shrink: f32,
    pub rate: f32,
    pub square_scale: f32,
    pub floor: f32,
}

/// `moments` holds each weight's `mean` and `square`, side by side.
pub fn adam(weights: &Tensor, moments: &Tensor, gradient: &Tensor, step: AdamStep) -> Result<()> {
    let AdamStep { mean_decay, square_decay, shrink, rate, square_scale, floor } = step;
    let gradient = gradient.contiguous()?;
    if weights.device().is_cuda() {
        let (count, floats) = (weights.elem_count(), [mean_decay, square_decay, shrink, rate, square_scale, floor]);
        return launch("adam", Grid::elements(1, count), &[weights, moments, &gradient], &[count], &floats);
    }
    let accumulate = |moments: &mut [f32], gradient: &[f32]| {
        for ([mean, square], gradient) in moments.as_chunks_mut().0.iter_mut().zip(gradient) {
            *mean = flush(*mean * mean_decay + gradient * (1.0 - mean_decay));
            *square = flush(*square * square_decay + gradient * gradient * (1.0 - square_decay));
        }
    };
    let descend = |weights: &mut [f32], moments: &[f32]| {
        for (weight, [mean, square]) in weights.iter_mut().zip(moments.as_chunks().0) {
            *weight = *weight * shrink - rate * mean / ((square * square_scale).sqrt() + floor);
        }
    };
    moments.inplace_op2(&gradient, &InJobs { update: accumulate, floats_per_weight: [2, 1] })?;
    weights.inplace_op2(moments, &InJobs { update: descend, floats_per_weight: [1, 2] })
}

/// The moments of rarely used weights decay towards subnormal numbers, which many processors are slow at.
fn flush(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

/// Updates one tensor from another, in parallel.
struct InJobs<F> {
    update: F,
    floats_per_weight: [usize; 2],
}

impl<F: Fn(&mut [f32], &[f32]) + Sync> InplaceOp2 for InJobs<F> {
    fn name(&self) -> &'static str {
        "adam"
    }

    fn cpu_fwd(&self, target: &mut CpuStorage, _: &Layout, source: &CpuStorage, layout: &Layout) -> Result<()> {
        let CpuStorage::F32(target) = target else { bail!("expected f32 weights") };
        let source = &source.as_slice::<f32>()?[layout.start_offset()..];
        let [target_job, source_job] = self.floats_per_weight.map(|floats| floats * WEIGHTS_PER_JOB);
        target.par_chunks_mut(target_job).zip(source.par_chunks(source_job)).for_each(|(a, b)| (self.update)(a, b));
        Ok(())
    }
}
