//! One training run: its steps, and the checkpoint from which it can go on.

use std::collections::HashMap;
use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor, safetensors};
use indicatif::ProgressBar;
use rand::prelude::*;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::batches::Sampler;
use super::dataset::Dataset;
use super::loss::Objective;
use super::network::{Network, Trained};
use super::ops::Ragged;
use super::optimiser::Optimiser;
use super::recipe::Recipe;
use super::stem::Reader;

/// Batches drawn in parallel while the ones before are trained on. One thread cannot keep a GPU busy.
const BATCHES_AHEAD: usize = 8;
/// Reading the loss makes the processor wait for the GPU, so it is read only this often.
const STEPS_PER_REPORT: usize = 25;
/// Batch norm's final statistics are within about 2% of a deviation after this many samples.
const STATISTICS_SAMPLES: usize = 4_096;

/// Where a run saves itself, and how often.
pub struct Checkpoints<'a> {
    pub path: &'a Path,
    pub interval: Duration,
}

/// All that one step draws. It depends on the seed and the step alone, so a resumed run sees the same.
pub(super) struct Step<T> {
    rows: Ragged<T>,
    authors: Vec<u32>,
    random: SmallRng,
}

pub struct Run<'a, R: Reader> {
    reader: &'a R,
    recipe: &'a Recipe,
    sampler: Sampler<'a, R::Item>,
    network: Network<'a, R>,
    objective: Objective<'a>,
    optimiser: Optimiser<'a>,
    /// Of the recipe and the data.
    fingerprint: i64,
    steps_done: usize,
}

fn draw<R: Reader>(reader: &R, sampler: &Sampler<R::Item>, seed: u64, step: usize) -> Step<R::Entry> {
    let mut random = SmallRng::seed_from_u64(xxh3_64_with_seed(&(step as u64).to_le_bytes(), seed));
    let batch = sampler.draw(&mut random);
    let rows: Vec<_> = batch.samples.into_iter().map(|items| reader.row(items)).collect();
    Step { rows: Ragged::new(&rows), authors: batch.classes, random }
}

impl<'a, R: Reader> Run<'a, R> {
    pub fn new(reader: &'a R, data: &'a Dataset<R::Item>, recipe: &'a Recipe, device: &Device) -> Result<Self> {
        recipe.check()?;
        let sampler = Sampler::new(&data.groups, recipe)?;
        let mut random = SmallRng::seed_from_u64(recipe.seed);
        let network = Network::new(reader, recipe, &mut random, device)?;
        let objective = Objective::new(recipe, sampler.pairs(), sampler.classes(), &mut random, device)?;
        let optimiser = Optimiser::new(recipe, [network.variables(), objective.variables()].concat())?;
        let fingerprint = xxh3_64_with_seed(&serde_json::to_vec(recipe)?, data.fingerprint) as i64;
        Ok(Run { reader, recipe, sampler, network, objective, optimiser, fingerprint, steps_done: 0 })
    }

    pub fn steps_done(&self) -> usize {
        self.steps_done
    }

    pub fn samples_per_step(&self) -> usize {
        2 * self.sampler.pairs()
    }

    fn loss(&self, mut step: Step<R::Entry>) -> Result<Tensor> {
        Ok(self.objective.loss(&self.network.forward(step.rows, &mut step.random)?, &step.authors)?)
    }

    /// The first step's loss, then its gradient for each variable.
    #[cfg(all(test, feature = "cuda"))]
    pub(super) fn first_loss_and_gradients(&self) -> Result<Vec<Tensor>> {
        let loss = self.loss(draw(self.reader, &self.sampler, self.recipe.seed, 0))?;
        let gradients = loss.backward()?;
        let variables = self.optimiser.state().filter_map(|variable| gradients.get(variable).cloned());
        Ok(std::iter::once(loss).chain(variables).collect())
    }

    /// Trains until `end` steps are done.
    pub fn train(&mut self, end: usize, checkpoints: Option<&Checkpoints>, progress: &ProgressBar) -> Result<()> {
        let (reader, sampler, seed, first) = (self.reader, &self.sampler, self.recipe.seed, self.steps_done);
        let (sender, steps) = sync_channel(BATCHES_AHEAD);
        std::thread::scope(|scope| -> Result<()> {
            scope.spawn(move || {
                let rounds = (first..end).step_by(BATCHES_AHEAD).map(|start| start..end.min(start + BATCHES_AHEAD));
                let mut drawn = rounds.flat_map(|round| {
                    round.into_par_iter().map(|step| draw(reader, sampler, seed, step)).collect::<Vec<_>>()
                });
                // Sending fails only when training has stopped with an error of its own.
                _ = drawn.try_for_each(|step| sender.send(step));
            });
            let mut saved = Instant::now();
            for (number, step) in (first..).zip(steps) {
                let loss = self.loss(step)?;
                self.optimiser.update(&loss.backward()?, number)?;
                let save = checkpoints.filter(|checkpoints| saved.elapsed() >= checkpoints.interval);
                if number.is_multiple_of(STEPS_PER_REPORT) || number + 1 == end || save.is_some() {
                    let loss: f32 = loss.to_scalar()?;
                    ensure!(loss.is_finite(), "training diverged by step {number}: try a lower --rate");
                    progress.set_message(format!("loss {loss:.3}"));
                }
                if let Some(checkpoints) = save {
                    self.save(checkpoints.path, number + 1)?;
                    saved = Instant::now();
                }
                progress.inc(1);
            }
            Ok(())
        })?;
        self.steps_done = end;
        Ok(())
    }

    /// Replaces the checkpoint in one move, so that an interruption leaves the earlier one whole.
    fn save(&self, path: &Path, steps_done: usize) -> Result<()> {
        let state = self.optimiser.state().enumerate().map(|(index, variable)| (index.to_string(), variable.detach()));
        let mut tensors: HashMap<String, Tensor> = state.collect();
        tensors.insert("run".to_owned(), Tensor::new(&[self.fingerprint, steps_done as i64], &Device::Cpu)?);
        let partial = path.with_extension("partial");
        let saved = safetensors::save(&tensors, &partial).and_then(|()| Ok(std::fs::rename(&partial, path)?));
        saved.with_context(|| format!("cannot write the checkpoint {}", path.display()))
    }

    /// Goes on from where an earlier run of the same recipe on the same data stopped.
    pub fn resume(&mut self, path: &Path) -> Result<()> {
        let tensors = safetensors::load(path, &Device::Cpu).context("it is damaged")?;
        let tensor = |name: &str| tensors.get(name).context("it is incomplete");
        let run: Vec<i64> = tensor("run")?.to_vec1()?;
        ensure!(run.len() == 2 && run[0] == self.fingerprint, "it was made with another recipe or other data");
        for (index, variable) in self.optimiser.state().enumerate() {
            variable.set(&tensor(&index.to_string())?.to_device(variable.device())?)?;
        }
        self.steps_done = run[1] as usize;
        Ok(())
    }

    pub fn finish(self) -> Result<Trained<'a, R>> {
        let steps = self.recipe.steps..self.recipe.steps + STATISTICS_SAMPLES.div_ceil(self.samples_per_step());
        let batches = steps.map(|step| draw(self.reader, &self.sampler, self.recipe.seed, step).rows);
        Ok(self.network.finish(batches)?)
    }
}
