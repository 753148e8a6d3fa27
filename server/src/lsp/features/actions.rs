//! What can be done about a finding.

use byline_engine::{
    finding::{Finding, Rule},
    ignore_comment, settings,
};
use tower_lsp_server::ls_types::*;

use super::{commands, diagnostics::diagnostic, links};
use crate::lsp::{
    analysis::{Analysis, Judgement},
    protocol::{self, Copy, FindingId},
    session::Session,
};

pub fn over(session: &Session, analysis: &Analysis, range: Range) -> CodeActionResponse {
    let (Ok(judgement), mut actions) = (&analysis.judgement, Vec::<CodeAction>::new()) else { return Vec::new() };
    for finding in judgement.findings_over(range.start.line.saturating_add(1), range.end.line.saturating_add(1)) {
        for action in about(session, analysis, judgement, finding) {
            if actions.iter().all(|other| other.title != action.title) {
                let diagnostics = Some(vec![diagnostic(session, analysis, finding)]);
                actions.push(CodeAction { kind: Some(CodeActionKind::QUICKFIX), diagnostics, ..action });
            }
        }
    }
    actions.into_iter().map(Into::into).collect()
}

fn about(session: &Session, analysis: &Analysis, judgement: &Judgement, finding: &Finding) -> Vec<CodeAction> {
    let (uri, rule) = (&analysis.uri, finding.rule);
    let running =
        |command: Command| CodeAction { title: command.title.clone(), command: Some(command), ..Default::default() };
    let mut actions = vec![running(commands::explain("Explain this finding".into(), uri, finding.signature_line))];
    if let Some((title, source)) = links::source(session, analysis, finding) {
        let copy = Location { uri: uri.clone(), range: analysis.buffer.lines(finding.start_line..=finding.end_line) };
        let label = if rule == Rule::CopiedCode { "Open the matching source" } else { "Open the most similar code" };
        actions.push(running(commands::command(label.into(), protocol::OPEN_SOURCE, Copy { title, copy, source })));
    }
    let edit = WorkspaceEdit::new([(uri.clone(), vec![ignoring(analysis, judgement, finding)])].into());
    actions.push(CodeAction { title: format!("Ignore {rule} here"), edit: Some(edit), ..Default::default() });
    if judgement.origin.in_project {
        let id = FindingId { uri: uri.clone(), fingerprint: finding.fingerprint.clone() };
        actions.push(running(commands::command(format!("Accept {rule} into the baseline"), protocol::ACCEPT, id)));
        let (title, document) =
            (format!("Exclude this file in {}", settings::FILE_NAME), TextDocumentIdentifier::new(uri.clone()));
        actions.push(running(commands::command(title, protocol::EXCLUDE, document)));
    }
    actions
}

fn ignoring(analysis: &Analysis, judgement: &Judgement, finding: &Finding) -> TextEdit {
    // A finding can start inside a string or a continued line, where a comment would change the program.
    let unit =
        judgement.whole.units.iter().map(|review| &review.unit).find(|unit| unit.lines().contains(&finding.start_line));
    let (buffer, line) = (&analysis.buffer, unit.map_or(finding.start_line, |unit| unit.start_line()));
    let text = buffer.line(line);
    let indent = &text[..text.len() - text.trim_start().len()];
    let comment = ignore_comment::comment_for(judgement.whole.language, finding.rule);
    TextEdit { range: buffer.span(line, 0..0), new_text: format!("{indent}{comment}{}", buffer.line_ending()) }
}
