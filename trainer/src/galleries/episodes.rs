//! Rehearses enrolling and asking, on authors that the networks never saw, to have decisions to fit to.

use std::collections::BTreeMap;

use anyhow::Result;
use byline_engine::{
    compare::same_author::AuthorFeatures,
    language::Language,
    model::Models,
    syntax::Syntax,
    unit,
    voice::{Crowd, Gathering, Place, Sketch, Voice},
};
use rand::prelude::*;
use rayon::prelude::*;

use crate::{
    corpus::Record,
    descent::{Decision, balance},
};

/// Crowd sizes, and about how many queries each size gets from each contest. A repository gets a quarter.
const CROWDS: [(usize, usize); 7] =
    [(1, 300), (2, 200), (5, 300), (15, 400), (50, 500), (200, 800), (usize::MAX, 6_000)];

/// The sizes of set for `compare`, as authors and files each, and how many are drawn from each contest.
const SETS: [(usize, usize, usize); 7] =
    [(1, 2, 500), (2, 1, 500), (2, 2, 80), (3, 3, 30), (12, 2, 12), (15, 4, 4), (80, 3, 2)];

/// Of the pairs in a set that have two authors, at most this many are kept.
const MAX_STRANGERS: usize = 1_500;

/// The part of queries that are one unit instead of a whole file.
const UNIT_QUERIES: f64 = 0.25;

/// The part of crowds that stand for a gallery exported without its text.
const THINNED_CROWDS: f64 = 0.2;

/// The authors of one repository or contest, in one language.
pub struct Field {
    pub language: Language,
    pub is_contest: bool,
    /// The networks were trained on these authors, so they serve only to tell fields apart.
    pub is_seen: bool,
    /// For each author, their files by task.
    authors: Vec<Vec<Vec<Piece>>>,
}

struct Piece {
    whole: Voice,
    unit: Option<Voice>,
}

/// What a crowd was asked, and about whom.
pub struct Asked {
    pub person: Decision,
    pub kinship: Decision,
    pub enrolled: bool,
    pub whole_file: bool,
    pub largest: bool,
}

impl Field {
    pub fn new(records: &[Record], is_contest: bool, is_seen: bool, models: &Models) -> Result<Self> {
        let mut authors: BTreeMap<&str, BTreeMap<&str, Vec<&str>>> = BTreeMap::new();
        records
            .iter()
            .for_each(|it| authors.entry(&it.author).or_default().entry(&it.task).or_default().push(&it.text));
        let language = records[0].language;
        let task = |texts: &Vec<&str>| {
            // A gallery's sample is all that one author has in a file, where the miner gives units.
            let texts =
                if is_contest { texts.iter().map(|&text| text.to_owned()).collect() } else { vec![texts.join("\n")] };
            texts.into_iter().map(|text| Piece::new(language, text, models)).collect::<Result<Vec<_>>>()
        };
        let authors = authors.par_iter().map(|(_, tasks)| tasks.values().map(task).collect()).collect::<Result<_>>()?;
        Ok(Self { language, is_contest, is_seen, authors: if is_contest { without_copies(authors) } else { authors } })
    }

    /// Half the queries are by enrolled authors, on a task that they are not enrolled with.
    pub fn ask(&self, fields: &[Field], rng: &mut StdRng) -> Vec<Asked> {
        let others: Vec<_> =
            fields.iter().filter(|it| it.language == self.language && !std::ptr::eq(*it, self)).collect();
        let mut all = Vec::new();
        for (size, queries) in CROWDS {
            let wanted = all.len()
                + queries
                    / if self.is_contest {
                        1
                    } else if self.is_seen {
                        16
                    } else {
                        4
                    };
            while all.len() < wanted && self.authors.len() > 1 {
                let mut authors: Vec<_> = self.authors.iter().collect();
                authors.shuffle(rng);
                let (enrolled, strangers) = authors.split_at(size.min(authors.len() * 5 / 6).max(1));
                let thinned = rng.random_bool(THINNED_CROWDS);
                let (crowd, held_out) = enrol(enrolled, thinned, rng);
                let mut ask = |piece: &Piece, author: Option<u32>, kin: bool, rng: &mut StdRng| {
                    let unit = piece.unit.as_ref().filter(|_| rng.random_bool(UNIT_QUERIES));
                    let voice = unit.unwrap_or(&piece.whole);
                    let ranked = if thinned { crowd.rank_thinned(voice) } else { crowd.rank(voice) };
                    let right = ranked.iter().position(|one| author.is_some() && one.author == author);
                    let options = ranked.iter().map(|one| one.features.to_vec()).collect();
                    let (person, kinship) =
                        (Decision { options, right, weight: 1.0 }, Decision::yes_or_no(&ranked[0].features, kin));
                    all.push(Asked {
                        person,
                        kinship,
                        enrolled: author.is_some(),
                        whole_file: unit.is_none(),
                        largest: size == usize::MAX && kin && !thinned,
                    });
                };
                for &(author, piece) in &held_out {
                    ask(piece, Some(author), true, rng);
                }
                // Strangers must be as prolific as those asked about, or their kind of task would give them away.
                let prolific: Vec<_> = strangers.iter().copied().filter(|tasks| tasks.len() > 1).collect();
                let strangers = if prolific.is_empty() { strangers } else { &prolific };
                for _ in 0..held_out.len().max(1) {
                    let stranger = strangers[rng.random_range(0..strangers.len())];
                    ask(any_piece(stranger, rng), None, true, rng);
                    if let Some(other) = others.choose(rng).filter(|_| rng.random_bool(0.5)) {
                        let author = &other.authors[rng.random_range(0..other.authors.len())];
                        ask(any_piece(author, rng), None, other.is_contest && self.is_contest, rng);
                    }
                }
            }
        }
        all
    }

    /// Pairs from sets of several sizes, with each size's answers balanced.
    pub fn pair_up(&self, rng: &mut StdRng) -> Vec<Decision> {
        let mut by_files: BTreeMap<usize, Vec<Decision>> = BTreeMap::new();
        let prolific: Vec<_> = self.authors.iter().filter(|tasks| tasks.len() > 1).collect();
        for (authors, files, sets) in SETS {
            for _ in 0..if self.is_contest { sets } else { sets.div_ceil(4) } {
                let mut set: Vec<(usize, &Voice)> = Vec::new();
                for (author, tasks) in prolific.choose_multiple(rng, authors).enumerate() {
                    set.extend(tasks.choose_multiple(rng, files).map(|task| (author, &task[0].whole)));
                }
                let voices: Vec<&Voice> = set.iter().map(|it| it.1).collect();
                let features = AuthorFeatures::new(&voices);
                let kept = (2.0 * MAX_STRANGERS as f64 / set.len().pow(2) as f64).min(1.0);
                for a in 0..set.len() {
                    let pairs = (a + 1..).zip(features.row(a)).map(|(b, row)| (row, set[a].0 == set[b].0));
                    let pairs = pairs.filter(|(_, same)| *same || rng.random_bool(kept));
                    by_files
                        .entry(authors * files)
                        .or_default()
                        .extend(pairs.map(|(row, same)| Decision::yes_or_no(&row, same)));
                }
            }
        }
        by_files.values_mut().for_each(|decisions| balance(decisions));
        by_files.into_values().flatten().collect()
    }
}

impl Piece {
    fn new(language: Language, text: String, models: &Models) -> Result<Self> {
        let syntax = Syntax::parse(language, text)?;
        let units = unit::of_file(&syntax);
        let unit =
            (units.len() > 1).then(|| Voice::of_text(language, &units[units.len() / 2].text, models)).transpose()?;
        Ok(Self { whole: Voice::of_file(&syntax, &unit::units(&syntax), models)?, unit })
    }
}

/// Some contestants hand in each other's work. One label of such a pair is wrong, and would teach that a perfect
/// likeness is often chance. Showing such copies is `copied-code`'s job.
fn without_copies(mut authors: Vec<Vec<Vec<Piece>>>) -> Vec<Vec<Vec<Piece>>> {
    let sketches = |tasks: &Vec<Vec<Piece>>| tasks.iter().flatten().map(|piece| piece.whole.sketch()).collect();
    let sketches: Vec<Vec<Sketch>> = authors.iter().map(sketches).collect();
    authors.par_iter_mut().enumerate().for_each(|(author, tasks)| {
        let others = || sketches.iter().enumerate().filter(|other| other.0 != author).flat_map(|other| other.1);
        let is_own = |piece: &Piece| {
            let sketch = piece.whole.sketch();
            !others().any(|other| sketch.repeats(other))
        };
        tasks.iter_mut().for_each(|task| task.retain(is_own));
        tasks.retain(|task| !task.is_empty());
    });
    authors.retain(|tasks| !tasks.is_empty());
    authors
}

fn any_piece<'a>(tasks: &'a [Vec<Piece>], rng: &mut StdRng) -> &'a Piece {
    let task = &tasks[rng.random_range(0..tasks.len())];
    &task[rng.random_range(0..task.len())]
}

/// Everyone with two tasks has one held out, so that how many samples someone has does not give the answer away.
fn enrol<'a>(
    authors: &[&'a Vec<Vec<Piece>>],
    thinned: bool,
    rng: &mut StdRng,
) -> (Crowd<'static>, Vec<(u32, &'a Piece)>) {
    let (mut gathering, mut held_out) = (Gathering::default(), Vec::new());
    for (author, tasks) in (0..).zip(authors) {
        let held = (tasks.len() > 1).then(|| rng.random_range(0..tasks.len()));
        held_out.extend(held.map(|held| (author, any_piece(&tasks[held..=held], rng))));
        let pieces = tasks.iter().enumerate().filter(|task| Some(task.0) != held).flat_map(|task| task.1);
        let most = [4, 4, 8, 24][rng.random_range(0..4)];
        for piece in pieces.choose_multiple(rng, most) {
            let voice = piece.whole.clone();
            gathering.add(Some(author), Place::default(), &if thinned { voice.thinned() } else { voice });
        }
    }
    (gathering.finish(), held_out)
}
