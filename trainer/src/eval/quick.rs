//! A few seconds' worth of validation figures for one network, to compare training recipes by.

use std::path::PathBuf;

use anyhow::Result;
use byline_engine::language::Language;
use byline_engine::model::Embedding;

use super::dense::{self, Metric};
use super::draw::{Draw, Protocol, Setting};
use super::metrics::{Spread, ranks, top};
use super::pool::{Embeddings, Pool, View};
use super::repositories::{self, Scorer};
use super::zero_shot::{Panel, summarise};
use super::{MIN_CHARACTERS, is_long_enough, sparse, views};
use crate::corpus::{self, Record, Split};

const REPEATS: u64 = 10;
/// With few files enrolled, a few hundred authors are as hard to tell apart as thousands with more.
const FILES: usize = 3;

/// Validation data, read once for any number of networks.
pub struct Validation {
    contests: Pool,
    repositories: Pool,
}

/// Named figures, each from 0 to 1, higher being better.
pub type Figures = Vec<(String, f64)>;

impl Validation {
    /// Keeps the `validation` records: whole files from `contests`, and mined units from `repositories`.
    pub fn read(contests: &[PathBuf], repositories: &[PathBuf]) -> Result<Validation> {
        let held_out = |record: &Record| record.split == Split::Validation;
        Ok(Validation::new(corpus::read_where(contests, held_out)?, corpus::read_where(repositories, held_out)?))
    }

    /// From `validation` records that are already read.
    pub fn new(mut contests: Vec<Record>, repositories: Vec<Record>) -> Validation {
        contests.retain(|record| is_long_enough(record, MIN_CHARACTERS));
        Validation { contests: Pool::new(contests), repositories: Pool::new(repositories) }
    }

    /// Figures that the data is too small for are left out.
    pub fn measure(&self, embed: impl Fn(Language, &str) -> Option<Embedding> + Sync) -> Figures {
        let embed = |language, text: &str| views::vector(embed(language, text));
        let mut figures = self.on_contests(&View::new(&self.contests, embed));
        figures.extend(self.on_repositories(&Scorer::Network(&View::new(&self.repositories, embed))));
        figures
    }

    /// The repository figures of n-gram TF-IDF, which needs no training.
    pub fn baseline(&self) -> Figures {
        self.on_repositories(&Scorer::Grams(&View::new(&self.repositories, |_, text| sparse::grams(text))))
    }

    fn on_contests(&self, view: &Embeddings) -> Figures {
        let protocol = |language, setting| Protocol::new(Some(language), FILES, setting);
        let protocols = [
            ("Python", protocol(Language::Python, Setting::Original)),
            ("Java", protocol(Language::Java, Setting::Original)),
            ("Java strict", protocol(Language::Java, Setting::Original).strict()),
            ("C++", protocol(Language::Cpp, Setting::Original)),
            ("Java obfuscated", protocol(Language::Java, Setting::Obfuscated)),
            ("Java combined", protocol(Language::Java, Setting::Combined)),
        ];
        let mut figures = Figures::new();
        for (name, protocol) in protocols {
            let draws =
                (0..REPEATS).map(|seed| protocol.draw(&self.contests, seed)).filter(|draw| draw.authors.len() > 1);
            let accuracies = draws.map(|draw: Draw| {
                let (queries, gallery) = (view.matrix(&draw.queries), view.matrix(&draw.gallery));
                top(1, &ranks(&dense::nearest(Metric::Cosine, &queries, &gallery, &draw.authors), &draw.truth))
            });
            figures.push((format!("{name} top-1"), Spread::of(accuracies).mean));
        }
        for setting in [Setting::Original, Setting::Obfuscated] {
            let scored = |panel: &Panel| {
                let files = view.matrix(&panel.samples);
                panel.scored(&dense::cosines(&files, &files))
            };
            let panels = Panel::repeats(&self.contests, Split::Validation, Language::Python, setting, REPEATS);
            figures.push((
                format!("Python {} AUC", setting.name()),
                summarise(panels.iter().map(scored).collect()).0.mean,
            ));
        }
        figures.retain(|(_, figure)| figure.is_finite());
        figures
    }

    fn on_repositories(&self, scorer: &Scorer) -> Figures {
        let Some(found) = repositories::measure(&self.repositories, scorer) else { return Figures::new() };
        let figures = [
            (format!("Foreign code AUC in {} repositories", found.repositories), found.foreign_auc),
            ("Foreign code caught at 1%".to_owned(), found.foreign_caught),
            ("Author in a repository top-1".to_owned(), found.author_top1),
        ];
        figures.into_iter().filter(|(_, figure)| figure.is_finite()).collect()
    }
}
