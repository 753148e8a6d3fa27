//! Fits the networks in `voice::calibration`. Run it again whenever the models change.

use std::{collections::BTreeMap, fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    compare::{Work, copied::CopyFeatures, same_author},
    model::Models,
    syntax::Syntax,
    voice::{
        self,
        calibration::{Calibration, Networks},
        network::{Network, shares},
    },
};
use rand::prelude::*;
use rayon::prelude::*;

use super::{
    copy_sets,
    episodes::{Asked, Field},
    percent,
};
use crate::{
    corpus::{self, Record, Split},
    descent::{self, Decision, Shape},
    eval::table::Table,
};

const HIDDEN: usize = 12;
const RIDGE: f32 = 1e-3;

/// ConPlag's training pairs are few, so the copy score is a linear model, firmly held.
const COPY_SHAPE: Shape = Shape { hidden: 0, ignored: 0, ridge: 0.01 };

/// Training repositories used in each language, and units from each.
const SEEN_FIELDS: usize = 10;
const SEEN_UNITS: usize = 250;

/// Fits the calibration of known-author and `byline compare` to the models.
#[derive(clap::Args)]
pub struct Args {
    /// The folder of corpora
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Units mined from repositories
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    mined: Vec<PathBuf>,
    #[arg(long, value_name = "FILE", default_value = "models/galleries.json")]
    out: PathBuf,
}

pub fn run(args: Args, models: &Models) -> Result<()> {
    let fields = fields(&args, models)?;
    let rng = |index: usize| StdRng::seed_from_u64(index as u64);
    let asked: Vec<Vec<Asked>> =
        fields.par_iter().enumerate().map(|(at, field)| field.ask(&fields, &mut rng(at))).collect();
    let unseen = fields.par_iter().enumerate().filter(|(_, field)| !field.is_seen);
    let pairs: Vec<Decision> = unseen.flat_map_iter(|(at, field)| field.pair_up(&mut rng(at))).collect();

    let (mut people, mut kin, mut trials) = (Vec::new(), Vec::new(), Vec::new());
    for (field, asked) in fields.iter().zip(asked) {
        for Asked { person, kinship, enrolled, whole_file, largest } in asked {
            if field.is_contest && whole_file && largest {
                trials.push((field.language, enrolled, people.len()));
            }
            people.extend((!field.is_seen).then_some(person));
            kin.push(kinship);
        }
    }
    descent::balance(&mut kin);
    let networks = |portable: bool| {
        let shape = |scaled: usize| Shape { hidden: HIDDEN, ignored: if portable { scaled } else { 0 }, ridge: RIDGE };
        Networks {
            person: descent::fit(&people, shape(voice::MODEL_SCALED)),
            kinship: descent::fit(&kin, shape(voice::MODEL_SCALED)),
            same_author: descent::fit(&pairs, shape(same_author::MODEL_SCALED)),
        }
    };
    let (exact, portable) = rayon::join(|| networks(false), || networks(true));

    let header = ["Validation authors", "First", "At 0.5", "At 0.6", "At 0.7", "At 0.8", "At 0.9"];
    let mut table = Table::new("Right author named / someone named for a stranger", &header);
    for (name, network) in [("exact", &exact.person), ("portable", &portable.person)] {
        for same in trials.chunk_by(|a, b| a.0 == b.0) {
            let answers: Vec<_> =
                same.iter().map(|&(_, enrolled, at)| (enrolled, answer(network, &people[at]))).collect();
            let cell = |least: f32| {
                let right =
                    answers.iter().filter(|it| it.0).map(|(_, (probability, right))| *right && *probability >= least);
                format!("{} / {}", percent(right), percent(answers.iter().filter(|it| !it.0).map(|it| it.1.0 >= least)))
            };
            table.push(format!("{}, {name}", same[0].0), [0.0, 0.5, 0.6, 0.7, 0.8, 0.9].map(cell));
        }
    }
    println!("{table}");

    let calibration = Calibration { maker: voice::maker(models), exact, portable, copied: copied(&args)? };
    fs::write(&args.out, serde_json::to_string(&calibration)? + "\n")
        .with_context(|| format!("cannot write {}", args.out.display()))
}

/// The likeliest option's probability, and whether it is the right one.
fn answer(network: &Network, decision: &Decision) -> (f32, bool) {
    let shares = shares(&decision.options.iter().map(|option| network.log_odds(option)).collect::<Vec<_>>());
    let best = shares.into_iter().enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    (best.1, decision.right == Some(best.0))
}

fn fields(args: &Args, models: &Models) -> Result<Vec<Field>> {
    let contests = corpus::read_where(std::slice::from_ref(&args.data), |record| record.split == Split::Validation)?;
    let mined = corpus::read_where(&args.mined, |record| record.split != Split::Test)?;
    let mut groups: BTreeMap<_, Vec<Record>> = BTreeMap::new();
    for (is_contest, record) in contests.into_iter().map(|it| (true, it)).chain(mined.into_iter().map(|it| (false, it)))
    {
        groups
            .entry((record.language, is_contest, record.split == Split::Train, record.group.clone()))
            .or_default()
            .push(record);
    }
    let (mut fields, mut seen) = (Vec::new(), BTreeMap::new());
    for ((language, is_contest, is_seen, _), records) in groups {
        let taken: &mut usize = seen.entry(language).or_default();
        *taken += usize::from(is_seen);
        if !is_seen || *taken <= SEEN_FIELDS {
            let newest = if is_seen { records.len().saturating_sub(SEEN_UNITS) } else { 0 };
            fields.push(Field::new(&records[newest..], is_contest, is_seen, models)?);
        }
    }
    ensure!(fields.iter().any(|field| !field.is_seen), "the data has no validation authors");
    Ok(fields)
}

fn copied(args: &Args) -> Result<Network> {
    let mut decisions = Vec::new();
    for class in ["raw", "notemplate"]
        .map(|variant| copy_sets::conplag(&args.data, variant))
        .into_iter()
        .collect::<Result<Vec<_>>>()?
        .iter()
        .flatten()
    {
        let works =
            class.files.par_iter().map(|file| Ok(Work::new(&Syntax::parse(file.language, file.text.as_str())?)));
        let works: Vec<Work> = works.collect::<Result<_>>()?;
        let features = CopyFeatures::new(&works.iter().collect::<Vec<_>>(), &[]);
        for pair in class.pairs.iter().filter(|pair| pair.split == Split::Train) {
            decisions.push(Decision::yes_or_no(&features.row(pair.a)[pair.b - pair.a - 1], pair.copied));
        }
    }
    Ok(descent::fit(&decisions, COPY_SHAPE))
}
