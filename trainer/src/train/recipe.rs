//! Everything that decides what a training run produces, apart from its data.

use anyhow::{Result, ensure};
use byline_engine::model::{Bigrams, MAX_CHARACTERS};
use clap::{ArgAction, ArgMatches, Command, FromArgMatches, ValueEnum};
use serde::Serialize;

use super::ops::GPU_TILE;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
pub enum Loss {
    /// Supervised contrastive loss on cosines: each sample must pick its partner out of the batch.
    Contrastive,
    /// The char-CNN paper's lifted structured loss on Euclidean distances.
    Lifted,
    /// The FDR paper's cross-entropy over all training authors.
    Classifier,
    /// Cross-entropy over cosines with each training author's learnt direction (CosFace).
    CosineClassifier,
    /// The FDR paper's baseline: pull pairs together, and push others out to the margin.
    Siamese,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
pub enum Method {
    /// Adam, with weight decay kept apart from the gradient.
    Adam,
    /// RAdam with Lookahead.
    Ranger,
}

// The fields are also options, each of which overrides the chosen preset.
#[derive(Clone, Debug, PartialEq, Serialize, clap::Args)]
pub struct Recipe {
    /// Seeds the first weights, the batches and dropout
    #[arg(long)]
    pub seed: u64,
    /// Batches to train on
    #[arg(long)]
    pub steps: usize,

    /// Authors in a batch, each with two samples
    #[arg(long)]
    pub authors: usize,
    /// How many authors in a row come from one repository or corpus, to be each other's hard negatives
    #[arg(long)]
    pub neighbours: usize,
    /// Share of those runs whose authors all worked on one task or file
    #[arg(long, value_name = "SHARE")]
    pub same_task: f64,
    /// Share of the runs drawn from --contests, when there are also --repositories
    #[arg(long, value_name = "SHARE")]
    pub contest_share: f64,
    /// Authors and corpora are drawn by their number of samples to this power
    #[arg(long, value_name = "POWER")]
    pub size_power: f64,
    /// Learn from this many repositories at most
    #[arg(long, value_name = "COUNT")]
    pub max_repositories: usize,
    /// Leave out shorter samples
    #[arg(long, value_name = "COUNT")]
    pub min_characters: usize,
    /// Share of samples cut to between 300 and 3,000 characters
    #[arg(long, value_name = "SHARE")]
    pub crop: f64,
    /// Share of each sample dropped, in pieces of about a line
    #[arg(long, value_name = "SHARE")]
    pub gaps: f64,
    /// Share of contest samples replaced by an obfuscated twin
    #[arg(long, value_name = "SHARE")]
    pub obfuscate: f64,

    /// The char-CNN's filters of each window, or the size of FDR's first layer
    #[arg(long)]
    pub width: usize,
    /// Values in an embedding
    #[arg(long)]
    pub dimensions: usize,
    /// The character embedding starts uniform between plus and minus this
    #[arg(long, value_name = "SCALE")]
    pub alphabet_scale: f32,
    /// FDR's features: nb or vinb
    #[arg(long, value_name = "KIND")]
    pub bigrams: Bigrams,
    /// FDR keeps this many of the most frequent bigrams
    #[arg(long, value_name = "COUNT")]
    pub vocabulary: usize,
    /// Normalise the first layer's features over the batch
    #[arg(long, action = ArgAction::Set)]
    pub batch_norm: bool,
    /// Add a bias and a ReLU to the first layer's features
    #[arg(long, action = ArgAction::Set)]
    pub relu: bool,
    /// Bound the output with tanh
    #[arg(long, action = ArgAction::Set)]
    pub tanh: bool,
    /// Dropout of the character embedding's channels, or of FDR's bigrams
    #[arg(long, value_name = "RATE")]
    pub input_dropout: f32,
    /// Dropout of the first layer's features
    #[arg(long, value_name = "RATE")]
    pub dropout: f32,

    /// What training minimises
    #[arg(long)]
    pub loss: Loss,
    /// Divides the cosines of the losses that use them
    #[arg(long)]
    pub temperature: f64,
    /// By how much a sample's own author must win
    #[arg(long)]
    pub margin: f64,
    /// How the weights are updated
    #[arg(long)]
    pub optimiser: Method,
    /// The highest learning rate
    #[arg(long)]
    pub rate: f64,
    /// Shrinks the weights by this times the learning rate each step
    #[arg(long)]
    pub weight_decay: f64,
    /// Share of the steps over which the rate rises from zero
    #[arg(long, value_name = "SHARE")]
    pub warm_up: f64,
    /// Cosine cycles of the rate, each twice as long as the last. With 0 it falls linearly
    #[arg(long, value_name = "COUNT")]
    pub cycles: u32,
}

impl Recipe {
    /// The shipped char-CNN's.
    pub fn char_cnn() -> Recipe {
        Recipe {
            seed: 1,
            steps: 16_000,
            authors: 256,
            neighbours: 1,
            same_task: 0.0,
            contest_share: 0.4,
            size_power: 0.5,
            max_repositories: usize::MAX,
            min_characters: 200,
            crop: 0.5,
            gaps: 0.3,
            obfuscate: 0.0,
            width: 512,
            dimensions: 256,
            alphabet_scale: 1.7,
            bigrams: Bigrams::VariableIndependent,
            vocabulary: 8_000,
            batch_norm: true,
            relu: false,
            tanh: false,
            input_dropout: 0.1,
            dropout: 0.1,
            loss: Loss::CosineClassifier,
            temperature: 0.05,
            margin: 0.2,
            optimiser: Method::Adam,
            rate: 1e-2,
            weight_decay: 0.05,
            warm_up: 0.02,
            cycles: 0,
        }
    }

    /// A classifier scores every training author at every step. A contrastive step costs the same with any number.
    pub fn char_cnn_quick() -> Recipe {
        Recipe {
            steps: 3_000,
            neighbours: 2,
            gaps: 0.2,
            dropout: 0.2,
            loss: Loss::Contrastive,
            temperature: 0.07,
            margin: 0.0,
            ..Recipe::char_cnn()
        }
    }

    /// Zafar et al. (2020), sections V and VI. They give no margin, so it is that of the loss's own paper.
    pub fn char_cnn_paper() -> Recipe {
        Recipe {
            steps: 250_000,
            authors: 32,
            neighbours: 1,
            same_task: 0.0,
            size_power: 1.0,
            min_characters: 465,
            crop: 0.0,
            gaps: 0.0,
            obfuscate: 0.5,
            width: 512,
            // Keras's default. Without batch norm, a larger one saturates tanh and nothing is learnt.
            alphabet_scale: 0.05,
            batch_norm: false,
            relu: true,
            tanh: true,
            input_dropout: 0.25,
            dropout: 0.5,
            loss: Loss::Lifted,
            margin: 1.0,
            optimiser: Method::Ranger,
            rate: 1e-3,
            weight_decay: 0.0,
            warm_up: 0.01,
            ..Recipe::char_cnn()
        }
    }

    /// The shipped FDR's.
    pub fn fdr() -> Recipe {
        Recipe {
            steps: 5_000,
            neighbours: 2,
            contest_share: 0.3,
            gaps: 0.1,
            relu: true,
            input_dropout: 0.15,
            dropout: 0.2,
            loss: Loss::Contrastive,
            temperature: 0.07,
            margin: 0.0,
            rate: 5e-3,
            ..Recipe::char_cnn()
        }
    }

    /// Hozhabrierdi et al. (2020), section IV. Its text gives no sizes or rates, so these are usual ones.
    pub fn fdr_paper() -> Recipe {
        Recipe {
            steps: 1_500,
            authors: 64,
            neighbours: 1,
            same_task: 0.0,
            size_power: 0.0,
            crop: 0.0,
            gaps: 0.0,
            relu: true,
            input_dropout: 0.0,
            dropout: 0.5,
            loss: Loss::Classifier,
            margin: 1.0,
            rate: 1e-3,
            weight_decay: 0.0,
            warm_up: 0.0,
            cycles: 3,
            ..Recipe::fdr()
        }
    }

    /// Refuses values that would fail later, or silently learn nothing.
    pub fn check(&self) -> Result<()> {
        let shares = [
            ("same-task", self.same_task),
            ("contest-share", self.contest_share),
            ("size-power", self.size_power),
            ("crop", self.crop),
            ("obfuscate", self.obfuscate),
        ];
        for (name, share) in shares {
            ensure!((0.0..=1.0).contains(&share), "--{name} must be from 0 to 1");
        }
        let (input_dropout, dropout) = (self.input_dropout.into(), self.dropout.into());
        for (name, rate) in
            [("gaps", self.gaps), ("input-dropout", input_dropout), ("dropout", dropout), ("warm-up", self.warm_up)]
        {
            ensure!((0.0..1.0).contains(&rate), "--{name} must be at least 0 and below 1");
        }
        let counts = [
            ("steps", self.steps, 1..=u32::MAX as usize),
            ("authors", self.authors, 2..=4_096),
            ("neighbours", self.neighbours, 1..=4_096),
            ("min-characters", self.min_characters, 0..=MAX_CHARACTERS),
            ("width", self.width, GPU_TILE..=8_192),
            ("dimensions", self.dimensions, 1..=4_096),
            ("cycles", self.cycles as usize, 0..=20),
        ];
        for (name, count, allowed) in counts {
            ensure!(allowed.contains(&count), "--{name} must be from {} to {}", allowed.start(), allowed.end());
        }
        ensure!(self.width.is_multiple_of(GPU_TILE), "--width must be a multiple of {GPU_TILE}");
        let positive = [
            ("vocabulary", self.vocabulary as f64),
            ("rate", self.rate),
            ("alphabet-scale", self.alphabet_scale.into()),
        ];
        for (name, value) in positive {
            ensure!(value > 0.0 && value.is_finite(), "--{name} must be above 0");
        }
        // Below this, e to the power of a difference of cosines over the temperature leaves the range of an f32.
        ensure!(self.temperature >= 0.025, "--temperature must be at least 0.025");
        Ok(())
    }
}

/// The recipe options that were given, to be laid over a preset.
#[derive(Clone)]
pub struct Overrides(ArgMatches);

impl Overrides {
    pub fn apply(&self, mut recipe: Recipe) -> Result<Recipe> {
        recipe.update_from_arg_matches(&self.0)?;
        recipe.check()?;
        Ok(recipe)
    }
}

impl FromArgMatches for Overrides {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Overrides, clap::Error> {
        Ok(Overrides(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}

impl clap::Args for Overrides {
    fn augment_args(command: Command) -> Command {
        Overrides::augment_args_for_update(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Recipe::augment_args_for_update(command.next_help_heading("Recipe (each overrides the preset)"))
    }
}
