//! Gathers what the fusion learns from, by watching the product calibrate itself and planting code beside its own.

use std::sync::Mutex;

use anyhow::{Context, Result};
use byline_engine::{
    git::ObjectId,
    history::{MAX_COMMITS, identity::People},
    profile::{Depth, Tree, Trial, calibration::MIN_UNITS, evidence::Evidence},
    progress::Silent,
    project::Project,
    snapshot::Snapshot,
    view::{self, Views},
};
use rand::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::contests::{self, Attributed, Query};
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

/// Code under review is often many commits past its base, and its author's latest work is on the same branch. So
/// this many more commits are hidden than calibration hides, up to a tenth of them.
const LAGS: [usize; 3] = [0, 10, 40];

/// Units measured against one profile in one way.
#[derive(Default)]
pub struct Group {
    pub natives: Vec<Evidence>,
    pub foreign: Vec<(Disguise, Evidence)>,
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

pub fn collect(
    project: &Project,
    tip: &ObjectId,
    host: &Donor,
    donors: &[&Donor],
    reserved: &Reserved,
) -> Result<Collected> {
    let repository = project.repository().context("not a repository")?;
    let (mut commits, boundary) = (repository.log(&[tip.as_str()], MAX_COMMITS)?, repository.shallow_boundary());
    commits.retain(|commit| !boundary.contains(&commit.id));
    let places: FxHashMap<&ObjectId, usize> = commits.iter().map(|commit| &commit.id).zip(0..).collect();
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
                let one = observe(project, &trial, &places, host, donors);
                seen.lock().expect("no panic while locked").push(one);
            }
        };
        let snapshot = Snapshot::Commit(base.clone());
        let files = project.files(&snapshot)?;
        let scope = files.scope()?;
        let mut builder = project.builder(&files, &snapshot, &scope, &Silent);
        builder.observer = Some(&observer);
        let profile = builder.build(depth, Tree::default())?;

        let mut seen = seen.into_inner().expect("no panic while locked");
        seen.sort_by_key(|seen| seen.order);
        let (mut groups, mut queries) = (<[Group; 2]>::default(), Vec::new());
        for one in seen {
            groups[usize::from(one.recent)].natives.push(one.native);
            groups[usize::from(one.recent)].foreign.extend(one.foreign);
            queries.extend(one.queries);
        }
        collected.groups.extend(groups.into_iter().filter(|group| group.natives.len() >= MIN_UNITS));
        collected.contests.extend(contests::of(&queries, &profile.roster, &commits));
    }
    Ok(collected)
}

fn observe(
    project: &Project,
    trial: &Trial,
    places: &FxHashMap<&ObjectId, usize>,
    host: &Donor,
    donors: &[&Donor],
) -> Seen {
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
        let undone = past.undone + LAGS[past.undone % LAGS.len()].min(places.len() / 10);
        let from = lineup.samples.partition_point(|sample| places[&sample.commit] < undone);
        let panel = lineup.panel(trial.path, from);
        let query =
            |text, views, by| Query { resemblance: lineup.resemblance(language, text, views, &panel), by, undone };
        let author = lineup.samples[past.row].author;
        queries
            .extend(author.map(|author| query(&trial.unit.text, trial.views, Some((author, places[&past.commit.id])))));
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
