//! Findings as diagnostics.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use byline_engine::finding::{Finding, Span};
use tokio::time::timeout;
use tower_lsp_server::ls_types::*;

use super::links;
use crate::{
    lsp::{
        analysis::Analysis,
        document::Document,
        options::Severity,
        session::{Session, on_worker},
    },
    render::style::visible,
};

/// An index on disk loads well within this, so the first answer is the real one. A cold one is not waited for.
const LOADING_PATIENCE: Duration = Duration::from_secs(1);

/// VS Code lists each in the hover, where more would push the reasons out of sight.
const MAX_SPANS: usize = 2;

pub async fn pull(session: &Arc<Session>, uri: &Uri) -> Result<Vec<Diagnostic>> {
    let Some(document) = session.document(uri) else { return Ok(Vec::new()) };
    let (analysis, found) = latest(session, &document).await?;
    match &analysis.workspace {
        Some(workspace) if analysis.is_early() && timeout(LOADING_PATIENCE, workspace.known()).await.is_ok() => {
            Ok(latest(session, &document).await?.1)
        }
        _ => Ok(found),
    }
}

pub async fn latest(session: &Arc<Session>, document: &Arc<Document>) -> Result<(Arc<Analysis>, Vec<Diagnostic>)> {
    let (session, document) = (Arc::clone(session), Arc::clone(document));
    on_worker(move || {
        let analysis = document.analysis(&session);
        let found = analysis.findings().iter().map(|finding| diagnostic(&session, &analysis, finding)).collect();
        Ok((analysis, found))
    })
    .await
}

/// Only one line is underlined, which leaves the rest of the function to the language's own server.
pub fn diagnostic(session: &Session, analysis: &Analysis, finding: &Finding) -> Diagnostic {
    let severity = match analysis.options.severity(finding.rule) {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Information => DiagnosticSeverity::INFORMATION,
        Severity::Hint | Severity::Off => DiagnosticSeverity::HINT,
    };
    Diagnostic {
        range: analysis.buffer.trimmed(finding.signature_line),
        severity: Some(severity),
        code: Some(NumberOrString::String(finding.rule.code().into())),
        code_description: links::rule(session, finding.rule).map(|href| CodeDescription { href }),
        source: Some("byline".into()),
        message: visible(&finding.message).into(),
        related_information: Some(related(session, analysis, finding)),
        ..Default::default()
    }
}

fn related(session: &Session, analysis: &Analysis, finding: &Finding) -> Vec<DiagnosticRelatedInformation> {
    let here = |range| Location { uri: analysis.uri.clone(), range };
    let (buffer, mut related) = (&analysis.buffer, Vec::new());
    if let Some((title, source)) = links::source(session, analysis, finding) {
        related.push((here(buffer.lines(finding.start_line..=finding.end_line)), "The lines in question".into()));
        related.push((source, title));
    } else {
        let weighed = |span: &Span| {
            let line = buffer.line(span.start.line);
            let text = line.get(span.start.column as usize..span.end.column as usize).unwrap_or_default();
            let range = Range { start: buffer.position(span.start), end: buffer.position(span.end) };
            (here(range), format!("Unusual here: {}", visible(text)))
        };
        related.extend(finding.spans.iter().take(MAX_SPANS).map(weighed));
    }
    related.into_iter().map(|(location, message)| DiagnosticRelatedInformation { location, message }).collect()
}
