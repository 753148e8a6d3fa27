//! The dense layers that turn a network's features into its embedding, run through `ort`.

use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use ort::session::Session;
use prost::Message;

use super::{onnx, runtime};

pub(super) struct Head {
    model: onnx::Model,
    /// A session serves one call at a time, so each thread borrows one, and makes one when none is idle.
    idle: Mutex<Vec<Session>>,
}

impl Head {
    /// The part of `network` that follows its `width` features.
    pub fn new(network: &onnx::Model, width: usize) -> Result<Head> {
        Ok(Head { model: network.head(width)?, idle: Mutex::default() })
    }

    pub fn run(&self, features: &[f32]) -> Result<Vec<f32>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let borrowed = idle().pop();
        let mut session = borrowed.map_or_else(|| runtime::session(&self.model.encode_to_vec()), Ok)?;
        let values = runtime::run(&mut session, features)?;
        idle().push(session);
        ensure!(values.iter().all(|value| value.is_finite()), "the model's weights are not all finite numbers");
        Ok(values)
    }

    pub fn weights(&self, name: &str) -> Result<onnx::Tensor> {
        self.model.weights(name)
    }
}
