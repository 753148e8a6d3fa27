//! Times judging against one gallery of the char-CNN paper's size.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Result;
use byline_engine::{gallery::Shelf, model::Models, syntax::Syntax, unit};
use rand::prelude::*;

use super::contest;
use crate::corpus;

const FILES: usize = 200_000;
const QUERIES: usize = 1_000;

/// Enrols 200,000 files and times the judging of one unit.
#[derive(clap::Args)]
pub struct Args {
    /// Corpora and mined units. The first ones are taken whole
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// Where the gallery is kept, for a later run or for `BYLINE_HOME`
    #[arg(long, value_name = "DIR")]
    home: PathBuf,
}

pub fn run(args: Args, models: &Arc<Models>) -> Result<()> {
    let (mut records, mut rng) = (corpus::read(&args.data)?, StdRng::seed_from_u64(0));
    // The last corpus is thinned instead of cut, which keeps more authors.
    let thinned = records.len().min(FILES * 9 / 10);
    records[thinned..].shuffle(&mut rng);
    records.truncate(FILES + QUERIES);
    records.shuffle(&mut rng);
    let queries = records.split_off(records.len().saturating_sub(QUERIES));

    let (shelf, started) = (Shelf::at(&args.home), Instant::now());
    if shelf.existing("scale")?.is_none() {
        contest::enrol(&shelf, "scale", records)?;
    }
    shelf.prepare("scale", models, &byline_engine::progress::Silent)?;
    println!("Stored and indexed in {:.0?}", started.elapsed());
    let started = Instant::now();
    let reviewer = contest::reviewer(shelf, models)?;
    for (_, header) in reviewer.galleries().iter().flat_map(|galleries| galleries.all()) {
        println!("{} files by {} authors, opened in {:.1?}", header.files, header.authors, started.elapsed());
    }

    let mut times: Vec<Duration> = Vec::new();
    for record in queries {
        if let Some(unit) = unit::of_file(&Syntax::parse(record.language, record.text)?).choose(&mut rng) {
            let started = Instant::now();
            contest::check(&reviewer, record.language, None, &unit.text)?;
            times.push(started.elapsed());
        }
    }
    times.sort();
    let [median, slow] =
        [50, 95].map(|percentile| times.get(times.len() * percentile / 100).copied().unwrap_or_default());
    println!(
        "{} units, each parsed, embedded and judged: median {median:.1?}, 95th percentile {slow:.1?}",
        times.len()
    );
    Ok(())
}
