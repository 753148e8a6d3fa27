//! What one commit added, read through the same code that `byline check` runs on a patch.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    change::{self, Change, Comparison, FileChange, Removed},
    git::{Blobs, Edit},
    language::Language,
    scope::{self, Scope},
    skip::Skip,
    syntax::Syntax,
    unit::{self, Unit},
};

/// A commit that creates more source files than this is taken for an import from elsewhere.
const MAX_CREATED_FILES: usize = 25;

/// One that touches more than this is a sweep: a rename, a reformat or a migration.
const MAX_TOUCHED_FILES: usize = 100;

/// How closely to read a commit, and how many of its units to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// The very units that `byline check` would judge, and the lines that came and went.
    Exact(usize),
    /// Enough to learn from, several times quicker. See `change::hunk_units`.
    Quick(usize),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Addition {
    pub units: Vec<AddedUnit>,
    /// Newly written lines that are not blank.
    pub lines: usize,
    pub deltas: Vec<Delta>,
    /// Files whose content this clone lacks.
    pub missing: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddedUnit {
    pub path: String,
    pub new_file: bool,
    pub unit: Unit,
}

/// Taking `added` out of a profile's counts and putting `removed` back undoes a commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delta {
    pub language: Language,
    pub added: String,
    pub removed: String,
}

impl Addition {
    pub fn read(blobs: &Blobs, edits: &[Edit], scope: &Scope, effort: Effort) -> Result<Self> {
        let source: Vec<Edit> = edits.iter().filter(|edit| scope.admits(&edit.path).is_ok()).cloned().collect();
        let created = source.iter().filter(|edit| edit.old.is_none()).count();
        let deleted = source.iter().filter(|edit| edit.new.is_none()).count();
        let bulk = created > deleted + MAX_CREATED_FILES || source.len() > MAX_TOUCHED_FILES;
        let exact = matches!(effort, Effort::Exact(_));
        if bulk && !exact {
            return Ok(Self::default());
        }
        let change = Change::from_edits(blobs, &source, scope)?;
        let comparisons = change.comparisons();
        let missing = change.skipped.iter().filter(|(_, skip)| *skip == Skip::MissingObject);
        let mut addition = Self { missing: missing.map(|(path, _)| path.clone()).collect(), ..Self::default() };
        if exact {
            let files = change.files.iter().zip(&comparisons);
            addition.deltas = files.map(|(file, comparison)| Delta::new(file, comparison)).collect();
        }
        if !bulk {
            addition.take_units(&change, &comparisons, effort);
        }
        Ok(addition)
    }

    fn take_units(&mut self, change: &Change, comparisons: &[Comparison], effort: Effort) {
        let removed = Removed::of(comparisons);
        for (file, comparison) in change.files.iter().zip(comparisons) {
            let learnt = file.new.as_deref().filter(|text| scope::learnable(file.language, text).is_ok());
            let Some(text) = learnt else { continue };
            let fresh = comparison.fresh_lines(&removed);
            let (lines, bytes) = comparison.measure(&fresh);
            self.lines += lines;
            // Indentation is not in `bytes`, and can be a third of a unit.
            let units = match effort {
                _ if bytes < unit::MIN_CHARACTERS * 2 / 3 => continue,
                Effort::Quick(_) => change::hunk_units(file.language, text, &fresh),
                Effort::Exact(_) => match Syntax::parse(file.language, text) {
                    Ok(syntax) => change::added_units(&syntax, &fresh),
                    Err(_) => continue,
                },
            };
            let added = |unit| AddedUnit { path: file.path.clone(), new_file: file.old.is_none(), unit };
            self.units.extend(units.into_iter().map(added));
        }
        // By hash, so that any first few are a fair draw.
        self.units.sort_by_cached_key(|added| xxh3_64(added.unit.text.as_bytes()));
        self.units.dedup_by(|a, b| a.unit.text == b.unit.text);
        let (Effort::Exact(kept) | Effort::Quick(kept)) = effort;
        self.units.truncate(kept);
    }
}

impl Delta {
    fn new(file: &FileChange, comparison: &Comparison) -> Self {
        let language = file.language;
        // A version with no code is not in the counts.
        let (added, removed) = match [&file.new, &file.old].map(|it| it.as_deref().filter(|it| language.has_code(it))) {
            [Some(_), Some(_)] => (comparison.added_text(), comparison.removed_text()),
            [new, old] => (new.unwrap_or_default().into(), old.unwrap_or_default().into()),
        };
        Self { language, added, removed }
    }
}
