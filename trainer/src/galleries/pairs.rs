//! Measures `byline compare`: its copy score, its same-author probability and its speed.

use std::{collections::BTreeMap, path::PathBuf, time::Instant};

use anyhow::Result;
use byline_engine::{
    compare::{COPIED, Comparison, Submission},
    model::Models,
};
use rand::prelude::*;
use rustc_hash::FxHashMap;

use super::copy_sets::{self, Class};
use crate::{
    corpus::{self, Record, Split},
    eval::{
        metrics::{Curve, share},
        table::Table,
    },
};

/// The FDR paper's panel has this many authors, with this many files each.
const PANEL: (usize, usize) = (43, 8);
const LARGE_CLASS: usize = 2_000;
const CALIBRATION_BINS: f32 = 10.0;

/// Measures `byline compare`.
#[derive(clap::Args)]
pub struct Args {
    /// The folder of corpora
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Score only ConPlag's training pairs, as when tuning
    #[arg(long)]
    tuning: bool,
}

pub fn run(args: Args, models: &Models) -> Result<()> {
    let header = ["Pairs", "Count", "AUC", "AUC, each pair compared alone", "Copies flagged", "Others flagged"];
    let mut table = Table::new("Copy score", &header);
    for (variant, title) in [("raw", "ConPlag raw"), ("notemplate", "ConPlag template-free")] {
        let scored = score(&copy_sets::conplag(&args.data, variant)?, models)?;
        if args.tuning {
            table.push(format!("{title}, train"), cells(&scored, Some(Split::Train)));
        } else {
            table.push(format!("{title}, all"), cells(&scored, None));
            table.push(format!("{title}, test"), cells(&scored, Some(Split::Test)));
        }
    }
    if args.tuning {
        println!("{table}");
        return Ok(());
    }
    table.push("IR-Plag", cells(&score(&copy_sets::ir_plag(&args.data)?, models)?, None));
    println!("{table}");

    let records =
        corpus::read_where(&[args.data], |record| record.split == Split::Test && record.group.starts_with("gcj"))?;
    println!("{}", same_author(&records, models)?);
    speed(&records, models)
}

struct Scored {
    in_class: f32,
    alone: f32,
    copied: bool,
    split: Split,
}

fn score(classes: &[Class], models: &Models) -> Result<Vec<Scored>> {
    let mut scored = Vec::new();
    for class in classes {
        let pairs = Comparison::new(class.files.clone(), &[], models)?.pairs;
        let scores: FxHashMap<_, _> =
            pairs.iter().map(|pair| ((pair.a as usize, pair.b as usize), pair.copied)).collect();
        for pair in &class.pairs {
            let two = vec![class.files[pair.a].clone(), class.files[pair.b].clone()];
            let alone = Comparison::new(two, &[], models)?.pairs[0].copied;
            scored.push(Scored { in_class: scores[&(pair.a, pair.b)], alone, copied: pair.copied, split: pair.split });
        }
    }
    Ok(scored)
}

fn cells(scored: &[Scored], split: Option<Split>) -> [String; 5] {
    let chosen = || scored.iter().filter(move |pair| split.is_none_or(|split| pair.split == split));
    let auc = |score: fn(&Scored) -> f32| format!("{:.3}", Curve::new(chosen().map(|it| (score(it), it.copied))).auc());
    let flagged =
        |copied: bool| super::percent(chosen().filter(|it| it.copied == copied).map(|it| it.in_class >= COPIED));
    [chosen().count().to_string(), auc(|it| it.in_class), auc(|it| it.alone), flagged(true), flagged(false)]
}

fn submission(record: &Record) -> Submission {
    Submission { path: record.id.clone(), language: record.language, text: record.text.clone() }
}

fn same_author(records: &[Record], models: &Models) -> Result<Table> {
    let header = ["Language", "Pairs", "AUC", "Calibration error", "Right, of pairs over 0.5"];
    let mut table = Table::new("Same-author probability", &header);
    let mut languages: BTreeMap<_, BTreeMap<_, BTreeMap<_, _>>> = BTreeMap::new();
    for record in records {
        languages.entry(record.language).or_default().entry(&record.author).or_default().insert(&record.task, record);
    }
    for (language, authors) in languages {
        let prolific = authors.values().filter(|tasks| tasks.len() >= PANEL.1);
        let panel = prolific.choose_multiple(&mut StdRng::seed_from_u64(0), PANEL.0);
        let files: Vec<&Record> = panel.iter().flat_map(|tasks| tasks.values().copied().take(PANEL.1)).collect();
        let pairs = Comparison::new(files.iter().map(|file| submission(file)).collect(), &[], models)?.pairs;
        let same = |a: u32, b: u32| files[a as usize].author == files[b as usize].author;
        let scored: Vec<_> = pairs.iter().map(|pair| (pair.same_author, same(pair.a, pair.b))).collect();
        let mut bins: BTreeMap<u32, f32> = BTreeMap::new();
        for &(probability, same) in &scored {
            *bins.entry((probability * CALIBRATION_BINS) as u32).or_default() += probability - f32::from(same);
        }
        let error = bins.values().map(|sum| sum.abs()).sum::<f32>() / scored.len() as f32;
        let right = share(scored.iter().filter(|pair| pair.0 > 0.5).map(|pair| pair.1));
        let auc = Curve::new(scored.iter().copied()).auc();
        let cells =
            [scored.len().to_string(), format!("{auc:.3}"), format!("{error:.4}"), format!("{:.1}%", 100.0 * right)];
        table.push(language.to_string(), cells);
    }
    Ok(table)
}

/// The task that most authors solved, with one submission from each.
fn speed(records: &[Record], models: &Models) -> Result<()> {
    let mut tasks: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for record in records {
        tasks.entry(&record.task).or_default().insert(&record.author, record);
    }
    let largest = tasks.into_values().max_by_key(BTreeMap::len).unwrap_or_default();
    let files: Vec<_> = largest.into_values().take(LARGE_CLASS).map(submission).collect();
    let (count, started) = (files.len(), Instant::now());
    let comparison = Comparison::new(files, &[], models)?;
    let flagged = comparison.pairs.iter().filter(|pair| pair.copied >= COPIED).count();
    println!(
        "{count} submissions to one task: {:.1?}; {flagged} of {} pairs flagged",
        started.elapsed(),
        comparison.pairs.len()
    );
    Ok(())
}
