//! Whether two files by unseen authors share one: the FDR paper's experiment.

use anyhow::Result;
use byline_engine::language::Language;
use ndarray::Array2;
use rand::prelude::*;

use super::attribution::{TUNING_DRAWS, TUNING_SEED};
use super::draw::Setting;
use super::fusion::{Choice, Fusion};
use super::metrics::{Curve, Spread};
use super::pool::{Pool, Sample};
use super::sparse::{self, Rarity};
use super::table::Table;
use super::views::{Counts, NEIGHBOURS, Network, Views};
use super::{Experiment, dense, plot, progress};
use crate::corpus::Split;

const AUTHORS: usize = 43;
const FILES: usize = 8;
/// No Python author outside `test` has more.
const VALIDATION_FILES: usize = 4;
/// Enough training files for rare n-grams to be told from common ones.
const COHORT: usize = 1000;

/// The files of a few authors, of which every pair is judged.
pub struct Panel {
    pub samples: Vec<Sample>,
    pub files_each: usize,
}

impl Panel {
    /// Draws from the authors of `split`. `None` if fewer than two have enough files.
    pub fn draw(pool: &Pool, split: Split, language: Language, setting: Setting, seed: u64) -> Option<Panel> {
        let files_each = if split == Split::Test { FILES } else { VALIDATION_FILES };
        let mut rng = StdRng::seed_from_u64(seed);
        let mut authors = pool.gather(|r| r.language == language && r.split == split, |record| &record.author);
        authors.retain(|files| files.len() >= files_each);
        let mut samples = Vec::new();
        for files in authors.choose_multiple(&mut rng, AUTHORS) {
            samples.extend(files.choose_multiple(&mut rng, files_each).map(|&file| setting.sample(file, &mut rng)));
        }
        (authors.len() > 1).then_some(Panel { samples, files_each })
    }

    pub fn repeats(pool: &Pool, split: Split, language: Language, setting: Setting, count: u64) -> Vec<Panel> {
        (0..count).filter_map(|seed| Panel::draw(pool, split, language, setting, seed)).collect()
    }

    /// Each pair of samples, and whether they share an author.
    fn pairs(&self) -> impl Iterator<Item = ((usize, usize), bool)> {
        let pair = |a: usize, b: usize| ((a, b), a / self.files_each == b / self.files_each);
        (0..self.samples.len()).flat_map(move |a| (0..a).map(move |b| pair(a, b)))
    }

    pub fn scored(&self, similarities: &Array2<f32>) -> Vec<(f32, bool)> {
        self.pairs().map(|(pair, same)| (similarities[pair], same)).collect()
    }
}

/// The AUC over panels, and the curve of them all pooled.
pub fn summarise(panels: Vec<Vec<(f32, bool)>>) -> (Spread, Curve) {
    let aucs = panels.iter().map(|scored| Curve::new(scored.iter().copied()).auc());
    (Spread::of(aucs), Curve::new(panels.into_iter().flatten()))
}

/// Training files spread evenly over a pool.
pub fn cohort(pool: &Pool, language: Language, setting: Setting) -> Vec<Sample> {
    let files = pool.gather(|record| record.language == language && record.split == Split::Train, |_| ()).concat();
    let mut rng = StdRng::seed_from_u64(0);
    files.choose_multiple(&mut rng, COHORT).map(|&file| setting.sample(file, &mut rng)).collect()
}

pub fn measure(experiment: &Experiment) -> Result<Table> {
    let header = ["ROC AUC", "Char-CNN", "Views fused", "Product's units", "FDR", "N-grams"];
    let mut table = Table::new(format!("Zero-shot pairs of up to {AUTHORS} authors"), &header);
    let (measured, tuning) = (experiment.measured, experiment.tuning);
    let rows: Vec<_> =
        [Language::Python, Language::Java, Language::Cpp].iter().flat_map(|&l| Setting::ALL.map(|s| (l, s))).collect();
    for &(language, setting) in progress("Zero-shot", &rows) {
        let panels = Panel::repeats(measured.pool, experiment.split, language, setting, experiment.repeats);
        let cohort = cohort(tuning.pool, language, setting);
        let mut choices = Vec::new();
        let tuning_panel =
            |repeat| Panel::draw(tuning.pool, Split::Validation, language, setting, TUNING_SEED + repeat);
        for panel in (0..TUNING_DRAWS).filter(|_| !panels.is_empty()).filter_map(tuning_panel) {
            let evidence = evidence(tuning, &panel, tuning, &cohort);
            let choice = |(pair, same)| Choice::binary(&evidence.each_ref().map(|scores| scores[pair]), same);
            choices.extend(panel.pairs().map(choice));
        }
        let Some(fusion) = Fusion::fit(&choices) else { continue };

        let mut columns: [Vec<_>; 5] = Default::default();
        for panel in &panels {
            let evidence = evidence(measured, panel, tuning, &cohort);
            let units = measured.matrix(Network::Units, &panel.samples);
            let scores =
                [&evidence[0], &fusion.fuse(&evidence), &dense::cosines(&units, &units), &evidence[2], &evidence[4]];
            columns.iter_mut().zip(scores).for_each(|(column, scores)| column.push(panel.scored(scores)));
        }
        let columns = columns.map(summarise);
        let name = format!("{language}, {} files, {}", panels[0].files_each, setting.name());
        table.push(name, columns.iter().map(|(auc, _)| auc.decimals(3)));
        if (language, setting) == rows[0] {
            let curves: Vec<_> =
                header[1..].iter().zip(columns).map(|(name, (_, curve))| (name.to_string(), curve)).collect();
            experiment.plot("zero-shot.svg", |path| plot::roc(path, "Same Python author?", &curves))?;
        }
    }
    Ok(table)
}

/// For the char-CNN, FDR and n-grams in turn: each pair's cosine, then how near the two lie to the cohort's files.
/// A file in a common style is near many others by chance.
fn evidence(views: &Views, panel: &Panel, cohort_views: &Views, cohort: &[Sample]) -> [Array2<f32>; 6] {
    let crowding = |to_cohort: Array2<f32>| {
        let each = dense::closeness(&to_cohort, NEIGHBOURS);
        Array2::from_shape_fn((each.len(), each.len()), |(a, b)| each[a] + each[b])
    };
    let [characters, structure] =
        [Network::Characters, Network::Structure].map(|network| views.matrix(network, &panel.samples));
    let cohort_grams = cohort_views.counts(Counts::Grams, cohort);
    let rarity = Rarity::learn(&cohort_grams);
    let grams = rarity.weigh(&views.counts(Counts::Grams, &panel.samples));
    [
        dense::cosines(&characters, &characters),
        crowding(dense::cosines(&characters, &cohort_views.matrix(Network::Characters, cohort))),
        dense::cosines(&structure, &structure),
        crowding(dense::cosines(&structure, &cohort_views.matrix(Network::Structure, cohort))),
        sparse::products(&grams, &grams),
        crowding(sparse::products(&grams, &rarity.weigh(&cohort_grams))),
    ]
}
