//! An open document. Edits change only its buffer, so typing never waits for analysis.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, anyhow, bail};
use byline_engine::{language::Language, skip::Skip, syntax::Syntax, text};
use tokio::sync::Notify;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, Uri};

use super::{
    analysis::{Analysis, Judgement},
    buffer::Buffer,
    options::Options,
    session::{Session, file_path, locked},
    workspace::{Folders, Knowledge, Origin, Standing, Workspace},
};

pub struct Document {
    pub uri: Uri,
    file: Option<PathBuf>,
    language: Option<Language>,
    buffer: Mutex<Arc<Buffer>>,
    /// With the editor's folders as they were when it was found.
    workspace: Mutex<Option<(Folders, Arc<Workspace>)>>,
    /// Held while analysing, so that requests which arrive together share one analysis.
    work: Mutex<Work>,
    touched: Notify,
    closed: AtomicBool,
}

/// What one analysis leaves for the next.
#[derive(Default)]
struct Work {
    syntax: Option<Syntax>,
    origin: Option<(Arc<Knowledge>, Result<Arc<Origin>>)>,
    analysis: Option<Arc<Analysis>>,
}

impl Document {
    pub fn new(uri: Uri, language_id: &str, buffer: Buffer) -> Self {
        let file = file_path(&uri);
        Self {
            language: file.as_ref().and_then(Language::of_path).or(language_id.parse().ok()),
            uri,
            file,
            buffer: Mutex::new(Arc::new(buffer)),
            workspace: Mutex::default(),
            work: Mutex::default(),
            touched: Notify::new(),
            closed: AtomicBool::new(false),
        }
    }

    pub fn edit(&self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        let mut shared = locked(&self.buffer);
        let buffer = Arc::make_mut(&mut shared);
        changes.into_iter().for_each(|change| buffer.apply(change));
        buffer.version = version;
        self.touch();
    }

    pub fn buffer(&self) -> Arc<Buffer> {
        Arc::clone(&locked(&self.buffer))
    }

    /// Says that its analysis may be out of date.
    pub fn touch(&self) {
        self.touched.notify_one();
    }

    pub async fn touched(&self) {
        self.touched.notified().await;
    }

    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        self.touch();
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Of the latest text, with the latest knowledge. It blocks.
    pub fn analysis(&self, session: &Arc<Session>) -> Arc<Analysis> {
        let workspace = self.workspace(session);
        let mut work = locked(&self.work);
        let (buffer, options) = (self.buffer(), session.options());
        let standing = workspace.as_ref().map(|workspace| workspace.standing());
        if let Some(analysis) =
            work.analysis.as_ref().filter(|analysis| analysis.is_of(&buffer, &options, standing.as_ref()))
        {
            return Arc::clone(analysis);
        }
        let judgement = self.judge(&mut work, &buffer, &options, standing.as_deref());
        let analysis = Analysis { uri: self.uri.clone(), workspace, standing, buffer, options, judgement };
        Arc::clone(work.analysis.insert(Arc::new(analysis)))
    }

    /// Parses a large broken file afresh, which is too slow to do between keystrokes. Says whether it did.
    pub fn settle(&self) -> bool {
        let Some(mut syntax) = locked(&self.work).syntax.clone() else { return false };
        if syntax.settle() != Ok(true) {
            return false;
        }
        let mut work = locked(&self.work);
        if work.syntax.as_ref().is_some_and(|latest| latest.text() == syntax.text()) {
            (work.syntax, work.analysis) = (Some(syntax), None);
        }
        true
    }

    /// `None` for a document that byline has no business with, so that it starts no indexing.
    fn workspace(&self, session: &Arc<Session>) -> Option<Arc<Workspace>> {
        if self.language.is_none() || self.file.as_ref().is_some_and(|file| session.pages.holds(file)) {
            return None;
        }
        let (mut found, folders) = (locked(&self.workspace), session.workspaces.folders());
        if !found.as_ref().is_some_and(|(then, _)| Arc::ptr_eq(then, &folders)) {
            *found = Some((folders, session.workspaces.of(session, self.file.as_deref())));
        }
        found.as_ref().map(|(_, workspace)| Arc::clone(workspace))
    }

    fn judge(
        &self,
        work: &mut Work,
        buffer: &Buffer,
        options: &Options,
        standing: Option<&Standing>,
    ) -> Result<Judgement> {
        let language = self.language.ok_or(Skip::UnknownLanguage)?;
        let Some(standing) = standing else { bail!("byline is only showing this file") };
        // Parsing comes first, as it can be done while the index loads.
        let text = text::decode(buffer.text().as_bytes())?;
        let syntax = match &mut work.syntax {
            Some(syntax) if syntax.text() == text => syntax,
            Some(syntax) => syntax.update(text).map(|()| syntax)?,
            none => none.insert(Syntax::parse(language, text)?),
        };
        let knowledge = match &standing.knowledge {
            Some(Ok(knowledge)) => knowledge,
            Some(Err(cause)) => bail!("{cause}"),
            None => bail!("byline is still learning the house style"),
        };
        work.origin.take_if(|(then, _)| !Arc::ptr_eq(then, knowledge));
        let find = || (Arc::clone(knowledge), knowledge.origin(self.file.as_deref(), language).map(Arc::new));
        let origin = work.origin.get_or_insert_with(find).1.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        Judgement::new(Arc::clone(knowledge), Arc::clone(origin), syntax, options)
    }
}
