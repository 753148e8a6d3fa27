//! The git edge. Every call goes through `Repository::command`, which runs nothing that a
//! repository's configuration names and never fetches.

mod blobs;
mod discover;
mod log;
mod stage;
#[cfg(test)]
mod tests;
mod tree;

use std::{
    env, fmt, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

pub use self::{
    blobs::Blobs,
    log::{Commit, Signature},
    stage::Stage,
    tree::{Edit, Entry},
};

/// A commit's or blob's id in hexadecimal, of either hash.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectId(String);

impl ObjectId {
    /// `None` for anything but an id, and for the zeros that stand for no object.
    pub fn parse(hex: &str) -> Option<Self> {
        let valid = matches!(hex.len(), 40 | 64) && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        (valid && hex.bytes().any(|byte| byte != b'0')).then(|| Self(hex.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..10).unwrap_or(&self.0)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Debug)]
pub struct Repository {
    root: PathBuf,
    bare: bool,
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Repository {
    /// The top of the work tree, or the git directory where there is none.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_bare(&self) -> bool {
        self.bare
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that linked work trees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Clean filters still run for subcommands that read the work tree's files, such as `status` and `diff`: use none.
    pub fn command(&self) -> Command {
        let mut command = git(&self.root);
        // Whatever `core.worktree` says.
        command.arg("--work-tree=.");
        command
    }

    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        succeeded(args[0], self.command().args(args).output().context("could not run git")?)
    }

    fn run_with_input(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.command();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("could not run git")?;
        let mut stdin = child.stdin.take().expect("piped");
        let output = std::thread::scope(|scope| {
            // A failed write means that git has stopped, and its own message says why.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        });
        succeeded(args[0], output?)
    }

    /// For subcommands that print an id, or exit with 1 when there is none.
    fn ask(&self, args: &[&str]) -> Result<Option<ObjectId>> {
        let output = self.command().args(args).output().context("could not run git")?;
        if output.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(ObjectId::parse(String::from_utf8_lossy(&succeeded(args[0], output)?).trim()))
    }

    /// The commit that a revision names, if this clone has it.
    pub fn resolve(&self, revision: &str) -> Result<Option<ObjectId>> {
        self.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
    }

    pub fn merge_base(&self, a: &ObjectId, b: &ObjectId) -> Result<Option<ObjectId>> {
        self.ask(&["merge-base", a.as_str(), b.as_str()])
    }

    /// Where `HEAD` left the default branch; `HEAD` itself if there is no such branch; `None` before the first commit.
    pub fn default_base(&self) -> Result<Option<ObjectId>> {
        let Some(head) = self.resolve("HEAD")? else { return Ok(None) };
        match self.default_branch()? {
            Some((_, tip)) if tip != head => Ok(self.merge_base(&head, &tip)?.or(Some(head))),
            _ => Ok(Some(head)),
        }
    }

    /// The short name and the tip of the branch that work is merged into.
    pub fn default_branch(&self) -> Result<Option<(String, ObjectId)>> {
        const BRANCHES: [&str; 7] = [
            "refs/remotes/upstream/HEAD",
            "refs/remotes/origin/HEAD",
            "refs/remotes/origin/main",
            "refs/remotes/origin/master",
            "refs/heads/main",
            "refs/heads/master",
            "refs/heads/trunk",
        ];
        let listing = self.run(&[&["for-each-ref", "--format=%(refname) %(objectname)"], &BRANCHES[..]].concat())?;
        let listing = String::from_utf8_lossy(&listing);
        let tip = |branch: &str| listing.lines().find_map(|l| ObjectId::parse(l.strip_prefix(branch)?.trim()));
        let named = |branch: &str| Some((branch.splitn(3, '/').last()?.to_owned(), tip(branch)?));
        Ok(BRANCHES.into_iter().find_map(named))
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn shallow_boundary(&self) -> Vec<ObjectId> {
        let listed = fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default();
        listed.lines().filter_map(ObjectId::parse).collect()
    }
}

/// Git, from the folders that the `PATH` names in full. Through a relative one, a repository could supply its own.
pub(crate) fn program() -> PathBuf {
    let name = format!("git{}", env::consts::EXE_SUFFIX);
    let Some(folders) = env::var_os("PATH") else { return name.into() };
    let mut candidates = env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|it| it.join(&name));
    // Starting the empty path fails as a missing program does.
    candidates.find(|path| path.is_file()).unwrap_or_default()
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new(program());
    command
        .args(["--no-pager", "--literal-pathspecs", "--no-replace-objects"])
        .args(["-c", "core.fsmonitor=false", "-c", "core.quotepath=false"])
        // These name files anywhere for git to read, or change what it finds in a commit's message.
        .args(["-c", "log.mailmap=false", "-c", "diff.orderFile=/dev/null", "-c", "trailer.separators=:"])
        .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")])
        // Before git 2.45, only this stops a partial clone from fetching.
        .env("GIT_ALLOW_PROTOCOL", "")
        .current_dir(folder)
        .stdin(Stdio::null());
    command
}

fn succeeded(subcommand: &str, output: Output) -> Result<Vec<u8>> {
    if !output.status.success() {
        bail!("git {subcommand} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

/// The fields of `-z` output.
fn fields(output: &str) -> std::str::SplitTerminator<'_, char> {
    output.split_terminator('\0')
}
