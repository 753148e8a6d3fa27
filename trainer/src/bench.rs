//! `byline-trainer bench`: the folded char-CNN against ONNX Runtime on the same dense graph, in one run on one thread.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use byline_engine::language::Language;
use byline_engine::model::runtime::{self, Backend, LIBRARY_VARIABLE};
use byline_engine::model::{MAX_CHARACTERS, Models};
use byline_engine::syntax::Syntax;
use byline_engine::text;

/// A function of about 25 lines.
const UNIT_CHARACTERS: usize = 1_000;
/// Each round times every side once, so that a busy spell of the machine slows all alike.
const ROUNDS: usize = 7;
/// Each side repeats for this long in a round. Timing single calls would let the quick ones slip between the
/// interruptions that the slow one suffers.
const SPELL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    /// C++, Java or Python files of 7,200 characters or more. The scan skips repeated windows, so the text matters
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Time the models in this folder, not the shipped ones
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<()> {
    let backend = runtime::backend()?;
    if backend == Backend::Tract {
        eprintln!("note: set {LIBRARY_VARIABLE} to ONNX Runtime's library to compare with it, not the built-in tract");
    }
    let started = Instant::now();
    let models = Models::open(args.model.as_deref())?;
    black_box(models.hash());
    println!("Loading and hashing: {:.1?}", started.elapsed());
    println!("First char-CNN embedding: {:.1?}", time(|| models.embed_characters(""))?);
    let empty = Syntax::parse(Language::Python, "").map_err(|cause| anyhow!("{cause}"))?;
    println!("First FDR embedding: {:.1?}\n", time(|| models.embed_structure(&empty))?);

    let dense = models.char_cnn().dense()?;
    println!("| File | {backend:?}, dense | Folded | Ratio | Cosine | Char-CNN, a unit | FDR, a parsed unit |");
    println!("|---|---|---|---|---|---|---|");
    for path in &args.files {
        let named = |cause: &dyn std::fmt::Display| anyhow!("{}: {cause}", path.display());
        let language = Language::of_path(path).ok_or_else(|| named(&"not C++, Java or Python"))?;
        let source = text::read(path).map_err(|cause| named(&cause))?;
        ensure!(source.chars().count() >= MAX_CHARACTERS, named(&format!("has under {MAX_CHARACTERS} characters")));
        let unit: String = source.chars().skip(MAX_CHARACTERS / 2).take(UNIT_CHARACTERS).collect();
        let syntax = Syntax::parse(language, unit.as_str()).map_err(|cause| named(&cause))?;

        let cosine = dense.embed(&source)?.cosine(&models.embed_characters(&source)?);
        let mut times: [Vec<Duration>; 4] = Default::default();
        for _ in 0..ROUNDS {
            times[0].push(repeat(|| dense.embed(&source))?);
            times[1].push(repeat(|| models.embed_characters(&source))?);
            times[2].push(repeat(|| models.embed_characters(&unit))?);
            times[3].push(repeat(|| models.embed_structure(&syntax))?);
        }
        let [dense, folded, unit, structure] = times.map(median);
        let (name, ratio) = (path.file_name().unwrap_or_default().display(), dense.div_duration_f64(folded));
        println!("| {name} | {dense:.1?} | {folded:.0?} | {ratio:.0} | {cosine:.6} | {unit:.0?} | {structure:.0?} |");
    }
    Ok(())
}

fn time<T>(work: impl Fn() -> Result<T>) -> Result<Duration> {
    let started = Instant::now();
    black_box(work()?);
    Ok(started.elapsed())
}

/// The mean time of the calls that fill a [`SPELL`].
fn repeat<T>(work: impl Fn() -> Result<T>) -> Result<Duration> {
    let (mut total, mut calls) = (Duration::ZERO, 0);
    while total < SPELL {
        total += time(&work)?;
        calls += 1;
    }
    Ok(total / calls)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}
