//! A finished `check` or `audit`, with all that any format shows.

use std::sync::Arc;

use byline_engine::{
    finding::{Finding, Report, Rule, Verdict},
    git::Commit,
    policy::SetAside,
    settings::Severity,
};
use serde::Serialize;

use super::{
    excerpt::{Line, Listing},
    html::Atlas,
    words::{count, place},
};

pub const CAUTION: &str = "Resemblance is not proof. Read the code, and ask its author, before drawing conclusions.";

#[derive(Default)]
pub struct Review {
    /// What was reviewed, as in "the working tree against main".
    pub title: String,
    /// How many source files were read.
    pub files_read: usize,
    /// Its findings have moved to `entries`.
    pub report: Report,
    /// In review order.
    pub entries: Vec<Entry>,
    pub set_aside: Vec<SetAside>,
    pub added_comments: Vec<AddedComment>,
    /// Who committed the change, most commits first.
    pub authors: Vec<String>,
    /// Why a run with no findings still cannot be called clean.
    pub failure: Option<String>,
    /// Made only for the HTML page.
    pub atlas: Atlas,
}

pub struct Entry {
    pub finding: Finding,
    pub severity: Severity,
    /// Whether `--fail-on` names its rule.
    pub fails: bool,
    pub commit: Option<Commit>,
    pub listing: Option<Arc<Listing>>,
    /// The outside file that it points to, if the gallery keeps its text.
    pub source_listing: Option<Arc<Listing>>,
}

/// An ignore comment that the change under review adds.
#[derive(Serialize)]
pub struct AddedComment {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl Review {
    /// The verdict, in one sentence.
    pub fn headline(&self) -> String {
        let of_rule = |rule: &Rule| self.entries.iter().filter(|entry| entry.finding.rule == *rule).count();
        let rules = Rule::ALL.iter().filter(|rule| of_rule(rule) > 0);
        let rules: Vec<_> = rules.map(|rule| format!("{} {rule}", of_rule(rule))).collect();
        match self.report.verdict {
            _ if !rules.is_empty() => format!("Needs a look: {}.", rules.join(", ")),
            _ if self.failure.is_some() => "Could not check everything.".into(),
            _ if !self.set_aside.is_empty() => "No new findings.".into(),
            _ if self.files_read == 0 && !self.report.skipped.is_empty() => {
                "No findings, but every file was skipped.".into()
            }
            _ if self.files_read == 0 => "No findings: there is no new C++, Java or Python code to judge.".into(),
            Verdict::NotEnoughEvidence => "No findings, but there was too little evidence to judge style.".into(),
            Verdict::Consistent | Verdict::Diverges => "No findings: the code reads like this repository's.".into(),
        }
    }

    /// How much was looked at, in whole sentences.
    pub fn extent(&self) -> String {
        let mut text =
            format!("Judged {} in {}.", count(self.report.units.len(), "unit"), count(self.files_read, "file"));
        if !self.report.skipped.is_empty() {
            text += &format!(" Skipped {}.", count(self.report.skipped.len(), "file"));
        }
        for (why, cause) in [(SetAside::IgnoreComment, "Ignore comments"), (SetAside::Baseline, "The baseline")] {
            match self.set_aside.iter().filter(|set_aside| **set_aside == why).count() {
                0 => {}
                number => text += &format!(" {cause} set aside {}.", count(number, "finding")),
            }
        }
        match &self.authors[..] {
            [] => text,
            [a, b, c, _, _, ..] => format!("{text} Committed by {a}, {b}, {c} and {} others.", self.authors.len() - 3),
            authors => format!("{text} Committed by {}.", authors.join(", ")),
        }
    }

    pub fn severity(&self) -> Option<Severity> {
        self.entries.iter().map(|entry| entry.severity).chain(self.failure.as_ref().map(|_| Severity::Error)).max()
    }
}

impl Entry {
    pub fn place(&self) -> String {
        place(&self.finding.path, self.finding.start_line, self.finding.end_line)
    }

    /// The reasons, then who committed it.
    pub fn details(&self) -> Vec<String> {
        let commit = self.commit.as_ref().map(|commit| {
            format!("Committed by {} in {} \"{}\"", commit.author.name, commit.id.short(), commit.subject)
        });
        self.finding.reasons.iter().cloned().chain(commit).collect()
    }

    /// The outside code's gallery, path and lines.
    pub fn source_place(&self) -> Option<String> {
        let source = self.finding.source.as_ref()?;
        let path = format!("{}: {}", source.gallery, source.path.as_ref()?);
        Some(source.start_line.map_or(path.clone(), |start| place(&path, start, source.end_line.unwrap_or(start))))
    }

    pub fn lines(&self) -> Vec<Line<'_>> {
        let marks: Vec<_> = self.finding.spans.iter().map(|span| span.start..span.end).collect();
        let lines = self.finding.start_line..=self.finding.end_line;
        self.listing.as_ref().map_or_else(Vec::new, |listing| listing.lines(lines, &marks))
    }

    pub fn source_lines(&self) -> Vec<Line<'_>> {
        let lines = self.finding.source.as_ref().and_then(|source| Some(source.start_line?..=source.end_line?));
        self.source_listing.as_ref().zip(lines).map_or_else(Vec::new, |(listing, lines)| listing.lines(lines, &[]))
    }
}

impl AddedComment {
    pub const RULE: &str = "added-ignore-comment";

    pub fn message(&self) -> String {
        format!("The change adds an ignore comment, which does not apply to its own review: {}", self.text)
    }
}
