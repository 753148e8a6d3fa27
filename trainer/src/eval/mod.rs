//! `byline-trainer eval`: both papers' experiments, and validation on real repositories.

mod attribution;
mod dense;
mod distances;
mod draw;
mod finalists;
pub(crate) mod fusion;
pub(crate) mod metrics;
mod obfuscation;
mod open_world;
mod plot;
mod pool;
mod quick;
mod repositories;
mod resolver;
mod sparse;
pub(crate) mod table;
#[cfg(test)]
mod tests;
mod views;
mod zero_shot;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use byline_engine::model::Models;
use byline_engine::syntax::Syntax;
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator, ProgressStyle};
use rustc_hash::FxHashSet;

use crate::corpus::{self, Record, Split};
use attribution::Juries;
use dense::Metric;
use draw::Protocol;
use pool::Pool;
pub use quick::{Figures, Validation};
use table::Table;
use views::Views;

/// The char-CNN paper leaves shorter files out.
const MIN_CHARACTERS: usize = 465;

/// Measure models by the experiments of the char-CNN and FDR papers.
#[derive(clap::Args)]
pub struct Args {
    /// Author-labelled whole files: JSON Lines, Code Jam CSV, a folder of those, or one folder per author
    #[arg(long, value_name = "PATH", num_args = 1.., required_unless_present = "repositories")]
    data: Vec<PathBuf>,
    /// Units from `byline-trainer mine`, for the quick part
    #[arg(long, value_name = "PATH", num_args = 1..)]
    repositories: Vec<PathBuf>,
    /// A folder that `byline-trainer train` wrote, in place of the shipped models
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// The experiments to run
    #[arg(long, value_enum, value_delimiter = ',', default_value = "quick")]
    parts: Vec<Part>,
    /// Measure on the test split. Weights and thresholds still come from validation
    #[arg(long)]
    test: bool,
    /// Random draws per figure
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1000))]
    repeats: u64,
    /// Use fewer draws for attribution by anything but the char-CNN, which takes twenty times as long
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    baseline_repeats: Option<u64>,
    /// How the char-CNN's nearest file is found
    #[arg(long, value_enum, default_value_t)]
    metric: Metric,
    /// Leave shorter files out of the papers' experiments
    #[arg(long, value_name = "N", default_value_t = MIN_CHARACTERS)]
    min_characters: usize,
    /// Training steps for each network of the fdr and sweep parts, in place of the recipe's
    #[arg(long, value_name = "N")]
    fdr_steps: Option<usize>,
    /// Also write tables.md and SVG plots to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Seconds' worth of figures for comparing recipes, always on validation
    Quick,
    /// Attribution in the settings that have published figures
    Headline,
    /// Attribution at 5, 7 and 9 files, per language and mixed, original, obfuscated and combined
    Grid,
    /// Attribution in corpora with a dev split, such as AI-SOCO, with authors enrolled from train
    ClosedSet,
    /// Precision and recall for authors who are not enrolled
    OpenWorld,
    /// ROC AUC for whether two files share an author
    ZeroShot,
    /// Distances within and between authors, and a map of a few
    Distances,
    /// FDR's layers and baselines. Trains four networks
    Fdr,
    /// FDR by vocabulary size, always on validation. Trains twelve networks
    Sweep,
    /// Whether files still parse after obfuscation
    Obfuscation,
}

/// What the experiments on unseen authors share.
struct Experiment<'a> {
    split: Split,
    measured: &'a Views<'a>,
    /// Training and validation authors.
    tuning: &'a Views<'a>,
    juries: Juries<'a>,
    repeats: u64,
    baseline_repeats: u64,
    metric: Metric,
    fdr_steps: Option<usize>,
    out: Option<&'a Path>,
}

impl Experiment<'_> {
    fn adapt(&self, protocol: Protocol) -> Protocol {
        if self.split == Split::Test { protocol } else { protocol.relaxed().padded() }
    }

    fn plot(&self, name: &str, draw: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let Some(path) = self.out.map(|out| out.join(name)) else { return Ok(()) };
        draw(&path).with_context(|| format!("cannot write {}", path.display()))
    }
}

pub fn run(args: Args) -> Result<()> {
    let models = Models::open(args.model.as_deref())?;
    let mut saved = match &args.out {
        Some(out) => Some(
            fs::create_dir_all(out)
                .and_then(|()| fs::File::create(out.join("tables.md")))
                .with_context(|| format!("cannot write to {}", out.display()))?,
        ),
        None => None,
    };
    let [closed, tuning, test] = pools(&args)?;
    let [closed, tuning, test] = [&closed, &tuning, &test].map(|pool| Views::new(pool, &models));
    let experiment = Experiment {
        split: if args.test { Split::Test } else { Split::Validation },
        measured: if args.test { &test } else { &tuning },
        tuning: &tuning,
        juries: Juries::new(&tuning),
        repeats: args.repeats,
        baseline_repeats: args.baseline_repeats.unwrap_or(args.repeats),
        metric: args.metric,
        fdr_steps: args.fdr_steps,
        out: args.out.as_deref(),
    };
    let mut empty = Vec::new();
    for part in &args.parts {
        let table = match part {
            Part::Quick => quick_table(&Validation::read(&args.data, &args.repositories)?, &models),
            Part::Headline => attribution::headline(&experiment),
            Part::Grid => attribution::grid(&experiment),
            Part::ClosedSet => attribution::closed_set(&closed, experiment.split, args.metric),
            Part::OpenWorld => open_world::measure(&experiment)?,
            Part::ZeroShot => zero_shot::measure(&experiment)?,
            Part::Distances => distances::measure(&experiment)?,
            Part::Fdr => resolver::baselines(&experiment)?,
            Part::Sweep => resolver::vocabulary_sweep(&experiment)?,
            Part::Obfuscation => obfuscation::measure(experiment.measured.pool),
        };
        if table.rows.is_empty() {
            empty.extend(part.to_possible_value().map(|value| value.get_name().to_owned()));
            continue;
        }
        writeln!(std::io::stdout(), "{table}")?;
        saved.iter_mut().try_for_each(|file| writeln!(file, "{table}"))?;
    }
    let split = if args.test { "test or validation" } else { "validation" };
    ensure!(empty.is_empty(), "too few {split} authors have enough files for: {}", empty.join(", "));
    Ok(())
}

fn is_long_enough(record: &Record, min_characters: usize) -> bool {
    record.text.chars().take(min_characters).count() == min_characters
}

/// Closed-set corpora whole, then the other corpora's training and validation files, then their test files.
fn pools(args: &Args) -> Result<[Pool; 3]> {
    let needed = args.parts.iter().any(|&part| part != Part::Quick);
    let records = corpus::read_where(if needed { &args.data } else { &[] }, |r| args.test || r.split != Split::Test)?;
    let closed: FxHashSet<String> = records.iter().filter(|r| r.split == Split::Dev).map(|r| r.group.clone()).collect();
    let (closed, mut open): (Vec<_>, Vec<_>) = records.into_iter().partition(|record| closed.contains(&record.group));
    open.retain(|record| is_long_enough(record, args.min_characters));
    let (test, tuning) = open.into_iter().partition(|record| record.split == Split::Test);
    Ok([closed, tuning, test].map(Pool::new))
}

fn quick_table(validation: &Validation, models: &Models) -> Table {
    let characters = validation.measure(|_, text| models.embed_characters(text).ok());
    let structure =
        validation.measure(|language, text| models.embed_structure(&Syntax::parse(language, text).ok()?).ok());
    let columns = [&characters, &structure, &validation.baseline()];
    let mut table = Table::new("Quick validation", &["Figure", "Char-CNN", "FDR", "N-grams"]);
    for (name, _) in &characters {
        let cell = |figures: &Figures| {
            figures.iter().find(|figure| figure.0 == *name).map(|figure| format!("{:.3}", figure.1))
        };
        table.push(name, columns.map(|figures| cell(figures).unwrap_or_default()));
    }
    table
}

/// Shows a bar on a terminal while the rows of a table are worked through.
fn progress<'a, T>(title: &str, rows: &'a [T]) -> impl Iterator<Item = &'a T> + use<'a, T> {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}").expect("a valid template");
    let bar = ProgressBar::new(rows.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    rows.iter().progress_with(bar.with_message(title.to_owned()))
}
