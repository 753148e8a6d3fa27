//! Gathers what the fusion learns from, by watching the product calibrate itself and planting code beside its own.

use std::sync::Mutex;

use anyhow::{Context, Result};
use byline_engine::{
    authors::{Contest, Resemblance, Roster},
    git::ObjectId,
    history::{
        MAX_COMMITS,
        identity::{AuthorId, People},
    },
    profile::{Depth, Trial, calibration::MIN_UNITS, evidence::Evidence},
    progress::Silent,
    project::Project,
    review::MIN_COMMIT_CHARACTERS,
    snapshot::Snapshot,
    view::{self, Views},
};
use rand::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::repositories::{
    Reserved,
    foreign::{Disguise, Donor},
};

/// A host is also learnt from as it was after this many commits, to stand for small repositories.
const YOUNG: [usize; 2] = [25, 150];

/// Of every ten planted units.
const DISGUISES: [(Disguise, u32); 3] = [(Disguise::None, 6), (Disguise::Reformatted, 2), (Disguise::Renamed, 2)];

/// The share of planted units that are cut to a block, as a pasted snippet is.
const BLOCKS: f64 = 0.2;

/// The share of held-out units, and of recent ones, that get a planted unit beside them.
const PLANTED: [f64; 2] = [0.3, 0.6];

/// The share of a host's recent units that are attributed, and of the units planted beside those.
const ATTRIBUTED: f64 = 0.5;
const FOREIGN_ATTRIBUTED: f64 = 0.1;

/// As `who` does for a file.
const POOLED: usize = 5;

/// Units measured against one profile in one way.
#[derive(Default)]
pub struct Group {
    pub natives: Vec<Evidence>,
    pub foreign: Vec<(Disguise, Evidence)>,
}

pub struct Attributed {
    pub contest: Contest,
    pub author: Option<AuthorId>,
    /// Whether it is a whole commit by an established author.
    pub genuine_commit: bool,
}

#[derive(Default)]
pub struct Collected {
    pub groups: Vec<Group>,
    pub contests: Vec<Attributed>,
}

/// What one calibration unit gave.
struct Seen {
    recent: bool,
    /// Puts them in an order that does not depend on threads.
    order: (usize, u64),
    native: Evidence,
    foreign: Option<(Disguise, Evidence)>,
    queries: Vec<Query>,
}

struct Query {
    resemblance: Resemblance,
    /// `None` for planted code.
    by: Option<(AuthorId, ObjectId)>,
    undone: usize,
}

pub fn collect(
    project: &Project,
    tip: &ObjectId,
    host: &Donor,
    donors: &[&Donor],
    reserved: &Reserved,
) -> Result<Collected> {
    let commits = project.repository().context("not a repository")?.log(&[tip.as_str()], MAX_COMMITS)?;
    let theirs = reserved.among(&commits, &People::new(&commits, ""));
    let barred: FxHashSet<_> =
        commits.iter().zip(theirs).filter(|(_, theirs)| *theirs).map(|(commit, _)| &commit.id).collect();
    let young = YOUNG.iter().filter_map(|&age| commits.iter().rev().nth(age)).map(|commit| (&commit.id, Depth::House));

    let mut collected = Collected::default();
    for (base, depth) in young.chain([(tip, Depth::History)]) {
        let seen = Mutex::new(Vec::new());
        let observer = |trial: Trial| {
            if trial.style.language == host.language
                && trial.past.as_ref().is_none_or(|past| !barred.contains(&past.commit.id))
            {
                let one = observe(project, &trial, host, donors);
                seen.lock().expect("no panic while locked").push(one);
            }
        };
        let snapshot = Snapshot::Commit(base.clone());
        let files = project.files(&snapshot)?;
        let scope = files.scope()?;
        let mut builder = project.builder(&files, &snapshot, &scope, &Silent);
        builder.observer = Some(&observer);
        let profile = builder.build(depth, None)?;

        let mut seen = seen.into_inner().expect("no panic while locked");
        seen.sort_by_key(|seen| seen.order);
        let (mut groups, mut queries) = (<[Group; 2]>::default(), Vec::new());
        for one in seen {
            groups[usize::from(one.recent)].natives.push(one.native);
            groups[usize::from(one.recent)].foreign.extend(one.foreign);
            queries.extend(one.queries);
        }
        collected.groups.extend(groups.into_iter().filter(|group| group.natives.len() >= MIN_UNITS));
        collected.contests.extend(contests(&queries, &profile.roster));
    }
    Ok(collected)
}

fn observe(project: &Project, trial: &Trial, host: &Donor, donors: &[&Donor]) -> Seen {
    let (language, key) = (host.language, view::key(host.language, &trial.unit.text));
    let mut random = StdRng::seed_from_u64(key);
    let recent = trial.past.is_some();
    let planted =
        random.random_bool(PLANTED[usize::from(recent)]).then(|| plant(project, host, donors, &mut random)).flatten();

    let mut queries = Vec::new();
    // By commit, so that whole commits can be pooled.
    let chosen =
        |commit: &ObjectId| StdRng::seed_from_u64(view::key(language, commit.as_str())).random_bool(ATTRIBUTED);
    if let Some(past) = trial.past.as_ref().filter(|past| chosen(&past.commit.id)) {
        let lineup = &trial.house.lineup;
        let query = |text, views, by| Query {
            resemblance: lineup.resemblance(language, text, views, trial.path, trial.style.hidden.end),
            by,
            undone: past.undone,
        };
        let author = lineup.samples[past.row].author;
        queries
            .extend(author.map(|author| query(&trial.unit.text, trial.views, Some((author, past.commit.id.clone())))));
        queries.extend(
            planted
                .as_ref()
                .filter(|_| random.random_bool(FOREIGN_ATTRIBUTED))
                .map(|(_, text, views)| query(text, views, None)),
        );
    }
    let foreign = planted.map(|(disguise, text, views)| (disguise, trial.style.evidence(&text, &views)));
    Seen {
        recent,
        order: (trial.past.as_ref().map_or(0, |past| past.row), key),
        native: trial.evidence.clone(),
        foreign,
        queries,
    }
}

fn plant(project: &Project, host: &Donor, donors: &[&Donor], random: &mut StdRng) -> Option<(Disguise, String, Views)> {
    let unit = donors.choose(random)?.unit(random, |_| true)?;
    let lines = unit.text.lines().count();
    let block = unit
        .block(random.random_range(0..=lines / 2)..lines)
        .filter(|block| block.is_long_enough() && random.random_bool(BLOCKS));
    let disguise = DISGUISES.choose_weighted(random, |disguise| disguise.1).ok()?.0;
    let text = host.disguise(&block.as_ref().unwrap_or(unit).text, disguise, random.random())?;
    let views = Views::of(project.models(), host.language, &text).ok().filter(Views::has_code)?;
    Some((disguise, text, views))
}

/// Each commit whole, a few of its units alone, and each author's units from different commits in fives.
fn contests(queries: &[Query], roster: &Roster) -> Vec<Attributed> {
    let attributed = |queries: &[&Query], whole: bool| {
        let units: Vec<_> = queries.iter().map(|query| &query.resemblance).collect();
        let contest = Contest::new(&units, roster, queries.iter().map(|query| query.undone).max()?)?;
        let author = queries[0].by.as_ref().map(|by| by.0);
        let long = units.iter().map(|unit| unit.characters).sum::<usize>() >= MIN_COMMIT_CHARACTERS;
        // Established as of then, not thanks to this commit.
        let known =
            units[0].candidates.iter().any(|c| Some(c.author) == author && c.units >= Roster::ESTABLISHED_UNITS);
        Some(Attributed { contest, author, genuine_commit: whole && long && known })
    };
    let (native, planted): (Vec<&Query>, Vec<&Query>) = queries.iter().partition(|query| query.by.is_some());
    let mut contests: Vec<_> = planted.chunks(1).filter_map(|query| attributed(query, false)).collect();
    let mut by_author: FxHashMap<_, Vec<&Query>> = FxHashMap::default();
    for commit in native.chunk_by(|a, b| a.by == b.by) {
        contests.extend(attributed(commit, true));
        contests.extend(commit[1..].chunks(1).take(2).filter_map(|query| attributed(query, false)));
        let waiting = by_author.entry(commit[0].by.as_ref().map(|by| by.0)).or_default();
        waiting.extend(commit.iter().take(2));
        if waiting.len() >= POOLED {
            contests.extend(attributed(&std::mem::take(waiting), false));
        }
    }
    contests
}
