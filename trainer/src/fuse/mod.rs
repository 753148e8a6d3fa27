//! `byline-trainer fuse`: learns how to weigh the views, on repositories that the networks and counts never saw.

mod attribution;
mod collect;
mod detector;

use std::{collections::BTreeMap, fs, ops::Range, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use byline_engine::{
    fusion::{FUSION_FILE, Fitted},
    model::Models,
    profile::evidence::{CHAR_CNN, CONTEXT, FDR, HABITS, NGRAMS},
};

use crate::repositories::{ListArgs, Reserved, Role, each, foreign::Donor};

/// Learns the detector and the attribution weights from the `fusion` repositories of a list
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// The model folder whose networks and counts to use, and to write fusion.json to
    #[arg(long, value_name = "DIR")]
    model: PathBuf,
    /// Keep each repository's index here, which makes the next run quicker
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Also write detectors for each view alone and for the rest without it, for `replay --variants`
    #[arg(long, value_name = "FILE")]
    variants: Option<PathBuf>,
}

const VIEWS: [(&str, Range<usize>); 4] =
    [("n-grams", NGRAMS), ("char-CNN", CHAR_CNN), ("FDR", FDR), ("habits", HABITS)];

pub fn run(args: Args) -> Result<()> {
    let list = args.list.read()?;
    let reserved = Reserved::of(&list)?;
    let models = Arc::new(Models::load(&args.model)?);
    let hosts = || list.iter().filter(|listed| listed.role == Role::Fusion);
    let donors = each(hosts(), Donor::of)?;
    let (mut groups, mut contests) = (Vec::new(), Vec::new());
    each(hosts(), |listed| {
        let (project, tip) = listed.project(args.cache.as_deref(), &models)?;
        let host = donors.iter().find(|donor| donor.name == listed.name).context("its files could not be read")?;
        let collected = collect::collect(&project, &tip, host, &host.others(&donors)?, &reserved)?;
        groups.extend(collected.groups);
        contests.extend(collected.contests);
        Ok(())
    })?;
    let natives: usize = groups.iter().map(|group| group.natives.len()).sum();
    println!("{natives} native units in {} profiles; {} attributions", groups.len(), contests.len());

    let write = |path: &PathBuf, json: Vec<u8>| fs::write(path, json).with_context(|| path.display().to_string());
    let fitted = Fitted { detector: detector::fit(&groups, |_| true)?, attribution: attribution::fit(&contests)? };
    write(&args.model.join(FUSION_FILE), serde_json::to_vec(&fitted)?)?;
    if let Some(path) = &args.variants {
        let mut variants = BTreeMap::new();
        for (name, view) in VIEWS {
            variants.insert(
                format!("{name} alone"),
                detector::fit(&groups, |at| CONTEXT.contains(&at) || view.contains(&at))?,
            );
            variants.insert(format!("without {name}"), detector::fit(&groups, |at| !view.contains(&at))?);
        }
        write(path, serde_json::to_vec(&variants)?)?;
    }
    Ok(())
}
