//! Fuses the views for attribution: a weighted sum picks a few finalists, and a small network judges those.
//!
//! No one sum suits every query. A resubmission is found by its nearest file, and new work by its author's habits.

use byline_engine::voice::network::Network;
use ndarray::Array2;

use super::draw::Draw;
use super::fusion::{Choice, Fusion};
use super::views::{NEIGHBOURS, Scores, Views};
use crate::descent::{self, Decision, Shape};

const FINALISTS: usize = NEIGHBOURS + 2;
const SHAPE: Shape = Shape { hidden: 12, ignored: 0, ridge: 2e-3 };

#[derive(Clone)]
pub struct Jury {
    sum: Fusion,
    network: Network,
}

impl Jury {
    /// `None` if no query's author is enrolled.
    pub fn fit(views: &Views, draws: &[Draw]) -> Option<Jury> {
        let asked = draws.iter().filter(|draw| !draw.queries.is_empty() && !draw.authors.is_empty());
        let asked: Vec<_> = asked.map(|draw| (Scores::new(views, draw).evidence(), &draw.truth)).collect();
        let choices = asked.iter().flat_map(|(evidence, truth)| Choice::among_authors(evidence, truth));
        let sum = Fusion::fit(&choices.collect::<Vec<_>>())?;
        let decision = |((authors, options), truth): ((Vec<usize>, _), &Option<usize>)| Decision {
            options,
            right: authors.iter().position(|&author| Some(author) == *truth),
            weight: 1.0,
        };
        let decisions =
            asked.iter().flat_map(|(evidence, truth)| finalists(&sum, evidence).into_iter().zip(*truth).map(decision));
        Some(Jury { network: descent::fit(&decisions.collect::<Vec<_>>(), SHAPE), sum })
    }

    /// For each query and author, the log-odds against "none of these". Those who are no finalists come last.
    pub fn scores(&self, evidence: &[Array2<f32>]) -> Array2<f32> {
        let mut scores = Array2::from_elem(evidence[0].dim(), f32::MIN);
        for (mut row, (authors, options)) in scores.rows_mut().into_iter().zip(finalists(&self.sum, evidence)) {
            authors.into_iter().zip(options).for_each(|(author, option)| row[author] = self.network.log_odds(&option));
        }
        scores
    }
}

/// For each query, its finalists and their features: each score, and its lead over the other finalists' best and mean.
fn finalists(sum: &Fusion, evidence: &[Array2<f32>]) -> Vec<(Vec<usize>, Vec<Vec<f32>>)> {
    let fused = sum.fuse(evidence);
    let of_query = |query: usize| {
        let mut authors: Vec<usize> = (0..fused.ncols()).collect();
        authors.sort_by(|&a, &b| fused[(query, b)].total_cmp(&fused[(query, a)]));
        authors.truncate(FINALISTS);
        let features = |&author: &usize| {
            let standing = |scores: &Array2<f32>| {
                let own = scores[(query, author)];
                let others = || authors.iter().filter(|&&other| other != author).map(|&other| scores[(query, other)]);
                let mean = others().sum::<f32>() / others().count().max(1) as f32;
                [own, own - others().reduce(f32::max).unwrap_or(own), own - mean]
            };
            evidence.iter().chain([&fused]).flat_map(standing).collect()
        };
        let options = authors.iter().map(features).collect();
        (authors, options)
    };
    (0..fused.nrows()).map(of_query).collect()
}
