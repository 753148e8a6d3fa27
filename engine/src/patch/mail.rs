//! The commit headers and messages that `git format-patch` and `git show` put around diffs.

use std::sync::LazyLock;

use regex::{Captures, Regex, bytes};
use xxhash_rust::xxh3::xxh3_128;

use crate::git::{Commit, ObjectId, Signature};

/// The line that ends a mail's body.
pub const SIGNATURE: &str = "-- ";

pub struct Part<'a> {
    pub commit: Option<Commit>,
    pub diff: &'a [&'a str],
    /// The line of the input on which `diff` starts, from 1.
    pub first_line: usize,
}

/// One part for each commit, oldest first.
pub fn split<'a>(lines: &'a [&'a str]) -> Vec<Part<'a>> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(?:From|commit) ([0-9a-f]{40,64})(?: |$)").unwrap());
    let opens = |line: &str| (line.starts_with("From ") || line.starts_with("commit ")) && OPENING.is_match(line);
    let mut bounds: Vec<usize> = (0..lines.len()).filter(|&at| at == 0 || opens(lines[at])).collect();
    bounds.push(lines.len());

    let mut parts = Vec::new();
    for bound in bounds.windows(2) {
        let part = &lines[bound[0]..bound[1]];
        if !opens(part[0]) {
            parts.push(Part { commit: None, diff: part, first_line: bound[0] + 1 });
            continue;
        }
        let diff = part.iter().position(|line| line.starts_with("diff --") || line.starts_with("--- "));
        let diff = diff.unwrap_or(part.len());
        let commit = commit(part[0].split(' ').nth(1).unwrap_or_default(), &part[..diff]);
        parts.push(Part { commit, diff: &part[diff..], first_line: bound[0] + diff + 1 });
    }
    // `git log -p` prints the newest commit first.
    if lines.first().is_some_and(|line| line.starts_with("commit ")) {
        parts.reverse();
    }
    parts
}

fn commit(id: &str, lines: &[&str]) -> Option<Commit> {
    let field = |name: &str| {
        let at = lines.iter().position(|line| line.starts_with(name))?;
        let folded = lines[at + 1..].iter().take_while(|line| line.starts_with([' ', '\t'])).copied();
        Some(decode_words([&lines[at][name.len()..]].into_iter().chain(folded).collect::<String>().trim()))
    };
    let author = field("From: ").or_else(|| field("Author: ")).unwrap_or_default();
    let author = Signature::parse(&author);
    let date = field("Date: ").and_then(|date| jiff::fmt::rfc2822::parse(&date).ok());
    let indented = || lines.iter().find_map(|line| line.strip_prefix("    ")).map(str::to_owned);
    let subject = field("Subject: ").or_else(indented).unwrap_or_default();
    let untagged = subject.split_once("] ").filter(|(tag, _)| tag.starts_with('[') && tag.contains("PATCH"));
    Some(Commit {
        // `git format-patch --zero-commit` gives an id of zeros, which git keeps for no object.
        id: ObjectId::parse(id)
            .or_else(|| ObjectId::parse(&format!("{:040x}", xxh3_128(lines.concat().as_bytes()))))?,
        parent: None,
        author: Signature { name: author.name.trim_matches('"').into(), ..author },
        time: date.map_or(0, |date| date.timestamp().as_second()),
        subject: untagged.map_or(subject.as_str(), |(_, rest)| rest).to_owned(),
        co_authors: lines
            .iter()
            .filter_map(|line| {
                line.trim().split_once(':').filter(|(key, _)| key.eq_ignore_ascii_case("Co-authored-by"))
            })
            .map(|(_, value)| Signature::parse(value))
            .collect(),
    })
}

/// Undoes the RFC 2047 encoding that git gives headers with other than ASCII in them.
fn decode_words(value: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)=\?utf-8\?q\?([^?]*)\?=").unwrap());
    static BYTE: LazyLock<bytes::Regex> = LazyLock::new(|| bytes::Regex::new("=([0-9A-F]{2})").unwrap());
    if !value.contains("=?") {
        return value.to_owned();
    }
    let byte = |hex: &bytes::Captures| [u8::from_str_radix(&String::from_utf8_lossy(&hex[1]), 16).unwrap_or(b'?')];
    let word = |word: &Captures| {
        String::from_utf8_lossy(&BYTE.replace_all(word[1].replace('_', " ").as_bytes(), byte)).into_owned()
    };
    WORD.replace_all(&value.replace("?= =?", "?==?"), word).into_owned()
}
