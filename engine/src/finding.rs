//! What byline reports. The command line and the language server render the same values.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{gallery::Written, git::ObjectId, skip::Skip, unit::Position};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    StyleDivergence,
    KnownAuthor,
    CopiedCode,
    AuthorMismatch,
}

impl Rule {
    pub const ALL: [Self; 4] = [Self::StyleDivergence, Self::KnownAuthor, Self::CopiedCode, Self::AuthorMismatch];

    pub fn code(self) -> &'static str {
        ["style-divergence", "known-author", "copied-code", "author-mismatch"][self as usize]
    }
}

/// Comments and baselines name rules by their codes.
impl FromStr for Rule {
    type Err = anyhow::Error;

    fn from_str(code: &str) -> anyhow::Result<Self> {
        let found = Self::ALL.into_iter().find(|rule| rule.code() == code);
        found
            .ok_or_else(|| anyhow::anyhow!("{code:?} is not a rule: expected {}", Self::ALL.map(Self::code).join(", ")))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.code())
    }
}

/// The chance that the repository's own code looks at least this unusual.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PValue(f64);

impl PValue {
    /// A few thousand calibration units say nothing about rarer events than this.
    const FLOOR: f64 = 1e-6;

    pub fn new(value: f64) -> Self {
        Self(if value.is_nan() { 1.0 } else { value.clamp(Self::FLOOR, 1.0) })
    }

    pub fn get(self) -> f64 {
        self.0
    }
}

impl fmt::Display for PValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            p if p < 0.0001 => write!(f, "p < 0.0001"),
            p if p < 0.01 => write!(f, "p = {p:.4}"),
            p => write!(f, "p = {p:.2}"),
        }
    }
}

/// Lines count from 1 and are inclusive. Paths are relative to the repository root.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    /// The line to point at, such as a function's signature.
    pub signature_line: u32,
    /// Whether it is about a file as a whole.
    pub whole_file: bool,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value: Option<PValue>,
    /// The concrete differences, weightiest first.
    pub reasons: Vec<String>,
    /// The text that weighed most, in order.
    pub spans: Vec<Span>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// For `author-mismatch`: the commit whose version of the file the lines refer to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<ObjectId>,
    /// See `fingerprint`.
    pub fingerprint: String,
}

/// Part of one line. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Span {
    pub start: Position,
    pub end: Position,
}

/// The outside code that a finding points to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Source {
    pub gallery: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written: Option<Written>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub older: Option<Older>,
}

/// Which of two copies was committed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Older {
    Source,
    Here,
}

/// Identifies a finding by its rule and its code without white space, so it survives moved lines and reformatting.
/// Baselines store these: the recipe must not change.
pub fn fingerprint(rule: Rule, text: &str) -> String {
    let mut hash = Xxh3::new();
    hash.update(rule.code().as_bytes());
    text.split_ascii_whitespace().for_each(|word| hash.update(word.as_bytes()));
    format!("{:032x}", hash.digest128())
}

/// On style alone, for a file or a whole patch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    NotEnoughEvidence,
    Consistent,
    Diverges,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// Every unit that was judged.
    pub units: Vec<JudgedUnit>,
    /// Every file that had a unit to judge.
    pub files: Vec<JudgedFile>,
    pub verdict: Verdict,
    pub skipped: Vec<Skipped>,
    /// What could not be judged and why, in whole sentences.
    pub notes: Vec<String>,
    /// A range's commits, those most in need of review first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<JudgedCommit>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedUnit {
    pub path: String,
    pub start_line: u32,
    pub end_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub p_value: PValue,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedFile {
    pub path: String,
    pub verdict: Verdict,
    /// Of its units pooled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value: Option<PValue>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedCommit {
    pub id: ObjectId,
    pub author: String,
    pub subject: String,
    pub units: usize,
    /// Against the house style, with the number of units allowed for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p_value: Option<PValue>,
    /// Against its author's own style, where that is established.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author_p_value: Option<PValue>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Report {
    pub fn skip(&mut self, path: &str, reason: &Skip) {
        self.skipped.push(Skipped { path: path.into(), reason: reason.to_string() });
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Adds a report that was concluded separately, as each file is in an audit.
    pub fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.units.extend(other.units);
        self.files.extend(other.files);
        self.verdict = self.verdict.max(other.verdict);
        self.skipped.extend(other.skipped);
        other.notes.into_iter().for_each(|note| self.note(note));
        self.commits.extend(other.commits);
    }
}
