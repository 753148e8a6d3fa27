//! A file of arrays, mapped into memory, so that opening it costs the same at any size.
//!
//! The arrays come first, then a JSON table of contents, its length, and a checksum of all that went before.

use std::{
    fs::File,
    io::{BufWriter, Write},
    time::{Duration, SystemTime},
};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// Checking this much takes about a millisecond. A larger file is checked only if its seal is broken.
const ALWAYS_CHECKED_BYTES: usize = 4 << 20;

/// A finished file is given this modification time, which any later write changes.
const SEAL: Duration = Duration::from_secs(1_000_000_000);

const ALIGNMENT: u64 = 8;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    start: u64,
    bytes: u64,
}

pub struct Writer<'a> {
    out: BufWriter<&'a File>,
    checksum: Xxh3,
    written: u64,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a File) -> Self {
        Self { out: BufWriter::with_capacity(1 << 16, file), checksum: Xxh3::new(), written: 0 }
    }

    pub fn put<T: Pod>(&mut self, items: &[T]) -> Result<Span> {
        let padding = self.written.next_multiple_of(ALIGNMENT) - self.written;
        self.write(&[0; ALIGNMENT as usize][..padding as usize])?;
        let span = Span { start: self.written, bytes: size_of_val(items) as u64 };
        self.write(bytemuck::cast_slice(items))?;
        Ok(span)
    }

    pub fn finish(mut self, contents: &impl Serialize) -> Result<()> {
        let contents = serde_json::to_vec(contents)?;
        self.write(&contents)?;
        self.write(&(contents.len() as u64).to_le_bytes())?;
        self.write(&self.checksum.digest().to_le_bytes())?;
        self.out.flush()?;
        // Unsealed, the file is only slower to open.
        let _ = self.out.get_ref().set_modified(SystemTime::UNIX_EPOCH + SEAL);
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.checksum.update(bytes);
        self.written += bytes.len() as u64;
        Ok(self.out.write_all(bytes)?)
    }
}

pub struct Sections(Mmap);

impl Sections {
    /// The file and its table of contents, unless it is damaged.
    pub fn map<C: DeserializeOwned>(file: &File) -> Option<(Self, C)> {
        // SAFETY: byline never changes a finished file. It writes another and renames it over this one.
        let map = unsafe { Mmap::map(file) }.ok()?;
        let (body, checksum) = map.split_last_chunk()?;
        let sealed =
            file.metadata().and_then(|it| it.modified()).is_ok_and(|time| time == SystemTime::UNIX_EPOCH + SEAL);
        if (!sealed || body.len() <= ALWAYS_CHECKED_BYTES) && xxh3_64(body) != u64::from_le_bytes(*checksum) {
            return None;
        }
        let (body, length) = body.split_last_chunk()?;
        let start = body.len().checked_sub(u64::from_le_bytes(*length).try_into().ok()?)?;
        let contents = serde_json::from_slice(&body[start..]).ok()?;
        Some((Self(map), contents))
    }

    pub fn get<T: Pod>(&self, span: Span) -> &[T] {
        let bytes = self.0.get(span.start as usize..).and_then(|rest| rest.get(..span.bytes as usize));
        bytes.and_then(|bytes| bytemuck::try_cast_slice(bytes).ok()).unwrap_or_default()
    }
}
