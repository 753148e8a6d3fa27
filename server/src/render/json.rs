//! The JSON that scripts read. Fields may be added, and none is ever removed.

use serde_json::{Value, json};

use super::review::{Entry, Review};

pub fn review(review: &Review) -> String {
    let mut report = json!(review.report);
    report["findings"] = review.entries.iter().map(finding).collect();
    report["summary"] = json!(review.headline());
    report["committed_by"] = json!(review.authors);
    report["added_ignore_comments"] = json!(review.added_comments);
    report["set_aside"] = json!(review.set_aside.len());
    pretty(&report)
}

fn finding(entry: &Entry) -> Value {
    let mut finding = json!(entry.finding);
    finding["severity"] = json!(entry.severity);
    finding["fails"] = json!(entry.fails);
    if let Some(commit) = &entry.commit {
        finding["commit"] = json!(commit.id);
        finding["committed_by"] = json!(commit.author);
    }
    finding
}

/// Indented, and safe on a terminal: JSON itself leaves some control characters unescaped.
pub fn pretty(value: &Value) -> String {
    let mut text = String::new();
    for c in format!("{value:#}\n").chars() {
        if c >= '\x7f' && super::style::is_hidden(c) {
            text += &format!("\\u{:04x}", u32::from(c))
        } else {
            text.push(c)
        }
    }
    text
}
