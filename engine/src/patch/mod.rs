//! Patch files: `git diff`, `git format-patch`, `git show` and `diff -u`. They are applied in
//! memory, so a path in one is only ever a key.

mod hunk;
mod mail;
mod paths;

use std::{io::Read, sync::LazyLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use diffy::patch_set::{FileMode, FilePatch, ParseOptions, PatchSet};
use regex::{Regex, bytes};

use self::{hunk::Hunk, paths::Paths};
use crate::{git::Commit, language::Language, skip::Skip};

/// A patch is held in memory a few times over. Reviewable ones are a thousandth of this.
pub const MAX_PATCH_BYTES: usize = 64 << 20;

/// Room for two paths as long as Linux allows. Each of a path's endings is tried, which costs the square of its length.
const MAX_HEADER_LINE_BYTES: usize = 8 << 10;

/// One commit of a series, or a whole patch that names no commit.
pub struct Patch {
    /// What the patch says of its commit. Nothing vouches for it.
    pub commit: Option<Commit>,
    pub files: Vec<FileDiff>,
}

pub struct FileDiff {
    paths: Paths,
    hunks: Vec<Hunk>,
    /// Why the patch does not give this file's text.
    pub opaque: Option<Skip>,
}

/// Where a file diff reads and writes, relative to the root.
#[derive(Debug, PartialEq, Eq)]
pub struct Target {
    /// `None` for a new file.
    pub from: Option<String>,
    /// `None` for a deleted file.
    pub to: Option<String>,
    /// Whether `from` stays, as after a copy.
    pub keeps_source: bool,
}

/// The patches in the input, in the order in which they apply.
pub fn read(input: impl Read) -> Result<Vec<Patch>> {
    let mut bytes = Vec::new();
    input.take(MAX_PATCH_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_PATCH_BYTES, "it is larger than the limit of {} MiB", MAX_PATCH_BYTES >> 20);
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // An empty pipe or file usually means that what should have filled it failed.
    ensure!(!text.trim().is_empty(), "it is empty");
    ensure!(
        !text.chars().take(2).any(|c| c == '\0'),
        "it is binary, or UTF-16 with no byte-order mark; save it as UTF-8"
    );
    ensure!(
        !text.starts_with('\x1b') && !text.contains("\n\x1b"),
        "it holds terminal colours; make it again with --no-color"
    );

    // Lines are compared without their endings, so the note about a missing one says nothing.
    let lines =
        text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }).map(|line| line.trim_end_matches('\r'));
    let lines: Vec<&str> = lines.filter(|line| !line.starts_with("\\ ")).collect();
    let mut patches = Vec::new();
    for part in mail::split(&lines) {
        patches.push(Patch { files: file_diffs(part.diff, part.first_line)?, commit: part.commit });
    }
    patches.retain(|patch| !patch.files.is_empty());
    ensure!(!patches.is_empty(), "it holds no unified diff; make one with git diff, git format-patch or diff -u");
    Ok(patches)
}

fn file_diffs(lines: &[&str], first_line: usize) -> Result<Vec<FileDiff>> {
    let starts = |prefix: &str| lines.iter().filter(|line| line.starts_with(prefix)).count();
    ensure!(starts("@@@ ") == 0, "it holds the combined diff of a merge; diff against one parent instead");
    let from_git = starts("diff --git ") > 0;
    if !from_git && starts("@@ -") == 0 {
        return Ok(Vec::new());
    }

    // Each file is parsed alone, so that a fault can be named by file and line.
    let opens_file = |at: usize| match from_git {
        true => lines[at].starts_with("diff --git "),
        false => matches!(lines[at..], [old, new, hunk, ..]
            if old.starts_with("--- ") && new.starts_with("+++ ") && hunk.starts_with("@@ -")),
    };
    let mut bounds: Vec<usize> = (0..lines.len()).filter(|&at| opens_file(at)).collect();
    bounds.push(lines.len());
    if let Some(at) = lines[..bounds[0]].iter().position(|line| line.starts_with("@@ -")) {
        bail!("the hunk at line {} has no header that names its file", first_line + at);
    }
    let parse = |bound: &[usize]| {
        let section = &lines[bound[0]..bound[1]];
        let named = || format!("line {}, {:?}", first_line + bound[0], format!("{:.200}", section[0]));
        file_diff(section, from_git).with_context(named)
    };
    bounds.windows(2).map(parse).collect()
}

fn file_diff(lines: &[&str], from_git: bool) -> Result<FileDiff> {
    let (header, body) = lines.split_at(lines.iter().take_while(|line| !line.starts_with("@@ -")).count());
    ensure!(
        header.iter().all(|line| line.len() <= MAX_HEADER_LINE_BYTES),
        "a line of its header is longer than the limit of {} KiB",
        MAX_HEADER_LINE_BYTES >> 10
    );
    let text = header.iter().map(|line| tidy(line) + "\n").collect::<String>() + &body.join("\n") + "\n";
    let options = if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let parsed = PatchSet::parse(&text, options).next().context("no diff follows")?;
    let parsed = parsed.map_err(|error| anyhow!("it is damaged or cut short ({error})"))?;
    let hunks: Vec<_> = parsed.patch().as_text().iter().flat_map(|patch| patch.hunks()).map(Hunk::new).collect();
    // The parser stops quietly at a stray line, and what follows it would go unreviewed.
    let written = lines.iter().filter(|line| line.starts_with("@@ -")).count();
    ensure!(hunks.len() == written, "a stray line or a wrong line count comes before hunk {}", hunks.len() + 1);
    let added = body.iter().take_while(|line| **line != mail::SIGNATURE);
    ensure!(
        added.filter(|line| line.starts_with('+')).count() <= hunks.iter().map(Hunk::added).sum(),
        "hunk {written} adds more lines than its header says"
    );
    let creates = matches!(hunks.as_slice(), [only] if only.starts_from_nothing());
    Ok(FileDiff { paths: Paths::new(parsed.operation(), creates), opaque: opaque(&parsed), hunks })
}

/// Keeps what copying and Windows do to a header line out of the file's name.
fn tidy(line: &str) -> String {
    // A tab comes before the time, until the patch passes through a terminal or a web page.
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?-u) +[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:]{8}[ -~]*$").expect("a valid pattern"));
    let line = if line.contains(':') { TIME.replace(line, "") } else { line.into() };
    if line.contains('"') { unescaped(line.trim_end()) } else { line.trim_end().replace('\\', "/") }
}

/// Git writes each byte of a quoted name that is not ASCII in octal, and those bytes need not be UTF-8.
fn unescaped(line: &str) -> String {
    static ESCAPE: LazyLock<bytes::Regex> =
        LazyLock::new(|| bytes::Regex::new(r"\\\\|\\([23][0-7]{2})").expect("a valid pattern"));
    let byte = |escape: &bytes::Captures| match escape.get(1) {
        Some(octal) => vec![octal.as_bytes().iter().fold(0, |byte, digit| byte * 8 + (digit - b'0'))],
        None => escape[0].to_vec(),
    };
    String::from_utf8_lossy(&ESCAPE.replace_all(line.as_bytes(), byte)).into_owned()
}

fn opaque(parsed: &FilePatch<'_, str>) -> Option<Skip> {
    match parsed.new_mode().or(parsed.old_mode()) {
        Some(FileMode::Symlink) => Some(Skip::SymbolicLink),
        _ => parsed.patch().is_binary().then(|| Skip::Unreadable("the patch gives it as binary".into())),
    }
}

impl FileDiff {
    /// Finds the file meant among those that `exists` knows, whatever prefix the patch gives it.
    pub fn target(&self, exists: impl Fn(&str) -> bool) -> Result<Target> {
        self.paths.resolve(exists)
    }

    /// Whether either side is a file in a language that byline reads.
    pub fn names_source(&self) -> bool {
        self.paths.as_written().iter().any(|path| Language::of_path(path).is_some())
    }

    /// The normalised text after the patch.
    pub fn apply(&self, before: &str) -> Result<String> {
        hunk::apply(&self.hunks, before)
    }
}

#[cfg(test)]
mod tests;
