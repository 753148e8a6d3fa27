//! A project's files as of one commit, or as they are on disk.

use std::path::Path;

use anyhow::{Context, Result};
use rayon::prelude::*;

pub use crate::disk::{read_inside, relative, replace_at_root};
use crate::{
    disk,
    git::{Blobs, ObjectId, Repository},
    scope::Scope,
    settings::{self, Settings},
    skip::Skip,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Snapshot {
    Commit(ObjectId),
    WorkTree,
}

/// A snapshot, listed and ready to read. Holding one keeps git processes open.
pub struct Files<'a> {
    root: &'a Path,
    blobs: Option<Blobs<'a>>,
    /// Sorted by path.
    list: Vec<File>,
}

#[derive(Clone, Debug)]
pub struct File {
    /// Relative to the root, with forward slashes.
    pub path: String,
    /// `None` in the work tree.
    pub id: Option<ObjectId>,
    link: bool,
}

impl<'a> Files<'a> {
    pub fn of_commit(repository: &'a Repository, commit: &ObjectId) -> Result<Self> {
        let entries = repository.tree(commit)?.into_iter();
        let list = entries.map(|entry| File { path: entry.path, id: Some(entry.id), link: entry.link }).collect();
        Ok(Self::sorted(repository.root(), Some(repository.blobs()), list))
    }

    /// Tracked files, and untracked ones that git does not ignore.
    pub fn of_work_tree(repository: &'a Repository) -> Result<Self> {
        let listing = repository.run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
        let list = String::from_utf8_lossy(&listing).split_terminator('\0').map(File::on_disk).collect();
        Ok(Self::sorted(repository.root(), None, list))
    }

    /// For a folder outside any repository. Hidden folders and what `.gitignore` names are passed over.
    pub fn of_folder(root: &'a Path) -> Result<Self> {
        Ok(Self::sorted(root, None, disk::walk(root).iter().map(|path| File::on_disk(path)).collect()))
    }

    fn sorted(root: &'a Path, blobs: Option<Blobs<'a>>, mut list: Vec<File>) -> Self {
        list.par_sort_by(|a, b| a.path.cmp(&b.path));
        // During a conflict, git lists a path once for each side.
        list.dedup_by(|a, b| a.path == b.path);
        Self { root, blobs, list }
    }

    pub fn list(&self) -> &[File] {
        &self.list
    }

    /// `None` in the work tree.
    pub fn blobs(&self) -> Option<&Blobs<'a>> {
        self.blobs.as_ref()
    }

    pub fn find(&self, path: &str) -> Option<&File> {
        self.list.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.list[at])
    }

    /// `None` if there is no such file, as when a tracked one has been deleted.
    pub fn read(&self, path: &str) -> Result<Option<Result<String, Skip>>> {
        let Some(file) = self.find(path) else { return Ok(None) };
        match (&self.blobs, &file.id) {
            _ if file.link => Ok(Some(Err(Skip::SymbolicLink))),
            (Some(blobs), Some(id)) => blobs.text(id).map(Some),
            _ => Ok(read_inside(self.root, path)),
        }
    }

    /// The text of one of the files that steer byline. One that is there but unreadable is an error.
    pub fn configuration(&self, path: &str) -> Result<Option<String>> {
        let text = if self.blobs.is_some() { self.read(path)? } else { read_inside(self.root, path) };
        text.transpose().with_context(|| path.to_owned())
    }

    /// From this snapshot's `byline.toml` and `.gitattributes` files.
    pub fn scope(&self) -> Result<Scope> {
        let settings = Settings::parse(&self.configuration(settings::FILE_NAME)?.unwrap_or_default())?;
        let mut attributes = Vec::new();
        for file in self.list.iter().filter(|file| file.path.rsplit('/').next() == Some(".gitattributes")) {
            attributes.extend(self.read(&file.path)?.and_then(Result::ok).map(|text| (file.path.clone(), text)));
        }
        Scope::new(settings, &attributes)
    }
}

impl File {
    fn on_disk(path: &str) -> Self {
        Self { path: path.into(), id: None, link: false }
    }
}
