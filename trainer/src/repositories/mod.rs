//! Lists of git repositories, such as `models/repositories.tsv`, and what the trainer takes from them.

pub mod mine;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    git::{Commit, ObjectId, Repository, Signature},
    history::identity,
    language::Language,
    text,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Learnt from by the networks and the public counts.
    #[default]
    Train,
    /// Learnt from by the fusion alone, which must see how the views behave on code new to them.
    Fusion,
    /// For tuning.
    Validation,
    /// For reporting. Nothing is learnt from these, nor from their authors elsewhere.
    Benchmark,
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// A tab-separated list with a header: `github` or `path`, and optionally `role`, `lang` and `commit`
    #[arg(long, value_name = "FILE")]
    pub repositories: PathBuf,
    /// The folder that holds the clones, each at its OWNER/NAME or path [default: the list's folder]
    #[arg(long, value_name = "DIR")]
    pub clones: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Listed {
    #[serde(default)]
    pub role: Role,
    /// Other languages in the repository are passed over.
    #[serde(default, rename = "lang")]
    pub language: Option<Language>,
    #[serde(rename = "github", alias = "path")]
    pub name: String,
    #[serde(default)]
    commit: Option<String>,
    #[serde(skip)]
    pub folder: PathBuf,
}

impl ListArgs {
    pub fn read(&self) -> Result<Vec<Listed>> {
        let shown = || self.repositories.display().to_string();
        let text = text::read(&self.repositories).with_context(shown)?;
        let clones = self.clones.as_deref().or(self.repositories.parent()).unwrap_or(Path::new("."));
        let mut format = csv::ReaderBuilder::new();
        format.delimiter(b'\t').trim(csv::Trim::All).comment(Some(b'#')).flexible(true);
        let rows = format.from_reader(text.as_bytes()).into_deserialize::<Listed>();
        rows.map(|row| row.map(|row| Listed { folder: clones.join(&row.name), ..row }).with_context(shown)).collect()
    }
}

impl Listed {
    pub fn open(&self) -> Result<(Repository, ObjectId)> {
        ensure!(self.folder.is_dir(), "there is no clone at {}", self.folder.display());
        let repository = Repository::discover(&self.folder)?.context("not a git repository")?;
        let revision = self.commit.as_deref().unwrap_or("HEAD");
        let tip = repository.resolve(revision)?.with_context(|| format!("the clone has no commit {revision}"))?;
        Ok((repository, tip))
    }

    pub fn covers(&self, language: Language) -> bool {
        self.language.is_none_or(|only| only == language)
    }

    pub fn file_stem(&self) -> String {
        self.name.trim_matches(['/', '.']).replace(['/', '\\'], "+")
    }
}

/// Runs `work` on each repository in turn. One that fails is reported, and the rest go on.
pub fn each<'a, T>(
    listed: impl IntoIterator<Item = &'a Listed>,
    mut work: impl FnMut(&Listed) -> Result<T>,
) -> Result<Vec<T>> {
    let listed: Vec<_> = listed.into_iter().collect();
    let bar = indicatif::ProgressBar::new(listed.len() as u64);
    let mut results = Vec::new();
    for listed in bar.wrap_iter(listed.into_iter()) {
        match work(listed) {
            Ok(result) => results.push(result),
            Err(error) => bar.suspend(|| eprintln!("warning: {}: {error:#}", listed.name)),
        }
    }
    bar.finish_and_clear();
    ensure!(!results.is_empty(), "no listed repository could be used");
    Ok(results)
}

/// The people who have committed to a `benchmark` repository.
pub struct Reserved(FxHashSet<String>);

impl Reserved {
    pub fn of(list: &[Listed]) -> Result<Self> {
        let keys = |listed: &Listed| {
            let (repository, tip) = listed.open().with_context(|| listed.name.clone())?;
            let commits = repository.log(&[tip.as_str()], usize::MAX)?;
            let authors: FxHashSet<Signature> = commits.into_iter().map(|commit| commit.author).collect();
            Ok(authors.iter().flat_map(identity::keys).collect::<Vec<_>>())
        };
        let keys: Vec<_> = list.par_iter().filter(|l| l.role == Role::Benchmark).map(keys).collect::<Result<_>>()?;
        Ok(Self(keys.into_iter().flatten().collect()))
    }

    /// Which of `commits` are theirs, under any of their signatures.
    pub fn among(&self, commits: &[Commit], people: &identity::People) -> Vec<bool> {
        let signatures: FxHashSet<_> = commits.iter().map(|commit| &commit.author).collect();
        let known = signatures.iter().filter(|signature| identity::keys(signature).any(|key| self.0.contains(&key)));
        let reserved: FxHashSet<_> = known.map(|signature| people.identify(signature)).collect();
        let theirs: FxHashSet<_> = signatures.iter().filter(|s| reserved.contains(&people.identify(s))).collect();
        commits.iter().map(|commit| theirs.contains(&&commit.author)).collect()
    }
}
