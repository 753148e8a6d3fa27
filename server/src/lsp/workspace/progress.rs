//! The engine's progress, as the editor's progress indicator.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use byline_engine::progress::Progress;
use tokio::{sync::oneshot, time::timeout};
use tower_lsp_server::{Client, ls_types::ProgressToken};

use crate::lsp::session::{Session, locked};

/// As often as a person can read a changing number.
const REPORT_EVERY: Duration = Duration::from_millis(250);

/// Shows from the first stage until it is dropped, so reading a finished index shows nothing.
pub struct Indicator {
    /// `None` to show nothing.
    session: Option<Arc<Session>>,
    cancelled: Arc<AtomicBool>,
    stage: Arc<Mutex<Stage>>,
    showing: Mutex<Option<oneshot::Sender<()>>>,
}

#[derive(Clone, Default, PartialEq)]
struct Stage {
    name: String,
    done: usize,
    total: usize,
}

impl Indicator {
    pub fn new(session: Option<Arc<Session>>, cancelled: Arc<AtomicBool>) -> Self {
        Self { session, cancelled, stage: Arc::default(), showing: Mutex::default() }
    }
}

impl Progress for Indicator {
    fn stage(&self, name: &str, total: usize) {
        *locked(&self.stage) = Stage { name: name.into(), done: 0, total };
        if let Some(session) = self.session.as_ref().filter(|session| session.editor().shows_progress) {
            locked(&self.showing).get_or_insert_with(|| {
                let (showing, dropped) = oneshot::channel();
                session.spawn(show(session.client.clone(), Arc::clone(&self.stage), dropped));
                showing
            });
        }
    }

    fn advance(&self, steps: usize) {
        locked(&self.stage).done += steps;
    }

    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }
}

async fn show(client: Client, stage: Arc<Mutex<Stage>>, mut dropped: oneshot::Receiver<()>) {
    let token = ProgressToken::String(format!("byline-{}", client.next_request_id()));
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    // A percentage may only rise, and the engine does not know its later stages in advance.
    let mut shown = locked(&stage).clone();
    let indicator = client.progress(token, "byline").with_message(&shown.name).begin().await;
    while timeout(REPORT_EVERY, &mut dropped).await.is_err() {
        let now = locked(&stage).clone();
        if now != shown {
            indicator.report(format!("{}, {}%", now.name, (100 * now.done / now.total.max(1)).min(100))).await;
            shown = now;
        }
    }
    indicator.finish().await;
}
