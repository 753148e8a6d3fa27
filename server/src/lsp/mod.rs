//! The language server. `backend` takes messages and changes the `session`; each `document` is
//! analysed on a worker against what its `workspace` knows; `features` turn analyses into answers.

mod analysis;
mod backend;
mod buffer;
mod capabilities;
mod document;
mod features;
mod input;
mod options;
mod pages;
mod protocol;
mod session;
mod workspace;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use byline_engine::{language::Language, model::Models, view::Views};
use tower_lsp_server::{LspService, Server};

use self::{backend::Backend, input::Input, session::Session};

/// Edits queue behind requests only once this many are waiting, which is more than an editor sends.
const CONCURRENT_MESSAGES: usize = 64;

/// Serves one editor until it leaves. Says whether it asked for a shutdown first.
pub fn serve(models: impl FnOnce() -> Result<Arc<Models>> + Send + 'static) -> Result<bool> {
    crate::memory::keep_small();
    // Handlers only route messages, so one thread is enough, and keeps them in order.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let started = OnceLock::new();
    let backend = |client| {
        let session = Arc::new(Session::new(client, runtime.handle().clone(), Box::new(models)));
        // The first embedding does the costly part of loading, which can overlap with reading the index.
        let loading = Arc::clone(&session);
        runtime.spawn_blocking(move || Views::of(&*loading.models()?, Language::Python, "x = 1\n"));
        Backend(Arc::clone(started.get_or_init(|| session)))
    };
    let (service, socket) = LspService::build(backend)
        .custom_method(protocol::EXPLAIN_REQUEST, Backend::explain)
        .custom_method(protocol::AUTHORS_REQUEST, Backend::authors)
        .finish();
    let server = Server::new(Input::stdin(), tokio::io::stdout(), socket).concurrency_level(CONCURRENT_MESSAGES);
    runtime.block_on(server.serve(service));
    let shut_down = started.get().is_some_and(|session| session.end());
    runtime.shutdown_background();
    Ok(shut_down)
}
