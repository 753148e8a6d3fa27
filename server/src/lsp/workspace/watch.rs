//! Notices commits, branch switches and changed settings with no polling, whatever the editor.

use std::path::PathBuf;

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// Calls `changed` until the result is dropped. A target is a folder, or a file that may not exist yet.
/// `None` when the system has no watches left, and then only saving a document notices changes.
pub fn watch(targets: Vec<PathBuf>, changed: impl Fn(()) + Send + 'static) -> Option<RecommendedWatcher> {
    let wanted = targets.clone();
    let matters = move |event: &Event| {
        let targeted = event.paths.iter().any(|path| wanted.iter().any(|target| path.starts_with(target)));
        event.need_rescan() || targeted && !matches!(event.kind, EventKind::Access(_))
    };
    let on_event = move |event: notify::Result<Event>| {
        if event.as_ref().is_ok_and(&matters) {
            changed(());
        }
    };
    let mut watcher = notify::recommended_watcher(on_event).ok()?;
    for target in &targets {
        // Editors and git replace a file rather than write to it, which only its folder sees.
        let _ = match target.parent() {
            Some(folder) if !target.is_dir() => watcher.watch(folder, RecursiveMode::NonRecursive),
            _ => watcher.watch(target, RecursiveMode::Recursive),
        };
    }
    Some(watcher)
}
