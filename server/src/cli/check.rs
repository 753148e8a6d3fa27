//! `byline check`

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use byline_engine::{
    authors::Era,
    change::Change,
    finding::{Finding, Report},
    git::{Commit, Repository},
    patch::{self, Patch},
    policy::{Comments, Policy},
    profile::Depth,
    progress::Progress,
    project::Project,
    proposal::{Proposal, Request},
    review::{FileReview, Reviewer},
    snapshot::Snapshot,
};

use super::{Global, assemble::Draft, atlas::Cartographer, output::Output};
use crate::{
    exit::Exit,
    render::{Format, progress::Bar, review::AddedComment},
};

#[derive(clap::Args)]
pub struct Args {
    /// Compare with the commit where the work left REV, and take settings from REV
    #[arg(long, value_name = "REV", conflicts_with = "range")]
    base: Option<String>,
    /// Check the staged changes
    #[arg(long, visible_alias = "cached", group = "what")]
    staged: bool,
    /// Check commits, which need not be checked out: A..B, or B^! for one
    #[arg(long, value_name = "A..B", group = "what")]
    range: Option<String>,
    /// Check a patch from git diff, git format-patch or diff -u; - reads standard input
    #[arg(long, value_name = "FILE", group = "what")]
    patch: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let project = Project::open(Path::new("."), global.models()?)?;
    let Some(repository) = project.repository() else {
        bail!("{} is not in a git repository: `byline audit` works without one", project.root().display());
    };
    let proposal = propose(&args, repository)?;
    let (change, settings) = (&proposal.change, &proposal.scope.settings);
    let bar = Bar::new();
    // With nothing to judge, a first run need not wait for the index.
    let profile = match &proposal.base {
        Some(base) if change.files.iter().any(|file| file.new.is_some()) => {
            project.models().ready_in_background();
            project.profile(&Snapshot::Commit(base.clone()), &proposal.scope, Depth::History, &bar)?
        }
        _ => Default::default(),
    };
    let reviewer = project.reviewer(profile, settings.clone(), &proposal.authority, &bar);

    let (files, unparsed) = reviewer.files(change, &bar)?;
    let mut draft = Draft::new(proposal.title.clone(), reviewer.conclude(&files)?, proposal.head.clone());
    draft.files_read = change.files.iter().filter(|file| file.new.is_some()).count() - unparsed.len();
    draft.skipped = [&change.skipped[..], &unparsed].concat();
    proposal.notes.iter().cloned().chain(reviewer.profile().gaps()).for_each(|note| draft.report.note(note));
    judge_commits(&proposal, repository, &reviewer, &files, &mut draft.report, &bar)?;
    let added_comments = read_comments(&proposal, &mut draft);

    let text_of = |finding: &Finding| proposal.text_of(repository, finding);
    let policy = Policy { settings, baseline: &proposal.baseline };
    let mut review = draft.finish(&project, policy, &args.output, &reviewer, text_of)?;
    review.added_comments = added_comments;
    review.authors = committers(&proposal);
    let findings: Vec<_> = review.entries.iter().map(|entry| &entry.finding).collect();
    let commits = proposal.committed_by(repository, &findings)?;
    review.entries.iter_mut().zip(commits).for_each(|(entry, commit)| entry.commit = commit);
    if args.output.wants(Format::Html) {
        review.atlas = Cartographer { reviewer: &reviewer, era: Era::Now }.atlas(&files, &review.entries, &bar);
    }
    drop(bar);
    args.output.deliver(&review, project.root())
}

fn propose(args: &Args, repository: &Repository) -> Result<Proposal> {
    let base = args.base.as_deref();
    match (&args.patch, &args.range) {
        (Some(path), _) => {
            let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
            let patches = read_patches(path).with_context(|| format!("cannot read a patch from {name}"))?;
            Proposal::new(repository, &Request::Patch { name: &name, patches: &patches, base })
        }
        (_, Some(range)) => Proposal::new(repository, &Request::Range(range)),
        _ if args.staged => Proposal::new(repository, &Request::Staged { base }),
        _ => Proposal::new(repository, &Request::WorkTree { base }),
    }
}

fn read_patches(path: &Path) -> Result<Vec<Patch>> {
    if path == "-" { patch::read(io::stdin().lock()) } else { patch::read(File::open(path)?) }
}

fn judge_commits(
    proposal: &Proposal,
    repository: &Repository,
    reviewer: &Reviewer,
    files: &[FileReview],
    report: &mut Report,
    progress: &dyn Progress,
) -> Result<()> {
    progress.stage("Checking commits", proposal.commits.len() + proposal.mailed.len());
    let mut judge = |commit: &Commit, change: &Change| {
        progress.advance(1);
        // Most pull requests are one commit, and parsing is most of the cost.
        if change.files == proposal.change.files {
            reviewer.commit_with_files(commit, files, report);
            return Ok(());
        }
        reviewer.commit(commit, change, report)
    };
    let edits = repository.edits(&proposal.commits.iter().map(|commit| &commit.id).collect::<Vec<_>>())?;
    let blobs = repository.blobs();
    for (commit, edits) in proposal.commits.iter().zip(edits) {
        judge(commit, &Change::from_edits(&blobs, &edits, &proposal.scope)?)?;
    }
    proposal.mailed.iter().try_for_each(|(commit, change)| judge(commit, change))
}

/// Gives the draft the ignore comments that count, and returns those that are shown instead.
fn read_comments(proposal: &Proposal, draft: &mut Draft) -> Vec<AddedComment> {
    let mut shown = Vec::new();
    for file in &proposal.change.files {
        let (old, new) = (file.old.as_deref().unwrap_or_default(), file.new.as_deref().unwrap_or_default());
        // A file that cannot be parsed is already listed as skipped.
        let Comments { mut kept, mut added } = Comments::of(file.language, old, new).unwrap_or_default();
        if proposal.is_guarded() {
            shown.extend(added.into_iter().map(|it| AddedComment {
                path: file.path.clone(),
                line: it.line,
                text: it.text,
            }));
        } else {
            kept.append(&mut added);
        }
        draft.comments.insert(file.path.clone(), kept);
    }
    shown
}

/// Most commits first.
fn committers(proposal: &Proposal) -> Vec<String> {
    let mut commits = HashMap::<&str, usize>::new();
    for commit in proposal.commits.iter().chain(proposal.mailed.iter().map(|(commit, _)| commit)) {
        *commits.entry(&commit.author.name).or_default() += 1;
    }
    let mut names: Vec<_> = commits.keys().copied().collect();
    names.sort_by_key(|name| (std::cmp::Reverse(commits[name]), *name));
    names.into_iter().map(str::to_owned).collect()
}
