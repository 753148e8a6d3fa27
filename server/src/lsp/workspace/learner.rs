//! Builds profiles on a thread of its own, so that settings take effect while history is read.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, anyhow};
use byline_engine::{
    language::Language,
    profile::{Depth, Profile},
    project::Project,
    snapshot::Snapshot,
};
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use super::{knowledge::Inputs, progress::Indicator};
use crate::{lsp::session::Session, memory};

/// Dropping it cancels the work.
pub struct Learner {
    cancelled: Arc<AtomicBool>,
}

/// One profile, and whether a deeper one follows.
pub struct Lesson {
    pub profile: Result<Arc<Profile>>,
    pub more: bool,
    learner: Arc<AtomicBool>,
}

/// What a learner has to build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Course {
    /// The house style first, which gives verdicts in seconds, and before that the style of this language.
    FromNothing(Option<Language>),
    /// The old profile serves meanwhile, so verdicts never drop back to the house style.
    NewBase,
    /// A folder is read again on every save, which is not worth a progress indicator.
    SavedFiles,
}

impl Learner {
    pub fn start(
        session: &Arc<Session>,
        project: Arc<Project>,
        inputs: Inputs,
        course: Course,
        learnt: impl Fn(Lesson) + Send + 'static,
    ) -> Self {
        let cancelled = Arc::new(AtomicBool::new(false));
        let learner = Arc::clone(&cancelled);
        let shown = course != Course::SavedFiles;
        let indicator = Indicator::new(shown.then(|| Arc::clone(session)), Arc::clone(&cancelled));
        let has_history = inputs.base != Snapshot::WorkTree;
        let depths = match course {
            Course::FromNothing(first) if has_history => {
                // An earlier profile gives every language sooner than this gives one.
                let first = first.filter(|_| !project.has_profile(&inputs.scope));
                first.map(Depth::Language).into_iter().chain([Depth::House, Depth::History]).collect()
            }
            _ => vec![Depth::History],
        };
        session.workspaces.spawn(move || {
            for depth in depths {
                // In the shared pool, the analysis of a keystroke would queue behind this.
                let learn = || project.profile(&inputs.base, &inputs.scope, depth, &indicator);
                let pool = ThreadPoolBuilder::new();
                let profile = guarded(|| pool.build_scoped(ThreadBuilder::run, |pool| pool.install(learn))?);
                memory::release();
                let more = profile.is_ok() && depth != Depth::History;
                learnt(Lesson { profile, more, learner: Arc::clone(&learner) });
                if !more {
                    break;
                }
            }
        });
        Self { cancelled }
    }

    /// A lesson can arrive after its learner has been replaced.
    pub fn gave(&self, lesson: &Lesson) -> bool {
        Arc::ptr_eq(&self.cancelled, &lesson.learner)
    }
}

impl Drop for Learner {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

/// A panic has printed its own message. As an error, it reaches the status bar and the server goes on.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(anyhow!("an internal error: see the server's log")))
}
