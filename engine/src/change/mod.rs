//! A change as texts before and after, whether it comes from commits, the work tree or a patch.

mod added;
mod lines;

use anyhow::Result;
use rustc_hash::FxHashSet;

pub use self::{
    added::{added_pieces, added_units, hunk_units},
    lines::{Comparison, Removed},
};
use crate::{
    git::{Blobs, Edit, ObjectId},
    language::Language,
    scope::{self, Scope},
    skip::Skip,
};

#[derive(Clone, Debug, Default)]
pub struct Change {
    pub files: Vec<FileChange>,
    pub skipped: Vec<(String, Skip)>,
    /// New files that are among `skipped` only because they say that they are generated.
    pub self_declared: Vec<FileChange>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    pub language: Language,
    pub old: Option<String>,
    pub new: Option<String>,
}

/// One side of a file's change: absent, unreadable, or its text.
pub type Version = Option<Result<String, Skip>>;

impl Change {
    pub fn from_edits(blobs: &Blobs, edits: &[Edit], scope: &Scope) -> Result<Self> {
        let read = |id: &Option<ObjectId>| id.as_ref().map(|id| blobs.text(id)).transpose();
        let deleted: FxHashSet<_> = edits.iter().filter(|edit| edit.new.is_none()).map(|edit| &edit.old).collect();
        let created = edits.iter().filter(|edit| edit.old.is_none() && deleted.contains(&edit.new));
        let renamed: FxHashSet<_> = created.map(|edit| &edit.new).collect();
        let mut change = Self::default();
        for edit in edits {
            let only_renamed = match edit {
                Edit { old: None, new: id, .. } | Edit { old: id, new: None, .. } => renamed.contains(id),
                _ => false,
            };
            if !only_renamed {
                change.add(&edit.path, scope, || Ok((read(&edit.old)?, read(&edit.new)?)))?;
            }
        }
        Ok(change)
    }

    /// Takes in one path, or records why not. `read` gives its old and new versions, and is called only if needed.
    pub fn add(&mut self, path: &str, scope: &Scope, read: impl FnOnce() -> Result<(Version, Version)>) -> Result<()> {
        let file = match scope.admits(path) {
            Ok(language) => FileChange::new(path, language, read()?),
            Err(skip) => Err(skip),
        };
        match file {
            Ok(file) if file.is_generated() => {
                self.skipped.push((path.into(), Skip::Generated));
                self.self_declared.extend(file.old.is_none().then_some(file));
            }
            Ok(file) if file.old != file.new => self.files.push(file),
            Ok(_) | Err(Skip::UnknownLanguage) => {}
            Err(skip) => self.skipped.push((path.into(), skip)),
        }
        Ok(())
    }

    pub fn comparisons(&self) -> Vec<Comparison<'_>> {
        self.files.iter().map(FileChange::comparison).collect()
    }
}

impl FileChange {
    fn new(path: &str, language: Language, (old, new): (Version, Version)) -> Result<Self, Skip> {
        let new = new.transpose()?;
        let old = match old {
            // Without the old text, everything would seem to be added.
            Some(Err(Skip::MissingObject)) => return Err(Skip::MissingObject),
            old => old.and_then(Result::ok),
        };
        Ok(Self { path: path.into(), language, old, new })
    }

    /// Adding a notice to a hand-written file does not take it out of review.
    fn is_generated(&self) -> bool {
        let mut texts = self.old.iter().chain(&self.new).peekable();
        texts.peek().is_some() && texts.all(|text| scope::generated(text))
    }

    pub fn comparison(&self) -> Comparison<'_> {
        Comparison::new(self.old.as_deref().unwrap_or_default(), self.new.as_deref().unwrap_or_default())
    }
}
