//! What was learnt from public repositories besides the two networks: n-gram counts, and how to weigh the views.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use ndarray::aview1;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    authors::Weights,
    profile::{
        calibration::Calibration,
        counts::Public,
        evidence::{Evidence, MEASURES},
        tail::Tail,
    },
};

pub const FUSION_FILE: &str = "fusion.json";
pub const COUNTS_FILE: &str = "public-counts.bin";

static SHIPPED_FUSION: &[u8] = include_bytes!("../../models/fusion.json");
static SHIPPED_COUNTS: &[u8] = include_bytes!("../../models/public-counts.bin");

#[derive(Clone)]
pub struct Fusion {
    pub public: Public,
    pub fitted: Fitted,
    hash: u64,
}

/// The content of `fusion.json`, which `byline-trainer fuse` writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fitted {
    pub detector: Detector,
    pub attribution: Weights,
}

/// A network of one hidden layer that scores evidence as the log odds of being foreign.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Detector {
    pub hidden: Vec<Neuron>,
    /// What a small repository borrows: the usual slope of a `Trend`, and the residuals of many repositories.
    pub slope: f32,
    pub tail: Tail,
    /// Of all those repositories' scores together. It holds only for the networks and counts that gave them.
    pub pooled: Option<Calibration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neuron {
    pub weights: Vec<f32>,
    pub bias: f32,
    pub output: f32,
}

impl Fusion {
    pub fn shipped() -> Result<Self> {
        Self::new(Public::new(SHIPPED_COUNTS)?, SHIPPED_FUSION)
    }

    /// From a model folder. What it lacks is the shipped file; calibration in each repository keeps p-values honest.
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            path.exists().then(|| fs::read(&path).with_context(|| path.display().to_string())).transpose()
        };
        let public = read(COUNTS_FILE)?.map_or_else(|| Public::new(SHIPPED_COUNTS), Public::new);
        let fitted = read(FUSION_FILE)?;
        let fusion = public.and_then(|public| Self::new(public, fitted.as_deref().unwrap_or(SHIPPED_FUSION)));
        let mut fusion = fusion.with_context(|| folder.display().to_string())?;
        if fitted.is_none() {
            fusion.fitted.detector.pooled = None;
            fusion.hash = !fusion.hash;
        }
        Ok(fusion)
    }

    fn new(public: Public, json: &[u8]) -> Result<Self> {
        let fitted: Fitted = serde_json::from_slice(json).context(FUSION_FILE)?;
        let fits = |neuron: &Neuron| neuron.weights.len() == MEASURES;
        let is_current = fitted.detector.hidden.iter().all(fits) && fitted.attribution.are_current();
        ensure!(is_current, "{FUSION_FILE} is from another version of byline");
        Ok(Self { hash: xxh3_64(json) ^ public.fingerprint(), public, fitted })
    }

    /// Changes with either file, so it can key cached profiles.
    pub fn hash(&self) -> u64 {
        self.hash
    }
}

impl Detector {
    pub fn score(&self, evidence: &Evidence) -> f32 {
        let activation = |neuron: &Neuron| (aview1(&neuron.weights).dot(&aview1(&evidence.0)) + neuron.bias).max(0.0);
        self.hidden.iter().map(|neuron| neuron.output * activation(neuron)).sum()
    }
}
