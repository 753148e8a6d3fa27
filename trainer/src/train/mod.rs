//! `byline-trainer train`: trains either network on the CPU or a GPU, and writes it as ONNX.

mod batches;
mod char_cnn;
mod command;
mod dataset;
mod export;
mod fdr;
mod loss;
mod network;
mod ops;
mod optimiser;
mod recipe;
mod run;
mod stem;
#[cfg(test)]
mod tests;

use anyhow::Result;
use byline_engine::model::Fdr;
use candle_core::Device;
use indicatif::ProgressBar;

pub use command::{Args, run};
pub use recipe::{Loss, Method, Recipe};

use crate::corpus::Record;
use dataset::{Dataset, Source, trainable};
use fdr::NestedBigrams;
use run::Run;

/// Trains FDR on the `train` records, on the CPU and without writing anything.
pub fn train_fdr(records: &[Record], recipe: &Recipe) -> Result<Fdr> {
    let records = trainable(Source::Contest, records);
    let reader = NestedBigrams::choose(&records, recipe)?;
    let data = Dataset::new(&records, &reader, recipe.obfuscate > 0.0, &ProgressBar::hidden());
    let mut run = Run::new(&reader, &data, recipe, &Device::Cpu)?;
    run.train(recipe.steps, None, &ProgressBar::hidden())?;
    Fdr::decode(run.finish()?.export()?.into())
}
