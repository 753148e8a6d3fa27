//! Cuts out of a unit what says nothing of style, or gives its author away.

use std::sync::LazyLock;

use regex::Regex;

use super::{Unit, outline::Item};
use crate::syntax::Syntax;

/// Literals alone, over this many lines or bytes, are a data table. A wrapped call or message is shorter.
const TABLE_LINES: usize = 8;
const TABLE_BYTES: usize = 600;

/// No one types a line this long: it is data, or minified.
const MAX_LINE_BYTES: usize = 10_000;

static AUTHOR_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let in_comment = r"(?:/[/*]+!?|[*#]+|:)[ \t]*(?:authors?[ \t]*:|(?:created|written|contributed) by\b)";
    Regex::new(&format!(r"(?i-u)[@\\]author\b|__author__|(?:module|code)author::|{in_comment}"))
        .expect("a valid pattern")
});

pub struct Line<'a> {
    pub line: u32,
    /// Bytes of the file's line that come before `text`.
    pub cut: u32,
    pub text: &'a str,
}

pub fn unit(syntax: &Syntax, item: Item) -> Option<Unit> {
    let source = syntax.text();
    let before = source.get(..item.bytes.start)?;
    let line_start = memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |newline| newline + 1);
    let start = if before[line_start..].trim_ascii_start().is_empty() { line_start } else { item.bytes.start };
    let whole = source.get(start..item.bytes.end)?;

    let tagged = AUTHOR_TAG.is_match(whole);
    let mut lines = Vec::new();
    for (index, text) in whole.lines().enumerate() {
        if text.len() <= MAX_LINE_BYTES && !(tagged && AUTHOR_TAG.is_match(text)) {
            let cut = if index == 0 { (start - line_start) as u32 } else { 0 };
            lines.push(Line { line: (item.first_row + index + 1) as u32, cut, text });
        }
    }
    let (text, origins) = dedent(&without_tables(lines))?;
    let name = item.name.as_ref().and_then(|(bytes, _)| source.get(bytes.clone())).map(str::to_owned);
    let signature_line = item.name.map_or(origins[0].0, |(_, row)| row as u32 + 1);
    Some(Unit { language: syntax.language(), kind: item.kind, name, signature_line, text, origins })
}

fn without_tables(lines: Vec<Line<'_>>) -> Vec<Line<'_>> {
    let mut marked: Vec<(bool, Line)> = lines.into_iter().map(|line| (only_literals(line.text), line)).collect();
    for run in marked.chunk_by_mut(|a, b| a.0 && b.0) {
        let literal_lines = run.iter().filter(|(_, line)| line.text.contains([',', '"', '\''])).count();
        let bytes: usize = run.iter().map(|(_, line)| line.text.trim_ascii_start().len()).sum();
        if literal_lines < TABLE_LINES && bytes < TABLE_BYTES {
            run.iter_mut().for_each(|(data, _)| *data = false);
        }
    }
    marked.into_iter().filter(|(data, _)| !data).map(|(_, line)| line).collect()
}

/// Whether a line holds no name or keyword: just numbers, strings and punctuation.
fn only_literals(line: &str) -> bool {
    let mut bytes = line.trim_ascii_start().bytes().peekable();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' | b'\'' => {
                while let Some(inner) = bytes.next().filter(|&inner| inner != byte) {
                    if inner == b'\\' {
                        bytes.next();
                    }
                }
            }
            b'0'..=b'9' => while bytes.next_if(|next| next.is_ascii_alphanumeric() || *next == b'.').is_some() {},
            b'b' | b'u' | b'r' if matches!(bytes.peek(), Some(b'"' | b'\'')) => {}
            _ if byte.is_ascii_alphabetic() || byte == b'_' => return false,
            _ => {}
        }
    }
    true
}

/// Joins lines without their common indent or blank ends. `None` if all are blank.
pub fn dedent(lines: &[Line]) -> Option<(String, Vec<(u32, u32)>)> {
    let indent = |line: &Line| line.text.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let filled = |line: &Line| !line.text.trim_ascii_start().is_empty();
    let lines = &lines[lines.iter().position(filled)?..=lines.iter().rposition(filled)?];
    // Directives and the insides of long strings sit in the first column, whatever surrounds them.
    let indents = lines.iter().filter(|line| filled(line)).map(indent).filter(|&width| width > 0);
    let common = indents.fold(indent(&lines[0]), usize::min);

    let mut text = String::with_capacity(lines.iter().map(|line| line.text.len() + 1).sum());
    let mut origins = Vec::with_capacity(lines.len());
    for line in lines {
        let cut = indent(line).min(common);
        text.push_str(&line.text[cut..]);
        text.push('\n');
        origins.push((line.line, line.cut + cut as u32));
    }
    Some((text, origins))
}
