//! FDR's first layer: a matrix product with a sparse input.

use candle_core::{DType, Device, Result, Tensor};
use rayon::prelude::*;

use super::cuda::{Grid, launch};
use super::{Ragged, attach, with_values};

/// For each sample, the sum of the `table` rows that it names, each times its weight. Rows are named in order.
pub fn bag(table: &Tensor, samples: Ragged<(u32, f32)>) -> Result<Tensor> {
    if table.device().is_cuda() { on_gpu(table, samples) } else { on_cpu(table, samples) }
}

fn add_scaled(sums: &mut [f32], weight: f32, values: &[f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
}

fn on_cpu(table: &Tensor, samples: Ragged<(u32, f32)>) -> Result<Tensor> {
    /// Rows of the gradient that one job fills: few enough to stay in an L2 cache.
    const ROWS_PER_JOB: usize = 128;
    let (rows, width) = table.dims2()?;
    let mut output = vec![0.0; samples.len() * width];
    with_values(table, |table| {
        output.par_chunks_mut(width).enumerate().for_each(|(sample, sums)| {
            for &(row, weight) in samples.row(sample) {
                add_scaled(sums, weight, &table[row as usize * width..]);
            }
        });
    })?;
    attach(table, Tensor::from_vec(output, (samples.len(), width), &Device::Cpu)?, move |gradient| {
        let mut sums = vec![0.0; rows * width];
        with_values(gradient, |gradient| {
            sums.par_chunks_mut(ROWS_PER_JOB * width).enumerate().for_each(|(job, sums)| {
                let first = job * ROWS_PER_JOB;
                for (sample, gradient) in gradient.chunks(width).enumerate() {
                    let entries = samples.row(sample);
                    let place = |row: usize| entries.partition_point(|entry| (entry.0 as usize) < row);
                    for &(row, weight) in &entries[place(first)..place(first + ROWS_PER_JOB)] {
                        add_scaled(&mut sums[(row as usize - first) * width..], weight, gradient);
                    }
                }
            });
        })?;
        Tensor::from_vec(sums, (rows, width), &Device::Cpu)
    })
}

fn on_gpu(table: &Tensor, samples: Ragged<(u32, f32)>) -> Result<Tensor> {
    let (device, shape) = (table.device(), table.dims2()?);
    let (count, width) = (samples.len(), shape.1);
    let grid = Grid::elements(count, width);
    let (rows, weights): (Vec<u32>, Vec<f32>) = samples.items.into_iter().unzip();
    let (rows, weights) = (Tensor::new(rows, device)?, Tensor::new(weights, device)?);
    let bounds = Tensor::new(samples.bounds, device)?;
    let output = Tensor::zeros((count, width), DType::F32, device)?;
    launch("bag", grid, &[table, &rows, &weights, &bounds, &output], &[width], &[])?;
    attach(table, output, move |gradient| {
        let sums = Tensor::zeros(shape, DType::F32, gradient.device())?;
        launch("bag_backward", grid, &[gradient, &rows, &weights, &bounds, &sums], &[width], &[])?;
        Ok(sums)
    })
}
