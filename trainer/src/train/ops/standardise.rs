//! Batch normalisation's first half: each column to zero mean and unit variance.

use candle_core::{DType, Device, Result, Tensor};

use super::cuda::{Grid, launch};
use super::{attach, with_values};

/// Added to each variance, so that a constant column stays finite. The usual value.
pub const VARIANCE_FLOOR: f32 = 1e-5;
const WARP: usize = 32;

pub fn standardise(input: &Tensor) -> Result<Tensor> {
    if input.device().is_cuda() { on_gpu(input) } else { on_cpu(input) }
}

/// The column means of a function of the values in the same place of two matrices.
fn column_means(a: &[f32], b: &[f32], columns: usize, of: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let share = columns as f32 / a.len() as f32;
    let mut means = vec![0.0; columns];
    for (a, b) in a.chunks(columns).zip(b.chunks(columns)) {
        means.iter_mut().zip(a).zip(b).for_each(|((mean, &a), &b)| *mean += of(a, b) * share);
    }
    means
}

/// Changes each value with the one for its column.
fn by_column(values: &mut [f32], columns: &[f32], change: impl Fn(f32, f32) -> f32) {
    for row in values.chunks_mut(columns.len()) {
        row.iter_mut().zip(columns).for_each(|(value, &column)| *value = change(*value, column));
    }
}

fn on_cpu(input: &Tensor) -> Result<Tensor> {
    let shape @ (_, columns) = input.dims2()?;
    let mut output = with_values(input, <[f32]>::to_vec)?;
    let means = column_means(&output, &output, columns, |value, _| value);
    by_column(&mut output, &means, |value, mean| value - mean);
    let variances = column_means(&output, &output, columns, |a, b| a * b);
    let scales: Vec<f32> = variances.iter().map(|variance| (variance + VARIANCE_FLOOR).sqrt().recip()).collect();
    by_column(&mut output, &scales, |value, scale| value * scale);

    attach(input, Tensor::from_slice(&output, shape, &Device::Cpu)?, move |gradient| {
        let mut gradient = with_values(gradient, <[f32]>::to_vec)?;
        let means = column_means(&gradient, &output, columns, |gradient, _| gradient);
        let slopes = column_means(&gradient, &output, columns, |gradient, output| gradient * output);
        for (gradient, output) in gradient.chunks_mut(columns).zip(output.chunks(columns)) {
            let terms = output.iter().zip(&means).zip(&slopes).zip(&scales);
            for (gradient, (((output, mean), slope), scale)) in gradient.iter_mut().zip(terms) {
                *gradient = (*gradient - mean - output * slope) * scale;
            }
        }
        Tensor::from_vec(gradient, shape, &Device::Cpu)
    })
}

fn on_gpu(input: &Tensor) -> Result<Tensor> {
    let (rows, columns) = input.dims2()?;
    let grid = Grid { blocks: [columns.div_ceil(WARP), 1, 1], threads: [WARP, WARP, 1] };
    let (output, scales) = (input.zeros_like()?, Tensor::zeros(columns, DType::F32, input.device())?);
    launch("standardise", grid, &[input, &output, &scales], &[rows, columns], &[VARIANCE_FLOOR])?;
    attach(input, output.clone(), move |gradient| {
        let result = gradient.zeros_like()?;
        launch("standardise_backward", grid, &[gradient, &output, &scales, &result], &[rows, columns], &[])?;
        Ok(result)
    })
}
