//! The data sets of copies with ground truth, as labelled pairs within each task's submissions.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result};
use byline_engine::{compare::Submission, language::Language, text};
use serde::Deserialize;

use crate::corpus::Split;

/// Every field that any of the sets has.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Row {
    pub id: String,
    pub task: String,
    pub text: String,
    /// The `id` of the file that this one rewrites.
    pub original: String,
    kind: String,
    pairs: Vec<Partner>,
}

#[derive(Clone, Deserialize)]
struct Partner {
    other: String,
    plagiarised: bool,
    split: Split,
}

/// One task's submissions, which are compared together.
pub struct Class {
    pub files: Vec<Submission>,
    pub pairs: Vec<Labelled>,
}

/// `a` is the lesser index.
pub struct Labelled {
    pub a: usize,
    pub b: usize,
    pub copied: bool,
    pub split: Split,
}

pub fn rows(data: &Path, name: &str) -> Result<Vec<Row>> {
    let path = data.join(format!("{name}.jsonl.zst"));
    let read = || -> Result<Vec<Row>> {
        let lines = BufReader::new(zstd::Decoder::new(File::open(&path)?)?).lines();
        let row = |row: Row| Row { text: text::normalise(&row.text), ..row };
        lines.map(|line| Ok(row(serde_json::from_str(&line?)?))).collect()
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `variant` is `raw` or `notemplate`.
pub fn conplag(data: &Path, variant: &str) -> Result<Vec<Class>> {
    let label =
        |a: &Row, b: &Row| a.pairs.iter().find(|pair| pair.other == b.id).map(|pair| (pair.plagiarised, pair.split));
    Ok(classes(rows(data, &format!("plag_conplag_{variant}"))?, label))
}

/// Each original against every other file of its task.
pub fn ir_plag(data: &Path) -> Result<Vec<Class>> {
    let label = |a: &Row, b: &Row| {
        let kinds = [a.kind.as_str(), b.kind.as_str()];
        kinds.contains(&"original").then_some((kinds.contains(&"plagiarized"), Split::Test))
    };
    Ok(classes(rows(data, "plag_irplag")?, label))
}

pub fn classes(rows: Vec<Row>, label: impl Fn(&Row, &Row) -> Option<(bool, Split)>) -> Vec<Class> {
    let mut tasks: BTreeMap<String, Vec<Row>> = BTreeMap::new();
    rows.into_iter().for_each(|row| tasks.entry(row.task.clone()).or_default().push(row));
    let class = |rows: Vec<Row>| {
        let all = (0..rows.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let pairs = all
            .filter_map(|(a, b)| label(&rows[a], &rows[b]).map(|(copied, split)| Labelled { a, b, copied, split }))
            .collect();
        let files = rows.into_iter().map(|row| Submission { path: row.id, language: Language::Java, text: row.text });
        Class { files: files.collect(), pairs }
    };
    tasks.into_values().map(class).collect()
}
