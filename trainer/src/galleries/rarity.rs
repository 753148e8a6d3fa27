//! Counts which runs of symbols unrelated projects share, for `copy::rarity`.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::{Context, Result};
use byline_engine::{
    copy::{
        self, Code, Reading,
        rarity::{self, SHAPE_ORDERS, SPELLED_ORDERS},
    },
    language::Language,
    syntax::Syntax,
    unit,
};
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::corpus::{self, Record, Split};

/// Two projects may share code because one copied it from the other.
const MIN_PROJECTS: usize = 3;

/// The most text taken from one project, so that none decides what is common.
const PROJECT_BYTES: usize = 300_000;

/// A contest's authors are dealt into this many projects.
const CONTEST_PROJECTS: usize = 6;

/// Writes the table of idioms that the copy rule discounts.
#[derive(clap::Args)]
pub struct Args {
    /// Contest corpora
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    data: Vec<PathBuf>,
    /// Units mined from repositories
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    mined: Vec<PathBuf>,
    #[arg(long, value_name = "FILE", default_value = "models/rarity.bin")]
    out: PathBuf,
}

struct Entry {
    key: u64,
    bits: f32,
    projects: usize,
}

pub fn run(args: Args) -> Result<()> {
    let training = |record: &Record| record.split == Split::Train;
    let mut projects: BTreeMap<(Language, String), Vec<Record>> = BTreeMap::new();
    for record in corpus::read_where(&args.mined, training)? {
        projects.entry((record.language, record.group.clone())).or_default().push(record);
    }
    for record in corpus::read_where(&args.data, training)? {
        let hand = record.author.bytes().map(usize::from).sum::<usize>() % CONTEST_PROJECTS;
        projects.entry((record.language, format!("{} {hand}", record.group))).or_default().push(record);
    }
    let projects: Vec<Vec<Code>> = projects.into_par_iter().map(|(_, records)| sample(records)).collect();

    let mut entries = prose(&projects);
    entries.extend(SHAPE_ORDERS.iter().flat_map(|&order| runs(&projects, order, rarity::shape_key)));
    entries.extend(SPELLED_ORDERS.iter().flat_map(|&order| runs(&projects, order, rarity::spelled_key)));
    entries.sort_unstable_by_key(|entry| (std::cmp::Reverse(entry.projects), entry.key));
    println!("{} runs are common to {MIN_PROJECTS} or more of {} projects", entries.len(), projects.len());
    let table = rarity::table(entries.iter().map(|entry| (entry.key, entry.bits)));
    fs::write(&args.out, table).with_context(|| format!("cannot write {}", args.out.display()))
}

fn sample(mut records: Vec<Record>) -> Vec<Code> {
    records.shuffle(&mut StdRng::seed_from_u64(0));
    let mut bytes = 0;
    let taken = records.into_iter().take_while(|record| {
        bytes += record.text.len();
        bytes <= PROJECT_BYTES
    });
    let parsed = taken.filter_map(|record| Syntax::parse(record.language, record.text).ok());
    parsed.map(|syntax| Code::of(&syntax, &unit::units(&syntax))).collect()
}

/// The cost of a run's last symbol, from how often the others are followed by it.
fn runs(projects: &[Vec<Code>], order: usize, key: rarity::Key) -> Vec<Entry> {
    let mut contexts: FxHashMap<u64, u32> = FxHashMap::default();
    let mut seen = Vec::new();
    for (project, codes) in projects.iter().enumerate() {
        for code in codes {
            for run in code.symbols.windows(order) {
                let context = key(code.language, &run[..order - 1]);
                *contexts.entry(context).or_default() += 1;
                seen.push((key(code.language, run), project, context));
            }
        }
    }
    let entry = |(same, projects): (&[(u64, usize, u64)], usize)| {
        let bits = ((contexts[&same[0].2] + 1) as f32 / same.len() as f32).log2();
        Entry { key: same[0].0, bits, projects }
    };
    common(&mut seen).map(entry).collect()
}

fn prose(projects: &[Vec<Code>]) -> Vec<Entry> {
    let mut seen = Vec::new();
    for (project, codes) in projects.iter().enumerate() {
        let prints = codes.iter().flat_map(copy::prints).filter(|print| print.reading == Reading::Prose);
        seen.extend(prints.map(|print| (rarity::prose_key(print.hash), project, 0)));
    }
    common(&mut seen).map(|(same, projects)| Entry { key: same[0].0, bits: 0.0, projects }).collect()
}

/// Groups sightings by key, and keeps those from enough projects, with how many.
fn common(seen: &mut [(u64, usize, u64)]) -> impl Iterator<Item = (&[(u64, usize, u64)], usize)> {
    seen.par_sort_unstable();
    let counted = seen.chunk_by(|a, b| a.0 == b.0).map(|same| (same, same.chunk_by(|a, b| a.1 == b.1).count()));
    counted.filter(|(_, projects)| *projects >= MIN_PROJECTS)
}
