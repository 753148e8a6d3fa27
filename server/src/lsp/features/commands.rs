//! The commands that code actions and lenses run.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use byline_engine::{baseline::Baseline, settings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::*;

use super::explain::{self, Length};
use crate::lsp::{
    analysis::{Analysis, Judgement},
    protocol::{self, Copy, FindingId},
    session::Session,
};

pub fn command(title: String, name: &str, argument: impl Serialize) -> Command {
    Command { title, command: name.into(), arguments: Some(vec![json!(argument)]) }
}

/// Lines count from 1.
pub fn explain(title: String, uri: &Uri, line: u32) -> Command {
    let place = TextDocumentPositionParams::new(TextDocumentIdentifier::new(uri.clone()), Position::new(line - 1, 0));
    command(title, protocol::EXPLAIN, place)
}

pub fn run(session: &Arc<Session>, params: ExecuteCommandParams) -> Result<()> {
    match params.command.as_str() {
        protocol::EXPLAIN => {
            let TextDocumentPositionParams { text_document, position } = argument(params.arguments)?;
            let explanation =
                explain::at(session, &*analysis(session, &text_document.uri)?, position.line, Length::Full)?;
            show(session, session.pages.linking("explanation.md", &explanation.markdown)?, None);
        }
        protocol::OPEN_SOURCE => {
            let Copy { source, .. } = argument(params.arguments)?;
            show(session, source.uri, Some(source.range));
        }
        protocol::ACCEPT => {
            let FindingId { uri, fingerprint } = argument(params.arguments)?;
            change_project(session, &uri, |root, judgement| {
                let finding = judgement.findings.iter().find(|finding| finding.fingerprint == fingerprint);
                Baseline::accept(root, [finding.context("that finding has changed or gone")?])
            })?;
        }
        protocol::EXCLUDE => {
            let TextDocumentIdentifier { uri } = argument(params.arguments)?;
            change_project(session, &uri, |root, judgement| settings::exclude(root, &judgement.origin.path))?;
        }
        protocol::REBUILD_INDEX => session.workspaces.each(|workspace| workspace.rebuild()),
        unknown => bail!("there is no command {unknown}"),
    }
    Ok(())
}

fn argument<T: DeserializeOwned>(arguments: Vec<Value>) -> Result<T> {
    serde_json::from_value(arguments.into_iter().next().unwrap_or_default()).context("the command's argument")
}

fn analysis(session: &Arc<Session>, uri: &Uri) -> Result<Arc<Analysis>> {
    Ok(session.document(uri).context(explain::NOT_OPEN)?.analysis(session))
}

/// Writes to disk, since an edit in the editor would do nothing until it was saved.
fn change_project(
    session: &Arc<Session>,
    uri: &Uri,
    write: impl FnOnce(&std::path::Path, &Judgement) -> Result<()>,
) -> Result<()> {
    let analysis = analysis(session, uri)?;
    let judgement = analysis.judgement.as_ref().ok().context("this file is no longer judged")?;
    ensure!(judgement.origin.in_project, "this file is not in a project");
    write(judgement.knowledge.inputs.project.as_ref().context("there is no project")?.root(), judgement)?;
    analysis.workspace.iter().for_each(|workspace| workspace.look_again());
    Ok(())
}

fn show(session: &Session, uri: Uri, selection: Option<Range>) {
    if !session.editor().shows_documents {
        return session.tell(MessageType::INFO, &format!("see {}", uri.as_str()));
    }
    let (client, params) =
        (session.client.clone(), ShowDocumentParams { uri, external: None, take_focus: Some(true), selection });
    session.spawn(async move { client.show_document(params).await });
}
