//! Large values, in files beside the database. SQLite would copy each one several times and write it twice.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use memmap2::Mmap;
use xxhash_rust::xxh3::xxh3_64;

/// Profiles and long logs are larger than this, and nearly everything else is far smaller.
pub const MIN_BYTES: usize = 1 << 20;

const EXTENSION: &str = ".value";

/// The folder that holds them. A file is named by its value's kind and checksum, so it never changes.
pub struct Spill<'a>(pub &'a Path);

impl Spill<'_> {
    /// `None` if the file is missing or damaged, or is a link.
    pub fn read(&self, kind: &str, checksum: u64) -> Option<Mmap> {
        let path =
            Some(self.path(kind, checksum)).filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))?;
        // SAFETY: byline only creates and removes these files, and neither changes what is mapped.
        let value = unsafe { Mmap::map(&File::open(path).ok()?) }.ok()?;
        (xxh3_64(&value) == checksum).then_some(value)
    }

    pub fn write(&self, kind: &str, checksum: u64, value: &[u8]) -> io::Result<()> {
        if self.read(kind, checksum).is_some() {
            return Ok(());
        }
        let path = self.path(kind, checksum);
        let _ = fs::remove_file(&path);
        File::create_new(&path)?.write_all(value).inspect_err(|_| drop(fs::remove_file(&path)))
    }

    pub fn keep_only(&self, kind: &str, checksums: &[u64]) {
        let kept: Vec<String> = checksums.iter().map(|&checksum| name(kind, checksum)).collect();
        self.remove(|name| name.split('.').next() == Some(kind) && !kept.iter().any(|kept| kept == name));
    }

    pub fn clear(&self) {
        self.remove(|_| true);
    }

    fn remove(&self, unwanted: impl Fn(&str) -> bool) {
        for entry in fs::read_dir(self.0).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(|name| name.ends_with(EXTENSION) && unwanted(name)) {
                // What cannot be removed now is tried again next time.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn path(&self, kind: &str, checksum: u64) -> PathBuf {
        self.0.join(name(kind, checksum))
    }
}

fn name(kind: &str, checksum: u64) -> String {
    format!("{kind}.{checksum:016x}{EXTENSION}")
}
