//! `byline compare PATH...`

use std::{
    collections::HashSet,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, bail, ensure};
use byline_engine::{
    compare::{self, Comparison, Link, Pair, Passage, Submission},
    language::Language,
    skip::Skip,
    text,
};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use super::Global;
use crate::{
    exit::Exit,
    render::{
        html, json, message,
        style::{PLAIN, STRONG},
        table::{Column, table},
        words::{count, percent},
    },
};

/// The text lists every copied pair up to the first of these, and fills up to the second with the next most alike.
const MAX_PAIRS_SHOWN: usize = 100;
const MIN_PAIRS_SHOWN: usize = 10;
const MAX_PASSAGES_SHOWN: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Source files, or folders of submissions
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A file or folder of code that everyone was given, which then counts for nothing. Can be repeated
    #[arg(long, value_name = "PATH")]
    template: Vec<PathBuf>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// The most alike pairs, and the clusters
    #[default]
    Text,
    /// Every pair
    Json,
    /// One offline page, with copies side by side
    Html,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let mut seen = HashSet::new();
    let (templates, unreadable) = read(&args.template, &mut seen)?;
    if let Some((path, skip)) = unreadable.first() {
        bail!("the template {path}: {skip}");
    }
    ensure!(args.template.is_empty() || !templates.is_empty(), "the template has no C++, Java or Python file");
    let (submissions, mut skipped) = read(&args.paths, &mut seen)?;
    let models = global.models()?;
    let mut comparison = Comparison::new(submissions, &templates, &models)?;
    skipped.append(&mut comparison.skipped);
    comparison.skipped = skipped;
    comparison.skipped.iter().for_each(|(path, skip)| message::warning(&format!("{path}: {skip}")));
    ensure!(comparison.files.len() > 1, "comparing needs two different C++, Java or Python files");

    match args.format {
        Format::Text => super::print(&text(&comparison))?,
        Format::Html => super::print(&html::comparison(&comparison, &models)?)?,
        Format::Json => write_json(&mut BufWriter::new(io::stdout().lock()), &comparison)?,
    }
    Ok(if comparison.pairs[0].copied >= compare::COPIED { Exit::Findings } else { Exit::Success })
}

type Skipped = Vec<(String, Skip)>;

/// A file that is named twice, or is among those `seen`, would be a perfect copy of itself, so it is read once.
fn read(paths: &[PathBuf], seen: &mut HashSet<PathBuf>) -> Result<(Vec<Submission>, Skipped)> {
    for path in paths {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    }
    let mut paths = super::source_files(paths)?;
    paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    ensure!(paths.len() <= compare::MAX_FILES, "{} files are over the limit of {}", paths.len(), compare::MAX_FILES);
    Ok(paths.par_iter().partition_map(|path| {
        let shown = path.display().to_string();
        match Language::of_path(path)
            .ok_or(Skip::UnknownLanguage)
            .and_then(|language| Ok((language, text::read(path)?)))
        {
            Ok((language, text)) => rayon::iter::Either::Left(Submission { path: shown, language, text }),
            Err(skip) => rayon::iter::Either::Right((shown, skip)),
        }
    }))
}

fn text(comparison: &Comparison) -> String {
    let path = |file: u32| comparison.files[file as usize].path.clone();
    let copied = comparison.pairs.partition_point(|pair| pair.copied >= compare::COPIED);
    let shown = copied.clamp(MIN_PAIRS_SHOWN, MAX_PAIRS_SHOWN);
    let row = |pair: &Pair| {
        let passages = if pair.copied >= compare::COPIED { comparison.passages(pair) } else { Vec::new() };
        let lines = |Passage { a, b }: &Passage| format!("{}-{} = {}-{}", a.start(), a.end(), b.start(), b.end());
        let mut lines: Vec<_> = passages.iter().take(MAX_PASSAGES_SHOWN).map(lines).collect();
        lines.extend((passages.len() > MAX_PASSAGES_SHOWN).then(|| "...".into()));
        [format!("{:.2}", pair.copied), percent(pair.same_author.into()), path(pair.a), path(pair.b), lines.join(", ")]
    };
    let [a, b, lines] = ["file", "and file", "matching lines"].map(|title| Column::text(title, PLAIN));
    let columns = [Column::number("copied", STRONG), Column::number("same author", PLAIN), a, b, lines];
    let mut text = table(columns, comparison.pairs.iter().take(shown).map(row));
    for cluster in &comparison.clusters {
        let link = if cluster.link == Link::Copied { "share copied code" } else { "read like one author's" };
        text += &format!("\n{} {link}:\n", count(cluster.files.len(), "file"));
        text += &table([Column::text("", PLAIN)], cluster.files.iter().map(|&file| [path(file)]));
    }
    let (files, pairs) = (count(comparison.files.len(), "file"), count(comparison.pairs.len(), "pair"));
    let rest = if comparison.pairs.len() > shown { " --format json lists every pair." } else { "" };
    text + &format!("\n{files}, {pairs}: {copied} with a copy score of {} or more.{rest}\n", compare::COPIED)
}

fn write_json(out: &mut impl Write, comparison: &Comparison) -> Result<()> {
    #[derive(Serialize)]
    struct Named<'a> {
        a: &'a str,
        b: &'a str,
        same_author: f32,
        copied: f32,
    }
    let path = |file: &u32| comparison.files[*file as usize].path.as_str();
    let named = |Pair { a, b, same_author, copied }: &Pair| Named {
        a: path(a),
        b: path(b),
        same_author: *same_author,
        copied: *copied,
    };
    let cluster = |it: &compare::Cluster| serde_json::json!({"link": it.link, "files": it.files.iter().map(path).collect::<Vec<_>>()});
    let skip = |(path, skip): &(String, Skip)| serde_json::json!({"path": path, "reason": skip.to_string()});

    // Millions of pairs are written as they are named, never held as JSON.
    write!(out, "{{\"pairs\":")?;
    json::serializer(&mut *out).collect_seq(comparison.pairs.iter().map(named)).map_err(io::Error::from)?;
    let clusters: serde_json::Value = comparison.clusters.iter().map(cluster).collect();
    let skipped: serde_json::Value = comparison.skipped.iter().map(skip).collect();
    writeln!(out, "{}", json::escaped(&format!(",\"clusters\":{clusters},\"skipped\":{skipped}}}")))?;
    Ok(out.flush()?)
}
