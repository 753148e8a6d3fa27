//! Telling that a file's author is none of the enrolled ones, when half the queries are by such authors.

use anyhow::Result;
use byline_engine::language::Language;
use ndarray::Array2;

use super::attribution::{TUNING_DRAWS, TUNING_SEED};
use super::draw::{Protocol, Setting};
use super::finalists::Jury;
use super::fusion::{Choice, Fusion};
use super::metrics::{Curve, Spread, ranks, share};
use super::table::Table;
use super::views::{Counts, NEIGHBOURS, Network, Scores, Views};
use super::{Experiment, dense, plot, progress};

const METHODS: [&str; 3] = ["char-CNN", "views fused", "n-gram centroid"];

/// What one method saw of one query.
struct Query {
    /// The best author's score, the runner-up's, and the mean of those behind the best.
    scores: [f32; 3],
    unknown: bool,
    best_is_author: bool,
}

/// The paper's setting is combined, with nine files; its authors write all three languages, as no set here does.
pub fn measure(experiment: &Experiment) -> Result<Table> {
    let header = ["Unknown authors, %", "Authors enrolled", "Precision", "Recall", "AUC", "All queries right"];
    let mut table = Table::new("Open world", &header);
    let mut curves = Vec::new();
    let protocols = [
        Protocol::new(Some(Language::Java), 9, Setting::Original),
        Protocol::new(Some(Language::Java), 9, Setting::Combined),
        Protocol::new(Some(Language::Python), 5, Setting::Original),
    ];
    for protocol in progress("Open world", &protocols).map(|&protocol| experiment.adapt(protocol)) {
        let draw = protocol.draw(experiment.measured.pool, 0).with_half_unknown(0);
        if draw.authors.is_empty() || draw.queries.is_empty() {
            continue;
        }
        let Some(jury) = experiment.juries.for_protocol(protocol) else { continue };
        let tuning = (0..TUNING_DRAWS)
            .map(|repeat| ask(experiment.tuning, &jury, protocol.relaxed().padded(), TUNING_SEED + repeat));
        let tuning: Vec<[Vec<Query>; 3]> = tuning.collect();
        let measured: Vec<_> =
            (0..experiment.repeats).map(|repeat| ask(experiment.measured, &jury, protocol, repeat)).collect();
        for (method, name) in METHODS.iter().enumerate() {
            let tuning = || tuning.iter().flat_map(|methods| &methods[method]);
            let choices: Vec<Choice> = tuning().map(|query| Choice::binary(&query.scores, query.unknown)).collect();
            let Some(strangeness) = Fusion::fit(&choices) else { continue };
            let scored = |query: &Query| (strangeness.score(&query.scores), query.unknown);
            let threshold = Curve::new(tuning().map(scored)).break_even().threshold;

            let repeats = || measured.iter().map(|methods| &methods[method]);
            let over_repeats = |figure: &dyn Fn(Curve) -> f64| {
                Spread::of(repeats().map(|queries| figure(Curve::new(queries.iter().map(scored)))))
            };
            let right = |query: &Query| if scored(query).0 >= threshold { query.unknown } else { query.best_is_author };
            let cells = [
                draw.authors.len().to_string(),
                over_repeats(&|curve| curve.at(threshold).precision).percent(),
                over_repeats(&|curve| curve.at(threshold).recall).percent(),
                over_repeats(&|curve| curve.auc()).decimals(3),
                Spread::of(repeats().map(|queries| share(queries.iter().map(right)))).percent(),
            ];
            table.push(format!("{}: {name}", protocol.name()), cells);
            if protocol.language == Some(Language::Java) {
                curves.push((
                    format!("{}: {name}", protocol.setting.name()),
                    Curve::new(repeats().flatten().map(scored)),
                ));
            }
        }
    }
    experiment.plot("open-world.svg", |path| plot::precision_recall(path, "Unknown Java authors", &curves))?;
    Ok(table)
}

fn ask(views: &Views, jury: &Jury, protocol: Protocol, seed: u64) -> [Vec<Query>; 3] {
    let mut draw = protocol.draw(views.pool, seed);
    // A threshold carries over only from validation authors with nearly as many files as the protocol asks for.
    let queries = draw.queries.iter().copied().zip(draw.truth.iter().copied());
    let well_known = |author: usize| draw.authors[author].len() + 1 >= protocol.files * 2 / 3;
    (draw.queries, draw.truth) = queries.filter(|(_, author)| author.is_some_and(well_known)).unzip();
    let draw = draw.with_half_unknown(seed);
    if draw.authors.is_empty() {
        return Default::default();
    }
    let scores = Scores::new(views, &draw);
    let queries = |scores: &Array2<f32>| {
        let query = |(index, rank): (usize, usize)| {
            let best = dense::highest(scores.row(index).iter().copied(), NEIGHBOURS + 1);
            let scores = [best[0], dense::mean(&best[1..best.len().min(2)]), dense::mean(&best[1..])];
            Query { scores, unknown: draw.truth[index].is_none(), best_is_author: rank == 1 }
        };
        ranks(scores, &draw.truth).into_iter().enumerate().map(query).collect()
    };
    [
        queries(scores.nearest(Network::Characters)),
        queries(&jury.scores(&scores.evidence())),
        queries(scores.centroids(Counts::Grams)),
    ]
}
