//! The way in: a repository or plain folder, with its cache. Everything that does I/O for a verdict starts here.

mod profiles;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};

use crate::{
    git::Repository,
    index::Index,
    model::Models,
    scope::Scope,
    snapshot::{self, Files, Snapshot},
};

pub struct Project {
    root: PathBuf,
    repository: Option<Repository>,
    models: Arc<Models>,
    index: Index,
}

impl Project {
    /// The repository that holds `path`. Outside any, the folder that `path` is or lies in.
    pub fn open(path: &Path, models: Arc<Models>) -> Result<Self> {
        let path = path.canonicalize().with_context(|| path.display().to_string())?;
        Ok(match Repository::discover(&path)? {
            Some(repository) => {
                let index = Index::open(&repository.common_dir().canonicalize()?.join("byline"));
                Self::with_index(repository, index, models)
            }
            None => {
                let root = path.ancestors().find(|folder| folder.is_dir()).context("no such folder")?.to_owned();
                Self { root, repository: None, models, index: Index::in_memory() }
            }
        })
    }

    pub fn with_index(repository: Repository, index: Index, models: Arc<Models>) -> Self {
        Self { root: repository.root().to_owned(), repository: Some(repository), models, index }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_ref()
    }

    pub fn models(&self) -> &Arc<Models> {
        &self.models
    }

    pub fn index(&self) -> &Index {
        &self.index
    }

    /// A path on disk as the project names it, or `None` if it lies outside. The file need not exist.
    pub fn relative(&self, path: &Path) -> Option<String> {
        let path = std::path::absolute(path).ok()?;
        // Links are resolved in the folders but not in the file, which is then refused as a link.
        let (folder, resolved) =
            path.ancestors().filter(|folder| folder.is_dir()).find_map(|f| Some((f, f.canonicalize().ok()?)))?;
        snapshot::relative(&self.root, &resolved.join(path.strip_prefix(folder).ok()?))
    }

    /// The base of a plain check, or the work tree where there is no commit.
    pub fn default_base(&self) -> Result<Snapshot> {
        let base = self.repository.as_ref().map(Repository::default_base).transpose()?;
        Ok(base.flatten().map_or(Snapshot::WorkTree, Snapshot::Commit))
    }

    pub fn files(&self, snapshot: &Snapshot) -> Result<Files<'_>> {
        match (&self.repository, snapshot) {
            (Some(repository), Snapshot::Commit(commit)) => Files::of_commit(repository, commit),
            (Some(repository), Snapshot::WorkTree) => Files::of_work_tree(repository),
            (None, _) => Files::of_folder(&self.root),
        }
    }

    pub fn scope(&self, snapshot: &Snapshot) -> Result<Scope> {
        self.files(snapshot)?.scope()
    }
}
