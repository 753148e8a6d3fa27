//! The char-CNN's convolutions and max pooling. Only each filter's best window gets a gradient.

use byline_engine::model::scan::{ALPHABET, OFFSETS, Peaks, Tables, WIDTHS, banks};
use candle_core::{DType, Device, Result, Tensor};
use rayon::prelude::*;

use super::cuda::{Grid, launch};
use super::{Ragged, attach, with_values};

/// The filters that a warp scans together, two to a thread. A bank must hold whole tiles.
pub const GPU_TILE: usize = 64;
const WARP: usize = 32;
/// Blocks this large leave two on a multiprocessor, whose L1 cache then holds both their tiles.
const TEXTS_PER_BLOCK: usize = 32;

/// From `table[offset][character][filter]`, each feature's highest response to each text.
pub fn scan(table: &Tensor, texts: Ragged<u8>) -> Result<Tensor> {
    let filters = table.dim(2)?;
    if table.device().is_cuda() { on_gpu(table, filters, texts) } else { on_cpu(table, filters, texts) }
}

fn on_cpu(table: &Tensor, filters: usize, texts: Ragged<u8>) -> Result<Tensor> {
    let tables = with_values(table, Tables::new)?;
    let peaks: Vec<Peaks> = (0..texts.len()).into_par_iter().map(|text| tables.peaks(texts.row(text))).collect();
    let features = WIDTHS.len() * filters;
    let values = peaks.iter().map(|peaks| peaks.values.as_slice()).collect::<Vec<_>>().concat();
    let output = Tensor::from_vec(values, (texts.len(), features), &Device::Cpu)?;

    attach(table, output, move |gradient| {
        let places: Vec<(usize, usize)> =
            banks().enumerate().flat_map(|(bank, (width, _))| (0..width).map(move |offset| (bank, offset))).collect();
        let mut sums = vec![0.0; OFFSETS * ALPHABET * filters];
        with_values(gradient, |gradient| {
            // One job an offset keeps the order of additions, and so the trained weights, the same with any number of threads.
            sums.par_chunks_mut(ALPHABET * filters).zip(places).for_each(|(page, (bank, offset))| {
                for (index, (peaks, gradient)) in peaks.iter().zip(gradient.chunks(features)).enumerate() {
                    let (text, bank) = (&texts.row(index)[offset..], bank * filters..(bank + 1) * filters);
                    for (filter, (&start, gradient)) in
                        peaks.starts[bank.clone()].iter().zip(&gradient[bank]).enumerate()
                    {
                        page[usize::from(text[usize::from(start)]) * filters + filter] += gradient;
                    }
                }
            });
        })?;
        Tensor::from_vec(sums, (OFFSETS, ALPHABET, filters), &Device::Cpu)
    })
}

fn on_gpu(table: &Tensor, filters: usize, texts: Ragged<u8>) -> Result<Tensor> {
    let device = table.device();
    let (count, features, tiles) = (texts.len(), WIDTHS.len() * filters, filters / GPU_TILE);
    let (text, bounds) = (Tensor::new(texts.items, device)?, Tensor::new(texts.bounds, device)?);
    let pages = Tensor::zeros(OFFSETS * ALPHABET * filters / 2, DType::U32, device)?;
    let steps = Tensor::zeros(features, DType::F32, device)?;
    let grid = Grid { blocks: [tiles, WIDTHS.len(), 1], threads: [WARP, WARP, 1] };
    launch("quantise", grid, &[table, &pages, &steps], &[filters], &[])?;

    let output = Tensor::zeros((count, features), DType::F32, device)?;
    let starts = Tensor::zeros((count, features), DType::U32, device)?;
    let blocks = [count.div_ceil(TEXTS_PER_BLOCK), tiles, WIDTHS.len()];
    let grid = Grid { blocks, threads: [WARP, TEXTS_PER_BLOCK, 1] };
    launch("scan", grid, &[&pages, &steps, &text, &bounds, &output, &starts], &[count, filters], &[])?;

    attach(table, output, move |gradient| {
        let sums = Tensor::zeros((OFFSETS, ALPHABET, filters), DType::F32, gradient.device())?;
        let grid = Grid::elements(count, features);
        launch("scan_backward", grid, &[gradient, &starts, &text, &bounds, &sums], &[filters], &[])?;
        Ok(sums)
    })
}
