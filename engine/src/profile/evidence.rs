//! Measures a unit against a repository's style, view by view. The fusion turns the measures into one score.

use std::ops::Range;

use ndarray::aview1;

use super::{
    bank::{Bank, keep_contenders, mean_of_largest},
    counts::{Counts, Public, Tally},
    wording::{GROUPS, PER_GROUP, Wording},
};
use crate::{
    language::Language,
    view::{
        Rows, Vector, Views,
        habits::{Topic, Totals},
    },
};

/// Nearness is the mean cosine with all neighbours, and with each of these numbers of the nearest.
const NEAREST: [usize; 3] = [100, 10, 1];
const PER_EMBEDDING: usize = 1 + NEAREST.len();

/// The newest units stand for the house style. The cap bounds the cost of judging one unit.
const MAX_NEIGHBOURS: usize = 2_500;

/// Where each view's measures lie in `Evidence`.
pub const CONTEXT: Range<usize> = 0..6;
pub const NGRAMS: Range<usize> = CONTEXT.end..CONTEXT.end + GROUPS.len() * PER_GROUP;
pub const CHAR_CNN: Range<usize> = NGRAMS.end..NGRAMS.end + PER_EMBEDDING;
pub const FDR: Range<usize> = CHAR_CNN.end..CHAR_CNN.end + PER_EMBEDDING;
pub const HABITS: Range<usize> = FDR.end..FDR.end + Topic::ALL.len() + 1;
pub const MEASURES: usize = HABITS.end;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Evidence(pub Vec<f32>);

impl Evidence {
    pub fn log_length(&self) -> f32 {
        self.0[0]
    }
}

/// A repository's style in one language, with whatever must not vouch for the unit hidden.
pub struct Style<'a> {
    pub language: Language,
    pub public: &'a Public,
    pub counts: &'a Counts,
    pub left_out: &'a Tally,
    pub bank: &'a Bank,
    pub hidden: Range<usize>,
    /// Of the part of `bank` that is not hidden.
    pub habits: Totals,
}

impl Style<'_> {
    pub fn evidence(&self, text: &str, views: &Views) -> Evidence {
        self.measure(&Wording::new(self.language, text, views, self.left_out), views)
    }

    /// `wording` says which counts to leave out, so `self.left_out` plays no part.
    pub(super) fn measure(&self, wording: &Wording, views: &Views) -> Evidence {
        let mut measures = Vec::with_capacity(MEASURES);
        wording.measure(self.counts, self.public, &mut measures);
        measures.extend(self.nearness(&self.bank.characters, &views.characters));
        measures.extend(self.nearness(&self.bank.structure, &views.structure));

        let mut surprises = [0.0f32; Topic::ALL.len() + 1];
        for contrast in views.habits.against(&self.habits) {
            surprises[contrast.form.choice().topic() as usize] += contrast.surprise();
            surprises[Topic::ALL.len()] = surprises[Topic::ALL.len()].max(contrast.surprise());
        }
        measures.extend(surprises.map(f32::ln_1p));
        Evidence(measures)
    }

    /// The rows of the bank that count as neighbours.
    pub fn neighbours(&self) -> impl Iterator<Item = usize> + use<> {
        self.neighbour_runs().into_iter().flatten()
    }

    fn neighbour_runs(&self) -> [Range<usize>; 2] {
        let before = self.hidden.start.min(MAX_NEIGHBOURS);
        [0..before, self.hidden.end..self.bank.size().min(self.hidden.end + MAX_NEIGHBOURS - before)]
    }

    fn nearness(&self, rows: &Rows, query: &Vector) -> [f32; PER_EMBEDDING] {
        let mut cosines = rows.cosines_in(query, &self.neighbour_runs());
        let mut means = [aview1(&cosines).sum() / cosines.len().max(1) as f32; PER_EMBEDDING];
        keep_contenders(&mut cosines, NEAREST[0]);
        for (mean, count) in means[1..].iter_mut().zip(NEAREST) {
            *mean = mean_of_largest(&mut cosines, count);
            cosines.truncate(count);
        }
        means
    }
}
