//! How far apart the char-CNN puts one author's files, and different authors.

use anyhow::Result;
use byline_engine::language::Language;
use ndarray::{Array2, s};

use super::dense::{self, Components, Metric};
use super::draw::{Protocol, Setting};
use super::metrics::{Spread, share};
use super::table::Table;
use super::views::Network;
use super::zero_shot::Panel;
use super::{Experiment, plot};

/// Manhattan distances are slow, and this many authors already make 125,000 pairs.
const MAX_AUTHORS: usize = 500;
/// As in the FDR paper's map.
const MAPPED_AUTHORS: usize = 9;
/// The leading components of a few authors have similar variances, so they separate slowly.
const MAP_ITERATIONS: usize = 100;

/// As in the paper: the mean distance between an author's files, and the distances between authors' mean vectors.
pub fn measure(experiment: &Experiment) -> Result<Table> {
    let header = [
        "Manhattan distance",
        "Within an author",
        "Between authors' means",
        "Between authors' files",
        "Welch's t",
        "Authors tighter than the nearest two means",
    ];
    let mut table = Table::new("Distances", &header);
    let views = experiment.measured;
    for setting in [Setting::Original, Setting::Combined] {
        for language in Language::ALL {
            let protocol = Protocol { padded: false, ..experiment.adapt(Protocol::new(Some(language), 5, setting)) };
            let mut draw = protocol.draw(views.pool, 0);
            draw.authors.truncate(MAX_AUTHORS);
            let [_, _, .., last] = &draw.authors[..] else { continue };
            let files = views.matrix(Network::Outputs, &draw.gallery[..last.end]);
            let spread_of = |own: &std::ops::Range<usize>| {
                Spread::of(pair_distances(&files.slice(s![own.clone(), ..]).to_owned())).mean
            };
            let within: Vec<f64> = draw.authors.iter().map(spread_of).collect();
            let between = pair_distances(&dense::means(&files, &draw.authors));
            let firsts: Vec<usize> = draw.authors.iter().map(|own| own.start).collect();
            let across = pair_distances(&files.select(ndarray::Axis(0), &firsts));
            let nearest = between.iter().copied().fold(f64::MAX, f64::min);
            let mut cells =
                [&within, &between, &across].map(|all| Spread::of(all.iter().copied()).decimals(1)).to_vec();
            cells.push(format!("{:.0}", welch(&between, &within)));
            cells.push(format!("{:.0}%", 100.0 * share(within.iter().map(|&distance| distance < nearest))));
            table.push(protocol.name(), cells);
        }
    }
    let panel = |&language: &Language| Panel::draw(views.pool, experiment.split, language, Setting::Original, 0);
    if let Some(panel) = Language::ALL.iter().rev().find_map(panel) {
        let files = views
            .matrix(Network::Characters, &panel.samples[..panel.samples.len().min(MAPPED_AUTHORS * panel.files_each)]);
        let map = Components::fit(&files, 2, MAP_ITERATIONS).project(&files);
        experiment.plot("authors.svg", |path| plot::authors(path, &map, panel.files_each))?;
    }
    Ok(table)
}

fn pair_distances(rows: &Array2<f32>) -> Vec<f64> {
    let similarities = Metric::Manhattan.similarities(rows.view(), rows.view());
    similarities.indexed_iter().filter(|((a, b), _)| a < b).map(|(_, &similarity)| f64::from(-similarity)).collect()
}

fn welch(a: &[f64], b: &[f64]) -> f64 {
    let [(mean_a, error_a), (mean_b, error_b)] = [a, b].map(|values| {
        let spread = Spread::of(values.iter().copied());
        (spread.mean, spread.deviation.unwrap_or_default().powi(2) / values.len() as f64)
    });
    (mean_a - mean_b) / (error_a + error_b).sqrt()
}
