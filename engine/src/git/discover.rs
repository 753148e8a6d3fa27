//! Which repository a path is in. Git would take the word of any files that look like a git directory.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use super::{Repository, git, succeeded};
use crate::disk;

impl Repository {
    /// The repository that holds `path`, or `None` outside any.
    pub fn discover(path: &Path) -> Result<Option<Self>> {
        let path = std::path::absolute(path)?;
        let folder = path.ancestors().find(|folder| folder.is_dir()).context("no such folder")?;
        let folder = folder.canonicalize().with_context(|| folder.display().to_string())?;
        let Some(found) = Self::around(&folder)? else { return Ok(None) };
        if found.is_named_by_its_root() || env::var_os("GIT_DIR").is_some() {
            return Ok(Some(found));
        }
        if let Some(outer) = found.committed_in() {
            return Ok(Some(outer));
        }
        ensure!(
            found.bare || env::var_os("GIT_WORK_TREE").is_some(),
            "core.worktree in {} names {}, which is not that repository's own folder. If you meant it, set GIT_WORK_TREE",
            found.git_dir.join("config").display(),
            found.root.display()
        );
        Ok(Some(found))
    }

    /// As git sees it.
    fn around(folder: &Path) -> Result<Option<Self>> {
        // Relative paths leave out the folders above, whose names need be neither UTF-8 nor one line.
        let asked = ["--path-format=relative", "--git-dir", "--git-common-dir", "--is-inside-work-tree", "--show-cdup"];
        let output = match git(folder).arg("rev-parse").args(asked).output() {
            Ok(output) => output,
            Err(_) if !folder.ancestors().any(|folder| folder.join(".git").exists()) => return Ok(None),
            Err(error) => bail!("could not run git ({error}): install it, or put it on the PATH"),
        };
        if String::from_utf8_lossy(&output.stderr).contains("not a git repository (or any") {
            return Ok(None);
        }
        let answer = String::from_utf8_lossy(&succeeded("rev-parse", output)?).into_owned();
        let [git_dir, common_dir, inside, rest @ ..] = &answer.lines().collect::<Vec<_>>()[..] else {
            bail!("git rev-parse gave an unexpected answer: {answer:?}");
        };
        let resolve =
            |path: &str| folder.join(path).canonicalize().with_context(|| format!("the git directory {path}"));
        let (git_dir, common_dir, bare) = (resolve(git_dir)?, resolve(common_dir)?, *inside != "true");
        let levels = rest.first().map_or(0, |up| up.matches("..").count());
        let root = if bare { &git_dir } else { folder.ancestors().nth(levels).unwrap_or(folder) }.to_owned();
        Ok(Some(Self { root, bare, git_dir, common_dir }))
    }

    /// Whether the root's `.git` leads to the git directory, as it does unless `core.worktree` names a folder above.
    fn is_named_by_its_root(&self) -> bool {
        let dot_git = self.root.join(".git");
        let pointer = dot_git.is_file().then(|| fs::read_to_string(&dot_git).ok()).flatten();
        let named: Option<PathBuf> =
            pointer.and_then(|text| Some(self.root.join(text.strip_prefix("gitdir:")?.trim())));
        named.unwrap_or(dot_git).canonicalize().is_ok_and(|named| named == self.git_dir)
    }

    /// The repository that has this git directory among its files. A clone brings those, configuration and all.
    fn committed_in(&self) -> Option<Self> {
        let mut outer = Self::around(self.git_dir.parent()?).ok()??;
        if !outer.is_named_by_its_root() {
            // One may lie inside another.
            outer = self.git_dir.parent()?.starts_with(&outer.git_dir).then(|| outer.committed_in())??;
        }
        let head = disk::relative(&outer.root, &self.git_dir.join("HEAD"))?;
        (!outer.run(&["ls-files", "--", &head]).ok()?.is_empty()).then_some(outer)
    }
}
