//! The way in: a repository or plain folder, with its cache. Everything that does I/O for a verdict starts here.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use anyhow::{Context, Result};

use crate::{
    git::{ObjectId, Repository},
    index::Index,
    model::Models,
    profile::{Builder, Depth, Profile},
    progress::Progress,
    scope::Scope,
    snapshot::{self, Files, Snapshot},
};

/// Enough for a few branches at once. Each takes some megabytes.
const PROFILES_KEPT: usize = 6;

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

    /// From the index if it is there. Otherwise it is built, reading only the commits and files that are new to it.
    pub fn profile(
        &self,
        base: &Snapshot,
        scope: &Scope,
        depth: Depth,
        progress: &dyn Progress,
    ) -> Result<Arc<Profile>> {
        if let Some(profile) = self.stored_profile(base, scope, depth) {
            return Ok(profile);
        }
        let files = self.files(base)?;
        let builder = self.builder(&files, base, scope, progress);
        let Some((_, commit)) = builder.base else { return Ok(Arc::new(builder.build(depth, None)?)) };
        let earlier = self.index.latest::<Stored<Profile>>("profile", &self.prefix(scope));
        let profile = builder.build(depth, earlier.map(|(_, profile)| Arc::new(profile)))?;
        self.index.put("profile", [(self.key(commit, scope, depth), (self.last_fetch(), &profile))]);
        self.index.keep_latest("profile", PROFILES_KEPT);
        Ok(Arc::new(profile))
    }

    /// The profile of exactly this depth, if the index has it.
    pub fn stored_profile(&self, base: &Snapshot, scope: &Scope, depth: Depth) -> Option<Arc<Profile>> {
        let Snapshot::Commit(commit) = base else { return None };
        let (fetched, profile): Stored<Profile> = self.index.get("profile", &self.key(commit, scope, depth))?;
        let complete = profile.missing.is_empty() && !profile.shallow;
        (complete || fetched == self.last_fetch()).then(|| Arc::new(profile))
    }

    /// Whether the index has some profile to build on.
    pub fn has_profile(&self, scope: &Scope) -> bool {
        self.index.latest::<()>("profile", &self.prefix(scope)).is_some()
    }

    /// For building a profile that is not stored. `files` must be those of `base`.
    pub fn builder<'a>(
        &'a self,
        files: &'a Files,
        base: &'a Snapshot,
        scope: &'a Scope,
        progress: &'a dyn Progress,
    ) -> Builder<'a> {
        let base = match base {
            Snapshot::Commit(commit) => self.repository.as_ref().map(|repository| (repository, commit)),
            Snapshot::WorkTree => None,
        };
        Builder { files, base, scope, index: &self.index, models: &self.models, progress, observer: None }
    }

    fn prefix(&self, scope: &Scope) -> String {
        format!("{:x} {:x} {:x}: ", scope.key(), self.models.hash(), self.models.fusion().hash())
    }

    fn key(&self, commit: &ObjectId, scope: &Scope, depth: Depth) -> String {
        format!("{}{depth:?} {commit}", self.prefix(scope))
    }

    /// Changes when objects arrive, which may fill a profile's gaps.
    fn last_fetch(&self) -> [Option<SystemTime>; 2] {
        let modified = |name| self.repository.as_ref()?.common_dir().join(name).metadata().ok()?.modified().ok();
        ["objects/pack", "shallow"].map(modified)
    }
}

type Stored<P> = ([Option<SystemTime>; 2], P);
