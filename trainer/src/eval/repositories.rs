//! What matters in real repositories: spotting foreign code, and naming a unit's author among the contributors.

use byline_engine::language::Language;
use ndarray::Array2;
use rand::prelude::*;

use super::draw::Draw;
use super::metrics::{Curve, Spread, ranks, share};
use super::pool::{Embeddings, Pool, Sample, View};
use super::sparse::{self, Rarity, Sparse};
use super::{dense, views};

/// The oldest four fifths of some units are known, and the rest are judged.
const KNOWN_FIFTHS: usize = 4;
/// With fewer judged units than this, a repository's figures are noise.
const FEWEST_NATIVES: usize = 20;
const MAX_FOREIGN: usize = 600;
/// A unit is as familiar as the mean of its nearest known ones.
const NEIGHBOURS: usize = 5;
const FEWEST_UNITS_BY_AUTHOR: usize = 10;
const FALSE_ALARMS: f64 = 0.01;

pub enum Scorer<'a> {
    Network(&'a Embeddings<'a>),
    Grams(&'a View<'a, Sparse>),
}

impl Scorer<'_> {
    fn cosines(&self, judged: &[Sample], known: &[Sample]) -> Array2<f32> {
        match self {
            Scorer::Network(view) => dense::cosines(&view.matrix(judged), &view.matrix(known)),
            Scorer::Grams(view) => {
                let known = view.of(known);
                let rarity = Rarity::learn(&known);
                sparse::products(&rarity.weigh(&view.of(judged)), &rarity.weigh(&known))
            }
        }
    }

    fn centroids(&self, draw: &Draw) -> Array2<f32> {
        match self {
            Scorer::Network(view) => dense::cosines(
                &view.matrix(&draw.queries),
                &dense::centroids(&view.matrix(&draw.gallery), &draw.authors),
            ),
            Scorer::Grams(view) => views::count_centroids(|samples| view.of(samples), draw),
        }
    }
}

/// Means over repositories.
#[derive(Clone, Copy, Debug)]
pub struct Figures {
    pub repositories: usize,
    pub foreign_auc: f64,
    /// At 1% false alarms, with each repository's threshold set in hindsight.
    pub foreign_caught: f64,
    /// Averaged per author.
    pub author_top1: f64,
}

fn known_and_later(units: &[usize]) -> (&[usize], &[usize]) {
    units.split_at(units.len() * KNOWN_FIFTHS / 5)
}

fn originals(units: &[usize]) -> Vec<Sample> {
    units.iter().copied().map(Sample::original).collect()
}

/// Each repository's units must come oldest first. `None` unless two of one language have enough of them.
pub fn measure(pool: &Pool, scorer: &Scorer) -> Option<Figures> {
    let (mut curves, mut accuracies) = (Vec::new(), Vec::new());
    for language in Language::ALL {
        let mut repositories = pool.gather(|record| record.language == language, |record| &record.group);
        repositories.retain(|units| known_and_later(units).1.len() >= FEWEST_NATIVES);
        for units in repositories.iter().filter(|_| repositories.len() > 1) {
            let others = repositories.iter().filter(|other| other[0] != units[0]);
            let foreign = others.flat_map(|other| known_and_later(other).1).copied();
            curves.push(foreign_code(
                scorer,
                units,
                &foreign.choose_multiple(&mut StdRng::seed_from_u64(0), MAX_FOREIGN),
            ));
            accuracies.extend(authorship(pool, scorer, units));
        }
    }
    (!curves.is_empty()).then(|| Figures {
        repositories: curves.len(),
        foreign_auc: Spread::of(curves.iter().map(Curve::auc)).mean,
        foreign_caught: Spread::of(curves.iter().map(|curve| curve.caught_at(FALSE_ALARMS))).mean,
        author_top1: Spread::of(accuracies).mean,
    })
}

fn foreign_code(scorer: &Scorer, units: &[usize], foreign: &[usize]) -> Curve {
    let (known, natives) = known_and_later(units);
    let cosines = scorer.cosines(&originals(&[natives, foreign].concat()), &originals(known));
    let familiarity = dense::closeness(&cosines, NEIGHBOURS).into_iter().enumerate();
    Curve::new(familiarity.map(|(unit, familiarity)| (-familiarity, unit >= natives.len())))
}

/// Each author's later units are judged, in files where none of their known ones lie: the same file would give them away.
fn authorship(pool: &Pool, scorer: &Scorer, units: &[usize]) -> Option<f64> {
    let first = &pool.records[units[0]];
    let authors =
        pool.gather(|record| record.group == first.group && record.language == first.language, |record| &record.author);
    let mut draw = Draw::default();
    for (known, later) in
        authors.iter().filter(|own| own.len() >= FEWEST_UNITS_BY_AUTHOR).map(|own| known_and_later(own))
    {
        let author = draw.enrol(originals(known));
        for &unit in
            later.iter().filter(|&&unit| known.iter().all(|&old| pool.records[old].task != pool.records[unit].task))
        {
            draw.ask(Sample::original(unit), Some(author));
        }
    }
    if draw.authors.len() < 2 || draw.queries.is_empty() {
        return None;
    }
    let outcomes: Vec<_> = draw.truth.iter().zip(ranks(&scorer.centroids(&draw), &draw.truth)).collect();
    Some(Spread::of(outcomes.chunk_by(|a, b| a.0 == b.0).map(|own| share(own.iter().map(|(_, rank)| *rank == 1)))).mean)
}
