//! The user's galleries: one file each, in the per-user data folder.

use std::{
    cmp::Reverse,
    env, fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Enrolment, durable,
    format::{Content, File, Front, Header, Makers, Outline, Reader, Sample, Writer},
    index::Index,
    outline,
};
use crate::{copy, model::Models, progress::Progress, voice};

const EXTENSION: &str = "gallery";

/// Leaves room in a file name's 255 bytes.
const MAX_NAME_BYTES: usize = 100;

#[derive(Clone, Debug)]
pub struct Shelf {
    home: PathBuf,
}

/// What to do when another gallery has the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clash {
    Refuse,
    Replace,
}

impl Shelf {
    /// Under `BYLINE_HOME`, or else the system's folder for application data.
    pub fn of_user() -> Result<Self> {
        let chosen = env::var_os("BYLINE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let home = chosen.or_else(|| Some(dirs::data_local_dir()?.join("byline")));
        Ok(Self::at(home.context("there is no home folder to keep galleries in: set BYLINE_HOME")?))
    }

    pub fn at(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into() }
    }

    pub fn folder(&self) -> PathBuf {
        self.home.join("galleries")
    }

    /// Each gallery's name and file, by name.
    pub fn galleries(&self) -> Result<Vec<(String, PathBuf)>> {
        let entries = match fs::read_dir(self.folder()) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            entries => entries.with_context(|| format!("cannot read {}", self.folder().display()))?,
        };
        let named = |path: PathBuf| {
            let name = path.file_stem()?.to_str()?.to_owned();
            (path.extension()? == EXTENSION && check_name(&name).is_ok()).then_some((name, path))
        };
        let mut galleries: Vec<_> = entries.flatten().filter_map(|entry| named(entry.path())).collect();
        galleries.sort();
        Ok(galleries)
    }

    /// The gallery that has this name, if one has. A damaged or newer one is an error.
    pub fn existing(&self, name: &str) -> Result<Option<Header>> {
        let path = self.path(name)?;
        path.exists().then(|| Reader::verify(&path)).transpose()
    }

    /// Stores a gallery, in place of an earlier state of it.
    pub fn add(&self, enrolment: Enrolment, clash: Clash) -> Result<()> {
        let Enrolment { front, files, .. } = enrolment;
        let path = self.path(&front.header.name)?;
        let _lock = self.lock()?;
        if self.existing(&front.header.name)?.is_some() && clash == Clash::Refuse {
            let old = Reader::open(&path)?.front;
            let names: rustc_hash::FxHashSet<_> = front.authors.iter().map(|author| &author.name).collect();
            let others = !names.is_empty() && !old.authors.iter().any(|author| names.contains(&author.name));
            ensure!(
                old.header.origin == front.header.origin || old.authors.is_empty() || !others,
                "the gallery {} holds other authors' code, from {}. Choose another name, or pass --replace",
                front.header.name,
                old.header.origin
            );
        }
        write(&path, &front, |writer| files.into_iter().try_for_each(|file| writer.file(&file)))?;
        self.forget_indexes(&path);
        Ok(())
    }

    /// Builds what searching a gallery needs, which is otherwise done on first use.
    pub fn prepare(&self, name: &str, models: &Models, progress: &dyn Progress) -> Result<()> {
        self.index(&self.present(name)?, models, progress).map(drop)
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.present(name)?;
        let _lock = self.lock()?;
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        self.forget_indexes(&path);
        Ok(())
    }

    pub fn export(&self, name: &str, to: &Path) -> Result<()> {
        let _lock = self.lock().ok();
        copy_as(self.open_for_export(name, to)?, name, to)
    }

    /// Exports with each file's outline in place of its text.
    pub fn export_outlines(&self, name: &str, to: &Path, models: &Models, progress: &dyn Progress) -> Result<()> {
        let _lock = self.lock().ok();
        let reader = self.open_for_export(name, to)?;
        let mut front = reader.front.clone();
        front.header.name = name.to_owned();
        front.header.outlines.get_or_insert_with(|| Makers { scheme: copy::SCHEME, voices: voice::maker(models) });
        write(to, &front, |writer| {
            outline::each(reader, models, progress, Ok, |read| {
                let thin = |sample: Sample| Sample { voice: sample.voice.thinned(), ..sample };
                let outline = Outline { samples: read.outline.samples.into_iter().map(thin).collect(), ..read.outline };
                writer.file(&File { content: Content::Outline(outline), ..read.file })
            })
        })
    }

    /// Stores an exported gallery under its own name or another, and returns its new header.
    pub fn import(&self, from: &Path, name: Option<&str>, clash: Clash) -> Result<Header> {
        let header = Reader::verify(from)?;
        let name = name.unwrap_or(&header.name);
        let path = self.path(name)?;
        let _lock = self.lock()?;
        if let Some(old) = self.existing(name)? {
            let loses_text = old.outlines.is_none() && header.outlines.is_some();
            let update = old.origin == header.origin && old.enrolled <= header.enrolled && !loses_text;
            ensure!(
                update || clash == Clash::Replace,
                "there is already a gallery {name}, and this is not an update of it. Pass --name or --replace"
            );
        }
        copy_as(Reader::open(from)?, name, &path)?;
        self.forget_indexes(&path);
        Ok(Header { name: name.to_owned(), ..header })
    }

    pub(super) fn index(&self, gallery: &Path, models: &Models, progress: &dyn Progress) -> Result<Index> {
        let cache = self.cache_folder().join(format!("{}-{}", index_prefix(gallery), voice::maker(models)));
        Index::open(gallery, &cache, models, progress)
    }

    fn open_for_export(&self, name: &str, to: &Path) -> Result<Reader> {
        let path = self.present(name)?;
        let is_empty_file = |metadata: fs::Metadata| metadata.is_file() && metadata.len() == 0;
        if to.exists() && !fs::metadata(to).is_ok_and(is_empty_file) {
            Reader::open(to).with_context(|| format!("will not overwrite {}", to.display()))?;
            let shelved = fs::canonicalize(to)?.parent() == Some(&fs::canonicalize(self.folder())?);
            ensure!(!shelved, "will not overwrite {}: it is one of your galleries", to.display());
        }
        Reader::open(&path)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        Ok(self.folder().join(format!("{name}.{EXTENSION}")))
    }

    fn present(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name)?;
        if !path.exists() {
            bail!("there is no gallery {name}. `byline gallery list` shows those there are");
        }
        Ok(path)
    }

    fn lock(&self) -> Result<fs::File> {
        durable::lock(&self.folder().join(".lock"))
    }

    pub(super) fn cache_folder(&self) -> PathBuf {
        self.home.join("cache")
    }

    /// Removes the galleries in the cache whose names start with `prefix`, but for the newest few.
    pub(super) fn forget_copies(&self, prefix: &str, spared: usize) {
        let entries = fs::read_dir(self.cache_folder()).into_iter().flatten().flatten();
        let mut copies: Vec<_> = entries.filter(|it| it.file_name().to_string_lossy().starts_with(prefix)).collect();
        copies.sort_by_cached_key(|copy| Reverse(copy.metadata().and_then(|it| it.modified()).ok()));
        for copy in copies.iter().skip(spared).map(fs::DirEntry::path) {
            self.forget_indexes(&copy);
            let _ = fs::remove_file(copy);
        }
    }

    /// An index holds the gallery's text, so it must not outlast it.
    fn forget_indexes(&self, gallery: &Path) {
        let prefix = index_prefix(gallery);
        for entry in fs::read_dir(self.cache_folder()).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.contains(&prefix) && !name.ends_with(".lock") {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn index_prefix(gallery: &Path) -> String {
    let path = std::path::absolute(gallery).unwrap_or_else(|_| gallery.to_owned());
    format!("{:016x}", xxh3_64(path.as_os_str().as_encoded_bytes()))
}

/// A name becomes a file's, and an imported gallery brings its own.
pub fn check_name(name: &str) -> Result<()> {
    let allowed = name.chars().all(|c| c.is_alphanumeric() || "-_.+ ".contains(c));
    ensure!(
        allowed && name.starts_with(char::is_alphanumeric) && name.len() <= MAX_NAME_BYTES,
        "{name:?} cannot name a gallery: start with a letter or digit, go on with those, spaces or any of -_.+, and \
         keep within {MAX_NAME_BYTES} bytes"
    );
    Ok(())
}

fn copy_as(mut reader: Reader, name: &str, to: &Path) -> Result<()> {
    let mut front = reader.front.clone();
    front.header.name = name.to_owned();
    write(to, &front, |writer| reader.try_for_each(|file| writer.file(&file?)))
}

/// The new file takes the old one's place only once it has been read back whole.
fn write(path: &Path, front: &Front, files: impl FnOnce(&mut Writer<&mut fs::File>) -> Result<()>) -> Result<()> {
    durable::replace(path, |file, partial| {
        let written = Writer::new(file, front).and_then(|mut writer| files(&mut writer).and_then(|()| writer.finish()));
        let verified = written.and_then(|()| Reader::verify(partial).map(drop));
        verified.with_context(|| format!("{} was not written, and nothing was changed", path.display()))
    })
}
