//! Read-only files for the editor to open: help pages, explanations, and code that is not in the
//! work tree. Every editor can open a file, and none of this then needs a network.

use std::{
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    io::Write,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use tower_lsp_server::ls_types::Uri;

/// A private temporary folder, made when first needed.
#[derive(Default)]
pub struct Pages(OnceLock<Option<PathBuf>>);

/// A file's address is known before it is written, so a hover need not wait for git.
pub struct Page {
    pub uri: Uri,
    path: PathBuf,
}

impl Pages {
    /// `key` must change when the text does. Only the last part of `name` is used.
    pub fn page(&self, key: impl Hash, name: &str) -> Result<Page> {
        let make = || tempfile::Builder::new().prefix("byline-").tempdir()?.keep().canonicalize();
        let folder = self.0.get_or_init(|| make().ok()).as_ref().context("could not make a temporary folder")?;
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((key, name));
        let name = Path::new(name).file_name().unwrap_or("source".as_ref());
        let path = folder.join(format!("{key:016x}")).join(name);
        Ok(Page { uri: Uri::from_file_path(&path).context("the temporary folder has no address")?, path })
    }

    /// A page with this text, written now.
    pub fn showing(&self, name: &str, text: &str) -> Result<Uri> {
        let page = self.page(text, name)?;
        page.fill(|| Ok(text))?;
        Ok(page.uri)
    }

    /// A Markdown page whose links to other pages are relative, since previews refuse `file:` addresses.
    pub fn linking(&self, name: &str, markdown: &str) -> Result<Uri> {
        let folder = self.0.get().and_then(|folder| Uri::from_file_path(folder.as_ref()?));
        let relative = folder.map(|folder| markdown.replace(&format!("]({}/", folder.as_str()), "](../"));
        self.showing(name, relative.as_deref().unwrap_or(markdown))
    }

    pub fn holds(&self, path: &Path) -> bool {
        matches!(self.0.get(), Some(Some(folder)) if path.starts_with(folder))
    }

    pub fn remove(&self) {
        if let Some(Some(folder)) = self.0.get() {
            // The system clears its temporary folder anyway.
            let _ = fs::remove_dir_all(folder);
        }
    }
}

impl Page {
    /// Writes the file, whole or not at all, unless it is already there.
    pub fn fill<T: AsRef<str>>(&self, text: impl FnOnce() -> Result<T>) -> Result<()> {
        if self.path.exists() {
            return Ok(());
        }
        let (text, folder) = (text()?, self.path.parent().expect("pages are in a folder"));
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(text.as_ref().as_bytes())?;
        let file = file.persist(&self.path)?;
        let mut permissions = file.metadata()?.permissions();
        permissions.set_readonly(true);
        Ok(file.set_permissions(permissions)?)
    }
}
