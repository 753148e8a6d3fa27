//! Replaces a file so that a crash or a full disk leaves either the old one or the new one.

use std::{
    ffi::OsString,
    fs::{self, File},
    path::Path,
};

use anyhow::{Context, Result};

/// `write` gets a new file beside `path`, and that file's path. The caller holds a `lock`, so the name is fixed and
/// what a killed process left behind is cleared by the next.
pub fn replace<T>(path: &Path, write: impl FnOnce(&mut File, &Path) -> Result<T>) -> Result<T> {
    let mut name = OsString::from(".");
    name.push(path.file_name().with_context(|| format!("{} is not a file's name", path.display()))?);
    name.push(".partial");
    let partial = path.with_file_name(name);
    let cannot_write = || format!("cannot write {}", path.display());

    let _ = fs::remove_file(&partial);
    let result = File::create_new(&partial).with_context(cannot_write).and_then(|mut file| {
        let written = write(&mut file, &partial)?;
        file.sync_all().and_then(|()| fs::rename(&partial, path)).with_context(cannot_write)?;
        Ok(written)
    });
    if result.is_err() {
        let _ = fs::remove_file(&partial);
    } else if let Some(folder) = path.parent().and_then(|folder| File::open(folder).ok()) {
        // This makes the rename survive a power cut, where the system allows it.
        let _ = folder.sync_all();
    }
    result
}

/// Waits until no other process holds the lock at `path`, and holds it until the result is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let locked = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock().map(|()| file)
    };
    locked().with_context(|| format!("cannot write in {}", path.parent().unwrap_or(path).display()))
}
