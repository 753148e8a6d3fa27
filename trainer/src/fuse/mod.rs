//! `byline-trainer fuse`: learns how to weigh the views, on repositories that the networks and counts never saw.

mod attribution;
mod collect;
mod contests;
mod detector;

use std::{collections::BTreeMap, fs, ops::Range, path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use byline_engine::{
    fusion::{FUSION_FILE, Fitted},
    language::Language,
    model::Models,
    profile::evidence::{CHAR_CNN, CONTEXT, FDR, HABITS, NGRAMS},
};
use rand::prelude::*;

use crate::{
    corpus::{self, Split},
    repositories::{ListArgs, Reserved, Role, each, foreign::Donor},
};

/// Learns the detector and the attribution weights from the `fusion` repositories of a list
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// The model folder whose networks and counts to use, and to write fusion.json to
    #[arg(long, value_name = "DIR")]
    model: PathBuf,
    /// Corpora of standalone programs, such as contest solutions, whose `train` split is planted too
    #[arg(long, value_name = "PATH", num_args = 1..)]
    contests: Vec<PathBuf>,
    /// Keep each repository's index here, which makes the next run quicker
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Also write detectors for each view alone and for the rest without it, for `replay --variants`
    #[arg(long, value_name = "FILE")]
    variants: Option<PathBuf>,
}

const VIEWS: [(&str, Range<usize>); 4] =
    [("n-grams", NGRAMS), ("char-CNN", CHAR_CNN), ("FDR", FDR), ("habits", HABITS)];

/// A pasted snippet often uses no project's names at all, which is rare in code from other repositories.
/// So contest code counts as this many donors in each language, of this many files each.
const CONTEST_DONORS: usize = 2;
const CONTEST_FILES: usize = 400;

pub fn run(args: Args) -> Result<()> {
    let list = args.list.read()?;
    let reserved = Reserved::of(&list)?;
    let models = Arc::new(Models::load(&args.model)?);
    let hosts = || list.iter().filter(|listed| listed.role == Role::Fusion);
    let mut donors = each(hosts(), Donor::of)?;
    donors.extend(contest_donors(&args.contests)?);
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

fn contest_donors(paths: &[PathBuf]) -> Result<Vec<Donor>> {
    let mut records = corpus::read_where(paths, |record| record.split == Split::Train)?;
    records.shuffle(&mut StdRng::seed_from_u64(0));
    let mut donors = Vec::new();
    for language in Language::ALL {
        let texts: Vec<&str> =
            records.iter().filter(|record| record.language == language).map(|record| record.text.as_str()).collect();
        let draws = texts.chunks(CONTEST_FILES).take(CONTEST_DONORS);
        donors.extend(draws.map(|texts| Donor::of_texts("contests", language, texts.to_vec())));
    }
    Ok(donors)
}
