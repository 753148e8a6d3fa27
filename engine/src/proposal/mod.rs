//! What a reviewer has, as a `Change` with the base that it is judged against.

mod base;
mod credit;
mod series;
mod work_tree;

use anyhow::{Result, bail};

use crate::{
    baseline::{self, Baseline},
    change::Change,
    finding::Finding,
    git::{Commit, ObjectId, Repository},
    patch::Patch,
    scope::Scope,
    settings,
    skip::Skip,
    snapshot::{Files, Snapshot},
};

/// Commits listed for one review. A longer range is an import, and its diff is still judged whole.
const MAX_COMMITS: usize = 1_000;

pub enum Request<'a> {
    /// The files on disk, untracked ones too. By default, against the merge base with the default branch.
    WorkTree { base: Option<&'a str> },
    /// By default, against `HEAD`.
    Staged { base: Option<&'a str> },
    /// `A..B`, `A...B`, `B^!` for one commit, or `B` for `HEAD..B`.
    Range(&'a str),
    /// By default, applied to `HEAD`.
    Patch { name: &'a str, patches: &'a [Patch], base: Option<&'a str> },
}

pub struct Proposal {
    /// What is under review, in words.
    pub title: String,
    /// The commit that the profile is learnt from. `None` before a repository's first commit.
    pub base: Option<ObjectId>,
    /// The commit that the change is, or is built on.
    pub head: Option<ObjectId>,
    pub scope: Scope,
    pub baseline: Baseline,
    /// Where the settings and baseline came from.
    pub authority: Snapshot,
    pub change: Change,
    /// The repository's commits that make up the change, newest first.
    pub commits: Vec<Commit>,
    /// The commits that a patch file says it holds, oldest first, each with what it changes.
    pub mailed: Vec<(Commit, Change)>,
    pub notes: Vec<String>,
}

impl Proposal {
    pub fn new(repository: &Repository, request: &Request) -> Result<Self> {
        let on_disk = matches!(request, Request::WorkTree { .. } | Request::Staged { .. });
        if on_disk && repository.is_bare() {
            bail!("this repository has no work tree: name the commits with --range A..B");
        }
        let ends = base::find(repository, request)?;
        let base_files = Files::of_commit(repository, &ends.base)?;
        let work_files = if on_disk { Some(Files::of_work_tree(repository)?) } else { None };
        let (scope, baseline) = match (&ends.authority, &work_files) {
            (Some(commit), _) if *commit != ends.base => steering(&Files::of_commit(repository, commit)?)?,
            (None, Some(work_files)) => steering(work_files)?,
            _ => steering(&base_files)?,
        };

        let (mut mailed, mut notes) = (Vec::new(), Vec::new());
        let (mut change, touched) = match (request, &work_files) {
            (Request::Patch { name, patches, .. }, _) => {
                let applied = series::apply(patches, &base_files, &scope).map_err(|error| {
                    let hint = "name the commit that it was made against with --base";
                    anyhow::anyhow!("{name} does not apply to {}: {error:#}\n{hint}", ends.base_name)
                })?;
                (mailed, notes) = (applied.commits, applied.notes);
                (applied.change, applied.touched)
            }
            (Request::WorkTree { .. }, Some(files)) => work_tree::on_disk(repository, &base_files, files, &scope)?,
            _ => {
                let (mut edits, links) = match request {
                    Request::Staged { .. } => work_tree::staged(repository, &base_files)?,
                    _ => repository.edits_between(&ends.base, &ends.head)?,
                };
                // Code that moves in from a vendored folder or a text file is new, though its content is not.
                edits.retain(|edit| edit.new.is_some() || scope.admits(&edit.path).is_ok() || steers(&edit.path));
                let mut change = Change::from_edits(&repository.blobs(), &edits, &scope)?;
                // A link can give any file a source file's name, so a reviewer has to hear of it.
                for path in links {
                    change.add(&path, &scope, || Ok((None, Some(Err(Skip::SymbolicLink)))))?;
                }
                (change, edits.into_iter().map(|edit| edit.path).collect())
            }
        };

        let guarded = ends.authority.is_some();
        let note = |path| format!("The change edits {path}. This review used the base's version.");
        let mut commits = Vec::new();
        if ends.head != ends.base {
            commits = repository.log(&[&format!("{}..{}", ends.base, ends.head)], MAX_COMMITS)?;
        }
        notes.extend(touched.iter().filter(|path| guarded && steers(path)).map(note));
        if guarded {
            notes.extend(judge_self_declared(&mut change));
        }
        let title = format!("{} against {}", ends.head_name, ends.base_name);
        let [base, head] = [ends.base, ends.head].map(|commit| Some(commit).filter(|_| !ends.unborn));
        let authority = ends.authority.map_or(Snapshot::WorkTree, Snapshot::Commit);
        Ok(Self { title, base, head, scope, baseline, authority, change, commits, mailed, notes })
    }

    /// Whether the change is someone else's, and so has no say in its own review.
    pub fn is_guarded(&self) -> bool {
        self.authority != Snapshot::WorkTree
    }

    /// The file that a finding's lines refer to: as the change leaves it, or as one of its commits did.
    pub fn text_of(&self, repository: &Repository, finding: &Finding) -> Result<Option<String>> {
        let mailed = self.mailed.iter().find(|(commit, _)| Some(&commit.id) == finding.commit.as_ref());
        if let (Some(commit), None) = (&finding.commit, mailed) {
            let Some(entry) = repository.entry(commit, &finding.path)? else { return Ok(None) };
            return Ok(repository.blobs().text(&entry.id)?.ok());
        }
        let change = mailed.map_or(&self.change, |(_, change)| change);
        Ok(change.files.iter().find(|file| file.path == finding.path).and_then(|file| file.new.clone()))
    }
}

/// Whether the source files on disk are those of a commit.
pub fn is_clean(repository: &Repository, commit: &ObjectId, work: &Files, scope: &Scope) -> Result<bool> {
    Ok(work_tree::on_disk(repository, &Files::of_commit(repository, commit)?, work, scope)?.1.is_empty())
}

/// A generator's notice is one line that anyone can write, so only the base can exempt a new file.
fn judge_self_declared(change: &mut Change) -> Option<String> {
    let files = std::mem::take(&mut change.self_declared);
    let others = match files.len().checked_sub(1)? {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    let note = format!(
        "New files that say they are generated were judged, as the base does not exclude them: {}{others}.",
        files[0].path
    );
    change.skipped.retain(|(path, _)| files.iter().all(|file| file.path != *path));
    change.files.extend(files);
    Some(note)
}

fn steering(files: &Files) -> Result<(Scope, Baseline)> {
    Ok((files.scope()?, Baseline::of(files)?))
}

/// Whether a file has a say in how reviews are made.
fn steers(path: &str) -> bool {
    [settings::FILE_NAME, baseline::FILE_NAME].contains(&path) || path.rsplit('/').next() == Some(".gitattributes")
}
