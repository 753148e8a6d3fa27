//! A throwaway clone of a repository, with only its source files checked out and a data folder of its own.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use byline_engine::{language::Language, text};
use tempfile::TempDir;

/// So many of the newest commits that change source make the change that is checked, and are replayed in the editor.
pub const CHANGES: usize = 11;

pub struct Checkout {
    folder: TempDir,
    program: PathBuf,
    /// Each source file with its number of lines, in order of path.
    pub sources: Vec<(String, usize)>,
    /// The one to edit and ask about.
    pub file: String,
}

impl Checkout {
    pub fn new(repository: &Path, file: Option<&str>, program: &Path) -> Self {
        let (folder, program) = (tempfile::tempdir().unwrap(), program.canonicalize().expect("the program"));
        let mut checkout = Self { folder, program, sources: Vec::new(), file: String::new() };
        fs::create_dir(checkout.root()).unwrap();
        let repository = repository.canonicalize().expect("the repository");
        checkout.git(&["clone", "--shared", "--no-checkout", repository.to_str().unwrap(), "."]);
        let extensions = Language::ALL.into_iter().flat_map(|language| language.table().extensions);
        let patterns: Vec<String> = extensions.map(|extension| format!("*.{extension}")).collect();
        let mut sparse = vec!["sparse-checkout", "set", "--no-cone", ".gitattributes", "byline.toml"];
        sparse.extend(patterns.iter().map(String::as_str));
        checkout.git(&sparse);
        // With no other branch, the default base is `HEAD` wherever that is moved to.
        checkout.git(&["checkout", "--detach"]);
        checkout.git(&["remote", "remove", "origin"]);
        checkout.git(&["for-each-ref", "--format=%(refname)", "refs/heads"]).lines().for_each(|branch| {
            checkout.git(&["update-ref", "-d", branch]);
        });

        for path in checkout.git(&["ls-files", "-z"]).split('\0').filter(|path| Language::of_path(path).is_some()) {
            let lines = text::read(&checkout.root().join(path)).map(|text| text.lines().count());
            checkout.sources.extend(lines.map(|lines| (path.to_owned(), lines)));
        }
        let longest = checkout.sources.iter().max_by_key(|source| source.1).expect("a source file");
        checkout.file = file.unwrap_or(&longest.0).to_owned();
        checkout
    }

    pub fn describe(&self) -> String {
        let lines: usize = self.sources.iter().map(|source| source.1).sum();
        let commits = self.git(&["rev-list", "--count", "HEAD"]);
        let (file, length) = self.sources.iter().find(|source| source.0 == self.file).expect("the file");
        format!("{} files, {lines} lines, {} commits; {file} has {length} lines", self.sources.len(), commits.trim())
    }

    pub fn root(&self) -> PathBuf {
        self.beside("repository")
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn language(&self) -> Language {
        Language::of_path(&self.file).expect("a C++, Java or Python file")
    }

    pub fn byline(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(args).current_dir(self.root()).env("BYLINE_HOME", self.beside("home"));
        command
    }

    /// Oldest first and ending at `HEAD`, with whether each changes source, which `count` of them do.
    pub fn newest_commits(&self, count: usize) -> Vec<(String, bool)> {
        let mut commits: Vec<(String, bool)> = Vec::new();
        let line = self.git(&["rev-list", "--first-parent", "--min-parents=1", "HEAD"]);
        for commit in line.lines() {
            let paths = self.git(&["diff-tree", "-r", "-z", "--name-only", &format!("{commit}^"), commit]);
            commits.insert(0, (commit.into(), paths.split('\0').any(|path| Language::of_path(path).is_some())));
            if commits.iter().filter(|commit| commit.1).count() == count {
                break;
            }
        }
        commits
    }

    pub fn remove_index(&self) {
        let _ = fs::remove_dir_all(self.root().join(".git/byline"));
    }

    /// Where a partial clone lacks a version, blame gives up on that file, which can only make it look quicker.
    pub fn blame(&self) -> Command {
        let mut command = Command::new("sh");
        let script = r#"for file; do git -c core.commitGraph=false blame HEAD -- "$file" || true; done"#;
        command.args(["-c", script, "sh"]).args(self.sources.iter().map(|source| &source.0)).current_dir(self.root());
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = Command::new("git").args(args).current_dir(self.root()).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }
}
