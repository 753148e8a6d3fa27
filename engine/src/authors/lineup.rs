//! The units that commits added in one language, and how far a new unit resembles each author's.

use serde::{Deserialize, Serialize};

use super::postings::{self, FAMILIES, Postings};
use crate::{
    git::ObjectId,
    history::{AddedUnit, History, identity::AuthorId},
    language::Language,
    profile::bank::{Bank, mean_of_largest},
    view::{Views, habits::Totals},
};

/// With fewer units, an author is not a candidate.
const MIN_UNITS: usize = 5;

/// How many of an author's own units the repository's rate of an n-gram is worth.
const SMOOTHING: f32 = 20.0;

/// An author's units count for less the more of theirs are newer, so that a drifting style is followed.
const RECENCY: f32 = 0.98;

const PER_SIMILARITY: usize = 3;

/// Per author: a likelihood ratio for each n-gram family, nearness in each of three spaces, and habits.
pub const LIKENESSES: usize = FAMILIES.len() + 3 * PER_SIMILARITY + 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Lineup {
    pub bank: Bank,
    /// Row by row, as in `bank`.
    pub samples: Vec<Sample>,
    postings: Postings,
    /// The root of each unit's number of n-grams.
    norms: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub author: Option<AuthorId>,
    pub commit: ObjectId,
    /// As of that commit.
    pub path: String,
    pub line: u32,
}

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
struct Panel {
    candidates: Vec<(AuthorId, Vec<usize>)>,
    /// For each row: its candidate, `candidates.len()` for anyone else, and one more for a hidden row.
    slots: Vec<u16>,
    visible: usize,
}

impl Sample {
    pub fn new(history: &History, commit: usize, added: &AddedUnit) -> Self {
        let (author, commit) = (history.credits[commit], history.commits[commit].id.clone());
        Self { author, commit, path: added.path.clone(), line: added.unit.signature_line }
    }
}

impl Lineup {
    pub fn new(language: Language, samples: Vec<Sample>, units: &[(&str, &Views)]) -> Self {
        let mut bank = Bank::default();
        units.iter().for_each(|(_, views)| bank.push(views));
        let postings = Postings::new(language, &units.iter().map(|unit| unit.0).collect::<Vec<_>>());
        Self {
            bank,
            norms: postings.sizes(samples.len()).into_iter().map(|size| (size as f32 + 1.0).sqrt()).collect(),
            samples,
            postings,
        }
    }

    /// Compares with the rows from `from` on, leaving out those of the unit's own file.
    pub fn resemblance(&self, language: Language, text: &str, views: &Views, path: &str, from: usize) -> Resemblance {
        let panel = self.panel(path, from);
        let (ratios, overlaps) = self.vocabulary(language, text, &panel);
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
        let likeness = |((author, rows), ratios): (&(AuthorId, Vec<usize>), [f32; FAMILIES.len()])| {
            let mut measures = ratios.to_vec();
            measures.extend(
                spaces.iter().flat_map(|similarities| nearness(rows.iter().map(|&row| similarities[row]).collect())),
            );
            let theirs: Totals = rows.iter().map(|&row| &self.bank.habits[row]).collect();
            measures.push(views.habits.against(&theirs).map(|contrast| contrast.surprise()).sum::<f32>().ln_1p());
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

    /// The habits of one author's units.
    pub fn habits_of(&self, author: AuthorId) -> Totals {
        self.samples
            .iter()
            .zip(&self.bank.habits)
            .filter(|(sample, _)| sample.author == Some(author))
            .map(|(_, habits)| habits)
            .collect()
    }

    fn panel(&self, path: &str, from: usize) -> Panel {
        let visible: Vec<usize> = (from..self.samples.len()).filter(|&row| self.samples[row].path != path).collect();
        let mut by_author: Vec<Vec<usize>> = Vec::new();
        for &row in &visible {
            if let Some(AuthorId(author)) = self.samples[row].author {
                by_author.resize(by_author.len().max(author as usize + 1), Vec::new());
                by_author[author as usize].push(row);
            }
        }
        let candidates: Vec<_> =
            (0..).map(AuthorId).zip(by_author).filter(|(_, rows)| rows.len() >= MIN_UNITS).collect();
        let mut slots = vec![candidates.len() as u16 + 1; self.samples.len()];
        visible.iter().for_each(|&row| slots[row] = candidates.len() as u16);
        for (slot, (_, rows)) in (0..).zip(&candidates) {
            rows.iter().for_each(|&row| slots[row] = slot);
        }
        Panel { candidates, slots, visible: visible.len().max(1) }
    }

    /// For each candidate, how much likelier the text's n-grams are under their rates than under everyone's;
    /// and for each row, the n-grams it shares with the text, with rare ones weighing more.
    fn vocabulary(&self, language: Language, text: &str, panel: &Panel) -> (Vec<[f32; FAMILIES.len()]>, Vec<f32>) {
        let size = panel.candidates.len();
        let (mut ratios, mut overlaps) = (vec![[0.0; FAMILIES.len()]; size], vec![0.0; self.samples.len()]);
        let mut holders = vec![0u32; size + 2];
        for (family, buckets) in postings::distinct(language, text).iter().enumerate() {
            let mut known = 0.0f32;
            for rows in buckets.iter().map(|&bucket| self.postings.rows(bucket)) {
                holders.fill(0);
                rows.iter().for_each(|&row| holders[usize::from(panel.slots[usize::from(row)])] += 1);
                let seen = rows.len() as u32 - holders[size + 1];
                if seen < 2 {
                    continue;
                }
                known += 1.0;
                let rate = seen as f32 / panel.visible as f32;
                for (ratio, &held) in ratios.iter_mut().zip(&holders).filter(|(_, held)| **held > 0) {
                    ratio[family] += (held as f32 / (SMOOTHING * rate)).ln_1p();
                }
                let weight = rate.ln().powi(2);
                rows.iter().for_each(|&row| overlaps[usize::from(row)] += weight);
            }
            for (ratio, (_, rows)) in ratios.iter_mut().zip(&panel.candidates) {
                ratio[family] = (ratio[family] - known * (rows.len() as f32 / SMOOTHING).ln_1p()) / (known + 5.0);
            }
        }
        overlaps.iter_mut().zip(&self.norms).for_each(|(overlap, norm)| *overlap /= norm);
        (ratios, overlaps)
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
