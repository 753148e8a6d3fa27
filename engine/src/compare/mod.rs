//! Every pair in a set of files, with no history or earlier samples: one author? copied?

pub mod copied;
mod overlap;
pub mod same_author;
mod unused;

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use self::{copied::CopyFeatures, same_author::AuthorFeatures};
use crate::{
    copy::{Code, Tile, tiles},
    language::Language,
    model::Models,
    skip::Skip,
    syntax::Syntax,
    unit,
    voice::{self, Voice, calibration::Calibration, network::probability},
};

/// Every pair is reported, and this many files make 12 million.
pub const MAX_FILES: usize = 5_000;

/// The copy score from which a pair is a finding, and the probability from which it is linked by author.
pub const COPIED: f32 = 0.8;
pub const SAME_AUTHOR: f32 = 0.9;

/// A passage has at least this many matching symbols, about three lines, with gaps of at most this many.
const MIN_PASSAGE: usize = 20;
const MAX_PASSAGE_GAP: usize = 12;

#[derive(Clone, Debug)]
pub struct Submission {
    pub path: String,
    pub language: Language,
    pub text: String,
}

/// `a` and `b` index `Comparison::files`, with `a` the lesser.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair {
    pub a: u32,
    pub b: u32,
    pub same_author: f32,
    pub copied: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    Copied,
    SameAuthor,
}

/// Files that are linked, directly or through others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    pub link: Link,
    pub files: Vec<u32>,
}

/// Lines of a pair's two files that match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub a: RangeInclusive<u32>,
    pub b: RangeInclusive<u32>,
}

pub struct Comparison {
    pub files: Vec<Submission>,
    /// Every pair, most copied first.
    pub pairs: Vec<Pair>,
    pub clusters: Vec<Cluster>,
    pub skipped: Vec<(String, Skip)>,
    works: Vec<Work>,
    templates: Vec<Work>,
}

/// A file as the copy score reads it.
pub struct Work {
    code: Code,
    used: Vec<bool>,
}

impl Work {
    pub fn new(syntax: &Syntax) -> Self {
        let units = unit::units(syntax);
        let code = Code::of(syntax, &units);
        Self { used: unused::used(&code, &units), code }
    }

    /// For each work, how many are in its language.
    fn peers(works: &[&Self]) -> Vec<usize> {
        let counts = Language::ALL.map(|language| works.iter().filter(|work| work.code.language == language).count());
        works.iter().map(|work| counts[work.code.language as usize]).collect()
    }
}

impl Comparison {
    /// What `templates` hold was handed to everyone, and counts towards neither score.
    pub fn new(submissions: Vec<Submission>, templates: &[Submission], models: &Models) -> Result<Self> {
        ensure!(submissions.len() <= MAX_FILES, "{} files are over the limit of {MAX_FILES}", submissions.len());
        let handed_out: FxHashSet<&str> = templates.iter().flat_map(|it| it.text.lines()).map(str::trim).collect();
        let parse = |file: &Submission| Syntax::parse(file.language, file.text.as_str());
        let templates: Vec<Work> = templates.iter().map(|file| Ok(Work::new(&parse(file)?))).collect::<Result<_>>()?;
        let read = |file: &Submission| match parse(file) {
            Ok(syntax) => anyhow::Ok(Ok((Work::new(&syntax), own_voice(&syntax, &handed_out, models)?))),
            Err(skip) => Ok(Err(skip)),
        };
        let read: Vec<_> = submissions.par_iter().map(read).collect::<Result<_>>()?;

        let (mut files, mut works, mut voices, mut skipped) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (file, read) in submissions.into_iter().zip(read) {
            match read {
                Ok((work, voice)) => {
                    files.push(file);
                    works.push(work);
                    voices.push(voice);
                }
                Err(skip) => skipped.push((file.path, skip)),
            }
        }
        let pairs = pairs(&works, &templates, &voices, models);
        let clusters =
            [Link::Copied, Link::SameAuthor].into_iter().flat_map(|link| clusters(files.len(), &pairs, link));
        Ok(Self { clusters: clusters.collect(), files, pairs, skipped, works, templates })
    }

    /// Where a pair matches outside the templates, in the order of `a`.
    pub fn passages(&self, pair: &Pair) -> Vec<Passage> {
        let (a, b) = (&self.works[pair.a as usize].code, &self.works[pair.b as usize].code);
        let mut handed_out = vec![false; a.symbols.len()];
        for tile in self.templates.iter().flat_map(|template| tiles(&a.symbols, &template.code.symbols)) {
            handed_out[tile.in_a()].fill(tile.length >= MAX_PASSAGE_GAP);
        }
        let mut own = Vec::new();
        for tile in tiles(&a.symbols, &b.symbols).into_iter().filter(|_| a.language == b.language) {
            let mut skipped = 0;
            for run in handed_out[tile.in_a()].chunk_by(|a, b| a == b) {
                own.extend((!run[0]).then_some(Tile { a: tile.a + skipped, b: tile.b + skipped, length: run.len() }));
                skipped += run.len();
            }
        }
        let near = |end: usize, start: usize| start.checked_sub(end).is_some_and(|gap| gap <= MAX_PASSAGE_GAP);
        let runs = own.chunk_by(|last, next| near(last.in_a().end, next.a) && near(last.in_b().end, next.b));
        let passage = |run: &[Tile]| {
            let (first, last) = (run[0], run[run.len() - 1]);
            let (end_a, end_b) = (last.in_a().end - 1, last.in_b().end - 1);
            Passage { a: a.lines[first.a]..=a.lines[end_a], b: b.lines[first.b]..=b.lines[end_b] }
        };
        runs.filter(|run| run.iter().map(|tile| tile.length).sum::<usize>() >= MIN_PASSAGE).map(passage).collect()
    }
}

fn own_voice(syntax: &Syntax, handed_out: &FxHashSet<&str>, models: &Models) -> Result<Voice> {
    let units = unit::units(syntax);
    if handed_out.is_empty() {
        return Voice::of_file(syntax, &units, models);
    }
    let own = |line: &&str| !line.contains(char::is_alphanumeric) || !handed_out.contains(line.trim());
    Voice::of_text(syntax.language(), &voice::opening(voice::file_lines(syntax, &units).filter(own)), models)
}

fn pairs(works: &[Work], templates: &[Work], voices: &[Voice], models: &Models) -> Vec<Pair> {
    let calibration = Calibration::shipped();
    let same_author = &calibration.networks(models).same_author;
    let voices: Vec<&Voice> = voices.iter().collect();
    let copies = CopyFeatures::new(&works.iter().collect::<Vec<_>>(), &templates.iter().collect::<Vec<_>>());
    let authors = AuthorFeatures::new(&voices);
    let row = |a: usize| {
        let pair = move |(b, (copy, author)): (usize, ([f32; _], [f32; _]))| {
            // The networks never saw so little code, nor two languages at once. Such a pair tells nothing.
            let judged = voices_tell(&works[a], &works[b]);
            let same_author = if judged { same_author.log_odds(&author) } else { 0.0 };
            Pair { a: a as u32, b: b as u32, same_author, copied: probability(calibration.copied.log_odds(&copy)) }
        };
        (a + 1..).zip(copies.row(a).into_iter().zip(authors.row(a))).map(pair)
    };
    let mut pairs: Vec<Pair> = (0..works.len()).into_par_iter().flat_map_iter(row).collect();
    let prior = same_author::prior_log_odds(&pairs.iter().map(|pair| pair.same_author).collect::<Vec<_>>());
    pairs.par_iter_mut().for_each(|pair| pair.same_author = probability(pair.same_author + prior));
    pairs.par_sort_by(|x, y| y.copied.total_cmp(&x.copied).then(y.same_author.total_cmp(&x.same_author)));
    pairs
}

fn voices_tell(a: &Work, b: &Work) -> bool {
    a.code.language == b.code.language && a.code.symbols.len().min(b.code.symbols.len()) >= MIN_PASSAGE
}

/// Largest first.
fn clusters(files: usize, pairs: &[Pair], link: Link) -> Vec<Cluster> {
    let linked = |pair: &&Pair| match link {
        Link::Copied => pair.copied >= COPIED,
        Link::SameAuthor => pair.same_author >= SAME_AUTHOR,
    };
    let mut labels: Vec<u32> = (0..files as u32).collect();
    for pair in pairs.iter().filter(linked) {
        let (kept, merged) = (labels[pair.a as usize], labels[pair.b as usize]);
        if kept != merged {
            labels.iter_mut().filter(|label| **label == merged).for_each(|label| *label = kept);
        }
    }
    let mut members: Vec<(u32, u32)> = labels.into_iter().zip(0..).collect();
    members.sort_unstable();
    let groups = members.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
    let mut clusters: Vec<_> = groups.map(|it| Cluster { link, files: it.iter().map(|it| it.1).collect() }).collect();
    clusters.sort_by_key(|cluster| (std::cmp::Reverse(cluster.files.len()), cluster.files[0]));
    clusters
}
