//! A project's profiles: from the index, or built on what it has.

use std::{sync::Arc, time::SystemTime};

use anyhow::Result;

use super::Project;
use crate::{
    git::{ObjectId, Repository},
    profile::{self, Builder, Depth, Profile, Tree},
    progress::Progress,
    scope::Scope,
    snapshot::{Files, Snapshot},
};

/// Enough for a few branches at once. Each takes some megabytes.
const PROFILES: Kind = Kind { name: "profile", kept: 6 };
const CHECKPOINTS: Kind = Kind { name: "checkpoint", kept: 4 };

#[derive(Clone, Copy)]
struct Kind {
    name: &'static str,
    kept: usize,
}

/// When packs last arrived, which may fill a profile's gaps, and when the history was last cut short or deepened.
type Fetch = [Option<SystemTime>; 2];

impl Project {
    /// From the index if it is there. Otherwise it is built, reading only the commits and files that are new to it.
    pub fn profile(
        &self,
        base: &Snapshot,
        scope: &Scope,
        depth: Depth,
        progress: &dyn Progress,
    ) -> Result<Arc<Profile>> {
        if let Some(profile) = self.stored_profile(base, scope, depth) {
            return Ok(profile);
        }
        self.models.ready_in_background();
        let files = self.files(base)?;
        let builder = self.builder(&files, base, scope, progress);
        let Some((repository, commit)) = builder.base else {
            return Ok(Arc::new(builder.build(depth, Tree::default())?));
        };
        let earlier = self.latest_tree(PROFILES, &self.prefix(scope));
        let profile = match self.checkpoint(repository, commit, &builder, depth, earlier.as_ref())? {
            Some(checkpoint) => {
                let earlier = earlier.unwrap_or_else(|| checkpoint.tree());
                builder.advance(checkpoint, earlier)?
            }
            None => builder.build(depth, earlier.unwrap_or_default())?,
        };
        self.store(PROFILES, &self.key(commit, scope, depth), &profile);
        Ok(Arc::new(profile))
    }

    /// The profile of exactly this depth, if the index has it.
    pub fn stored_profile(&self, base: &Snapshot, scope: &Scope, depth: Depth) -> Option<Arc<Profile>> {
        let Snapshot::Commit(commit) = base else { return None };
        self.load(PROFILES, &self.key(commit, scope, depth)).map(Arc::new)
    }

    /// Whether the index has some profile to build on.
    pub fn has_profile(&self, scope: &Scope) -> bool {
        self.index.latest::<()>(PROFILES.name, &self.prefix(scope)).is_some()
    }

    /// For building a profile that is not stored. `files` must be those of `base`.
    pub fn builder<'a>(
        &'a self,
        files: &'a Files,
        base: &'a Snapshot,
        scope: &'a Scope,
        progress: &'a dyn Progress,
    ) -> Builder<'a> {
        let base = match base {
            Snapshot::Commit(commit) => self.repository.as_ref().map(|repository| (repository, commit)),
            Snapshot::WorkTree => None,
        };
        Builder { files, base, scope, index: &self.index, models: &self.models, progress, observer: None }
    }

    /// The profile that `tip`'s is advanced from, if there is one.
    fn checkpoint(
        &self,
        repository: &Repository,
        tip: &ObjectId,
        Builder { scope, progress, .. }: &Builder,
        depth: Depth,
        earlier: Option<&Tree>,
    ) -> Result<Option<Profile>> {
        let commit = profile::candidate(repository, tip)?;
        let key = self.key(&commit, scope, depth);
        if let Some(stored) = self.load(CHECKPOINTS, &key) {
            return Ok(Some(stored));
        }
        if !profile::is_checkpoint(repository, &commit)? {
            return Ok(None);
        }
        // A clone without old trees still has a house style.
        let Ok(files) = Files::of_commit(repository, &commit) else { return Ok(None) };
        let shallower = self.latest_tree(CHECKPOINTS, &format!("{}{commit}", self.prefix(scope)));
        let earlier = shallower.or_else(|| earlier.cloned()).unwrap_or_default();
        let profile = self.builder(&files, &Snapshot::Commit(commit), scope, *progress).build(depth, earlier)?;
        self.store(CHECKPOINTS, &key, &profile);
        Ok(Some(profile))
    }

    fn store(&self, kind: Kind, key: &str, profile: &Profile) {
        self.index.put(kind.name, [(key.into(), (self.last_fetch(), profile, profile.lineups()))]);
        self.index.keep_latest(kind.name, kind.kept);
    }

    fn load(&self, kind: Kind, key: &str) -> Option<Profile> {
        let ([packed, cut], profile, lineups): (Fetch, Profile, _) = self.index.get(kind.name, key)?;
        let [last_packed, last_cut] = self.last_fetch();
        let is_current = cut == last_cut && (profile.missing.is_empty() || packed == last_packed);
        is_current.then(|| profile.with_lineups(lineups))
    }

    fn latest_tree(&self, kind: Kind, prefix: &str) -> Option<Tree> {
        self.index.latest::<(Fetch, Profile)>(kind.name, prefix).map(|(_, profile)| profile.tree())
    }

    fn prefix(&self, scope: &Scope) -> String {
        format!("{:x} {:x} {:x}: ", scope.key(), self.models.hash(), self.models.fusion().hash())
    }

    fn key(&self, commit: &ObjectId, scope: &Scope, depth: Depth) -> String {
        format!("{}{commit} {depth:?}", self.prefix(scope))
    }

    fn last_fetch(&self) -> Fetch {
        let modified = |name| self.repository.as_ref()?.common_dir().join(name).metadata().ok()?.modified().ok();
        ["objects/pack", "shallow"].map(modified)
    }
}
