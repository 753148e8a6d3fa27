//! What the editor can do, and what the server offers it in return.

use tower_lsp_server::ls_types::*;

use super::{buffer::Encoding, protocol};

#[derive(Clone, Copy, Debug, Default)]
pub struct Editor {
    pub encoding: Encoding,
    /// Otherwise diagnostics are pushed. Doing both would show each one twice.
    pub pulls_diagnostics: bool,
    pub refreshes_lenses: bool,
    pub shows_progress: bool,
    pub shows_documents: bool,
    pub answers_configuration: bool,
    pub wants_status: bool,
}

impl Editor {
    pub fn new(params: &InitializeParams) -> Self {
        let ClientCapabilities { general, text_document, window, workspace, .. } = params.capabilities.clone();
        let (window, workspace) = (window.unwrap_or_default(), workspace.unwrap_or_default());
        let offered = general.and_then(|general| general.position_encodings).unwrap_or_default();
        // Findings also change with no edit, so an editor that cannot be told to pull again is pushed to.
        let refreshes = workspace.diagnostics.and_then(|diagnostics| diagnostics.refresh_support) == Some(true);
        Self {
            encoding: offered.iter().find_map(encoding).unwrap_or_default(),
            pulls_diagnostics: refreshes && text_document.is_some_and(|document| document.diagnostic.is_some()),
            refreshes_lenses: workspace.code_lens.and_then(|lenses| lenses.refresh_support) == Some(true),
            shows_progress: window.work_done_progress == Some(true),
            shows_documents: window.show_document.is_some_and(|show| show.support),
            answers_configuration: workspace.configuration == Some(true),
            wants_status: params.initialization_options.as_ref().is_some_and(|options| options["status"] == true),
        }
    }

    /// Nothing here is something that clangd, jdtls or Pyright would have to compete with.
    pub fn offer(&self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let diagnostics = DiagnosticOptions { identifier: Some("byline".into()), ..Default::default() };
        let actions =
            CodeActionOptions { code_action_kinds: Some(vec![CodeActionKind::QUICKFIX]), ..Default::default() };
        let commands =
            ExecuteCommandOptions { commands: protocol::COMMANDS.map(Into::into).into(), ..Default::default() };
        let folders =
            WorkspaceFoldersServerCapabilities { supported: Some(true), change_notifications: Some(OneOf::Left(true)) };
        ServerCapabilities {
            position_encoding: ENCODINGS.into_iter().find(|pair| pair.1 == self.encoding).map(|pair| pair.0),
            text_document_sync: Some(sync.into()),
            diagnostic_provider: self.pulls_diagnostics.then_some(DiagnosticServerCapabilities::Options(diagnostics)),
            hover_provider: Some(true.into()),
            code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
            code_action_provider: Some(actions.into()),
            execute_command_provider: Some(commands),
            workspace: Some(WorkspaceServerCapabilities { workspace_folders: Some(folders), file_operations: None }),
            ..Default::default()
        }
    }
}

const ENCODINGS: [(PositionEncodingKind, Encoding); 3] = [
    (PositionEncodingKind::UTF8, Encoding::Utf8),
    (PositionEncodingKind::UTF16, Encoding::Utf16),
    (PositionEncodingKind::UTF32, Encoding::Utf32),
];

fn encoding(kind: &PositionEncodingKind) -> Option<Encoding> {
    ENCODINGS.into_iter().find(|pair| pair.0 == *kind).map(|pair| pair.1)
}
