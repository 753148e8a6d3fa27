//! The JSON that scripts read. Fields may be added, and none is ever removed.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde_json::{Serializer, Value, json, ser::Formatter};

use super::{
    review::{Entry, Review},
    style::is_hidden,
};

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

/// Indented, and safe on a terminal.
pub fn pretty(value: &Value) -> String {
    escaped(&format!("{value:#}\n")).into_owned()
}

/// Compact and as safe, for output too long to hold.
pub fn serializer<W: Write>(out: W) -> Serializer<W, impl Formatter> {
    struct Escaping;
    impl Formatter for Escaping {
        fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
            out.write_all(escaped(text).as_bytes())
        }
    }
    Serializer::with_formatter(out, Escaping)
}

/// JSON itself leaves some control characters unescaped.
pub fn escaped(json: &str) -> Cow<'_, str> {
    if json.bytes().all(|byte| byte < 0x7f) {
        return json.into();
    }
    let escape = |c: char| if c >= '\x7f' && is_hidden(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(escape).collect()
}
