//! Galleries of contest authors, and the files to ask them about.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use anyhow::Result;
use byline_engine::{
    change::Removed,
    finding::{Finding, Rule, Source},
    gallery::{
        Authorship, Clash, Enrolment, Galleries, Request, Shelf,
        format::{Content, File},
    },
    history::identity::People,
    language::Language,
    model::Models,
    progress::Silent,
    review::{Coverage, Reviewer, Subject},
    syntax::Syntax,
};
use rand::prelude::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{copy_sets, percent};
use crate::corpus::{self, Record, Split};

const AUTHORS: usize = 1_000;
const FILES_EACH: usize = 4;
const REWRITES: usize = 1_000;

pub struct Contest {
    pub enrolled: Vec<Record>,
    /// One file by each enrolled author, on a task that none of their enrolled files is on.
    pub unseen: Vec<Record>,
    /// One file by each of some authors who are not enrolled.
    pub strangers: Vec<Record>,
}

/// Measures how many machine rewrites are traced to their originals.
#[derive(clap::Args)]
pub struct Args {
    /// The folder of corpora
    #[arg(long, value_name = "DIR")]
    data: std::path::PathBuf,
}

impl Contest {
    pub fn draw(data: &Path, language: Language, split: Split) -> Result<Self> {
        let name = match (language, split) {
            (Language::Cpp, Split::Test) => "aisoco_cpp",
            (Language::Cpp, _) => "cf2019_cpp",
            (Language::Java, _) => "gcj2020_java",
            (Language::Python, _) => "gcj2016_python",
        };
        let mut authors: BTreeMap<String, Vec<Record>> = BTreeMap::new();
        for record in corpus::read_where(&[data.join(format!("{name}.jsonl.zst"))], |record| record.split == split)? {
            authors.entry(record.author.clone()).or_default().push(record);
        }
        let mut rng = StdRng::seed_from_u64(0);
        let mut authors: Vec<_> = authors.into_values().collect();
        authors.shuffle(&mut rng);
        // Validation authors have fewer files.
        let fewest = if split == Split::Test { FILES_EACH } else { 2 };
        let mut contest = Self { enrolled: Vec::new(), unseen: Vec::new(), strangers: Vec::new() };
        for mut files in authors {
            files.shuffle(&mut rng);
            let query = files.swap_remove(0);
            files.retain(|file| file.task != query.task || query.task.is_empty());
            if files.len() >= fewest && contest.unseen.len() < AUTHORS {
                contest.enrolled.extend(files.into_iter().take(FILES_EACH));
                contest.unseen.push(query);
            } else if contest.strangers.len() < AUTHORS {
                contest.strangers.push(query);
            }
        }
        // The gallery is brought up to size with training authors, who are never asked about.
        if split == Split::Validation {
            let padding = Self::draw(data, language, Split::Train)?.enrolled;
            let authors = padding.chunk_by(|a, b| a.author == b.author).take(AUTHORS - contest.unseen.len());
            contest.enrolled.extend(authors.flatten().cloned());
        }
        Ok(contest)
    }
}

/// Stores records as a gallery with a folder for each author.
pub fn enrol(shelf: &Shelf, name: &str, records: impl IntoIterator<Item = Record>) -> Result<()> {
    let file = |Record { id, author, language, text, .. }: Record| {
        let path = [author, id].map(|part| part.replace(['/', '\\', ':'], "-")).join("/");
        File { path, language, license: None, credits: Vec::new(), content: Content::Text(text) }
    };
    let request = Request { name: name.into(), source: name.into(), authorship: Authorship::ByFolder, license: None };
    shelf.add(Enrolment::of_texts(&request, records.into_iter().map(file).collect()), Clash::Replace)
}

/// For code outside any repository, against all that is on a shelf.
pub fn reviewer(shelf: Shelf, models: &Arc<Models>) -> Result<Reviewer> {
    let galleries = Galleries::open(shelf, Vec::new(), models.clone(), &Silent);
    anyhow::ensure!(galleries.problems().is_empty(), "{}", galleries.problems().join("\n"));
    let reviewer = Reviewer::new(Arc::default(), models.clone(), Default::default());
    Ok(reviewer.with_galleries(Arc::new(galleries), &People::default()))
}

/// What `byline check` finds when `text` takes the place of `base`, or is a new file.
pub fn check(reviewer: &Reviewer, language: Language, base: Option<&str>, text: &str) -> Result<Vec<Finding>> {
    let syntax = Syntax::parse(language, text)?;
    let review =
        reviewer.file(Subject { path: "", syntax: &syntax, base, coverage: Coverage::Added(&Removed::default()) })?;
    Ok(reviewer.conclude(&[review])?.findings)
}

pub fn sources(findings: &[Finding], rule: Rule) -> impl Iterator<Item = &Source> {
    findings.iter().filter(move |finding| finding.rule == rule).filter_map(|finding| finding.source.as_ref())
}

pub fn run(args: Args, models: &Arc<Models>) -> Result<()> {
    let originals =
        corpus::read_where(&[args.data.join("gcj2020_java.jsonl.zst")], |record| record.split == Split::Test)?;
    let originals: FxHashMap<&str, &Record> = originals.iter().map(|record| (record.id.as_str(), record)).collect();
    let rewrites = copy_sets::rows(&args.data, "rewritten_gcj2020_java_gpt4o")?;
    let pairs: Vec<_> = rewrites.iter().filter_map(|row| Some((row, *originals.get(row.original.as_str())?))).collect();

    let home = tempfile::tempdir()?;
    enrol(&Shelf::at(home.path()), "originals", pairs.iter().map(|pair| pair.1.clone()))?;
    let reviewer = reviewer(Shelf::at(home.path()), models)?;
    let asked: Vec<_> = pairs.choose_multiple(&mut StdRng::seed_from_u64(0), REWRITES).collect();
    let trace = |(rewrite, original): &&(&copy_sets::Row, &Record)| {
        let findings = check(&reviewer, Language::Java, None, &rewrite.text)?;
        let files = || sources(&findings, Rule::CopiedCode).filter_map(|source| source.path.as_ref()?.split_once('/'));
        let same_task = |(author, id): (&str, &str)| author == original.author && originals[id].task == original.task;
        let named =
            sources(&findings, Rule::KnownAuthor).any(|source| source.author.as_ref() == Some(&original.author));
        Ok([files().any(|(_, id)| id == original.id), files().any(same_task), named || files().any(same_task)])
    };
    let traced: Vec<[bool; 3]> = asked.par_iter().map(trace).collect::<Result<_>>()?;
    let [file, task, either] = [0, 1, 2].map(|at| percent(traced.iter().map(|outcome| outcome[at])));
    println!("Of {} GPT-4o rewrites, with {} originals enrolled:", asked.len(), pairs.len());
    println!("{file} traced to the very file, {task} to it or a resubmission of it, {either} to that or its author");
    Ok(())
}
