//! `byline-trainer galleries`: fits and measures what finds copies and known authors.

mod contest;
mod copy_sets;
mod episodes;
mod fit;
mod pairs;
mod pasting;
mod rarity;
mod rules;
mod scale;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use byline_engine::model::Models;

use crate::eval::metrics::share;

/// Fits and measures the copied-code and known-author rules, and `byline compare`.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    part: Part,
    /// Use the models in DIR, not the built-in ones
    #[arg(long, global = true, value_name = "DIR")]
    model: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Part {
    Rarity(rarity::Args),
    Fit(fit::Args),
    Pairs(pairs::Args),
    Rules(rules::Args),
    Rewrites(contest::Args),
    Scale(scale::Args),
}

pub fn run(args: Args) -> Result<()> {
    let models = Arc::new(Models::open(args.model.as_deref())?);
    match args.part {
        Part::Rarity(args) => rarity::run(args),
        Part::Rules(args) => rules::run(args, &models),
        Part::Rewrites(args) => contest::run(args, &models),
        Part::Scale(args) => scale::run(args, &models),
        Part::Fit(args) => fit::run(args, &models),
        Part::Pairs(args) => pairs::run(args, &models),
    }
}

fn percent(outcomes: impl IntoIterator<Item = bool>) -> String {
    format!("{:.1}%", 100.0 * share(outcomes))
}
