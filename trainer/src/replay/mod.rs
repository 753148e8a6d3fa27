//! `byline-trainer replay`: judges a repository's later commits as its users would have, through the product's own code.

mod authors;
mod ledger;
pub(crate) mod order;
mod planting;
mod report;
mod session;

use std::{collections::BTreeMap, fs, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use byline_engine::{fusion::Detector, model::Models};

use crate::{
    eval::table::Table,
    repositories::{ListArgs, Role, each, foreign::Donor},
};

/// Replays the last fifth of each repository's history, with foreign code planted, and prints Markdown tables
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// Which repositories to replay. Foreign code comes from the others of that role and language
    #[arg(long, value_enum, default_value = "validation")]
    role: Role,
    /// A model folder [default: the shipped models]
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// Keep each repository's index here, which makes the next run quicker
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Other detectors to report on too, from `fuse --variants`
    #[arg(long, value_name = "FILE")]
    variants: Option<PathBuf>,
    /// Commits between refreshes of the profile
    #[arg(long, default_value_t = 20)]
    refresh: usize,
    /// Judge only this many stretches between refreshes, evenly spread [default: all]
    #[arg(long)]
    stretches: Option<usize>,
}

pub fn run(args: Args) -> Result<()> {
    tables(&args)?.iter().for_each(|table| println!("{table}"));
    Ok(())
}

pub(crate) fn tables(args: &Args) -> Result<Vec<Table>> {
    let list = args.list.read()?;
    let models = Arc::new(Models::open(args.model.as_deref())?);
    let variants: BTreeMap<String, Detector> = match &args.variants {
        Some(path) => serde_json::from_slice(&fs::read(path)?).with_context(|| path.display().to_string())?,
        None => BTreeMap::new(),
    };
    let hosts = || list.iter().filter(|listed| listed.role == args.role);
    let donors = each(hosts(), Donor::of)?;
    let ledgers = each(hosts(), |listed| {
        let (project, tip) = listed.project(args.cache.as_deref(), &models)?;
        let host = donors.iter().find(|donor| donor.name == listed.name).context("its files could not be read")?;
        let planter = planting::Planter::new(host, host.others(&donors)?);
        let timeline = order::Timeline::new(&project, &tip, args.refresh)?;
        Ok((listed.name.clone(), session::replay(&project, &timeline, args.stretches, planter, &variants)?))
    })?;
    Ok(report::tables(&ledgers, variants.keys()))
}
