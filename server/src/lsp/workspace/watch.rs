//! Notices commits, branch switches and changed settings with no polling, whatever the editor.

use std::path::{Path, PathBuf};

use notify::{Config, Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// Calls `changed` until the result is dropped. A target is a folder, or a file that may not exist yet.
/// `None` when the system has no watches left, and then only saving a document notices changes.
pub fn watch(targets: Vec<PathBuf>, changed: impl Fn(Event) + Send + 'static) -> Option<RecommendedWatcher> {
    let wanted = targets.clone();
    let matters = move |event: &Event| {
        let targeted = event.paths.iter().any(|path| wanted.iter().any(|target| path.starts_with(target)));
        event.need_rescan() || targeted && !matches!(event.kind, EventKind::Access(_))
    };
    let on_event = move |event: notify::Result<Event>| {
        if let Some(event) = event.ok().filter(&matters) {
            changed(event);
        }
    };
    let mut watcher = RecommendedWatcher::new(on_event, Config::default().with_follow_symlinks(false)).ok()?;
    // A repository's settings name some targets, and a link among its files could lead anywhere.
    let is_real = |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
    for target in targets.iter().filter(|target| target.parent().is_some_and(is_real)) {
        // Editors and git replace a file rather than write to it, which only its folder sees.
        let _ = match target.parent() {
            Some(folder) if !target.is_dir() || target.is_symlink() => {
                watcher.watch(folder, RecursiveMode::NonRecursive)
            }
            _ => watcher.watch(target, RecursiveMode::Recursive),
        };
    }
    Some(watcher)
}

/// Linux reports events in order, so one that has not come before a later one never will.
#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::{fs, os::unix::fs::symlink, sync::mpsc, time::Duration};

    use super::*;

    #[test]
    fn nothing_is_watched_through_a_link() {
        for target in ["link/team.gallery", "link", "folder"] {
            let temporary = tempfile::tempdir().unwrap();
            let [root, outside] = ["root", "outside"].map(|name| temporary.path().canonicalize().unwrap().join(name));
            fs::create_dir_all(root.join("folder")).and_then(|()| fs::create_dir(&outside)).unwrap();
            ["link", "folder/link"].into_iter().try_for_each(|link| symlink(&outside, root.join(link))).unwrap();

            let (settings, (sender, events)) = (root.join("byline.toml"), mpsc::channel());
            let _watcher = watch(vec![root.join(target), settings.clone()], move |event| _ = sender.send(event));
            fs::write(outside.join("team.gallery"), "").and_then(|()| fs::write(&settings, "")).unwrap();
            assert_eq!(events.recv_timeout(Duration::from_secs(90)).unwrap().paths, [settings], "{target}");
        }
    }
}
