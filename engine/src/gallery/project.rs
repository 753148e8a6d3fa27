//! Opens the galleries in force for a project: the user's, and those that its settings name.

use std::{
    fs,
    io::Write,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use xxhash_rust::xxh3::xxh3_64;

use super::{Galleries, Shelf, durable};
use crate::{
    git::ObjectId,
    history::{MAX_COMMITS, identity::People},
    profile::{Depth, Profile},
    progress::Progress,
    project::Project,
    review::Reviewer,
    settings::Settings,
    snapshot::Snapshot,
};

/// Of one team's gallery, for branches that have different ones. Each is a copy of it and an index.
const VERSIONS_KEPT: usize = 3;

impl Project {
    /// A reviewer with every rule. `settings` came from `snapshot`, and so do the team's galleries that they name.
    pub fn reviewer(
        &self,
        profile: Arc<Profile>,
        settings: Settings,
        snapshot: &Snapshot,
        progress: &dyn Progress,
    ) -> Reviewer {
        let galleries = match Shelf::of_user() {
            Ok(shelf) => {
                let team = settings.galleries.iter().map(|path| self.team_gallery(path, snapshot, &shelf)).collect();
                Galleries::open(shelf, team, self.models().clone(), progress)
            }
            // With no home folder there are no galleries of the user's, and nowhere to keep a team's index.
            Err(error) => Galleries::unavailable(self.models().clone(), settings.galleries.first().map(|_| error)),
        };
        let unknown = profile.depth != Depth::History && !galleries.is_empty();
        let committers = unknown.then(|| self.committers(profile.base.as_ref())).flatten();
        let reviewer = Reviewer::new(profile.clone(), self.models().clone(), settings);
        reviewer.with_galleries(Arc::new(galleries), committers.as_ref().unwrap_or(&profile.roster.people))
    }

    fn committers(&self, base: Option<&ObjectId>) -> Option<People> {
        let commits = self.repository()?.log(&[base.map_or("HEAD", ObjectId::as_str)], MAX_COMMITS).ok()?;
        Some(People::new(&commits, ""))
    }

    /// A change must not be able to empty the gallery that it is checked against, so a commit's own version comes
    /// first. One that is downloaded, or kept in Git LFS, is in the work tree alone.
    fn team_gallery(&self, path: &str, snapshot: &Snapshot, shelf: &Shelf) -> Result<PathBuf> {
        let on_disk = inside(self.root(), path);
        let (Some(repository), Snapshot::Commit(commit)) = (self.repository(), snapshot) else { return on_disk };
        let Some(entry) = repository.entry(commit, path).ok().flatten().filter(|entry| !entry.link) else {
            return on_disk;
        };
        let name = Path::new(path).file_name().unwrap_or_default().display();
        let prefix =
            format!("team-{:016x}", xxh3_64(repository.common_dir().join(path).as_os_str().as_encoded_bytes()));
        let kept = shelf.cache_folder().join(format!("{prefix}-{}-{name}", entry.id));
        if !fs::metadata(&kept).is_ok_and(|metadata| metadata.len() > 0) {
            let bytes = repository.run(&["cat-file", "blob", entry.id.as_str()])?;
            if bytes.starts_with(b"version https://git-lfs") {
                return on_disk;
            }
            let _lock = durable::lock(&shelf.cache_folder().join("team.lock"))?;
            shelf.forget_copies(&prefix, VERSIONS_KEPT - 1);
            durable::replace(&kept, |file, _| Ok(file.write_all(&bytes)?))?;
        }
        Ok(kept)
    }
}

/// A project's settings may name only its own files.
fn inside(root: &Path, path: &str) -> Result<PathBuf> {
    let mut full = root.to_path_buf();
    for component in Path::new(path).components() {
        full.push(component);
        if !matches!(component, Component::Normal(_) | Component::CurDir) || full.is_symlink() {
            bail!("byline.toml names the gallery {path}, which lies outside the repository or behind a symbolic link");
        }
    }
    Ok(full)
}
