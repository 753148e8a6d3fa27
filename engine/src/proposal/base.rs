//! Which commits a request means, and what to fetch when the clone lacks one.

use anyhow::{Context, Result, bail};

use super::Request;
use crate::git::{ObjectId, Repository};

const DEEPEN: &str = "run `git fetch --unshallow`, or set `fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab";

pub struct Ends {
    pub base: ObjectId,
    /// The last commit under review. Equal to `base` when only uncommitted work is.
    pub head: ObjectId,
    /// The commit whose settings rule, or `None` for the work tree's. It is the named base and not
    /// the merge base, or a change could pick laxer settings by starting from an old commit.
    pub authority: Option<ObjectId>,
    /// There is no commit yet, and `base` and `head` are the empty tree.
    pub unborn: bool,
    pub base_name: String,
    pub head_name: String,
}

pub fn find(repository: &Repository, request: &Request) -> Result<Ends> {
    let (base_name, head_name) = match *request {
        Request::WorkTree { base: None } => return by_default(repository),
        Request::WorkTree { base: Some(base) } => (base.to_owned(), "HEAD"),
        Request::Staged { base: None } if repository.resolve("HEAD")?.is_none() => return unborn(repository),
        Request::Staged { base } => (base.unwrap_or("HEAD").to_owned(), "HEAD"),
        Request::Patch { base, .. } => (base.unwrap_or("HEAD").to_owned(), base.unwrap_or("HEAD")),
        Request::Range(range) => split(range),
    };
    let head = commit(repository, head_name)?;
    let named = if base_name == head_name { head.clone() } else { commit(repository, &base_name)? };
    let Some(base) = fork_point(repository, &named, &head)? else {
        if repository.shallow_boundary().is_empty() {
            bail!("{base_name} and {head_name} share no history");
        }
        bail!("this shallow clone lacks the commit where {head_name} left {base_name}: {DEEPEN}");
    };
    let head_name = match *request {
        Request::WorkTree { .. } => "the working tree",
        Request::Staged { .. } => "the staged changes",
        Request::Patch { name, .. } => name,
        Request::Range(_) => head_name,
    };
    let authority = (!matches!(request, Request::Staged { base: None })).then_some(named);
    Ok(Ends {
        base_name: describe(&base_name, &base),
        head_name: head_name.into(),
        base,
        head,
        authority,
        unborn: false,
    })
}

fn by_default(repository: &Repository) -> Result<Ends> {
    let head = commit(repository, "HEAD")?;
    let (base, base_name) = match repository.default_branch()? {
        Some((name, tip)) => match fork_point(repository, &tip, &head)? {
            Some(base) => (base, name),
            None if repository.shallow_boundary().is_empty() => (head.clone(), "HEAD".into()),
            None => bail!("this shallow clone lacks the commit where HEAD left {name}: {DEEPEN}"),
        },
        // A CI job's checkout has no branches. If it is a merge, its first parent is the target.
        None => match (is_detached(repository), &parents(repository, &head)?[..]) {
            (true, [target, _]) if repository.resolve(target.as_str())?.is_some() => (target.clone(), "HEAD^1".into()),
            (true, [_, _]) => bail!("this shallow clone lacks the parents of its merge: run `git fetch --deepen=1`"),
            (_, [_, ..]) if !repository.shallow_boundary().is_empty() => {
                bail!(
                    "this shallow clone has no default branch to compare with: run `git fetch --unshallow origin BRANCH` \
                     and pass --base FETCH_HEAD, or pass --base HEAD for uncommitted work alone"
                )
            }
            _ => (head.clone(), "HEAD".into()),
        },
    };
    let head_name = "the working tree".into();
    Ok(Ends { base_name: describe(&base_name, &base), head_name, base, head, authority: None, unborn: false })
}

/// A commit hook has to let a repository's first commit through.
fn unborn(repository: &Repository) -> Result<Ends> {
    let id = repository.run(&["hash-object", "-t", "tree", "--stdin"])?;
    let empty = ObjectId::parse(String::from_utf8_lossy(&id).trim()).context("git gave no id for the empty tree")?;
    let (base_name, head_name) = ("an empty history".into(), "the staged changes".into());
    Ok(Ends { base: empty.clone(), head: empty, authority: None, unborn: true, base_name, head_name })
}

fn split(range: &str) -> (String, &str) {
    fn or_head(end: &str) -> &str {
        if end.is_empty() { "HEAD" } else { end }
    }
    match (range.strip_suffix("^!"), range.split_once("...").or_else(|| range.split_once(".."))) {
        (Some(commit), _) => (format!("{commit}^"), commit),
        (None, Some((base, head))) => (or_head(base).into(), or_head(head)),
        (None, None) => ("HEAD".into(), range),
    }
}

fn commit(repository: &Repository, name: &str) -> Result<ObjectId> {
    repository.resolve(name)?.with_context(|| {
        let shallow = !repository.shallow_boundary().is_empty();
        let branch = name.strip_prefix("origin/").unwrap_or(name);
        let advice = match name {
            "HEAD" => return "this repository has no history yet: commit first, or try `byline audit`".into(),
            _ if name.contains(['~', '^']) && shallow => DEEPEN.into(),
            _ if name.contains(['~', '^']) => "its history does not go back that far".into(),
            _ if ObjectId::parse(name).is_some() => format!("run `git fetch origin {name}`"),
            _ => format!("run `git fetch origin {branch}:refs/remotes/origin/{branch}`, and name it origin/{branch}"),
        };
        format!("{name} is not a commit in this clone: {advice}")
    })
}

/// The merge base. A shallow clone hides a merge's parents from git, but the merge still names them.
fn fork_point(repository: &Repository, base: &ObjectId, head: &ObjectId) -> Result<Option<ObjectId>> {
    if base == head {
        return Ok(Some(base.clone()));
    }
    match repository.merge_base(base, head)? {
        None => Ok(parents(repository, head)?.into_iter().find(|parent| parent == base)),
        found => Ok(found),
    }
}

fn parents(repository: &Repository, commit: &ObjectId) -> Result<Vec<ObjectId>> {
    let raw = String::from_utf8_lossy(&repository.run(&["cat-file", "commit", commit.as_str()])?).into_owned();
    let headers = raw.lines().take_while(|line| !line.is_empty());
    Ok(headers.filter_map(|line| ObjectId::parse(line.strip_prefix("parent ")?)).collect())
}

fn is_detached(repository: &Repository) -> bool {
    repository.run(&["symbolic-ref", "--quiet", "HEAD"]).is_err()
}

fn describe(name: &str, commit: &ObjectId) -> String {
    if commit.as_str().starts_with(name) { commit.short().into() } else { format!("{name} ({})", commit.short()) }
}
