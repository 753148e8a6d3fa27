//! Fits the weights that turn resemblances into probabilities.

use anyhow::{Context, Result};
use byline_engine::{
    authors::{Contest, Era, Weights},
    profile::tail::Tail,
};

use super::collect::Attributed;
use crate::eval::fusion::{Choice, Fusion};

pub fn fit(examples: &[Attributed]) -> Result<Weights> {
    let fit = |era| {
        let choice = |Attributed { contest, author, .. }: &Attributed| {
            let right = contest.authors.iter().position(|&candidate| Some(candidate) == *author);
            Choice::among(&contest.rows, right.unwrap_or(contest.authors.len()), Contest::features(era))
        };
        Fusion::fit(&examples.iter().map(choice).collect::<Vec<_>>()).context("no repository has authors to learn from")
    };
    let (now, any) = rayon::join(|| fit(Era::Now), || fit(Era::Any));
    let weights = Weights { now: now?.0, any: any?.0, genuine: Tail::default() };
    let genuine = examples.iter().filter(|example| example.genuine_commit);
    let doubts: Vec<f32> = genuine.filter_map(|example| weights.doubt(&example.contest, example.author?)).collect();
    anyhow::ensure!(!doubts.is_empty(), "no repository has an established author");
    Ok(Weights { genuine: Tail::fit(doubts, None), ..weights })
}
