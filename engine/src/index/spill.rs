//! Large values, in files beside the database. SQLite would copy each one several times and write it twice.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use memmap2::{Mmap, MmapOptions};
use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Profiles and long logs are larger than this, and nearly everything else is far smaller.
pub const MIN_BYTES: usize = 1 << 20;

const EXTENSION: &str = ".value";

/// The folder that holds them. A file is named by its value's kind and checksum, so it never changes.
pub struct Spill<'a>(pub &'a Path);

/// Sums what passes through, so that a value need not be held in memory a second time.
struct Summed {
    file: File,
    checksum: Xxh3,
    /// Postcard reports any as a full buffer.
    failure: Option<io::Error>,
}

impl Write for Summed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.update(bytes);
        self.file.write_all(bytes).map(|()| bytes.len()).map_err(|error| self.failure.insert(error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Spill<'_> {
    /// `None` if the file is missing or damaged, or is a link.
    pub fn read(&self, kind: &str, checksum: u64) -> Option<Mmap> {
        let path =
            Some(self.path(kind, checksum)).filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file()))?;
        // SAFETY: byline only creates and removes these files, and neither changes what is mapped.
        let value = unsafe { MmapOptions::new().populate().map(&File::open(path).ok()?) }.ok()?;
        (xxh3_64(&value) == checksum).then_some(value)
    }

    /// Gives its checksum. The caller holds the index's write lock.
    pub fn write(&self, kind: &str, value: &impl Serialize) -> io::Result<u64> {
        // If this process is killed, the next `keep_only` removes the file.
        let unnamed = self.0.join(format!("{kind}.new{EXTENSION}"));
        let _ = fs::remove_file(&unnamed);
        let write = || {
            let summed = Summed { file: File::create_new(&unnamed)?, checksum: Xxh3::new(), failure: None };
            let mut out = BufWriter::with_capacity(1 << 16, summed);
            let written = postcard::to_io(value, &mut out).map(drop);
            let checksum = out.get_ref().checksum.digest();
            written.map_err(|error| out.get_mut().failure.take().unwrap_or_else(|| io::Error::other(error)))?;
            fs::rename(&unnamed, self.path(kind, checksum)).map(|()| checksum)
        };
        write().inspect_err(|_| drop(fs::remove_file(&unnamed)))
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
