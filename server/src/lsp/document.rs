//! An open document. Edits change only its buffer, so typing never waits for analysis.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, anyhow, bail};
use byline_engine::{language::Language, review::Window, skip::Skip, syntax::Syntax, text};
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
    /// Of `syntax`. Edits to a large file are judged as a window on this.
    anchor: Option<(Arc<Options>, Arc<Judgement>)>,
    /// Whether the window of the latest analysis parsed. `None` if it had no window.
    window_parsed: Option<bool>,
    origin: Option<(Arc<Knowledge>, Result<Arc<Origin>>)>,
    analysis: Option<Arc<Analysis>>,
    /// The size of a text that ran out of time to parse.
    too_slow: Option<usize>,
}

impl Work {
    fn parse(&mut self, language: Language, text: String) -> Result<(), Skip> {
        // Otherwise every keystroke would use up the time limit again.
        let size = text.len();
        if self.too_slow.is_some_and(|too_slow| size > too_slow / 2) {
            return Err(Skip::TooSlowToParse);
        }
        let parsed = match &mut self.syntax {
            Some(syntax) if syntax.text() == text => Ok(()),
            Some(syntax) => syntax.update(text),
            None => Syntax::parse(language, text).map(|syntax| self.syntax = Some(syntax)),
        };
        self.too_slow = (parsed == Err(Skip::TooSlowToParse)).then_some(size);
        parsed
    }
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

    /// Judges a large file as if it had just been opened, which is too slow to do between keystrokes.
    /// Says whether that replaced the latest analysis.
    pub fn settle(&self) -> Result<bool> {
        let work = locked(&self.work);
        let rough = work.window_parsed.is_some() || work.syntax.as_ref().is_some_and(|syntax| !syntax.is_settled());
        let Some(analysis) = work.analysis.clone().filter(|_| rough) else { return Ok(false) };
        let Ok(latest) = &analysis.judgement else { return Ok(false) };
        drop(work);
        let syntax = Syntax::parse(latest.whole.language, text::decode(analysis.buffer.text().as_bytes())?)?;
        let (knowledge, origin) = (Arc::clone(&latest.knowledge), Arc::clone(&latest.origin));
        let judgement = Arc::new(Judgement::new(knowledge, origin, &syntax, &analysis.options)?);

        let mut work = locked(&self.work);
        if !work.analysis.as_ref().is_some_and(|current| Arc::ptr_eq(current, &analysis)) {
            return Ok(false);
        }
        // A half-typed line can blur every unit below it, so the old anchor makes better windows.
        if work.window_parsed.take() != Some(false) {
            (work.syntax, work.anchor) = (Some(syntax), Some((Arc::clone(&analysis.options), Arc::clone(&judgement))));
        }
        work.analysis = Some(Arc::new(analysis.with(judgement)));
        Ok(true)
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
        options: &Arc<Options>,
        standing: Option<&Standing>,
    ) -> Result<Arc<Judgement>> {
        let language = self.language.ok_or(Skip::UnknownLanguage)?;
        let Some(standing) = standing else { bail!("byline is only showing this file") };
        let text = text::decode(buffer.text().as_bytes())?;
        work.window_parsed = None;
        if let (Some(syntax), Some((then, anchor)), Some(Ok(knowledge))) =
            (&work.syntax, &work.anchor, &standing.knowledge)
            && Arc::ptr_eq(then, options)
            && Arc::ptr_eq(&anchor.knowledge, knowledge)
        {
            if syntax.text() == text {
                return Ok(Arc::clone(anchor));
            } else if let Some(window) = Window::around(&anchor.whole, syntax.text(), &text) {
                work.window_parsed = Some(!window.syntax.root().has_error());
                return anchor.revised(&window, &text, options).map(Arc::new);
            }
        }
        work.anchor = None;
        // Parsing comes first, as it can be done while the index loads.
        work.parse(language, text)?;
        let syntax = work.syntax.as_ref().expect("just parsed");
        let knowledge = match &standing.knowledge {
            Some(Ok(knowledge)) => knowledge,
            Some(Err(cause)) => bail!("{cause}"),
            None => bail!("byline is still learning the house style"),
        };
        work.origin.take_if(|(then, _)| !Arc::ptr_eq(then, knowledge));
        let find = || (Arc::clone(knowledge), knowledge.origin(self.file.as_deref(), language).map(Arc::new));
        let origin = work.origin.get_or_insert_with(find).1.as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let judgement = Arc::new(Judgement::new(Arc::clone(knowledge), Arc::clone(origin), syntax, options)?);
        work.anchor = Some((Arc::clone(options), Arc::clone(&judgement)));
        Ok(judgement)
    }
}
