//! Gathers what the HTML page's map and strips show.

use std::collections::{BTreeMap, HashMap};

use byline_engine::{
    authors::Era,
    language::Language,
    model::Embedding,
    progress::Progress,
    review::{FileReview, Reviewer},
};
use rayon::prelude::*;

use crate::render::{
    html::{Atlas, Point, Stretch, Strip},
    review::Entry,
};

/// With fewer units, an author's place on the map would be noise.
const MIN_UNITS: usize = 5;

/// More diamonds than this would hide the authors.
const MAX_FLAGGED: usize = 60;

/// A stretch takes an author's colour only where the evidence makes them likelier than not.
const MIN_PROBABILITY: f32 = 0.5;

pub struct Cartographer<'a> {
    /// Its profile must hold history.
    pub reviewer: &'a Reviewer,
    pub era: Era,
}

/// A sum of embeddings, each less the mean of its language, which would otherwise be all that the map shows.
#[derive(Default)]
struct Sum {
    values: Vec<f32>,
    count: usize,
}

impl Sum {
    fn add(&mut self, embedding: &[f32], mean: &[f32]) {
        self.values.resize(embedding.len(), 0.0);
        let mean = mean.iter().chain(std::iter::repeat(&0.0));
        self.values.iter_mut().zip(embedding).zip(mean).for_each(|((sum, value), mean)| *sum += value - mean);
        self.count += 1;
    }

    fn point(self, label: String, weight: f32) -> Point {
        Point { label, embedding: Embedding::new(self.values), weight }
    }
}

impl Cartographer<'_> {
    pub fn atlas(&self, files: &[FileReview], entries: &[Entry], progress: &dyn Progress) -> Atlas {
        let means = Language::ALL.map(|language| {
            let mut sum = Sum::default();
            self.learnt(language).for_each(|(_, embedding)| sum.add(&embedding, &[]));
            sum.values.iter().map(|value| value / sum.count as f32).collect::<Vec<_>>()
        });
        let authors = self.authors(&means);
        let flag = |(index, Entry { finding, .. }): (usize, &Entry)| {
            let file = files.iter().find(|file| file.path == finding.path && finding.commit.is_none())?;
            let mut sum = Sum::default();
            for review in &file.units {
                if review.unit.start_line() <= finding.end_line && finding.start_line <= review.unit.end_line() {
                    sum.add(&review.views.characters.to_floats(), &means[file.language as usize]);
                }
            }
            let name = finding.path.rsplit('/').next().unwrap_or_default();
            (sum.count > 0).then(|| (index, sum.point(format!("{name}:{}", finding.start_line), 0.0)))
        };
        let flagged = entries.iter().enumerate().filter_map(flag).take(MAX_FLAGGED).collect();

        let ranks: HashMap<&str, usize> = authors.iter().map(|author| author.label.as_str()).zip(0..).collect();
        progress.stage("Attributing files", files.len());
        let strips = files.par_iter().inspect(|_| progress.advance(1)).filter_map(|file| self.strip(file, &ranks));
        Atlas { strips: strips.collect(), authors, flagged }
    }

    /// The author's name and the embedding of each unit that history credits to someone.
    fn learnt(&self, language: Language) -> impl Iterator<Item = (&str, Vec<f32>)> {
        let profile = self.reviewer.profile();
        profile.house(language).into_iter().flat_map(move |house| {
            house.lineup.samples.iter().enumerate().filter_map(move |(row, sample)| {
                Some((profile.roster.name(sample.author?), house.lineup.bank.characters.get(row).to_floats()))
            })
        })
    }

    fn authors(&self, means: &[Vec<f32>; 3]) -> Vec<Point> {
        let mut sums = BTreeMap::<&str, Sum>::new();
        for language in Language::ALL {
            for (name, embedding) in self.learnt(language) {
                sums.entry(name).or_default().add(&embedding, &means[language as usize]);
            }
        }
        // Prolific authors' units are capped, so lines written are what ranks them.
        let mut authors = self.reviewer.profile().roster.authors();
        authors.sort_by_key(|author| std::cmp::Reverse(author.lines));
        let most = authors.first().map_or(1, |author| author.lines);
        let point = |author: byline_engine::authors::Author| {
            let sum = sums.remove(author.name.as_str()).filter(|sum| sum.count >= MIN_UNITS)?;
            Some(sum.point(author.name, author.lines as f32 / most as f32))
        };
        authors.into_iter().filter_map(point).collect()
    }

    fn strip(&self, file: &FileReview, ranks: &HashMap<&str, usize>) -> Option<Strip> {
        let (first, last) = (&file.units.first()?.unit, &file.units.last()?.unit);
        let attribution = self.reviewer.who(file, &file.units, self.era);
        let rank = |name: &str, probability| ranks.get(name).copied().filter(|_| probability >= MIN_PROBABILITY);
        let segments = attribution.segments.iter().map(|segment| Stretch {
            start_line: segment.start_line,
            end_line: segment.end_line,
            author: segment.name.as_ref().and_then(|name| rank(name, segment.probability)),
        });
        let mut stretches: Vec<_> = segments.collect();
        if stretches.is_empty() {
            let best = attribution.authors.first().filter(|best| best.gallery.is_none());
            let author = best.and_then(|best| rank(&best.name, best.probability));
            stretches.push(Stretch { start_line: first.start_line(), end_line: last.end_line(), author });
        }
        Some(Strip { path: file.path.clone(), stretches })
    }
}
