//! The one builder of throwaway folders and git histories.

use std::{
    cell::Cell,
    env, fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::Run;

const FIRST_COMMIT_TIME: u64 = 1_600_000_000;
const SECONDS_BETWEEN_COMMITS: u64 = 86_400;

/// A temporary folder with a `BYLINE_HOME` of its own and none of the user's git configuration.
/// The clock is fixed, so the same steps give the same commit ids.
pub struct Repo {
    outer: TempDir,
    clock: Cell<u64>,
}

impl Repo {
    /// An empty folder that is not a git repository.
    pub fn folder() -> Self {
        let repo = Self { outer: TempDir::new().unwrap(), clock: Cell::new(FIRST_COMMIT_TIME) };
        fs::create_dir(repo.root()).unwrap();
        repo
    }

    /// A repository on the branch `main`, with no commits.
    pub fn init() -> Self {
        let repo = Self::folder();
        repo.git(&["init", "--initial-branch=main"]);
        repo
    }

    /// A clone made with the given options, such as `--depth=1`.
    pub fn cloned(&self, options: &[&str]) -> Self {
        let clone = Self::folder();
        let url = format!("file://{}", self.root().display());
        clone.git(&[&["clone"], options, &[&url, "."]].concat());
        clone.clock.set(self.clock.get());
        clone
    }

    pub fn root(&self) -> PathBuf {
        self.outside("work")
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root().join(path)
    }

    /// A place beside the work tree, for files that must not show up in it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.outer.path().canonicalize().unwrap().join(name)
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn append(&self, path: &str, text: &str) -> &Self {
        self.write(path, self.read(path) + text)
    }

    /// Commits the whole work tree as `Author A <a@example.invalid>` for the author `"A"`, and
    /// gives the commit's id.
    pub fn commit(&self, author: &str, message: &str) -> String {
        self.commit_as(&format!("Author {author} <{}@example.invalid>", author.to_lowercase()), message)
    }

    /// As `commit`, with any `Name <email>`.
    pub fn commit_as(&self, identity: &str, message: &str) -> String {
        self.clock.set(self.clock.get() + SECONDS_BETWEEN_COMMITS);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "--author", identity, "--message", message]);
        self.git(&["rev-parse", "HEAD"]).trim().to_owned()
    }

    /// Runs git, which must succeed, and gives what it printed.
    pub fn git(&self, args: &[&str]) -> String {
        let mut git = self.program("git");
        for role in ["GIT_AUTHOR", "GIT_COMMITTER"] {
            git.env(format!("{role}_NAME"), "Author A").env(format!("{role}_EMAIL"), "a@example.invalid");
            git.env(format!("{role}_DATE"), format!("{} +0000", self.clock.get()));
        }
        Run::from(git.args(args).output().unwrap()).exits(0).stdout
    }

    /// Runs the built `byline` in the folder.
    pub fn byline(&self, args: &[&str]) -> Run {
        self.command().args(args).output().unwrap().into()
    }

    pub fn byline_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Run {
        let mut command = self.command();
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// The built `byline`, ready to be started in the folder.
    pub fn command(&self) -> Command {
        let binary = env::var_os("CARGO_BIN_EXE_byline").expect("Cargo names the binary to the tests in tests/e2e");
        self.program(binary)
    }

    /// Any program, in the folder and with the folder's environment.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        // A git hook or a CI job sets variables that would point the program elsewhere.
        for (name, _) in env::vars_os() {
            if ["GIT", "BYLINE_", "CI_", "CLICOLOR", "PRE_COMMIT"].iter().any(|p| name.to_string_lossy().starts_with(p))
            {
                command.env_remove(name);
            }
        }
        command.current_dir(self.root()).env("BYLINE_HOME", self.outside("home"));
        command.env("GIT_CONFIG_GLOBAL", self.outside("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.outer.path());
        command
    }
}
