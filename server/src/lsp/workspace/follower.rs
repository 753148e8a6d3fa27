//! The thread that keeps one workspace's knowledge in step with what is on disk. It sleeps until told of a change.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, mpsc},
    time::Duration,
};

use anyhow::Result;
use byline_engine::{
    baseline,
    gallery::Shelf,
    git::ObjectId,
    language::Language,
    profile::{Depth, Profile},
    project::Project,
    settings,
    snapshot::Snapshot,
};
use notify::RecommendedWatcher;
use tower_lsp_server::ls_types::MessageType;

use super::{
    knowledge::{Inputs, Knowledge, Standing},
    learner::{Course, Learner, Lesson, guarded},
    progress::Indicator,
    watch::watch,
};
use crate::lsp::session::Session;

/// A commit or a rebase touches many files in a burst. Looking waits for a pause this long.
const QUIET: Duration = Duration::from_millis(100);

pub enum Event {
    Changed,
    Rebuild,
    Learnt(Lesson),
    Stop,
}

/// What a profile depends on: the base, the scope's key, and where a shallow history is cut off.
type Subject = (Snapshot, u64, Vec<ObjectId>);

struct Follower {
    session: Arc<Session>,
    root: Option<PathBuf>,
    /// That of the file whose opening began the workspace.
    first_language: Option<Language>,
    events: mpsc::Sender<Event>,
    standing: tokio::sync::watch::Sender<Arc<Standing>>,
    watcher: Option<RecommendedWatcher>,
    project: Option<Arc<Project>>,
    /// `None` while they cannot be read.
    inputs: Option<Inputs>,
    profile: Option<Arc<Profile>>,
    /// Of the profile being learnt, or else of `profile`.
    subject: Option<Subject>,
    learner: Option<(Learner, Course)>,
}

pub fn start(
    session: Arc<Session>,
    root: Option<PathBuf>,
    first_language: Option<Language>,
) -> (tokio::sync::watch::Receiver<Arc<Standing>>, mpsc::Sender<Event>) {
    let (standing, watching) = tokio::sync::watch::channel(Arc::new(Standing { knowledge: None, indexing: true }));
    let (events, received) = mpsc::channel();
    let follower = Follower {
        session: Arc::clone(&session),
        root,
        first_language,
        events: events.clone(),
        standing,
        watcher: None,
        project: None,
        inputs: None,
        profile: None,
        subject: None,
        learner: None,
    };
    session.workspaces.spawn(move || follower.run(&received));
    (watching, events)
}

impl Follower {
    fn run(mut self, events: &mpsc::Receiver<Event>) {
        self.look();
        let mut changed = false;
        loop {
            match if changed { events.recv_timeout(QUIET).ok() } else { events.recv().ok() } {
                Some(Event::Changed) => changed = true,
                Some(Event::Rebuild) => self.rebuild(),
                Some(Event::Learnt(lesson)) => self.learn(lesson),
                Some(Event::Stop) => return,
                None => {
                    changed = false;
                    self.look();
                }
            }
        }
    }

    fn look(&mut self) {
        if let Err(error) = guarded(|| self.try_to_look()) {
            self.inputs = None;
            self.fail(&error);
        }
    }

    fn try_to_look(&mut self) -> Result<()> {
        let models = self.session.models()?;
        let is_current = |project: &Project| project.repository().is_some() == project.root().join(".git").exists();
        if let Some(root) = self.root.as_ref().filter(|_| !self.project.as_deref().is_some_and(is_current)) {
            self.project = Some(Arc::new(Project::open(root, Arc::clone(&models))?));
        }
        // Watching comes before reading, so that no change falls between them.
        self.watch();
        let inputs = Inputs::read(self.project.clone(), models, &self.session.options().base)?;
        let judges_alike = self.inputs.as_ref().is_some_and(|old| old.judges_like(&inputs));
        let profile_changes = self.seek_profile(&inputs);
        let names_galleries = !judges_alike && !inputs.scope.settings.galleries.is_empty();
        self.inputs = Some(inputs);
        if names_galleries {
            self.watch();
        }
        let stale = matches!(&self.standing.borrow().knowledge, Some(Ok(known)) if known.has_stale_galleries());
        if profile_changes || stale || !judges_alike {
            self.publish();
        }
        Ok(())
    }

    /// Finds the profile in the index, or starts to learn it. Says whether there is news for the editor.
    fn seek_profile(&mut self, inputs: &Inputs) -> bool {
        let Some(project) = &inputs.project else { return self.profile.replace(Arc::default()).is_none() };
        let boundary = project.repository().map(|repository| repository.shallow_boundary()).unwrap_or_default();
        let subject = Some((inputs.base.clone(), inputs.scope.key(), boundary));
        let course = match &self.profile {
            _ if subject == self.subject && (inputs.base != Snapshot::WorkTree || self.learner.is_some()) => {
                return false;
            }
            Some(_) if subject == self.subject => Course::SavedFiles,
            Some(profile) if profile.depth == Depth::History => Course::NewBase,
            _ => Course::FromNothing(self.first_language),
        };
        (self.subject, self.learner) = (subject, None);
        if let Some(stored) = project.stored_profile(&inputs.base, &inputs.scope, Depth::History) {
            self.profile = Some(stored);
        } else {
            let learnt = self.sender(Event::Learnt);
            self.learner =
                Some((Learner::start(&self.session, Arc::clone(project), inputs.clone(), course, learnt), course));
        }
        course != Course::SavedFiles
    }

    fn learn(&mut self, lesson: Lesson) {
        if !self.learner.as_ref().is_some_and(|(learner, _)| learner.gave(&lesson)) {
            return;
        }
        self.learner.take_if(|_| !lesson.more);
        match lesson.profile {
            Ok(profile) => {
                self.profile = Some(profile);
                self.publish();
            }
            Err(error) => {
                // The next change tries again.
                self.subject = None;
                self.fail(&error);
            }
        }
    }

    fn rebuild(&mut self) {
        (self.learner, self.subject, self.profile) = (None, None, None);
        self.project.iter().for_each(|project| project.index().clear());
        self.look();
    }

    fn publish(&self) {
        let Some(inputs) = &self.inputs else { return };
        let indicator = Indicator::new(Some(Arc::clone(&self.session)), Arc::default());
        let know = |profile| guarded(|| Ok(Arc::new(Knowledge::new(inputs.clone(), profile, &indicator))));
        let knowledge = self.profile.clone().map(|profile| know(profile).map_err(|error| error.to_string()));
        let indexing = self.learner.as_ref().is_some_and(|(_, course)| *course != Course::SavedFiles);
        self.stand(Standing { knowledge, indexing });
    }

    fn fail(&self, error: &anyhow::Error) {
        let cause = format!("{error:#}");
        if matches!(&self.standing.borrow().knowledge, Some(Err(known)) if *known == cause) {
            return;
        }
        if !self.session.editor().wants_status {
            self.session.tell(MessageType::WARNING, &cause);
        }
        self.stand(Standing { knowledge: Some(Err(cause)), indexing: false });
    }

    fn stand(&self, standing: Standing) {
        self.standing.send_replace(Arc::new(standing));
        self.session.refresh();
    }

    fn sender<T>(&self, event: fn(T) -> Event) -> impl Fn(T) + Send + use<T> {
        let events = self.events.clone();
        // It fails only once this thread has stopped.
        move |value| drop(events.send(event(value)))
    }

    fn watch(&mut self) {
        self.watcher = watch(self.targets(), self.sender(|_| Event::Changed));
    }

    fn targets(&self) -> Vec<PathBuf> {
        // A folder must exist to be watched.
        let shelf =
            Shelf::of_user().ok().map(|shelf| shelf.folder()).filter(|folder| fs::create_dir_all(folder).is_ok());
        let mut targets = Vec::from_iter(shelf.and_then(|folder| folder.canonicalize().ok()));
        let Some(project) = &self.project else { return targets };
        let team = self.inputs.iter().flat_map(|inputs| &inputs.scope.settings.galleries).map(String::as_str);
        let steering = [settings::FILE_NAME, baseline::FILE_NAME, ".gitattributes"];
        targets.extend(team.chain(steering).map(|name| project.root().join(name)));
        match project.repository() {
            Some(repository) => {
                targets.extend(["HEAD", "reftable"].map(|name| repository.git_dir().join(name)));
                let shared = ["refs", "packed-refs", "reftable", "shallow"];
                targets.extend(shared.map(|name| repository.common_dir().join(name)));
            }
            None => targets.push(project.root().join(".git")),
        }
        targets
    }
}
