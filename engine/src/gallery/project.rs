//! What galleries need of a project's files and history.

use std::{
    fmt, fs,
    io::Write,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail};
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Galleries, Shelf, durable};
use crate::{
    finding::{Finding, Older},
    git::{ObjectId, Repository},
    history::{MAX_COMMITS, identity::People},
    profile::{Depth, Profile},
    progress::Progress,
    project::Project,
    review::Reviewer,
    settings::Settings,
    snapshot::Snapshot,
};

/// The commit that wrote a copy's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub commit: String,
    /// Seconds since 1970.
    pub time: i64,
}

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

    /// Says which copy is older, where a finding's source has a date. `text` is the file that the finding is in, and
    /// `tip` the commit that it is from or builds on.
    pub fn date_copy(&self, finding: &mut Finding, text: &str, tip: &ObjectId) {
        let (Some(repository), Some(source)) = (self.repository(), &mut finding.source) else { return };
        let Some(there) = source.written.as_ref().map(|written| written.time) else { return };
        let lines = text.lines().take(finding.end_line as usize).skip(finding.start_line as usize - 1).map(str::trim);
        let is_unique = |line: &&str| text.matches(line).nth(1).is_none();
        let Some(probe) = lines.filter(is_unique).max_by_key(|line| line.len()) else { return };
        let Ok(here) = first_seen(repository, tip, &finding.path, probe) else { return };
        let (older, reason) = match here {
            None => (Older::Source, "The source is older: this copy is not committed yet".to_owned()),
            Some(here) if repository.shallow_boundary().iter().any(|id| id.as_str() == here.commit) => return,
            Some(here) if here.time == there => return,
            Some(here) if here.time > there => {
                (Older::Source, format!("The source is older: this copy dates from {here}"))
            }
            Some(here) => {
                (Older::Here, format!("This copy is older, from {here}: the gallery may have taken it from here"))
            }
        };
        source.older = Some(older);
        finding.reasons.push(reason);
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
        let kept = shelf.cache_folder().join(format!("{}-{name}", entry.id));
        if !fs::metadata(&kept).is_ok_and(|metadata| metadata.len() > 0) {
            let bytes = repository.run(&["cat-file", "blob", entry.id.as_str()])?;
            if bytes.starts_with(b"version https://git-lfs") {
                return on_disk;
            }
            let _lock = durable::lock(&shelf.cache_folder().join("team.lock"))?;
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

/// The oldest commit that added a line to a file, under any of the file's names.
fn first_seen(repository: &Repository, tip: &ObjectId, path: &str, line: &str) -> Result<Option<Written>> {
    let plain = ["--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-notes", "--no-patch", "--no-color"];
    let search = format!("-S{line}");
    let log = repository.run(
        &[
            &["log", "--follow", "--root", "--encoding=UTF-8", "--format=%H %at", &search],
            &plain[..],
            &[tip.as_str(), "--", path],
        ]
        .concat(),
    )?;
    let written = |line: &str| {
        line.split_once(' ').and_then(|(id, time)| Some(Written { commit: id.into(), time: time.parse().ok()? }))
    };
    Ok(String::from_utf8_lossy(&log).lines().filter_map(written).min_by_key(|written| written.time))
}

impl Written {
    fn date(&self) -> String {
        jiff::Timestamp::from_second(self.time).map_or("an unknown day".into(), |time| time.strftime("%F").to_string())
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:.10}", self.date(), self.commit)
    }
}

impl Serialize for Written {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("commit", &self.commit)?;
        map.serialize_entry("date", &self.date())?;
        map.end()
    }
}
