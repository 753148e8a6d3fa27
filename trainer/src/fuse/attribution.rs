//! Fits the weights that turn resemblances into probabilities.

use anyhow::{Context, Result, ensure};
use byline_engine::{
    authors::{Basis, Softmax, Weights},
    profile::tail::Tail,
};
use rayon::prelude::*;

use super::contests::Attributed;
use crate::eval::fusion::{Choice, Fusion};

/// An author's contests count in all as their number to this power. At 1, `who` names whoever commits most; at 0, it
/// is wrong more often. Chosen on the `fusion` and `validation` repositories.
const PROLIFIC_POWER: f64 = 0.5;

/// Later commits are harder to place than these recent ones, and more often a newcomer's. So every score is multiplied
/// by the first, and the second is added to that of "none of these". Chosen by likelihood in replays of the `fusion`
/// and `validation` repositories.
const LATER_SHARPNESS: f32 = 0.85;
const LATER_NEWCOMERS: f32 = 0.2;

pub fn fit(examples: &[Attributed]) -> Result<Weights> {
    let fit = |&basis: &Basis| match basis {
        Basis::Style | Basis::Both => fairly(examples, basis),
        Basis::Activity | Basis::Commit => {
            let commits = examples.iter().filter(|example| example.is_commit);
            let Fusion(weights) = Fusion::fit(&commits.map(|example| choice(example, basis)).collect::<Vec<_>>())?;
            Some(Softmax { weights, caution: 0.0 })
        }
    };
    let fitted: Option<Vec<_>> = Basis::ALL.par_iter().map(fit).collect();
    let by_basis = fitted.context("no repository has authors to learn from")?.try_into().expect("one for each basis");
    let weights = Weights { by_basis, ..Weights::default() };

    let genuine = examples.iter().filter(|example| example.is_commit && example.is_established);
    let doubts: Vec<_> = genuine.filter_map(|example| Some(weights.doubts(&example.contest, example.right?))).collect();
    ensure!(!doubts.is_empty(), "no repository has an established author");
    let genuine = [0, 1].map(|at| Tail::fit(doubts.iter().map(|doubt| doubt[at]).collect(), None));
    Ok(Weights { genuine, ..weights })
}

fn choice(example: &Attributed, basis: Basis) -> Choice {
    Choice::among(&example.contest.rows, example.right.unwrap_or(example.contest.authors.len()), basis.features())
}

/// Ranks the candidates by a fit in which occasional authors count for more. That skews the probabilities, so their
/// sharpness and then the room for "none of these" are fitted with every contest counting alike.
fn fairly(examples: &[Attributed], basis: Basis) -> Option<Softmax> {
    let named: Vec<(&Attributed, usize)> = examples.iter().filter_map(|it| Some((it, it.right?))).collect();
    let weighed = |&(example, right): &(&Attributed, usize)| {
        let candidates = &example.contest.rows[..example.contest.authors.len()];
        Choice::among(candidates, right, basis.features()).weighing((example.alike as f64).powf(PROLIFIC_POWER - 1.0))
    };
    let mut softmax = Softmax { weights: Fusion::fit(&named.iter().map(weighed).collect::<Vec<_>>())?.0, caution: 0.0 };
    let candidates = |softmax: &Softmax, example: &Attributed| {
        softmax.scores(&example.contest, basis)[..example.contest.authors.len()].to_vec()
    };
    let ranked = |&(example, right): &(&Attributed, usize)| {
        let scores = candidates(&softmax, example).into_iter().map(|score| vec![score]);
        Choice::among(&scores.collect::<Vec<_>>(), right, 0..1)
    };
    let Fusion(sharpness) = Fusion::fit(&named.iter().map(ranked).collect::<Vec<_>>())?;
    softmax.weights.iter_mut().for_each(|weight| *weight *= sharpness[0]);

    let (first, none) = (basis.features().start, basis.none_features());
    let anyone_or_none = |example: &Attributed| {
        let total = Softmax::total(&candidates(&softmax, example));
        let nobody = [&[total], &example.contest.rows[example.contest.authors.len()][none.clone()]].concat();
        let rows = [vec![0.0; nobody.len()], nobody];
        Choice::among(&rows, usize::from(example.right.is_none()), 0..1 + none.len())
    };
    let Fusion(room) = Fusion::fit(&examples.iter().map(anyone_or_none).collect::<Vec<_>>())?;
    softmax.weights[none.start - first..none.end - first].copy_from_slice(&room[1..]);
    softmax.weights.iter_mut().for_each(|weight| *weight *= LATER_SHARPNESS);
    softmax.weights[none.start - first] += LATER_NEWCOMERS;
    Some(Softmax { caution: 1.0 + room[0], ..softmax })
}
