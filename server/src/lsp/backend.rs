//! Routes each message. An edit is applied before its handler first waits, so edits stay in order.

use std::sync::{Arc, atomic::Ordering};

use serde_json::Value;
use tower_lsp_server::{
    LanguageServer,
    jsonrpc::{Error, ErrorCode, Result},
    ls_types::*,
};

use super::{
    analysis::Analysis,
    buffer::Buffer,
    capabilities::Editor,
    document::Document,
    features::{actions, authors, commands, diagnostics, explain, hover, lenses, reporter},
    options, protocol,
    session::{Session, file_path, on_worker},
};
use crate::render::style::visible;

/// The protocol's code for a valid request that could not be met.
const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

pub struct Backend(pub Arc<Session>);

impl Backend {
    pub async fn explain(&self, params: TextDocumentPositionParams) -> Result<protocol::Explanation> {
        let line = params.position.line;
        let explain = move |session: &Session, analysis: &Analysis| {
            Ok(Some(explain::at(session, analysis, line, explain::Length::Full)?))
        };
        self.query(&params.text_document.uri, explain).await?.ok_or_else(|| failed(anyhow::anyhow!(explain::NOT_OPEN)))
    }

    pub async fn authors(&self, document: TextDocumentIdentifier) -> Result<Vec<protocol::Author>> {
        self.query(&document.uri, |_, analysis| Ok(authors::list(analysis))).await
    }

    /// Answers from the analysis of the document's latest text. An unknown document has the empty answer.
    async fn query<T: Default + Send + 'static>(
        &self,
        uri: &Uri,
        answer: impl FnOnce(&Session, &Analysis) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (session, Some(document)) = (Arc::clone(&self.0), self.0.document(uri)) else { return Ok(T::default()) };
        on_worker(move || answer(&session, &document.analysis(&session))).await.map_err(failed)
    }
}

fn failed(error: anyhow::Error) -> Error {
    Error { code: REQUEST_FAILED, message: visible(&format!("{error:#}")).to_string().into(), data: None }
}

fn paths(folders: Vec<WorkspaceFolder>) -> Vec<std::path::PathBuf> {
    folders.iter().filter_map(|folder| file_path(&folder.uri)).collect()
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let editor = Editor::new(&params);
        self.0.meet(editor);
        if let Some(options) = &params.initialization_options {
            self.0.configure(options.get("settings").unwrap_or(options));
        }
        #[expect(deprecated, reason = "some editors send only this")]
        let root = params.root_uri.as_ref().and_then(file_path);
        self.0.workspaces.change_folders(params.workspace_folders.map_or(root.into_iter().collect(), paths), &[]);
        let server = ServerInfo { name: "byline".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult { capabilities: editor.offer(), server_info: Some(server), ..Default::default() })
    }

    async fn initialized(&self, _: InitializedParams) {
        self.0.ask_for_settings();
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.shut_down.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        match params.settings.get(options::SECTION) {
            Some(settings) => self.0.configure(settings),
            None => self.0.ask_for_settings(),
        }
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.0.workspaces.change_folders(paths(params.event.added), &paths(params.event.removed));
        self.0.refresh();
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.0.workspaces.each(|workspace| workspace.look_again());
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, language_id, version, text } = params.text_document;
        let buffer = Buffer::new(text, version, self.0.editor().encoding);
        let document = Arc::new(Document::new(uri.clone(), &language_id, buffer));
        if let Some(replaced) = self.0.documents.insert(uri, Arc::clone(&document)) {
            replaced.close();
        }
        self.0.spawn(reporter::follow(Arc::clone(&self.0), document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(document) = self.0.document(&params.text_document.uri) {
            document.edit(params.text_document.version, params.content_changes);
        }
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {
        // Network drives and some containers report no changes to files.
        self.0.workspaces.each(|workspace| workspace.look_again());
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        let Some((uri, document)) = self.0.documents.remove(&params.text_document.uri) else { return };
        document.close();
        if !self.0.editor().pulls_diagnostics {
            self.0.client.publish_diagnostics(uri, Vec::new(), None).await;
        }
    }

    async fn diagnostic(&self, params: DocumentDiagnosticParams) -> Result<DocumentDiagnosticReportResult> {
        let items = diagnostics::pull(&self.0, &params.text_document.uri).await.map_err(failed)?;
        let full_document_diagnostic_report = FullDocumentDiagnosticReport { result_id: None, items };
        let report = RelatedFullDocumentDiagnosticReport { related_documents: None, full_document_diagnostic_report };
        Ok(DocumentDiagnosticReport::Full(report).into())
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        self.query(&text_document.uri, move |session, analysis| hover::at(session, analysis, position)).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let actions = move |session: &Session, analysis: &Analysis| Ok(actions::over(session, analysis, params.range));
        self.query(&params.text_document.uri, actions).await.map(Some)
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        if !self.0.options().code_lens {
            return Ok(Some(Vec::new()));
        }
        self.query(&params.text_document.uri, |_, analysis| lenses::list(analysis)).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let session = Arc::clone(&self.0);
        on_worker(move || commands::run(&session, params)).await.map_err(failed)?;
        Ok(None)
    }
}
