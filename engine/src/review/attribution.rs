//! Whom some code reads like, and where in a file that changes.

use std::{convert::Infallible, sync::Arc};

use rayon::prelude::*;
use serde::Serialize;

use super::{FileReview, Reviewer, UnitReview};
use crate::{
    authors::{Contest, Era, Resemblance},
    git::ObjectId,
    view,
};

/// The log odds that a change of author between neighbouring units must be worth.
const SWITCH_COST: f32 = 3.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Attribution {
    /// Best first. Empty where there is no code to judge, or no author with enough units.
    pub authors: Vec<Candidate>,
    /// The probability that it is by none of `authors`.
    pub none_of_these: f32,
    /// Present where different stretches read like different people.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Candidate {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gallery: Option<String>,
    pub probability: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Example>,
}

/// A candidate's most similar code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Example {
    pub path: String,
    pub line: u32,
    /// The commit that added it, as of which `path` and `line` hold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<ObjectId>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Segment {
    pub start_line: u32,
    pub end_line: u32,
    /// `None` where it reads like none of the authors.
    pub name: Option<String>,
    pub probability: f32,
}

impl Reviewer {
    /// Pools `units`, which are some or all of `file`'s. What history has of that file is left out.
    pub fn who(&self, file: &FileReview, units: &[UnitReview], era: Era) -> Attribution {
        let mut attribution = self.who_here(file, units, era);
        self.add_outsiders(&mut attribution, file, units);
        attribution
    }

    fn who_here(&self, file: &FileReview, units: &[UnitReview], era: Era) -> Attribution {
        let resemblances = self.resemblances(file, units);
        let all: Vec<&Resemblance> = resemblances.iter().collect();
        let Some((contest, probabilities)) = self.pool(&all, era) else {
            return Attribution { none_of_these: 1.0, ..Attribution::default() };
        };
        let samples = &self.profile.house(file.language).expect("candidates come from a house").lineup.samples;
        let candidate = |(&author, &probability)| {
            let likeness = all.iter().flat_map(|unit| &unit.candidates).find(|likeness| likeness.author == author);
            let example = likeness.map(|likeness| &samples[likeness.example]);
            let example =
                example.map(|s| Example { path: s.path.clone(), line: s.line, commit: Some(s.commit.clone()) });
            Candidate { name: self.profile.roster.name(author).into(), gallery: None, probability, example }
        };
        let mut authors: Vec<Candidate> = contest.authors.iter().zip(&probabilities).map(candidate).collect();
        authors.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        Attribution {
            authors,
            none_of_these: probabilities[contest.authors.len()],
            segments: self.segments(units, &all, era),
        }
    }

    /// One for each unit, or none if the profile has no such language.
    pub fn resemblances(&self, file: &FileReview, units: &[UnitReview]) -> Vec<Resemblance> {
        let Some(house) = self.profile.house(file.language) else { return Vec::new() };
        let panel = || Ok(Arc::new(house.lineup.panel(&file.path, 0)));
        let Ok(panel) = self.panels.get_or::<Infallible>(view::key(file.language, &file.path), panel);
        let compare = |it: &UnitReview| house.lineup.resemblance(file.language, &it.unit.text, &it.views, &panel);
        units.par_iter().map(compare).collect()
    }

    /// The candidates for some units together, and their probabilities with that of "none of these" last.
    pub fn pool(&self, units: &[&Resemblance], era: Era) -> Option<(Contest, Vec<f32>)> {
        let contest = Contest::new(units, self.profile.roster.presences())?;
        let probabilities = self.models.fusion().fitted.attribution.probabilities(&contest, era);
        Some((contest, probabilities))
    }

    fn segments(&self, units: &[UnitReview], resemblances: &[&Resemblance], era: Era) -> Vec<Segment> {
        if units.len() < 2 {
            return Vec::new();
        }
        // Units of one file have the same candidates.
        let alone =
            |unit| Some(self.pool(&[unit], Era::Any)?.1.iter().map(|p| p.max(f32::MIN_POSITIVE).ln()).collect());
        let states = best_path(&resemblances.iter().copied().filter_map(alone).collect::<Vec<_>>());
        let (mut segments, mut start) = (Vec::<Segment>::new(), 0);
        for run in states.chunk_by(|a, b| a == b) {
            let range = start..start + run.len();
            start = range.end;
            let Some((contest, probabilities)) = self.pool(&resemblances[range.clone()], era) else { continue };
            segments.push(Segment {
                start_line: units[range.start].unit.start_line(),
                end_line: units[range.end - 1].unit.end_line(),
                name: contest.authors.get(run[0]).map(|&author| self.profile.roster.name(author).into()),
                probability: probabilities[run[0]],
            });
        }
        if segments.len() > 1 { segments } else { Vec::new() }
    }
}

/// Viterbi's algorithm, where every switch costs the same.
fn best_path(steps: &[Vec<f32>]) -> Vec<usize> {
    let best = |totals: &[f32]| (0..totals.len()).max_by(|&a, &b| totals[a].total_cmp(&totals[b])).unwrap_or(0);
    let mut totals = vec![0.0; steps.first().map_or(0, Vec::len)];
    let mut came_from: Vec<Vec<usize>> = Vec::new();
    for step in steps {
        let leader = best(&totals);
        let switched = totals[leader] - SWITCH_COST;
        came_from.push((0..totals.len()).map(|state| if totals[state] >= switched { state } else { leader }).collect());
        totals.iter_mut().zip(step).for_each(|(total, score)| *total = total.max(switched) + score);
    }
    let mut state = best(&totals);
    let mut path: Vec<usize> = came_from
        .iter()
        .rev()
        .map(|earlier| {
            let previous = earlier[state];
            std::mem::replace(&mut state, previous)
        })
        .collect();
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stretch_makes_a_segment_and_a_stray_unit_does_not() {
        let (a, b) = (vec![0.0, -2.0], vec![-2.0, 0.0]);
        let steps = [&a, &a, &b, &a, &a, &b, &b, &b].map(Vec::clone);
        assert_eq!(best_path(&steps), [0, 0, 0, 0, 0, 1, 1, 1]);
    }
}
