//! Author-labelled source files, read from JSON Lines, Code Jam CSV dumps and author-per-folder trees.

mod code_jam;
pub mod convert;
mod folders;
mod json_lines;
mod split;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use byline_engine::language::Language;
use serde::{Deserialize, Serialize};

pub use split::Split;

/// More lines than this about one corpus would bury the rest of the output, so the others are counted.
const MAX_PROBLEMS_SHOWN: usize = 20;

/// One source file, or one unit of it, with its author.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub author: String,
    #[serde(rename = "lang")]
    pub language: Language,
    /// The contest problem or the path in a repository. Empty when unknown.
    pub task: String,
    /// The repository or corpus.
    pub group: String,
    pub split: Split,
    pub text: String,
}

/// A record that could not be read. The rest of its corpus still is.
#[derive(Debug, PartialEq, Eq)]
pub struct Problem {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(f, "{}: {}", self.path.display(), self.cause),
        }
    }
}

/// What one file or tree holds.
#[derive(Debug, Default)]
pub struct Corpus {
    pub records: Vec<Record>,
    pub problems: Vec<Problem>,
}

impl Corpus {
    fn reject(&mut self, path: &Path, line: Option<u64>, cause: impl fmt::Display) {
        self.problems.push(Problem { path: path.to_owned(), line, cause: cause.to_string() });
    }

    fn report_problems(&self, path: &Path) {
        for problem in self.problems.iter().take(MAX_PROBLEMS_SHOWN) {
            eprintln!("warning: {problem}");
        }
        if self.problems.len() > MAX_PROBLEMS_SHOWN {
            let others = self.problems.len() - MAX_PROBLEMS_SHOWN;
            eprintln!("warning: {}: {others} more records could not be read", path.display());
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    JsonLines,
    CompressedJsonLines,
    CodeJam,
    CodeJamArchive,
}

const SUFFIXES: [(&str, Format); 5] = [
    (".jsonl", Format::JsonLines),
    (".ndjson", Format::JsonLines),
    (".jsonl.zst", Format::CompressedJsonLines),
    (".csv", Format::CodeJam),
    (".csv.tar.bz2", Format::CodeJamArchive),
];

/// A corpus file's format, and its name without the suffix.
fn recognise(path: &Path) -> Option<(Format, String)> {
    let name = path.file_name()?.to_string_lossy();
    let lower = name.to_ascii_lowercase();
    let (suffix, format) = SUFFIXES.iter().find(|(suffix, _)| lower.ends_with(suffix))?;
    Some((*format, name[..name.len() - suffix.len()].to_owned()))
}

/// Reads corpus files, folders of them and author-per-folder trees, in order, with warnings on standard error.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Record>> {
    read_where(paths, |_| true)
}

/// Like [`read`], holding only the wanted records of the corpora read so far.
pub fn read_where(paths: &[PathBuf], wanted: impl Fn(&Record) -> bool) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for path in paths {
        let mut found = 0;
        let files = corpus_files(path)?;
        let named = files.is_empty();
        for file in if named { vec![path.clone()] } else { files } {
            if !named && !is_authors_own_work(&file) {
                eprintln!("note: {}: left out, as it holds no authors' own work", file.display());
                continue;
            }
            let corpus = load(&file)?;
            corpus.report_problems(&file);
            found += corpus.records.len();
            records.extend(corpus.records.into_iter().filter(&wanted));
        }
        if found == 0 {
            bail!("{}: holds no C++, Java or Python source with an author", path.display());
        }
    }
    Ok(records)
}

/// Reads one corpus file or author-per-folder tree, and sets its validation authors aside.
pub fn load(path: &Path) -> Result<Corpus> {
    let loaded = match recognise(path) {
        _ if path.is_dir() => folders::read(path),
        Some((format @ (Format::JsonLines | Format::CompressedJsonLines), name)) => {
            json_lines::read(path, format, &name)
        }
        Some((Format::CodeJam, name)) => code_jam::read_csv(path, &name),
        Some((Format::CodeJamArchive, name)) => code_jam::read_archive(path, &name),
        None if path.exists() => {
            bail!("{}: expected a folder, or a .jsonl, .jsonl.zst, .csv or .csv.tar.bz2 file", path.display())
        }
        None => bail!("{}: no such file or folder", path.display()),
    };
    loaded.with_context(|| format!("cannot read {}", path.display()))
}

/// The corpus files directly in a folder. An author-per-folder tree has none, even with a list of marks at its top.
fn corpus_files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for entry in path.read_dir().with_context(|| format!("cannot read {}", path.display()))? {
        let file = entry?.path();
        match recognise(&file) {
            Some((Format::CodeJam, _)) if !code_jam::has_header(&file) => {}
            Some(_) if file.is_file() => files.push(file),
            _ => {}
        }
    }
    files.sort();
    Ok(files)
}

/// Folders of corpora also hold machine rewrites and copy-detection sets, which would teach the wrong style.
fn is_authors_own_work(path: &Path) -> bool {
    match recognise(path) {
        Some((format @ (Format::JsonLines | Format::CompressedJsonLines), _)) => {
            !json_lines::is_rewritten_or_unlabelled(path, format)
        }
        _ => true,
    }
}
