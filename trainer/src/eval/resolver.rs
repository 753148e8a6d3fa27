//! The FDR paper's comparisons, on networks trained here by its recipe on the Python training authors.

use anyhow::Result;
use byline_engine::language::Language;
use byline_engine::model::{Bigrams, Fdr, Layers};
use byline_engine::syntax::Syntax;
use ndarray::Array2;

use super::dense::{self, Components};
use super::draw::Setting;
use super::metrics::{Curve, Spread};
use super::pool::{Pool, Sample, View, stack};
use super::table::Table;
use super::zero_shot::{self, Panel, summarise};
use super::{Experiment, plot, sparse};
use crate::corpus::{Record, Split};
use crate::train::{Loss, Recipe, train_fdr};

/// The paper's best.
const PCA_DIMENSIONS: usize = 300;
/// Cosines depend on the subspace alone, which settles long before its axes do.
const PCA_ITERATIONS: usize = 3;
const VOCABULARIES: [usize; 6] = [500, 1000, 2000, 4000, 8000, 10_000];
const KINDS: [(Bigrams, &str); 2] = [(Bigrams::Nested, "NB"), (Bigrams::VariableIndependent, "VINB")];

fn train(experiment: &Experiment, bigrams: Bigrams, change: impl Fn(&mut Recipe)) -> Result<Fdr> {
    let wanted = |record: &&Record| record.language == Language::Python && record.split == Split::Train;
    let records: Vec<Record> = experiment.tuning.pool.records.iter().filter(wanted).cloned().collect();
    let mut recipe = Recipe { bigrams, ..Recipe::fdr_paper() };
    recipe.steps = experiment.fdr_steps.unwrap_or(recipe.steps);
    change(&mut recipe);
    train_fdr(&records, &recipe)
}

fn layers<'a>(pool: &'a Pool, network: &'a Fdr) -> View<'a, Option<Layers>> {
    View::new(pool, |language, text| network.layers(&Syntax::parse(language, text).ok()?).ok())
}

fn layer(view: &View<Option<Layers>>, samples: &[Sample], pick: impl Fn(&Layers) -> Vec<f32>) -> Array2<f32> {
    stack(&view.of(samples).iter().map(|layers| layers.as_ref().map_or_else(Vec::new, &pick)).collect::<Vec<_>>())
}

fn judge(panels: &[Panel], similarities: impl Fn(&[Sample]) -> Array2<f32>) -> (Spread, Curve) {
    summarise(panels.iter().map(|panel| panel.scored(&similarities(&panel.samples))).collect())
}

fn cosines(rows: Array2<f32>) -> Array2<f32> {
    let rows = dense::normalised(rows);
    dense::cosines(&rows, &rows)
}

/// Each layer of the classifier, beside raw frequencies, all bigrams, PCA and a Siamese network.
pub fn baselines(experiment: &Experiment) -> Result<Table> {
    let header = ["ROC AUC", "Final", "Intermediate", "Primary (raw frequencies)", "All bigrams", "PCA", "Siamese"];
    let mut table = Table::new("FDR by the paper's recipe, zero-shot on Python", &header);
    let pool = experiment.measured.pool;
    let panels = |setting| Panel::repeats(pool, experiment.split, Language::Python, setting, experiment.repeats);
    if panels(Setting::Original).is_empty() {
        return Ok(table);
    }
    for (bigrams, kind) in KINDS {
        let classifier = train(experiment, bigrams, |_| {})?;
        let siamese = train(experiment, bigrams, |recipe| recipe.loss = Loss::Siamese)?;
        let primary = |layers: &Layers| {
            let mut row = vec![0.0; classifier.vocabulary().len()];
            layers.primary.iter().for_each(|&(column, value)| row[column as usize] = value);
            row
        };
        let cohort = zero_shot::cohort(experiment.tuning.pool, Language::Python, Setting::Original);
        let training = layer(&layers(experiment.tuning.pool, &classifier), &cohort, primary);
        let components = Components::fit(&training, PCA_DIMENSIONS, PCA_ITERATIONS);
        let (classified, twinned) = (layers(pool, &classifier), layers(pool, &siamese));
        let all = View::new(pool, |language, text| {
            let hashes = Syntax::parse(language, text).map(|syntax| bigrams.of(&syntax)).unwrap_or_default();
            sparse::normalised(sparse::damped_counts(hashes))
        });
        for setting in [Setting::Original, Setting::Obfuscated] {
            let panels = panels(setting);
            let columns = [
                judge(&panels, |samples| cosines(layer(&classified, samples, |layers| layers.last.clone()))),
                judge(&panels, |samples| cosines(layer(&classified, samples, |layers| layers.intermediate.clone()))),
                judge(&panels, |samples| cosines(layer(&classified, samples, primary))),
                judge(&panels, |samples| sparse::products(&all.of(samples), &all.of(samples))),
                judge(&panels, |samples| cosines(components.project(&layer(&classified, samples, primary)))),
                judge(&panels, |samples| cosines(layer(&twinned, samples, |layers| layers.last.clone()))),
            ];
            let name = format!("{kind}, {}", setting.name());
            table.push(&name, columns.iter().map(|(auc, _)| auc.decimals(3)));
            let curves: Vec<_> =
                header[1..].iter().zip(columns).map(|(name, (_, curve))| (name.to_string(), curve)).collect();
            let file = format!("fdr-{}-{}.svg", kind.to_lowercase(), setting.name());
            experiment.plot(&file, |path| plot::roc(path, &name, &curves))?;
        }
    }
    Ok(table)
}

/// The sweep chooses a setting, so it runs on validation authors whichever split is measured.
pub fn vocabulary_sweep(experiment: &Experiment) -> Result<Table> {
    let mut table =
        Table::new("FDR's vocabulary, zero-shot AUC on Python validation authors", &["Bigrams", "NB", "VINB"]);
    let pool = experiment.tuning.pool;
    let panels = Panel::repeats(pool, Split::Validation, Language::Python, Setting::Original, experiment.repeats);
    for size in VOCABULARIES.into_iter().filter(|_| !panels.is_empty()) {
        let mut cells = Vec::new();
        for (bigrams, _) in KINDS {
            let network = train(experiment, bigrams, |recipe| recipe.vocabulary = size)?;
            let view = layers(pool, &network);
            cells.push(
                judge(&panels, |samples| cosines(layer(&view, samples, |layers| layers.last.clone()))).0.decimals(3),
            );
        }
        table.push(size.to_string(), cells);
    }
    Ok(table)
}
