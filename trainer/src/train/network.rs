//! A first layer with the head that both networks share: batch norm, ReLU, dropout, a dense layer and tanh, each but
//! the dense layer optional.

use byline_engine::model::onnx;
use candle_core::{DType, Device, Result, Tensor, Var};
use rand::prelude::*;

use super::export::GraphWriter;
use super::ops::{self, Ragged, VARIANCE_FLOOR};
use super::recipe::Recipe;
use super::stem::{Reader, Stem, glorot};

pub struct Network<'a, R: Reader> {
    reader: &'a R,
    recipe: &'a Recipe,
    stem: R::Stem,
    projection: Var,
    /// Before the ReLU and after the dense layer. A linear head's features are centred, and need none.
    biases: Option<[Var; 2]>,
}

/// A trained network, with batch norm folded into its other layers.
pub struct Trained<'a, R: Reader> {
    network: Network<'a, R>,
    means: Tensor,
    projection: Tensor,
}

impl<'a, R: Reader> Network<'a, R> {
    pub fn new(reader: &'a R, recipe: &'a Recipe, random: &mut SmallRng, device: &Device) -> Result<Self> {
        let stem = reader.stem(recipe, random, device)?;
        let projection = glorot(stem.width(), recipe.dimensions, random, device)?;
        let zeros = |size: usize| Var::zeros(size, DType::F32, device);
        let biases = if recipe.relu { Some([zeros(stem.width())?, zeros(recipe.dimensions)?]) } else { None };
        Ok(Network { reader, recipe, stem, projection, biases })
    }

    pub fn variables(&self) -> Vec<Var> {
        let head = self.biases.iter().flatten().chain([&self.projection]).cloned();
        self.stem.variables().into_iter().chain(head).collect()
    }

    /// The outputs for a training batch.
    pub fn forward(&self, rows: Ragged<R::Entry>, random: &mut SmallRng) -> Result<Tensor> {
        let mut features = self.stem.features(rows, self.recipe.input_dropout, random.random())?;
        if self.recipe.batch_norm {
            // Its usual gain is left out: a positive factor passes through the ReLU into the dense layer.
            features = ops::standardise(&features)?;
        }
        if let Some([bias, _]) = &self.biases {
            features = features.broadcast_add(bias)?.relu()?;
        }
        self.output(&ops::dropout(&features, self.recipe.dropout, random.random())?.matmul(&self.projection)?)
    }

    fn output(&self, projected: &Tensor) -> Result<Tensor> {
        let output = self.biases.as_ref().map_or(Ok(projected.clone()), |[_, bias]| projected.broadcast_add(bias))?;
        if self.recipe.tanh { output.tanh() } else { Ok(output) }
    }

    fn features(&self, rows: Ragged<R::Entry>) -> Result<Tensor> {
        Ok(self.stem.features(rows, 0.0, 0)?.detach())
    }

    /// Fixes batch norm's statistics on these batches. They are measured now, not averaged along the way, because
    /// input dropout shifts them.
    pub fn finish(self, batches: impl Iterator<Item = Ragged<R::Entry>>) -> Result<Trained<'a, R>> {
        let mut means = Tensor::zeros(self.stem.width(), DType::F32, self.projection.device())?;
        let mut deviations = means.ones_like()?;
        if self.recipe.batch_norm {
            let features = Tensor::cat(&batches.map(|rows| self.features(rows)).collect::<Result<Vec<_>>>()?, 0)?;
            means = features.mean(0)?;
            deviations = (features.broadcast_sub(&means)?.sqr()?.mean(0)? + f64::from(VARIANCE_FLOOR))?.sqrt()?;
        }
        // relu((x − mean) / deviation + bias) is relu(x − (mean − bias × deviation)) / deviation.
        if let Some([bias, _]) = &self.biases {
            means = (means - (bias.as_tensor() * &deviations)?)?;
        }
        let projection = self.projection.broadcast_div(&deviations.unsqueeze(1)?)?.detach();
        Ok(Trained { network: self, means: means.detach(), projection })
    }
}

impl<R: Reader> Trained<'_, R> {
    /// The outputs for whole samples, which the exported file must reproduce.
    #[cfg(test)]
    pub fn outputs(&self, samples: &[&[R::Item]]) -> Result<Tensor> {
        let rows: Vec<_> = samples.iter().map(|items| self.network.reader.row(items.to_vec())).collect();
        let mut features = self.network.features(Ragged::new(&rows))?.broadcast_sub(&self.means)?;
        if self.network.recipe.relu {
            features = features.relu()?;
        }
        Ok(self.network.output(&features.matmul(&self.projection)?)?.detach())
    }

    /// The ONNX file.
    pub fn export(&self) -> anyhow::Result<Vec<u8>> {
        let Network { reader, recipe, stem, biases, .. } = &self.network;
        let mut graph = GraphWriter::default();
        graph.metadata("recipe", serde_json::to_string(recipe)?);
        reader.export(stem, &mut graph)?;
        graph.name_output(onnx::FEATURES);
        let means = graph.weights(onnx::FEATURE_MEANS, &self.means)?;
        let mut last = graph.node("Sub", &[onnx::FEATURES, &means], []);
        if recipe.relu {
            last = graph.node("Relu", &[&last], []);
        }
        let projection = graph.weights(onnx::PROJECTION, &self.projection)?;
        last = graph.node("MatMul", &[&last, &projection], []);
        if let Some([_, bias]) = biases {
            let bias = graph.weights("bias", bias)?;
            last = graph.node("Add", &[&last, &bias], []);
        }
        if recipe.tanh {
            graph.node("Tanh", &[&last], []);
        }
        Ok(graph.finish(recipe.dimensions))
    }
}
