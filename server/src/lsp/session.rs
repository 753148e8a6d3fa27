//! Everything that the server holds for one editor.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, anyhow};
use byline_engine::model::Models;
use dashmap::DashMap;
use serde_json::Value;
use tokio::{runtime::Handle, sync::Semaphore};
use tower_lsp_server::{
    Client,
    ls_types::{ConfigurationItem, MessageType, Uri},
};

use super::{
    capabilities::Editor,
    document::Document,
    options::{self, Options},
    pages::Pages,
    workspace::Workspaces,
};
use crate::render::style::visible;

/// After a commit every open document is analysed again, and the machine is not byline's alone.
const BACKGROUND_ANALYSES: usize = 2;

pub type LoadModels = Box<dyn FnOnce() -> Result<Arc<Models>> + Send>;

pub struct Session {
    pub client: Client,
    pub documents: DashMap<Uri, Arc<Document>>,
    pub workspaces: Workspaces,
    pub pages: Pages,
    /// Analyses that no request is waiting for take turns.
    pub background: Semaphore,
    pub shut_down: AtomicBool,
    runtime: Handle,
    editor: OnceLock<Editor>,
    options: Mutex<Arc<Options>>,
    models: LazyLock<Result<Arc<Models>>, LoadModels>,
}

/// A panic in one request must not fail the later ones. Nothing here is left half changed by one.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `None` for a buffer that is not a file.
pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.scheme().as_str().eq_ignore_ascii_case("file").then(|| uri.to_file_path())??;
    Some(path.into_owned()).filter(|path| path != Path::new(""))
}

/// Runs work off the thread that reads messages. A panic becomes its error.
pub async fn on_worker<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

impl Session {
    pub fn new(client: Client, runtime: Handle, models: LoadModels) -> Self {
        Self {
            client,
            documents: DashMap::new(),
            workspaces: Workspaces::default(),
            pages: Pages::default(),
            background: Semaphore::new(BACKGROUND_ANALYSES),
            shut_down: AtomicBool::new(false),
            runtime,
            editor: OnceLock::new(),
            options: Mutex::default(),
            models: LazyLock::new(models),
        }
    }

    pub fn meet(&self, editor: Editor) {
        self.editor.get_or_init(|| editor);
    }

    pub fn editor(&self) -> Editor {
        self.editor.get().copied().unwrap_or_default()
    }

    pub fn options(&self) -> Arc<Options> {
        Arc::clone(&locked(&self.options))
    }

    /// The first call loads them, so never make it on the thread that reads messages.
    pub fn models(&self) -> Result<Arc<Models>> {
        self.models.as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        self.documents.get(uri).map(|document| Arc::clone(&document))
    }

    /// Handlers wait for the editor only through this, so that it can never hold up an edit or the exit.
    pub fn spawn(&self, task: impl Future<Output: Send + 'static> + Send + 'static) {
        self.runtime.spawn(task);
    }

    /// Bad settings are reported, and the last good ones stay.
    pub fn configure(self: &Arc<Self>, settings: &Value) {
        match Options::read(settings) {
            Ok(options) if options == *self.options() => {}
            Ok(options) => {
                *locked(&self.options) = Arc::new(options);
                self.workspaces.each(|workspace| workspace.look_again());
                self.refresh();
            }
            Err(error) => self.tell(MessageType::WARNING, &format!("{error:#}")),
        }
    }

    /// For editors that give their settings only when asked.
    pub fn ask_for_settings(self: &Arc<Self>) {
        let session = Arc::clone(self);
        let section = ConfigurationItem { scope_uri: None, section: Some(options::SECTION.into()) };
        if self.editor().answers_configuration {
            self.spawn(async move {
                let answers = session.client.configuration(vec![section]).await.unwrap_or_default();
                answers.iter().filter(|settings| !settings.is_null()).for_each(|settings| session.configure(settings));
            });
        }
    }

    /// Says that findings may have changed with no edit.
    pub fn refresh(&self) {
        if self.documents.is_empty() {
            return;
        }
        self.documents.iter().for_each(|document| document.touch());
        if self.editor().pulls_diagnostics {
            let client = self.client.clone();
            self.spawn(async move { client.workspace_diagnostic_refresh().await });
        }
        if self.editor().refreshes_lenses {
            let client = self.client.clone();
            self.spawn(async move { client.code_lens_refresh().await });
        }
    }

    pub fn tell(&self, kind: MessageType, message: &str) {
        let (client, message) = (self.client.clone(), format!("byline: {}", visible(message)));
        self.spawn(async move { client.show_message(kind, message).await });
    }

    /// Stops what is running and tidies up. Says whether the editor asked for a shutdown first.
    pub fn end(&self) -> bool {
        self.workspaces.stop();
        self.pages.remove();
        self.shut_down.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_one_request_and_spares_the_next() {
        let shared = Arc::new(Mutex::new(7));
        let held = Arc::clone(&shared);
        let panicked = on_worker::<()>(move || panic!("holding {}", locked(&held))).await;
        assert!(panicked.unwrap_err().to_string().contains("holding 7"));
        assert_eq!(on_worker(move || Ok(*locked(&shared))).await.unwrap(), 7);
    }
}
