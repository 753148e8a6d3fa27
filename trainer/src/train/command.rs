//! The options of `byline-trainer train`, and the runs that they ask for.

use std::io::Write;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use byline_engine::model::{CHAR_CNN_FILE, CharCnn, FDR_FILE, Fdr};
use byline_engine::syntax::Syntax;
use byline_engine::text;
use candle_core::Device;
use clap::{Parser, ValueEnum};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::char_cnn::Characters;
use super::dataset::{Dataset, Source, trainable};
use super::fdr::NestedBigrams;
use super::ops::open_gpu;
use super::recipe::{Overrides, Recipe};
use super::run::{Checkpoints, Run};
use super::stem::Reader;
use crate::corpus::{self, Record, Split};
use crate::eval::{Figures, Validation};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Network {
    /// The character-level convolutional network
    CharCnn,
    /// The feed-forward network over nested bigrams
    Fdr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// A good model in minutes on a CPU
    Quick,
    /// The recipe of the shipped models. The char-CNN's wants a GPU
    Shipped,
    /// The recipe of the network's paper
    Paper,
}

#[derive(Clone, Copy, ValueEnum)]
enum Processor {
    Cpu,
    /// The first NVIDIA GPU. Needs a build with `--features cuda`
    Cuda,
}

#[derive(clap::Args)]
pub struct Args {
    network: Network,
    /// Whole files by author: JSON Lines, Code Jam CSV dumps, author-per-folder trees, or folders of them
    #[arg(long, visible_alias = "data", value_name = "PATH", num_args = 1.., required_unless_present = "repositories")]
    contests: Vec<PathBuf>,
    /// Units of real projects, as `byline-trainer mine` writes them
    #[arg(long, value_name = "PATH", num_args = 1..)]
    repositories: Vec<PathBuf>,
    /// The folder for the model and its checkpoint, which `byline --model` then takes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[arg(long, default_value = "quick")]
    preset: Preset,
    #[arg(long, default_value = "cpu")]
    device: Processor,
    /// Time between checkpoints. Running the same command again goes on from the last one
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    checkpoint_every: u64,
    /// Compare recipes: each line holds recipe options, and its model goes in a folder named by its line number
    #[arg(long, value_name = "FILE")]
    search: Option<PathBuf>,
    /// Lines of --search to train at once
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), requires = "search")]
    jobs: u16,
    #[command(flatten)]
    overrides: Overrides,
}

/// One line of a `--search` file.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Line {
    #[command(flatten)]
    overrides: Overrides,
}

/// One model to train.
struct Trial {
    /// Its line of the `--search` file.
    options: String,
    recipe: Recipe,
    model: PathBuf,
}

pub fn run(args: Args) -> Result<()> {
    let trials = args.trials()?;
    // Reading can take minutes, so whatever else can fail does so first.
    args.open_device()?;
    for folder in trials.iter().filter_map(|trial| trial.model.parent()) {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    let read = |paths: &[PathBuf]| -> Result<(Vec<Record>, Vec<Record>)> {
        let records = corpus::read_where(paths, |record| matches!(record.split, Split::Train | Split::Validation))?;
        Ok(records.into_iter().partition(|record| record.split == Split::Train))
    };
    let (contests, repositories) = (read(&args.contests)?, read(&args.repositories)?);
    let records = [trainable(Source::Contest, &contests.0), trainable(Source::Repository, &repositories.0)].concat();
    let workshop =
        Workshop { args: &args, validation: Validation::new(contests.1, repositories.1), bars: MultiProgress::new() };
    match args.network {
        Network::CharCnn => workshop.train_all(&trials, &Characters, &records),
        Network::Fdr => workshop.train_all(&trials, &NestedBigrams::choose(&records, &trials[0].recipe)?, &records),
    }
}

impl Args {
    fn open_device(&self) -> Result<Device> {
        match self.device {
            Processor::Cpu => Ok(Device::Cpu),
            Processor::Cuda => open_gpu().context("cannot use --device cuda"),
        }
    }

    fn trials(&self) -> Result<Vec<Trial>> {
        let recipe = self.overrides.apply(match (self.network, self.preset) {
            (Network::CharCnn, Preset::Quick) => Recipe::char_cnn_quick(),
            (Network::CharCnn, Preset::Shipped) => Recipe::char_cnn(),
            (Network::CharCnn, Preset::Paper) => Recipe::char_cnn_paper(),
            (Network::Fdr, Preset::Quick | Preset::Shipped) => Recipe::fdr(),
            (Network::Fdr, Preset::Paper) => Recipe::fdr_paper(),
        })?;
        let file = if self.network == Network::Fdr { FDR_FILE } else { CHAR_CNN_FILE };
        let Some(search) = &self.search else {
            return Ok(vec![Trial { options: String::new(), recipe, model: self.out.join(file) }]);
        };
        let trial = |number: usize, options: &str| -> Result<Trial> {
            let parsed = Line::try_parse_from(options.split_whitespace());
            let changed = parsed.map_err(|error| anyhow!(first_line(&error)))?.overrides.apply(recipe.clone())?;
            ensure!(
                (changed.bigrams, changed.vocabulary) == (recipe.bigrams, recipe.vocabulary),
                "all lines share one vocabulary, so give --bigrams and --vocabulary on the command line"
            );
            Ok(Trial {
                options: options.to_owned(),
                recipe: changed,
                model: self.out.join(number.to_string()).join(file),
            })
        };
        let lines = text::read(search).map_err(|cause| anyhow!("{}: {cause}", search.display()))?;
        let wanted =
            (1..).zip(lines.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let trials =
            wanted.map(|(number, line)| trial(number, line).with_context(|| format!("{}:{number}", search.display())));
        let trials = trials.collect::<Result<Vec<_>>>()?;
        ensure!(!trials.is_empty(), "{}: holds no line of options", search.display());
        Ok(trials)
    }
}

/// Clap's message without its prefix and its advice on usage, which is about the command line.
fn first_line(error: &clap::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

/// What all the trials of one command share.
struct Workshop<'a> {
    args: &'a Args,
    validation: Validation,
    bars: MultiProgress,
}

impl Workshop<'_> {
    fn progress(&self, title: &'static str, length: usize) -> ProgressBar {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len}, {eta} left {msg}");
        let bar = ProgressBar::new(length as u64).with_style(style.expect("the template is valid"));
        self.bars.add(bar.with_prefix(title))
    }

    /// A trial that fails does not stop the others.
    fn train_all<R: Reader>(&self, trials: &[Trial], reader: &R, records: &[(Source, &Record)]) -> Result<()> {
        let with_twins = trials.iter().any(|trial| trial.recipe.obfuscate > 0.0);
        let data = Dataset::new(records, reader, with_twins, &self.progress("reading", records.len()));
        let next = AtomicUsize::new(0);
        let work = || -> Vec<String> {
            let trials = std::iter::from_fn(|| trials.get(next.fetch_add(1, Ordering::Relaxed)));
            let failure = |trial: &Trial| {
                self.train(trial, reader, &data).err().map(|error| format!("{}: {error:#}", trial.model.display()))
            };
            trials.filter_map(failure).collect()
        };
        // Threads, not rayon jobs: a GPU stream belongs to one thread, and these wait on rayon's pool themselves.
        let failures: Vec<String> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.args.jobs).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
        });
        ensure!(failures.is_empty(), "{}", failures.join("\n"));
        Ok(())
    }

    fn train<R: Reader>(&self, trial: &Trial, reader: &R, data: &Dataset<R::Item>) -> Result<()> {
        let mut run = Run::new(reader, data, &trial.recipe, &self.args.open_device()?)?;
        let checkpoint = trial.model.with_extension("checkpoint");
        if checkpoint.exists() {
            let advice = || format!("cannot resume from {} (delete it to start afresh)", checkpoint.display());
            run.resume(&checkpoint).with_context(advice)?;
            self.bars.suspend(|| eprintln!("resuming from step {} of {}", run.steps_done(), trial.recipe.steps));
        }
        let progress = self.progress("training", trial.recipe.steps).with_position(run.steps_done() as u64);
        let (samples, started) = ((trial.recipe.steps - run.steps_done()) * run.samples_per_step(), Instant::now());
        let checkpoints = Checkpoints { path: &checkpoint, interval: Duration::from_secs(self.args.checkpoint_every) };
        run.train(trial.recipe.steps, Some(&checkpoints), &progress)?;
        let (seconds, loss) = (started.elapsed().as_secs_f64(), progress.message());
        progress.finish_and_clear();

        replace(&trial.model, &run.finish()?.export()?).context("cannot write the model")?;
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint).with_context(|| format!("cannot remove {}", checkpoint.display()))?;
        }
        let mut report = format!("{} {}\n", trial.model.display(), trial.options);
        report += &format!("  {samples} samples in {seconds:.1} s, {:.0} a second, {loss}\n", samples as f64 / seconds);
        for (name, value) in self.validate(&trial.model)? {
            report += &format!("  {name}: {:.2}%\n", 100.0 * value);
        }
        Ok(self.bars.suspend(|| std::io::stdout().write_all(report.as_bytes()))?)
    }

    /// Measures the written file through the engine, as the product will use it.
    fn validate(&self, model: &Path) -> Result<Figures> {
        Ok(match self.args.network {
            Network::CharCnn => {
                let network = CharCnn::load(model)?;
                self.validation.measure(|_, text| network.embed(text).ok())
            }
            Network::Fdr => {
                let network = Fdr::load(model)?;
                self.validation.measure(|language, text| network.embed(&Syntax::parse(language, text).ok()?).ok())
            }
        })
    }
}

/// A model that is already there stays whole until the new one is.
fn replace(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    let partial = path.with_extension("partial");
    std::fs::write(&partial, contents)?;
    std::fs::rename(partial, path)
}
