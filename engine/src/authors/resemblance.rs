//! How far a new unit resembles each author's in a lineup.

use super::{
    Lineup, RECENCY,
    postings::{self, FAMILIES},
};
use crate::{
    history::identity::AuthorId,
    language::Language,
    profile::bank::mean_of_largest,
    view::{Views, habits::Totals},
};

/// With fewer units, an author is not a candidate.
pub(super) const MIN_UNITS: usize = 5;

/// How much of an author's own work the repository's rate of an n-gram is worth: in units, and in `Panel::weights`.
const SMOOTHINGS: [f32; 2] = [20.0, 8.0];

/// For each n-gram family: a likelihood ratio under each smoothing, and the author's share of the units that have them.
const VOCABULARY: usize = (SMOOTHINGS.len() + 1) * FAMILIES.len();

const PER_SIMILARITY: usize = 3;

/// Per author: vocabulary, nearness in each of three spaces, and habits.
pub const LIKENESSES: usize = VOCABULARY + 3 * PER_SIMILARITY + 1;

/// One unit beside each candidate.
#[derive(Clone, Debug)]
pub struct Resemblance {
    pub characters: usize,
    /// The highest char-CNN cosine with any unit here, which is low for code by none of them.
    pub nearest: f32,
    pub candidates: Vec<Likeness>,
}

#[derive(Clone, Debug)]
pub struct Likeness {
    pub author: AuthorId,
    pub units: usize,
    pub measures: [f32; LIKENESSES],
    /// The row of their most similar unit.
    pub example: usize,
}

/// The rows that may be compared with, grouped by candidate.
pub struct Panel {
    candidates: Vec<Member>,
    /// For each row: its candidate, `candidates.len()` for anyone else, and one more for a hidden row.
    slots: Vec<u16>,
    /// For each row: less for an author's older work, and for one of the many units of a commit, which are alike.
    weights: Vec<f32>,
    visible: usize,
}

struct Member {
    author: AuthorId,
    rows: Vec<usize>,
    habits: Totals,
}

impl Lineup {
    pub fn resemblance(&self, language: Language, text: &str, views: &Views, panel: &Panel) -> Resemblance {
        let (ratios, overlaps) = self.vocabulary(language, text, panel);
        let all = || 0..self.samples.len();
        let characters = self.bank.characters.cosines(&views.characters, all());
        let visible = || all().filter(|&row| usize::from(panel.slots[row]) <= panel.candidates.len());
        let nearest = visible().map(|row| characters[row]).fold(0.0, f32::max);
        let spaces = [characters, self.bank.structure.cosines(&views.structure, all()), overlaps].map(|similarities| {
            // In deviations from this unit's usual similarity, since some code is near everything.
            let mean = visible().map(|row| similarities[row]).sum::<f32>() / panel.visible as f32;
            let variance = visible().map(|row| (similarities[row] - mean).powi(2)).sum::<f32>() / panel.visible as f32;
            similarities.iter().map(|similarity| (similarity - mean) / (variance.sqrt() + 1e-6)).collect::<Vec<_>>()
        });
        let likeness = |(Member { author, rows, habits }, ratios): (&Member, [f32; VOCABULARY])| {
            let mut measures = ratios.to_vec();
            measures.extend(
                spaces.iter().flat_map(|similarities| nearness(rows.iter().map(|&row| similarities[row]).collect())),
            );
            measures.push(views.habits.against(habits).map(|contrast| contrast.surprise()).sum::<f32>().ln_1p());
            let example = rows
                .iter()
                .copied()
                .max_by(|&a, &b| spaces[0][a].total_cmp(&spaces[0][b]))
                .expect("a candidate has units");
            Likeness {
                author: *author,
                units: rows.len(),
                measures: measures.try_into().expect("as many as LIKENESSES"),
                example,
            }
        };
        Resemblance {
            characters: text.len(),
            nearest,
            candidates: panel.candidates.iter().zip(ratios).map(likeness).collect(),
        }
    }

    /// The rows from `from` on, without those of the file that is being judged.
    pub fn panel(&self, path: &str, from: usize) -> Panel {
        let visible: Vec<usize> = (from..self.samples.len()).filter(|&row| self.samples[row].path != path).collect();
        let mut by_author: Vec<Vec<usize>> = Vec::new();
        for &row in &visible {
            if let Some(AuthorId(author)) = self.samples[row].author {
                by_author.resize(by_author.len().max(author as usize + 1), Vec::new());
                by_author[author as usize].push(row);
            }
        }
        let member = |(author, rows): (AuthorId, Vec<usize>)| Member {
            author,
            habits: rows.iter().map(|&row| &self.bank.habits[row]).collect(),
            rows,
        };
        let candidates: Vec<_> =
            (0..).map(AuthorId).zip(by_author).filter(|(_, rows)| rows.len() >= MIN_UNITS).map(member).collect();
        let mut slots = vec![candidates.len() as u16 + 1; self.samples.len()];
        visible.iter().for_each(|&row| slots[row] = candidates.len() as u16);
        let mut weights = vec![0.0; self.samples.len()];
        for commit in visible.chunk_by(|&a, &b| self.samples[a].commit == self.samples[b].commit) {
            commit.iter().for_each(|&row| weights[row] = (commit.len() as f32).sqrt().recip());
        }
        for (slot, Member { rows, .. }) in (0..).zip(&candidates) {
            let mut recency = 1.0;
            for &row in rows {
                slots[row] = slot;
                weights[row] *= recency;
                recency *= RECENCY;
            }
        }
        Panel { candidates, slots, weights, visible: visible.len().max(1) }
    }

    /// For each candidate, how much likelier the text's n-grams are under their rates than under everyone's, and how
    /// far those n-grams are their own; and for each row, the n-grams it shares with the text, rare ones weighing more.
    fn vocabulary(&self, language: Language, text: &str, panel: &Panel) -> (Vec<[f32; VOCABULARY]>, Vec<f32>) {
        let (mut measures, mut overlaps) = (Vec::new(), vec![0.0; self.samples.len()]);
        let (mut work, mut holders) = (Vec::new(), Vec::new());
        let all_work = panel.tally(0..self.samples.len(), &mut work);
        for buckets in postings::distinct(language, text) {
            let (mut known, mut sums) = (0.0f32, vec![[0.0f32; 3]; panel.candidates.len()]);
            for rows in buckets.iter().map(|&bucket| self.postings.rows(bucket)) {
                let seen = panel.tally(rows.iter().map(|&row| usize::from(row)), &mut holders);
                if seen[0] < 2.0 {
                    continue;
                }
                known += 1.0;
                let priors = [0, 1].map(|at| (SMOOTHINGS[at] * seen[at] / all_work[at]).max(1e-6));
                for (sum, held) in sums.iter_mut().zip(&holders).filter(|(_, held)| held[0] > 0.0) {
                    // `ln_1p` is far slower, and its precision would be lost in the sum.
                    sum[0] += (1.0 + held[0] / priors[0]).ln();
                    sum[1] += (1.0 + held[1] / priors[1]).ln();
                    sum[2] += (held[0] / seen[0]).sqrt();
                }
                let weight = (seen[0] / all_work[0]).ln().powi(2);
                rows.iter().for_each(|&row| overlaps[usize::from(row)] += weight);
            }
            let finish = |(sum, work): (&[f32; 3], &[f32; 2])| {
                let ratio = |at: usize| (sum[at] - known * (work[at] / SMOOTHINGS[at]).ln_1p()) / (known + 5.0);
                [ratio(0), ratio(1), (sum[2] / (known + 5.0)).sqrt()]
            };
            measures.push(sums.iter().zip(&work).map(finish).collect::<Vec<_>>());
        }
        overlaps.iter_mut().zip(&self.norms).for_each(|(overlap, norm)| *overlap /= norm);
        let of_candidate = |candidate: usize| std::array::from_fn(|at| measures[at / 3][candidate][at % 3]);
        ((0..panel.candidates.len()).map(of_candidate).collect(), overlaps)
    }
}

impl Panel {
    /// Fills `slots` with how many of the rows each has, and their weight. Returns the totals of those not hidden.
    fn tally(&self, rows: impl Iterator<Item = usize>, slots: &mut Vec<[f32; 2]>) -> [f32; 2] {
        slots.clear();
        slots.resize(self.candidates.len() + 2, [0.0; 2]);
        for row in rows {
            let slot = &mut slots[usize::from(self.slots[row])];
            *slot = [slot[0] + 1.0, slot[1] + self.weights[row]];
        }
        slots[..=self.candidates.len()].iter().fold([0.0; 2], |sum, slot| [sum[0] + slot[0], sum[1] + slot[1]])
    }
}

/// From similarities with an author's units, newest first: their mean, the mean of the newest, and that of the best.
fn nearness(mut similarities: Vec<f32>) -> [f32; PER_SIMILARITY] {
    let (mut recent, mut total, mut weight) = (0.0, 0.0, 1.0);
    for similarity in &similarities {
        recent += weight * similarity;
        total += weight;
        weight *= RECENCY;
    }
    [mean_of_largest(&mut similarities, usize::MAX), recent / total, mean_of_largest(&mut similarities, 3)]
}
