//! A point in a network's style space.

use std::ops::Deref;

use ndarray::aview1;
use serde::{Deserialize, Serialize};

/// A vector of unit length, or all zeros when it was made from nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Embedding(Box<[f32]>);

impl Embedding {
    /// Scales `values` to unit length.
    pub fn new(mut values: Vec<f32>) -> Embedding {
        let length = dot(&values, &values).sqrt();
        if length > 0.0 {
            values.iter_mut().for_each(|value| *value /= length);
        }
        Embedding(values.into())
    }

    /// From -1 (opposite) to 1 (the same). Both must come from the same network.
    pub fn cosine(&self, other: &Embedding) -> f32 {
        dot(self, other)
    }
}

impl Deref for Embedding {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.0
    }
}

pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    aview1(a).dot(&aview1(b))
}
