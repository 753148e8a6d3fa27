//! SARIF 2.1.0. It has no times or absolute paths, so the same review gives the same log.

use byline_engine::finding::Rule;
use serde_json::{Value, json};

use super::{
    annotation::{Annotation, annotations},
    review::{AddedComment, CAUTION, Entry, Review},
    style::visible,
};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const SOURCE_ROOT: &str = "SRCROOT";
const GALLERIES: &str = "GALLERIES";

pub fn review(review: &Review) -> String {
    let mut rules: Vec<_> = Rule::ALL.map(|rule| descriptor(rule.code(), description(rule))).into();
    rules.push(descriptor(AddedComment::RULE, "An ignore comment that the change under review adds."));
    let notes = review.report.notes.iter().map(|note| json!({"level": "note", "message": message(&[note])}));
    let skipped = review.report.skipped.iter().map(|file| {
        let location = json!({"physicalLocation": {"artifactLocation": artifact(&file.path, SOURCE_ROOT)}});
        json!({"level": "warning", "message": message(&[format!("Skipped: {}", file.reason)]), "locations": [location]})
    });
    let run = json!({
        "tool": {"driver": {"name": "byline", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "originalUriBaseIds": {
            SOURCE_ROOT: {"description": {"text": "The root of the repository."}},
            GALLERIES: {"description": {"text": "Enrolled outside code, with one folder for each gallery."}},
        },
        "invocations": [{"executionSuccessful": review.failure.is_none(), "toolExecutionNotifications": notes.chain(skipped).collect::<Value>()}],
        "results": annotations(review).iter().map(result).collect::<Value>(),
        "properties": {"verdict": review.report.verdict, "summary": review.headline()},
    });
    super::json::pretty(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn description(rule: Rule) -> &'static str {
    match rule {
        Rule::StyleDivergence => "Code that does not read like this repository's.",
        Rule::KnownAuthor => "Code that reads like a known outside author's.",
        Rule::CopiedCode => "Code that matches known outside code.",
        Rule::AuthorMismatch => "A commit that does not read like its author's others.",
    }
}

fn descriptor(id: &str, description: &str) -> Value {
    let help = format!("{description} {CAUTION}");
    json!({"id": id, "shortDescription": {"text": description}, "fullDescription": {"text": help}, "help": {"text": help}})
}

fn result(annotation: &Annotation) -> Value {
    let mut result = json!({
        "ruleId": annotation.rule,
        "level": annotation.severity,
        "message": message(&annotation.lines),
        "locations": [location(annotation.path, SOURCE_ROOT, annotation.start_line, annotation.end_line)],
        "partialFingerprints": {"content/v1": annotation.fingerprint},
    });
    if let Some(entry) = annotation.entry {
        result["relatedLocations"] = related(entry);
        result["properties"] = json!({"pValue": entry.finding.p_value, "source": entry.finding.source});
    }
    result
}

/// The outside code, and the lines that weighed most.
fn related(entry: &Entry) -> Value {
    let mut places = Vec::new();
    if let Some(source) = &entry.finding.source
        && let (Some(path), Some(name)) = (&source.path, entry.source_place())
    {
        let start = source.start_line.unwrap_or(1);
        let path = format!("{}/{path}", source.gallery);
        places.push((location(&path, GALLERIES, start, source.end_line.unwrap_or(start)), name));
    }
    let mut lines: Vec<_> = entry.finding.spans.iter().map(|span| span.start.line).collect();
    lines.dedup();
    let weighty = |line| (location(&entry.finding.path, SOURCE_ROOT, line, line), "Weighed in the verdict.".into());
    places.extend(lines.into_iter().map(weighty));
    let numbered = |(id, (mut location, text)): (usize, (Value, String))| {
        location["id"] = json!(id + 1);
        location["message"] = message(&[text]);
        location
    };
    places.into_iter().enumerate().map(numbered).collect()
}

fn location(path: &str, base: &str, start_line: u32, end_line: u32) -> Value {
    let region = json!({"startLine": start_line, "endLine": end_line});
    json!({"physicalLocation": {"artifactLocation": artifact(path, base), "region": region}})
}

fn artifact(path: &str, base: &str) -> Value {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    json!({"uri": path.bytes().map(encode).collect::<String>(), "uriBaseId": base})
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
fn message(lines: &[impl AsRef<str>]) -> Value {
    let text = lines.iter().map(|line| visible(line.as_ref())).collect::<Vec<_>>().join("\n");
    let text = text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
