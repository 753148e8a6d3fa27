//! What a workspace knows at one moment. It never changes: newer knowledge replaces it.

use std::{path::Path, sync::Arc};

use anyhow::{Context, Result, bail};
use byline_engine::{
    authors::Era,
    baseline::Baseline,
    gallery::{Galleries, Shelf},
    git::{ObjectId, Repository},
    history::identity::People,
    language::Language,
    memo::Memo,
    model::Models,
    profile::Profile,
    progress::Progress,
    project::Project,
    review::{Attribution, FileReview, Reviewer, UnitReview},
    scope::Scope,
    settings::Settings,
    skip::Skip,
    snapshot::{self, Snapshot},
    view,
};

/// The lenses of a few large files.
const ATTRIBUTIONS_REMEMBERED: usize = 1_024;

pub struct Standing {
    /// `None` until the first profile is ready. An error says why nothing can be judged.
    pub knowledge: Option<Result<Arc<Knowledge>, String>>,
    /// Whether better knowledge is on its way.
    pub indexing: bool,
}

/// Everything that a verdict depends on, bar the profile.
#[derive(Clone)]
pub struct Inputs {
    /// `None` for files outside any repository or workspace folder.
    pub project: Option<Arc<Project>>,
    pub models: Arc<Models>,
    pub base: Snapshot,
    /// The revision that the user asked for, or empty.
    pub base_name: String,
    pub scope: Scope,
    pub baseline: Baseline,
}

pub struct Knowledge {
    pub inputs: Inputs,
    pub reviewer: Reviewer,
    attributions: Memo<Arc<Attribution>>,
}

/// A document's place in its workspace.
pub struct Origin {
    pub path: String,
    /// Whether `path` is a real one, which the settings can name.
    pub in_project: bool,
    /// Its text in the profile's snapshot.
    pub base: Option<String>,
}

impl Inputs {
    /// Settings come from the work tree, as in a plain check.
    pub fn read(project: Option<Arc<Project>>, models: Arc<Models>, base_name: &str) -> Result<Self> {
        let (base, scope, baseline) = match &project {
            Some(project) => {
                let (base, scope) = (base(project, base_name)?, project.scope(&Snapshot::WorkTree)?);
                (base, scope, Baseline::read(project.root())?)
            }
            None => (Snapshot::WorkTree, Scope::new(Settings::default(), &[])?, Baseline::default()),
        };
        Ok(Self { project, models, base, base_name: base_name.into(), scope, baseline })
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.project.as_ref()?.repository()
    }

    /// Whether both give the same findings from one profile.
    pub fn judges_like(&self, other: &Self) -> bool {
        (&self.base_name, self.scope.key(), &self.scope.settings, self.baseline.text())
            == (&other.base_name, other.scope.key(), &other.scope.settings, other.baseline.text())
    }
}

fn base(project: &Project, name: &str) -> Result<Snapshot> {
    let Some(repository) = project.repository().filter(|_| !name.is_empty()) else { return project.default_base() };
    let named =
        repository.resolve(name)?.with_context(|| format!("the setting byline.base: no commit is named {name}"))?;
    let shared = repository.resolve("HEAD")?.map(|head| repository.merge_base(&head, &named)).transpose()?;
    Ok(Snapshot::Commit(shared.flatten().unwrap_or(named)))
}

impl Knowledge {
    /// It opens the galleries, and indexes any that are new.
    pub fn new(inputs: Inputs, profile: Arc<Profile>, progress: &dyn Progress) -> Self {
        let (models, settings) = (Arc::clone(&inputs.models), inputs.scope.settings.clone());
        let reviewer = match (&inputs.project, Shelf::of_user()) {
            (Some(project), _) => project.reviewer(profile, settings, &Snapshot::WorkTree, progress),
            (None, Ok(shelf)) => {
                let galleries = Arc::new(Galleries::open(shelf, Vec::new(), Arc::clone(&models), progress));
                Reviewer::new(profile, models, settings).with_galleries(galleries, &People::default())
            }
            (None, Err(_)) => Reviewer::new(profile, models, settings),
        };
        Self { inputs, reviewer, attributions: Memo::new(ATTRIBUTIONS_REMEMBERED) }
    }

    /// A gallery that could not be opened may have been put right.
    pub fn has_stale_galleries(&self) -> bool {
        self.reviewer.galleries().is_some_and(|galleries| galleries.is_stale() || !galleries.problems().is_empty())
    }

    /// An error says why the file is not judged. It runs git.
    pub fn origin(&self, file: Option<&Path>, language: Language) -> Result<Origin> {
        let extension = language.table().extensions[0];
        let placed =
            self.inputs.project.as_ref().zip(file).and_then(|(project, file)| Some((project, project.relative(file)?)));
        let Some((project, path)) = placed else {
            return Ok(Origin { path: format!("untitled.{extension}"), in_project: false, base: None });
        };
        match self.inputs.scope.admits(&path) {
            // Only the editor knows the language of a script with no extension.
            Err(Skip::UnknownLanguage) => self.inputs.scope.admits(&format!("{path}.{extension}"))?,
            admitted => admitted?,
        };
        // The profile's own base, which lags behind the workspace's while a newer one is learnt.
        let commit = self.reviewer.profile().base.as_ref();
        let base = match commit {
            Some(commit) => self.text_at(commit, &path)?,
            None => snapshot::read_inside(project.root(), &path),
        };
        if let Some(repository) = project.repository().filter(|_| base.is_none() || commit.is_none())
            && !repository.run(&["ls-files", "--others", "--ignored", "--exclude-standard", "--", &path])?.is_empty()
        {
            bail!("git ignores it");
        }
        match base {
            Some(Err(skip @ (Skip::MissingObject | Skip::SymbolicLink))) => bail!(skip),
            base => Ok(Origin { path, in_project: true, base: base.and_then(Result::ok) }),
        }
    }

    /// `None` if the commit has no such file.
    fn text_at(&self, commit: &ObjectId, path: &str) -> Result<Option<Result<String, Skip>>> {
        let repository = self.inputs.repository().context("there is no repository")?;
        let Some(entry) = repository.entry(commit, path)? else { return Ok(None) };
        Ok(Some(if entry.link { Err(Skip::SymbolicLink) } else { repository.blobs().text(&entry.id)? }))
    }

    /// Whom one of a file's units reads like.
    pub fn who(&self, file: &FileReview, review: &UnitReview, era: Era) -> Result<Arc<Attribution>> {
        let key = view::key(file.language, &format!("{}\0{}\0{}", era as u8, file.path, review.unit.text));
        self.attributions.get_or(key, || Ok(Arc::new(self.reviewer.who(file, std::slice::from_ref(review), era))))
    }
}
