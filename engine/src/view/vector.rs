//! Embeddings in 8 bits a value: a quarter of the size, quicker to compare, and the same on every machine.

use std::{ops::Range, sync::LazyLock};

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vector {
    #[serde(with = "crate::index::raw")]
    values: Vec<i8>,
    /// Takes `values` back to unit length.
    scale: f32,
}

/// Vectors from one network, side by side in memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rows {
    #[serde(with = "crate::index::raw")]
    values: Vec<i8>,
    scales: Vec<f32>,
}

impl Vector {
    pub fn new(embedding: &[f32]) -> Self {
        let largest = embedding.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        let values: Vec<i8> = embedding.iter().map(|value| (value / largest * 127.0).round() as i8).collect();
        Self { scale: 1.0 / (dot(&values, &values).max(1) as f32).sqrt(), values }
    }

    pub fn to_floats(&self) -> Vec<f32> {
        self.values.iter().map(|&value| f32::from(value) * self.scale).collect()
    }
}

impl Rows {
    pub fn push(&mut self, vector: &Vector) {
        self.values.extend(&vector.values);
        self.scales.push(vector.scale);
    }

    pub fn append(&mut self, other: &Self, rows: Range<usize>) {
        self.values.extend(other.values_of(rows.clone()));
        self.scales.extend(&other.scales[rows]);
    }

    pub fn get(&self, row: usize) -> Vector {
        Vector { values: self.values_of(row..row + 1).to_vec(), scale: self.scales[row] }
    }

    fn values_of(&self, rows: Range<usize>) -> &[i8] {
        let width = self.values.len() / self.scales.len().max(1);
        &self.values[rows.start * width..rows.end * width]
    }

    /// The cosine of `query` with each of `rows`.
    pub fn cosines(&self, query: &Vector, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        rows.for_each(|row| match runs.last_mut() {
            Some(run) if run.end == row => run.end += 1,
            _ => runs.push(row..row + 1),
        });
        self.cosines_in(query, &runs)
    }

    /// The same, for runs of neighbouring rows.
    pub fn cosines_in(&self, query: &Vector, runs: &[Range<usize>]) -> Vec<f32> {
        let mut cosines = Vec::with_capacity(runs.iter().map(Range::len).sum());
        for run in runs.iter().filter(|run| !run.is_empty()) {
            let mut products = vec![0; run.len()];
            dots(&query.values, self.values_of(run.clone()), &mut products);
            let scaled = products.iter().zip(&self.scales[run.clone()]);
            cosines.extend(scaled.map(|(&product, scale)| product as f32 * scale * query.scale));
        }
        cosines
    }
}

/// The dot product of `query` with each of `rows`, which lie side by side.
pub fn dots(query: &[i8], rows: &[i8], products: &mut [i32]) {
    static LEVEL: LazyLock<Level> = LazyLock::new(Level::new);
    #[cfg(target_arch = "x86_64")]
    if let (Some(avx512), Ok(query)) = (LEVEL.as_avx512(), query.try_into()) {
        return dots_with_vnni(avx512, query, rows.as_chunks().0, products);
    }
    dispatch!(*LEVEL, _simd => {
        for (product, row) in products.iter_mut().zip(rows.chunks_exact(query.len())) {
            *product = dot(row, query);
        }
    });
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// For the shipped networks' width. One instruction multiplies 64 pairs of bytes, and the compiler never picks it.
    /// It takes one side unsigned, so 128 is added to a row's values, and what that adds to the sum is taken off again.
    fn dots_with_vnni(avx512: Avx512, query: &[i8; 256], rows: &[[i8; 256]], products: &mut [i32]) {
        use std::arch::x86_64::*;

        use fearless_simd::{SimdFrom, i8x64};
        let load = |block: [i8; 64]| __m512i::from(i8x64::simd_from(avx512, block));
        let excess = 128 * query.iter().map(|&value| i32::from(value)).sum::<i32>();
        for (product, row) in products.iter_mut().zip(rows) {
            let mut sums = _mm512_setzero_si512();
            for (&theirs, &ours) in row.as_chunks().0.iter().zip(query.as_chunks().0) {
                let unsigned = _mm512_xor_si512(load(theirs), _mm512_set1_epi8(i8::MIN));
                sums = _mm512_dpbusd_epi32(sums, unsigned, load(ours));
            }
            *product = _mm512_reduce_add_epi32(sums) - excess;
        }
    }
);

#[inline(always)]
pub fn dot(a: &[i8], b: &[i8]) -> i32 {
    let mut sum = 0;
    for (&a, &b) in a.iter().zip(b) {
        sum += i32::from(a) * i32::from(b);
    }
    sum
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::model::Embedding;

    #[test]
    fn cosines_survive_rounding() {
        let mut random = StdRng::seed_from_u64(1);
        // Only the first takes the processor's own instruction.
        for width in [256, 250] {
            let exact: Vec<_> =
                (0..20).map(|_| Embedding::new((0..width).map(|_| random.random_range(-1.0..2.0)).collect())).collect();
            let mut rows = Rows::default();
            exact.iter().for_each(|embedding| rows.push(&Vector::new(embedding)));
            for (cosine, other) in rows.cosines(&rows.get(0), 0..20).iter().zip(&exact) {
                assert!((cosine - exact[0].cosine(other)).abs() < 0.002);
            }
        }
    }
}
