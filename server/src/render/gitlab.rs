//! GitLab's Code Quality report.

use byline_engine::{
    finding::{self, Rule, Skipped},
    settings::Severity,
};
use serde_json::{Value, json};

use super::{
    annotation::{Annotation, annotations},
    review::Review,
    style::visible,
};

pub fn review(review: &Review) -> String {
    // The report has no place for remarks on the run, so a file that was not checked is an issue too.
    let issues = annotations(review).into_iter().chain(review.report.skipped.iter().map(skipped)).map(|annotation| {
        let sentences: Vec<_> = annotation.lines.iter().map(|line| visible(line.trim_end_matches('.'))).collect();
        json!({
            "check_name": annotation.rule,
            "description": sentences.join(". "),
            "fingerprint": annotation.fingerprint,
            "severity": match annotation.severity {
                Severity::Error => "major",
                Severity::Warning => "minor",
                Severity::Note | Severity::Off => "info",
            },
            "location": {"path": annotation.path, "lines": {"begin": annotation.start_line, "end": annotation.end_line}},
        })
    });
    super::json::pretty(&issues.collect::<Value>())
}

fn skipped(file: &Skipped) -> Annotation<'_> {
    Annotation {
        rule: "skipped-file",
        severity: Severity::Note,
        path: &file.path,
        start_line: 1,
        end_line: 1,
        lines: vec![format!("Skipped: {}", file.reason)],
        fingerprint: finding::fingerprint(Rule::StyleDivergence, &format!("skipped {:?}", file.path.as_bytes())),
        entry: None,
    }
}
