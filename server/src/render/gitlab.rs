//! GitLab's Code Quality report.

use byline_engine::settings::Severity;
use serde_json::{Value, json};

use super::{annotation::annotations, review::Review, style::visible};

pub fn review(review: &Review) -> String {
    let issues = annotations(review).into_iter().map(|annotation| {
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
