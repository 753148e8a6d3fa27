//! The repositories and folders that documents are judged against, each kept up to date in the background.

mod follower;
mod knowledge;
mod learner;
mod progress;
mod watch;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak, mpsc::Sender},
    thread,
    time::{Duration, Instant},
};

use byline_engine::{git::Repository, language::Language};
use tokio::sync::watch::Receiver;

use self::follower::Event;
pub use self::knowledge::{Knowledge, Origin, Standing};
use super::session::{Session, locked};

/// Cancelled work ends its git processes well within this. Any left see their pipes close.
const STOP_PATIENCE: Duration = Duration::from_secs(1);

/// Its background work stops when it is dropped.
pub struct Workspace {
    /// `None` for the one that holds every file outside a repository or workspace folder.
    pub root: Option<PathBuf>,
    standing: Receiver<Arc<Standing>>,
    events: Sender<Event>,
}

/// The folders open in the editor. They are replaced whole when they change.
pub type Folders = Arc<Vec<PathBuf>>;

#[derive(Default)]
pub struct Workspaces {
    folders: Mutex<Folders>,
    by_root: Mutex<HashMap<Option<PathBuf>, Weak<Workspace>>>,
    /// Those of the editor's folders, which outlast their documents.
    kept: Mutex<Vec<Arc<Workspace>>>,
    /// Each background thread holds a clone.
    threads: Arc<()>,
}

impl Workspace {
    pub fn standing(&self) -> Arc<Standing> {
        Arc::clone(&self.standing.borrow())
    }

    /// Waits until there is something to judge by, or a reason why there is not.
    pub async fn known(&self) {
        // It fails only once the workspace has stopped, and then there is nothing to wait for.
        let _ = self.standing.clone().wait_for(|standing| standing.knowledge.is_some()).await;
    }

    /// Reads the base, settings and galleries again, and acts on any that have changed.
    pub fn look_again(&self) {
        self.send(Event::Changed);
    }

    pub fn rebuild(&self) {
        self.send(Event::Rebuild);
    }

    fn send(&self, event: Event) {
        // It fails only once the workspace has stopped.
        let _ = self.events.send(event);
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.send(Event::Stop);
    }
}

impl Workspaces {
    pub fn folders(&self) -> Folders {
        Arc::clone(&locked(&self.folders))
    }

    pub fn change_folders(&self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        let mut folders = locked(&self.folders);
        *folders = Arc::new(folders.iter().filter(|folder| !removed.contains(folder)).cloned().chain(added).collect());
        locked(&self.kept).retain(|workspace| is_open(workspace, &folders));
    }

    /// The workspace of a file, or of a buffer that has no path. It runs git.
    pub fn of(&self, session: &Arc<Session>, file: Option<&Path>) -> Arc<Workspace> {
        let folders = self.folders();
        let root = file.or(folders.first().map(PathBuf::as_path)).and_then(|path| root_of(path, &folders));
        let mut by_root = locked(&self.by_root);
        by_root.retain(|_, workspace| workspace.strong_count() > 0);
        let workspace = by_root.get(&root).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (standing, events) =
                follower::start(Arc::clone(session), root.clone(), file.and_then(Language::of_path));
            Arc::new(Workspace { root: root.clone(), standing, events })
        });
        by_root.insert(root, Arc::downgrade(&workspace));
        let mut kept = locked(&self.kept);
        if is_open(&workspace, &folders) && !kept.iter().any(|other| Arc::ptr_eq(other, &workspace)) {
            kept.push(Arc::clone(&workspace));
        }
        workspace
    }

    pub fn each(&self, act: impl Fn(&Workspace)) {
        locked(&self.by_root).values().filter_map(Weak::upgrade).for_each(|workspace| act(&workspace));
    }

    pub fn stop(&self) {
        self.each(|workspace| workspace.send(Event::Stop));
        let started = Instant::now();
        while Arc::strong_count(&self.threads) > 1 && started.elapsed() < STOP_PATIENCE {
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Starts a thread that `stop` waits for.
    fn spawn(&self, work: impl FnOnce() + Send + 'static) {
        let running = Arc::clone(&self.threads);
        thread::spawn(move || {
            work();
            drop(running);
        });
    }
}

fn root_of(path: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let folder =
        || folders.iter().filter(|folder| path.starts_with(folder)).max_by_key(|folder| folder.as_os_str().len());
    match Repository::discover(path) {
        Ok(Some(repository)) => Some(repository.root().to_owned()),
        Ok(None) => folder()?.canonicalize().ok(),
        // Opening it fails in the same way, and that is where the cause is reported.
        Err(_) => Some(folder().map(PathBuf::as_path).or(path.parent())?.to_owned()),
    }
}

/// Whether a workspace holds, or lies in, one of the editor's folders.
fn is_open(workspace: &Workspace, folders: &[PathBuf]) -> bool {
    let mut folders = folders.iter().filter_map(|folder| folder.canonicalize().ok());
    workspace
        .root
        .as_ref()
        .is_none_or(|root| folders.any(|folder| folder.starts_with(root) || root.starts_with(folder)))
}
