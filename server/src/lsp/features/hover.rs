//! A hover on a finding's line or a function's name. Every other token is left to the language's own server.

use anyhow::Result;
use byline_engine::unit::Unit;
use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position, Range};

use super::explain::{self, Length};
use crate::lsp::{analysis::Analysis, buffer::Buffer, session::Session};

pub fn at(session: &Session, analysis: &Analysis, position: Position) -> Result<Option<Hover>> {
    let (Ok(judgement), buffer) = (&analysis.judgement, &analysis.buffer) else { return Ok(None) };
    let line = position.line.saturating_add(1);
    let finding =
        judgement.findings.iter().find(|finding| finding.signature_line == line).map(|_| buffer.trimmed(line));
    let function = judgement.functions().find(|review| review.unit.signature_line == line && analysis.options.hover);
    let range = finding.or(function.map(|review| name(buffer, &review.unit)));
    let Some(range) = range.filter(|range| (range.start..=range.end).contains(&position)) else { return Ok(None) };
    let value = explain::at(session, analysis, position.line, Length::Brief)?.markdown;
    Ok(Some(Hover {
        contents: HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value }),
        range: Some(range),
    }))
}

/// The whole line, where the name is not on it in one piece.
fn name(buffer: &Buffer, function: &Unit) -> Range {
    let (line, name) = (buffer.line(function.signature_line), function.name.as_deref().unwrap_or_default());
    // The name may also be part of a return type or annotation, which no bracket follows.
    let declared = line.match_indices(name).find(|(at, _)| line[at + name.len()..].trim_start().starts_with('('));
    match declared.map(|(at, _)| at).or(line.find(name)).filter(|_| !name.is_empty()) {
        Some(at) => buffer.span(function.signature_line, at..at + name.len()),
        None => buffer.trimmed(function.signature_line),
    }
}
