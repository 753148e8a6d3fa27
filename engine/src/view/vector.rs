//! Embeddings in 8 bits a value: a quarter of the size, quicker to compare, and the same on every machine.

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vector {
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

    pub fn get(&self, row: usize) -> Vector {
        let width = self.values.len() / self.scales.len();
        Vector { values: self.values[row * width..][..width].to_vec(), scale: self.scales[row] }
    }

    /// The cosine of `query` with each of `rows`.
    pub fn cosines(&self, query: &Vector, rows: impl Iterator<Item = usize>) -> Vec<f32> {
        static LEVEL: std::sync::LazyLock<Level> = std::sync::LazyLock::new(Level::new);
        let rows: Vec<usize> = rows.collect();
        dispatch!(*LEVEL, _simd => self.scan(query, &rows))
    }

    #[inline(always)]
    fn scan(&self, query: &Vector, rows: &[usize]) -> Vec<f32> {
        let width = query.values.len();
        let mut cosines = Vec::with_capacity(rows.len());
        for &row in rows {
            cosines
                .push(dot(&self.values[row * width..][..width], &query.values) as f32 * self.scales[row] * query.scale);
        }
        cosines
    }
}

#[inline(always)]
fn dot(a: &[i8], b: &[i8]) -> i32 {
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
        let exact: Vec<_> =
            (0..20).map(|_| Embedding::new((0..256).map(|_| random.random_range(-1.0..2.0)).collect())).collect();
        let mut rows = Rows::default();
        exact.iter().for_each(|embedding| rows.push(&Vector::new(embedding)));
        for (cosine, other) in rows.cosines(&rows.get(0), 0..20).iter().zip(&exact) {
            assert!((cosine - exact[0].cosine(other)).abs() < 0.002);
        }
    }
}
