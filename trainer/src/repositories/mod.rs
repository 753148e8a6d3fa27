//! Lists of git repositories, such as `models/repositories.tsv`, and what the trainer takes from them.

pub mod counts;
pub mod foreign;
pub mod mine;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    git::{Commit, ObjectId, Repository, Signature},
    history::identity,
    index::Index,
    language::Language,
    model::Models,
    project::Project,
    scope,
    snapshot::Files,
    text,
};
use rand::prelude::*;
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
        // A failed clone leaves a plain folder, which must not stand for the repository around it.
        let (found, folder) = (Repository::discover(&self.folder)?, self.folder.canonicalize()?);
        let repository = found.filter(|found| found.root() == folder).context("not a git repository")?;
        let revision = self.commit.as_deref().unwrap_or("HEAD");
        let tip = repository.resolve(revision)?.with_context(|| format!("the clone has no commit {revision}"))?;
        Ok((repository, tip))
    }

    /// With its index kept in the `cache` folder, or else in memory: the clone is never written to.
    pub fn project(&self, cache: Option<&Path>, models: &Arc<Models>) -> Result<(Project, ObjectId)> {
        let (repository, tip) = self.open()?;
        let index = match cache {
            Some(cache) => {
                std::fs::create_dir_all(cache).with_context(|| cache.display().to_string())?;
                Index::open(&cache.canonicalize()?.join(self.file_stem()))
            }
            None => Index::in_memory(),
        };
        Ok((Project::with_index(repository, index, models.clone()), tip))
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

/// The path and text of a snapshot's own files in one language, in an order that is a fair draw, up to `bytes` in all.
pub fn draw_files(
    files: &Files,
    language: Language,
    bytes: usize,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, String)>> {
    let scope = files.scope()?;
    let mut paths: Vec<_> = files
        .list()
        .iter()
        .map(|file| &file.path)
        .filter(|path| scope.admits(path) == Ok(language) && wanted(path))
        .collect();
    paths.shuffle(&mut StdRng::seed_from_u64(0));
    let (mut drawn, mut total) = (Vec::new(), 0);
    for path in paths {
        // One huge file would be most of the draw.
        if let Some(Ok(text)) = files.read(path)?
            && text.len() < bytes / 10
            && !scope::generated(&text)
        {
            total += text.len();
            drawn.push((path.clone(), text));
        }
        if total >= bytes {
            break;
        }
    }
    Ok(drawn)
}
