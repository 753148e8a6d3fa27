//! Naming the author of a file among many enrolled ones: the char-CNN paper's main experiment.

use std::cell::RefCell;

use byline_engine::language::Language;
use rustc_hash::FxHashMap;

use super::dense::Metric;
use super::draw::{Draw, Protocol, Setting};
use super::finalists::Jury;
use super::metrics::{Spread, ranks, top};
use super::pool::Sample;
use super::table::Table;
use super::views::{Counts, Network, Scores, Views};
use super::{Experiment, progress};
use crate::corpus::Split;

const FILE_COUNTS: [usize; 3] = [5, 7, 9];
/// Some thousands of validation queries, which is plenty for a dozen weights.
pub const TUNING_DRAWS: u64 = 5;
const MAX_TUNING_QUERIES: usize = 3000;
/// Tuning and validation figures come from the same authors, so they at least get different draws.
pub const TUNING_SEED: u64 = 1 << 32;
/// A jury has some hundreds of weights, and learns from draws of its own.
const JURY_DRAWS: u64 = 12;
const JURY_SEED: u64 = 2 << 32;

const HEADER: [&str; 7] = [
    "Top-1 / top-3, %",
    "Authors",
    "Char-CNN, 1-NN",
    "Views fused",
    "Product's units, 1-NN",
    "FDR, 1-NN",
    "N-gram centroid",
];

/// A jury for each kind of draw, fitted to validation authors when first needed.
pub struct Juries<'a> {
    tuning: &'a Views<'a>,
    fitted: RefCell<FxHashMap<Protocol, Option<Jury>>>,
}

impl<'a> Juries<'a> {
    pub fn new(tuning: &'a Views<'a>) -> Juries<'a> {
        Juries { tuning, fitted: RefCell::default() }
    }

    pub fn for_protocol(&self, protocol: Protocol) -> Option<Jury> {
        let protocol = Protocol { files: FILE_COUNTS[2], ..protocol }.relaxed().padded();
        let draw = |repeat| protocol.draw(self.tuning.pool, JURY_SEED + repeat).with_half_unknown(repeat);
        let fit = || Jury::fit(self.tuning, &(0..JURY_DRAWS).map(draw).collect::<Vec<_>>());
        self.fitted.borrow_mut().entry(protocol).or_insert_with(fit).clone()
    }
}

/// The rows that are compared with published figures.
pub fn headline(experiment: &Experiment) -> Table {
    let protocol = |language, files, setting| Protocol::new(Some(language), files, setting);
    let protocols = [
        protocol(Language::Python, 5, Setting::Original),
        protocol(Language::Java, 9, Setting::Original),
        protocol(Language::Java, 9, Setting::Original).strict(),
        protocol(Language::Cpp, 7, Setting::Original),
        protocol(Language::Java, 9, Setting::Obfuscated),
        protocol(Language::Java, 9, Setting::Combined),
    ];
    table("Attribution", experiment, &protocols)
}

/// Every language and all mixed, at each number of files and in each setting.
pub fn grid(experiment: &Experiment) -> Table {
    let mut protocols = Vec::new();
    for setting in Setting::ALL {
        for language in Language::ALL.map(Some).into_iter().chain([None]) {
            protocols.extend(FILE_COUNTS.map(|files| Protocol::new(language, files, setting)));
        }
    }
    table("Attribution by language, files and setting", experiment, &protocols)
}

fn table(title: &str, experiment: &Experiment, protocols: &[Protocol]) -> Table {
    let mut table = Table::new(title, &HEADER);
    for protocol in progress(title, protocols).map(|&protocol| experiment.adapt(protocol)) {
        let views = experiment.measured;
        let draws: Vec<Draw> = (0..experiment.repeats).map(|repeat| protocol.draw(views.pool, repeat)).collect();
        if draws.iter().all(|draw| draw.authors.len() > 1 && !draw.queries.is_empty()) {
            let jury = experiment.juries.for_protocol(protocol);
            table.push(
                protocol.name(),
                row(views, experiment.metric, jury.as_ref(), &draws, experiment.baseline_repeats),
            );
        }
    }
    table
}

fn row(views: &Views, metric: Metric, jury: Option<&Jury>, draws: &[Draw], baseline_repeats: u64) -> Vec<String> {
    let mut columns: [Vec<Vec<usize>>; 5] = Default::default();
    for (repeat, draw) in (0..).zip(draws) {
        let [characters, fused, units, structure, grams] = &mut columns;
        let scores = Scores::new(views, draw);
        let whole_files = if metric == Metric::Manhattan { Network::Outputs } else { Network::Characters };
        characters.push(ranks(scores.nearest(whole_files), &draw.truth));
        if repeat < baseline_repeats {
            fused.extend(jury.map(|jury| ranks(&jury.scores(&scores.evidence()), &draw.truth)));
            units.push(ranks(scores.nearest(Network::Units), &draw.truth));
            structure.push(ranks(scores.nearest(Network::Structure), &draw.truth));
            grams.push(ranks(scores.centroids(Counts::Grams), &draw.truth));
        }
    }
    let cell = |repeats: &Vec<Vec<usize>>| {
        let accuracy = |n| Spread::of(repeats.iter().map(|ranks| top(n, ranks))).percent();
        if repeats.is_empty() {
            "no validation authors".to_owned()
        } else {
            format!("{} / {}", accuracy(1), accuracy(3))
        }
    };
    let authors = Spread::of(draws.iter().map(|draw| draw.authors.len() as f64)).mean;
    [format!("{authors:.0}")].into_iter().chain(columns.iter().map(cell)).collect()
}

/// Corpora such as AI-SOCO, whose authors are the same in every split: all are enrolled from `train`.
///
/// Fusion is fitted to every other `dev` file. The rest of `dev` stands in for `test` during tuning.
pub fn closed_set(views: &Views, split: Split, metric: Metric) -> Table {
    let mut table = Table::new("Attribution with authors enrolled from train", &HEADER);
    let pool = views.pool;
    for corpus in pool.gather(|_| true, |record| &record.group) {
        let name = &pool.records[corpus[0]].group;
        let mut enrolled = Draw::default();
        let mut authors = FxHashMap::default();
        for files in
            pool.gather(|record| record.group == *name && record.split == Split::Train, |record| &record.author)
        {
            authors.insert(&pool.records[files[0]].author, enrolled.enrol(files.iter().copied().map(Sample::original)));
        }
        let of = |split: Split| corpus.iter().copied().filter(move |&file| pool.records[file].split == split);
        let asking = |files: &mut dyn Iterator<Item = usize>| {
            let mut draw = enrolled.clone();
            files.for_each(|file| draw.ask(Sample::original(file), authors.get(&pool.records[file].author).copied()));
            draw
        };
        let draw = match split {
            Split::Test => asking(&mut of(Split::Test)),
            _ => asking(&mut of(Split::Dev).skip(1).step_by(2)),
        };
        if draw.authors.len() > 1 && !draw.queries.is_empty() {
            let jury = Jury::fit(views, &[asking(&mut of(Split::Dev).step_by(2).take(MAX_TUNING_QUERIES))]);
            table
                .push(format!("{name}, {} queries", draw.queries.len()), row(views, metric, jury.as_ref(), &[draw], 1));
        }
    }
    table
}
