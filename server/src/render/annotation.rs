//! A review as a flat list of remarks on lines, which is what CI services take.

use std::collections::HashMap;

use byline_engine::{
    finding::{self, Rule},
    settings::Severity,
};

use super::review::{AddedComment, Entry, Review};

pub struct Annotation<'a> {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: &'a str,
    pub start_line: u32,
    pub end_line: u32,
    /// The message, then the details.
    pub lines: Vec<String>,
    /// Stable when lines move, and unique in the list: services merge remarks that share one.
    pub fingerprint: String,
    pub entry: Option<&'a Entry>,
}

pub fn annotations(review: &Review) -> Vec<Annotation<'_>> {
    let findings = review.entries.iter().map(|entry| Annotation {
        rule: entry.finding.rule.code(),
        severity: entry.severity,
        path: &entry.finding.path,
        start_line: entry.finding.start_line,
        end_line: entry.finding.end_line,
        lines: [entry.finding.message.clone()].into_iter().chain(entry.details()).collect(),
        fingerprint: entry.finding.fingerprint.clone(),
        entry: Some(entry),
    });
    let comments = review.added_comments.iter().map(|comment| Annotation {
        rule: AddedComment::RULE,
        severity: Severity::Note,
        path: &comment.path,
        start_line: comment.line,
        end_line: comment.line,
        lines: vec![comment.message()],
        fingerprint: finding::fingerprint(Rule::StyleDivergence, &format!("{} {}", comment.path, comment.text)),
        entry: None,
    });
    let mut annotations: Vec<_> = findings.chain(comments).collect();
    let mut seen = HashMap::new();
    for annotation in &mut annotations {
        let repeats = seen.entry(annotation.fingerprint.clone()).and_modify(|repeats| *repeats += 1).or_insert(0);
        if *repeats > 0 {
            annotation.fingerprint += &format!("-{repeats}");
        }
    }
    annotations
}
