//! Each step against the same thing in candle's own operations, forwards and backwards.

use byline_engine::model::scan::{ALPHABET, OFFSETS, banks};
use candle_core::{Device, IndexOp, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use rand::prelude::*;

use super::*;

fn noise(shape: impl Into<Shape>, seed: u64) -> Tensor {
    let (shape, mut random) = (shape.into(), StdRng::seed_from_u64(seed));
    let values = (0..shape.elem_count()).map(|_| random.random_range(-1.0_f32..1.0)).collect();
    Tensor::from_vec(values, shape, &Device::Cpu).unwrap()
}

/// `found` may be on any device.
pub fn relative_error(found: &Tensor, expected: &Tensor) -> f32 {
    let length = |tensor: &Tensor| tensor.sqr().unwrap().sum_all().unwrap().to_scalar::<f32>().unwrap().sqrt();
    length(&(found.to_device(&Device::Cpu).unwrap() - expected).unwrap()) / length(expected)
}

#[track_caller]
fn assert_close(found: &Tensor, expected: &Tensor, tolerance: f32) {
    let error = relative_error(found, expected);
    assert!(error < tolerance, "relative error {error}");
}

#[track_caller]
fn check(input: Tensor, ours: impl Fn(&Tensor) -> Result<Tensor>, plain: impl Fn(&Tensor) -> Result<Tensor>) {
    let input = Var::from_tensor(&input).unwrap();
    let outputs = [ours(&input).unwrap(), plain(&input).unwrap()];
    let gradients = outputs.each_ref().map(|output| {
        let loss = (output * noise(output.shape(), 9)).unwrap().sum_all().unwrap();
        loss.backward().unwrap().remove(&input).unwrap()
    });
    assert_close(&outputs[0], &outputs[1], 1e-3);
    assert_close(&gradients[0], &gradients[1], 1e-3);
}

#[test]
fn the_scan_is_a_convolution_and_a_maximum() {
    let texts = [b"abcdefg".to_vec(), b"for x in y: z".to_vec()];
    let plain = |table: &Tensor| {
        let features = |text: &Vec<u8>| {
            let bank = |(width, first): (usize, usize)| {
                let windows = text.len() + 1 - width;
                let rows = |offset: usize| {
                    table.i(first + offset)?.index_select(&Tensor::new(&text[offset..][..windows], &Device::Cpu)?, 0)
                };
                Tensor::stack(&(0..width).map(rows).collect::<Result<Vec<_>>>()?, 0)?.sum(0)?.max(0)
            };
            Tensor::cat(&banks().map(bank).collect::<Result<Vec<_>>>()?, 0)
        };
        Tensor::stack(&texts.iter().map(features).collect::<Result<Vec<_>>>()?, 0)
    };
    check(noise((OFFSETS, ALPHABET, GPU_TILE), 1), |table| scan(table, Ragged::new(&texts)), plain);
}

#[test]
fn a_bag_is_a_matrix_product() {
    let samples = [vec![(0, 0.5), (127, 2.0), (128, -1.0), (299, 3.0)], vec![], vec![(128, 0.25)]];
    let mut dense = vec![vec![0.0_f32; 300]; samples.len()];
    for (sample, dense) in samples.iter().zip(&mut dense) {
        sample.iter().for_each(|&(row, weight)| dense[row as usize] = weight);
    }
    let dense = Tensor::new(dense, &Device::Cpu).unwrap();
    check(noise((300, 5), 2), |table| bag(table, Ragged::new(&samples)), |table| dense.matmul(table));
}

#[test]
fn standardising_is_batch_normalisation() {
    check(noise((6, 5), 3), standardise, |input| {
        let centred = input.broadcast_sub(&input.mean_keepdim(0)?)?;
        centred.broadcast_div(&(centred.sqr()?.mean_keepdim(0)? + f64::from(VARIANCE_FLOOR))?.sqrt()?)
    });
}

#[test]
fn dropout_drops_its_share_and_keeps_the_mean() {
    let input = noise((100, 100), 4);
    let mask = dropout(&input.ones_like().unwrap(), 0.25, 7).unwrap();
    let factors = mask.flatten_all().unwrap().to_vec1::<f32>().unwrap();
    assert!((2_350..2_650).contains(&factors.iter().filter(|&&factor| factor == 0.0).count()));
    assert!((factors.iter().sum::<f32>() / 10_000.0 - 1.0).abs() < 0.02);
    check(input, |input| dropout(input, 0.25, 7), |input| input * &mask);
}

/// Adam turns the smallest difference in a gradient into a full step, so it is compared on the same gradients.
#[test]
fn the_fused_update_is_adamw_on_the_cpu_and_the_gpu() {
    for device in std::iter::once(Device::Cpu).chain(open_gpu()) {
        let [ours, plain] =
            [&device, &Device::Cpu].map(|on| Var::from_tensor(&noise(70_000, 5).to_device(on).unwrap()).unwrap());
        let moments = Tensor::zeros((70_000, 2), ours.dtype(), &device).unwrap();
        let mut reference = AdamW::new(vec![plain.clone()], ParamsAdamW { lr: 0.1, ..ParamsAdamW::default() }).unwrap();
        for count in 1..=3 {
            let gradient = noise(70_000, 10 + count as u64);
            reference.backward_step(&(plain.as_tensor() * &gradient).unwrap().sum_all().unwrap()).unwrap();
            let (rate, square_scale) = (0.1 / (1.0 - 0.9_f32.powi(count)), 1.0 / (1.0 - 0.999_f32.powi(count)));
            let step =
                AdamStep { mean_decay: 0.9, square_decay: 0.999, shrink: 0.999, rate, square_scale, floor: 1e-8 };
            adam(&ours, &moments, &gradient.to_device(&device).unwrap(), step).unwrap();
        }
        println!("{device:?}: relative error {}", relative_error(&ours, &plain));
        assert_close(&ours, &plain, 1e-4);
    }
}
