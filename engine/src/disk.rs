//! Files under a project's root. The project chose their names and kinds, so nothing here follows a link or leaves it.

use std::{
    ffi::OsStr,
    fs,
    io::{ErrorKind, Write},
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{
    skip::Skip,
    text::{self, MAX_FILE_BYTES},
};

/// Reads `root/path` unless that means leaving `root` or following a link. `None` if there is no such file.
pub fn read_inside(root: &Path, path: &str) -> Option<Result<String, Skip>> {
    let mut full = root.to_path_buf();
    for component in Path::new(path).components() {
        if !matches!(component, Component::Normal(_) | Component::CurDir) {
            return Some(Err(Skip::Unreadable("it lies outside the repository".into())));
        }
        full = entry(&full, component.as_os_str());
        match full.symlink_metadata() {
            Ok(metadata) if metadata.is_symlink() => return Some(Err(Skip::SymbolicLink)),
            Err(error) if error.kind() != ErrorKind::PermissionDenied => return None,
            _ => {}
        }
    }
    Some(text::read(&full))
}

/// Paths are kept as text, with U+FFFD for bytes that are not UTF-8. Such a name has to be looked for.
fn entry(folder: &Path, name: &OsStr) -> PathBuf {
    let shown = name.to_string_lossy();
    let entries = shown.contains(char::REPLACEMENT_CHARACTER).then(|| fs::read_dir(folder).ok()).flatten();
    let found = entries.into_iter().flatten().flatten().find(|entry| entry.file_name().to_string_lossy() == shown);
    found.map_or_else(|| folder.join(name), |entry| entry.path())
}

/// The paths of the files and links under `root`, bar hidden folders and what a `.gitignore` names.
///
/// The `ignore` crate's own walk would read a `.gitignore` that is a link or a pipe.
pub fn walk(root: &Path) -> Vec<String> {
    let mut paths = Vec::new();
    let mut pending: Vec<(PathBuf, Vec<Arc<Gitignore>>)> = vec![(root.to_owned(), Vec::new())];
    while let Some((folder, mut rules)) = pending.pop() {
        rules.extend(ignored_in(&folder).map(Arc::new));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let (path, is_folder) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let nearest =
                rules.iter().rev().map(|rules| rules.matched(&path, is_folder)).find(|found| !found.is_none());
            if nearest.is_some_and(|found| found.is_ignore()) {
                continue;
            }
            if !is_folder {
                paths.extend(relative(root, &path));
            } else if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                pending.push((path, rules.clone()));
            }
        }
    }
    paths
}

fn ignored_in(folder: &Path) -> Option<Gitignore> {
    let mut patterns = GitignoreBuilder::new(folder);
    for line in read_inside(folder, ".gitignore")?.ok()?.lines() {
        // Git passes over a pattern that it cannot read, too.
        let _ = patterns.add_line(None, line);
    }
    patterns.build().ok()
}

/// Writes one of the files that steer byline. An interrupted write leaves the old one.
pub fn replace_at_root(root: &Path, name: &'static str, text: &str) -> Result<()> {
    let old = read_inside(root, name).transpose().context(name)?.unwrap_or_default();
    ensure!(
        !old.contains(char::REPLACEMENT_CHARACTER) || fs::read_to_string(root.join(name)).is_ok(),
        "{name} was left as it is: it holds bytes that are not UTF-8, which would be lost. Save it as UTF-8"
    );
    ensure!(text.len() <= MAX_FILE_BYTES, "{name} was left as it is: it would be {}", Skip::TooLarge);
    // Not the default of a temporary file, which only its owner may read.
    let mut file = tempfile::Builder::new().make_in(root, |path| fs::File::create_new(path)).context(name)?;
    file.write_all(text.as_bytes()).and_then(|()| file.as_file().sync_all()).context(name)?;
    file.persist(root.join(name)).context(name)?;
    Ok(())
}

/// `path` below `root`, with forward slashes.
pub fn relative(root: &Path, path: &Path) -> Option<String> {
    let parts: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_obeys_the_nearest_gitignore_and_passes_over_hidden_folders() {
        let root = tempfile::tempdir().unwrap();
        let rules = [(".gitignore", "\u{feff}built/\r\n*_x.py\r\n/top.py"), ("a/.gitignore", "!kept_x.py\n")];
        let files = ["top.py", "a/top.py", "a/kept_x.py", "a/lost_x.py", "a/built/b.py", ".hidden/c.py", ".d.py"];
        for (path, text) in rules.into_iter().chain(files.map(|path| (path, ""))) {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        let mut found = walk(root.path());
        found.retain(|path| path.ends_with(".py"));
        found.sort();
        assert_eq!(found, [".d.py", "a/kept_x.py", "a/top.py"]);
    }
}
