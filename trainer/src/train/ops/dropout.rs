//! Dropout whose mask is a hash of the seed and the position, so that every device drops the same values.

use candle_core::{Device, Result, Tensor};

use super::cuda::{Grid, launch};
use super::{attach, with_values};

/// Zeroes a share `rate` of the values, and scales the others up to keep the mean.
pub fn dropout(input: &Tensor, rate: f32, seed: u32) -> Result<Tensor> {
    if rate == 0.0 {
        return Ok(input.clone());
    }
    let (threshold, scale) = ((f64::from(rate) * f64::from(u32::MAX)) as u32, 1.0 / (1.0 - rate));
    let mask = move |input: &Tensor| -> Result<Tensor> {
        if input.device().is_cuda() {
            let (output, count) = (input.zeros_like()?, input.elem_count());
            let integers = [count, seed as usize, threshold as usize];
            launch("dropout", Grid::elements(1, count), &[input, &output], &integers, &[scale])?;
            return Ok(output);
        }
        let factor = |index: usize| f32::from(u8::from(scramble(seed.wrapping_add(index as u32)) >= threshold)) * scale;
        let masked = |values: &[f32]| values.iter().enumerate().map(|(index, value)| value * factor(index)).collect();
        Tensor::from_vec(with_values::<Vec<f32>>(input, masked)?, input.shape(), &Device::Cpu)
    };
    attach(input, mask(input)?, mask)
}

/// MurmurHash3's finaliser.
fn scramble(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
    bits ^ bits >> 16
}
