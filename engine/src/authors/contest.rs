//! The candidates for some code, each as a row of features.

use std::{collections::BTreeMap, ops::Range};

use super::{
    activity::{HORIZONS, Presence, TENURE},
    resemblance::{LIKENESSES, Resemblance},
    subjects::{Subjects, WORDINGS},
};
use crate::history::identity::AuthorId;

/// Evidence is counted in units of this many characters, and one unit counts for at most `MAX_WEIGHT`.
const TYPICAL_CHARACTERS: f32 = 800.0;
const MAX_WEIGHT: f32 = 3.0;

/// Beyond this much evidence, confidence grows no further: the weights were fitted on no more.
const MAX_EVIDENCE: f32 = 24.0;

/// The share of commits that someone who has long been away still counts for.
const DORMANT: f32 = 0.002;

/// The parts of a row. `STYLE` has the likenesses and the number of units, each alone and times the log of the
/// evidence. `NONE` and `OTHERS` are for "none of these", and zero for a candidate.
const SUBJECT: Range<usize> = 0..WORDINGS;
const STYLE: Range<usize> = SUBJECT.end..SUBJECT.end + 2 * (LIKENESSES + 1);
const NONE: Range<usize> = STYLE.end..STYLE.end + 5;
const OTHERS: Range<usize> = NONE.end..NONE.end + HORIZONS.len();
const SHARES: Range<usize> = OTHERS.end..OTHERS.end + HORIZONS.len();
const TENURES: Range<usize> = SHARES.end..SHARES.end + TENURE;

/// What a set of weights goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The code alone.
    Style,
    /// Who has been committing, alone.
    Activity,
    /// Those two.
    Both,
    /// Those two, and a commit's subject line.
    Commit,
}

#[derive(Clone, Debug)]
pub struct Contest {
    pub authors: Vec<AuthorId>,
    /// One for each author, and then one for "none of these".
    pub rows: Vec<Vec<f32>>,
}

impl Basis {
    pub const ALL: [Self; 4] = [Self::Style, Self::Activity, Self::Both, Self::Commit];

    pub fn features(self) -> Range<usize> {
        match self {
            Self::Style => STYLE.start..NONE.end,
            Self::Activity => NONE.start..TENURES.end,
            Self::Both => STYLE.start..TENURES.end,
            Self::Commit => SUBJECT.start..TENURES.end,
        }
    }

    /// Those of its features that only "none of these" has. The first is always 1.
    pub fn none_features(self) -> Range<usize> {
        NONE.start..OTHERS.end.min(self.features().end)
    }
}

impl Contest {
    /// For some units pooled. `None` if there is no candidate. `everyone` is by `AuthorId`.
    pub fn new(units: &[&Resemblance], everyone: &[Presence]) -> Option<Self> {
        let weight = |unit: &Resemblance| (unit.characters as f32 / TYPICAL_CHARACTERS).min(MAX_WEIGHT);
        let evidence: f32 = units.iter().map(|unit| weight(unit)).sum();
        let boost = evidence.min(MAX_EVIDENCE).ln();

        // Leaving a unit's file out can take a candidate away from it, so each is pooled over the units that have them.
        let mut pooled: BTreeMap<AuthorId, (f32, [f32; LIKENESSES + 1])> = BTreeMap::new();
        for unit in units {
            for likeness in &unit.candidates {
                let (total, sums) = pooled.entry(likeness.author).or_default();
                *total += weight(unit);
                let measures = likeness.measures.into_iter().chain([(likeness.units as f32).ln()]);
                sums.iter_mut().zip(measures).for_each(|(sum, measure)| *sum += weight(unit) * measure);
            }
        }
        pooled.retain(|_, (total, _)| *total >= evidence / 2.0);
        if pooled.is_empty() {
            return None;
        }
        let presences = || pooled.keys().map(|author| &everyone[author.0 as usize]);
        let mut contest =
            Self { authors: pooled.keys().copied().collect(), rows: vec![vec![0.0; TENURES.end]; pooled.len() + 1] };

        let styles = centred(pooled.values().map(|(total, sums)| sums.map(|sum| sum / total)).collect());
        contest.fill(STYLE, styles.iter().map(|style| [*style, style.map(|measure| measure * boost)].concat()));
        contest.fill(SHARES, presences().map(|presence| presence.shares.map(|share| (share + DORMANT).ln())));
        contest.fill(TENURES, centred(presences().map(|presence| presence.tenure()).collect()));

        let nearest = units.iter().map(|unit| weight(unit) * unit.nearest).sum::<f32>() / evidence;
        let none = &mut contest.rows[pooled.len()];
        none[NONE].copy_from_slice(&[1.0, boost, (pooled.len() as f32).ln(), nearest, nearest * boost]);
        for (at, others) in none[OTHERS].iter_mut().enumerate() {
            *others = ((1.0 - presences().map(|presence| presence.shares[at]).sum::<f32>()).max(0.0) + DORMANT).ln();
        }
        Some(contest)
    }

    /// For the units of one commit.
    pub fn with_subject(mut self, subject: &str, earlier: &Subjects) -> Self {
        self.fill(SUBJECT, centred(earlier.likenesses(subject, &self.authors)));
        self
    }

    pub fn place(&self, author: AuthorId) -> Option<usize> {
        self.authors.iter().position(|&candidate| candidate == author)
    }

    /// Whether the subject line reads less like the candidate at this place than like the average one.
    pub fn subject_differs(&self, place: usize) -> bool {
        self.rows[place][SUBJECT].iter().sum::<f32>() < 0.0
    }

    fn fill(&mut self, part: Range<usize>, values: impl IntoIterator<Item = impl AsRef<[f32]>>) {
        self.rows.iter_mut().zip(values).for_each(|(row, values)| row[part.clone()].copy_from_slice(values.as_ref()));
    }
}

/// With each column's mean taken off, so that "none of these" is set beside the average candidate.
fn centred<const N: usize>(rows: Vec<[f32; N]>) -> Vec<[f32; N]> {
    let mean: [f32; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at]).sum::<f32>() / rows.len() as f32);
    rows.iter().map(|row| std::array::from_fn(|at| row[at] - mean[at])).collect()
}
