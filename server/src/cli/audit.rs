//! `byline audit [PATH...]`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    authors::Era,
    baseline::Baseline,
    finding::{Finding, Report},
    ignore_comment::{self, IgnoreComment},
    language::Language,
    policy::Policy,
    profile::Depth,
    progress::Progress,
    project::Project,
    proposal,
    review::{Coverage, FileReview, Reviewer, Subject},
    scope::{self, Scope},
    settings,
    skip::Skip,
    snapshot::{Files, Snapshot, read_inside},
    syntax::Syntax,
};
use rayon::prelude::*;

use super::{Global, assemble::Draft, atlas::Cartographer, history, output::Output};
use crate::{
    exit::Exit,
    render::{Format, progress::Bar},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders to judge, against all of their project [default: the current folder]
    #[arg(value_name = "PATH", default_value = ".", hide_default_value = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

struct Audited {
    report: Report,
    comments: Vec<IgnoreComment>,
    /// Kept only for the HTML page, since a large tree's take much memory.
    file: Option<FileReview>,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let project = open(&args.paths, global)?;
    project.models().ready_in_background();
    let files = project.files(&Snapshot::WorkTree)?;
    let (scope, baseline) = (files.scope()?, Baseline::of(&files)?);
    let paths = chosen(&project, &files, &args.paths)?;
    let bar = Bar::new();
    let head = history::head(&project)?;
    // The index keeps a commit's profile, while a work tree's has to be built on every run.
    let snapshot = match project.repository().zip(head.as_ref()) {
        Some((repository, head)) if proposal::is_clean(repository, head, &files, &scope)? => {
            Snapshot::Commit(head.clone())
        }
        _ => Snapshot::WorkTree,
    };
    let profile = match project.stored_profile(&snapshot, &scope, Depth::History) {
        Some(profile) => profile,
        None => project.profile(&snapshot, &scope, Depth::House, &bar)?,
    };
    let reviewer = project.reviewer(profile, scope.settings.clone(), &Snapshot::WorkTree, &bar);

    let wants_page = args.output.wants(Format::Html);
    let audit = |path: &String| {
        bar.advance(1);
        let syntax = match parse(project.root(), path, &scope) {
            Some(Ok(syntax)) => syntax,
            Some(Err(skip)) => return Ok(Some(Err(skip))),
            None => return Ok(None),
        };
        let file =
            reviewer.file(Subject { path, syntax: &syntax, base: Some(syntax.text()), coverage: Coverage::Whole })?;
        let report = reviewer.conclude(std::slice::from_ref(&file))?;
        Ok(Some(Ok(Audited { report, comments: ignore_comment::of(&syntax), file: wants_page.then_some(file) })))
    };
    bar.stage("Auditing", paths.len());
    let outcomes: Vec<_> = paths.par_iter().map(audit).collect::<Result<_>>()?;

    let mut draft = Draft::new(title(&project, &args.paths), Report::default(), head);
    let mut reviews = Vec::new();
    for (path, outcome) in paths.into_iter().zip(outcomes) {
        match outcome {
            Some(Ok(Audited { report, comments, file })) => {
                draft.files_read += 1;
                draft.report.absorb(report);
                draft.comments.insert(path, comments);
                reviews.extend(file);
            }
            Some(Err(skip)) => draft.skipped.push((path, skip)),
            None => {}
        }
    }
    let text_of = |finding: &Finding| Ok(read_inside(project.root(), &finding.path).and_then(Result::ok));
    let policy = Policy { settings: &scope.settings, baseline: &baseline };
    let mut review = draft.finish(&project, policy, &args.output, &reviewer, text_of)?;
    if wants_page {
        let profile = history::at_head(&project, &scope, &bar)?.unwrap_or_default();
        let reviewer = Reviewer::new(profile, project.models().clone(), scope.settings.clone());
        review.atlas = Cartographer { reviewer: &reviewer, era: Era::Any }.atlas(&reviews, &review.entries, &bar);
    }
    drop(bar);
    args.output.deliver(&review, project.root())
}

/// The repository that holds the paths. Outside git, the nearest folder with settings, or else the
/// nearest that holds them all.
fn open(paths: &[PathBuf], global: &Global) -> Result<Project> {
    let folder_of = |path: &PathBuf| {
        path.symlink_metadata()?;
        let path = std::path::absolute(path)?;
        if path.is_dir() { path.canonicalize() } else { path.parent().unwrap_or(&path).canonicalize() }
    };
    let folders = paths.iter().map(|path| folder_of(path).with_context(|| path.display().to_string()));
    let folders: Vec<PathBuf> = folders.collect::<Result<_>>()?;
    let shared = folders[0].ancestors().find(|shared| folders.iter().all(|folder| folder.starts_with(shared)));
    let shared = shared.context("the paths are on different drives")?;
    let project = Project::open(shared, global.models()?)?;
    match shared.ancestors().find(|folder| folder.join(settings::FILE_NAME).is_file()) {
        Some(root) if project.repository().is_none() => Project::open(root, project.models().clone()),
        _ => Ok(project),
    }
}

/// The source files under each folder, and each file that is named itself.
fn chosen(project: &Project, files: &Files, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut chosen = Vec::new();
    for path in paths {
        let name = project.relative(path).with_context(|| format!("{} is outside the project", path.display()))?;
        if !path.is_dir() {
            chosen.push(name);
            continue;
        }
        let before = chosen.len();
        let under = files.list().iter().map(|file| &file.path).filter(|file| Path::new(file).starts_with(&name));
        chosen.extend(under.filter(|file| Language::of_path(file).is_some()).cloned());
        ensure!(chosen.len() > before, "{} holds no C++, Java or Python file that git would track", path.display());
    }
    chosen.sort();
    chosen.dedup();
    Ok(chosen)
}

/// `None` for a tracked file that has been deleted.
fn parse(root: &Path, path: &str, scope: &Scope) -> Option<Result<Syntax, Skip>> {
    let language = match scope.admits(path) {
        Ok(language) => language,
        Err(skip) => return Some(Err(skip)),
    };
    let parse =
        |text: String| if scope::generated(&text) { Err(Skip::Generated) } else { Syntax::parse(language, text) };
    Some(read_inside(root, path)?.and_then(parse))
}

fn title(project: &Project, paths: &[PathBuf]) -> String {
    let root = project.root().file_name().unwrap_or_default().display().to_string();
    let name = |path: &PathBuf| project.relative(path).filter(|name| !name.is_empty()).unwrap_or(root.clone());
    match paths {
        [path] => name(path),
        _ => format!("{} paths in {root}", paths.len()),
    }
}
