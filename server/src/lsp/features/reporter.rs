//! Tells the editor, unasked, what has changed about one document.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;
use tower_lsp_server::ls_types::{Diagnostic, MessageType};

use super::{diagnostics, status};
use crate::lsp::{
    document::Document,
    protocol::Status,
    session::{Session, on_worker},
};

/// Longer than the gap between keystrokes.
const PAUSE: Duration = Duration::from_millis(500);

/// What the editor was last told.
#[derive(Default)]
struct Told {
    diagnostics: Option<(i32, Vec<Diagnostic>)>,
    status: Option<Status>,
}

/// Runs until the document is closed. Edits that arrive during an analysis share the next one.
pub async fn follow(session: Arc<Session>, document: Arc<Document>) {
    let (mut told, mut settled) = (Told::default(), false);
    while !document.is_closed() {
        if let Err(error) = report(&session, &document, &mut told, settled).await {
            session.client.log_message(MessageType::ERROR, format!("{}: {error:#}", document.uri.as_str())).await;
        }
        settled = false;
        if timeout(PAUSE, document.touched()).await.is_err() {
            let resting = Arc::clone(&document);
            settled = on_worker(move || resting.settle()).await.unwrap_or(false);
            if !settled {
                document.touched().await;
            }
        }
    }
}

async fn report(
    session: &Arc<Session>,
    document: &Arc<Document>,
    told: &mut Told,
    settled: bool,
) -> anyhow::Result<()> {
    let turn = session.background.acquire().await?;
    let (analysis, found) = diagnostics::latest(session, document).await?;
    drop(turn);
    let (editor, version) = (session.editor(), analysis.buffer.version);
    if document.is_closed() || version != document.buffer().version {
        return Ok(());
    }
    let is_news = told.diagnostics.as_ref().is_none_or(|(then, old)| *then != version || *old != found);
    if is_news && !analysis.is_early() {
        told.diagnostics = Some((version, found.clone()));
        if !editor.pulls_diagnostics {
            session.client.publish_diagnostics(document.uri.clone(), found, Some(version)).await;
        } else if settled {
            session.refresh();
        }
    }
    let status = status::of(&analysis);
    if editor.wants_status && told.status.as_ref() != Some(&status) {
        session.client.send_notification::<Status>(told.status.insert(status).clone()).await;
    }
    Ok(())
}
