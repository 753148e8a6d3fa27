//! A gallery made searchable. It is a cache: when it is missing, stale or damaged, it is built again.

mod build;
mod sections;

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::Path,
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use xxhash_rust::xxh3::Xxh3;

use self::sections::{Sections, Span};
use super::{
    durable,
    format::{Author, Commit, Credit, Header},
};
use crate::{copy::Symbol, language::Language, model::Models, progress::Progress, voice::Crowd};

/// Changes with the layout, or with how text becomes an outline.
const VERSION: u32 = 2;

pub struct Index {
    sections: Sections,
    contents: Contents,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    version: (u32, String),
    /// The gallery file that this was built from.
    stamp: Stamp,
    checksum: u64,
    header: Header,
    symbols: u32,
    /// Sorted. Each has a fingerprint in its high half and a symbol's place among all files in its low half.
    postings: Span,
    /// The place of each file's first symbol.
    starts: Span,
    files: Span,
    authors: Span,
    commits: Span,
    /// For each language, the arrays of its `Crowd`.
    crowds: Vec<[Span; 7]>,
}

/// Enough to notice that a file has changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    bytes: u64,
    modified: Option<SystemTime>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FileRow {
    path: Span,
    details: Span,
    text: Span,
}

/// What aligning with a file and crediting it need.
#[derive(Serialize, Deserialize)]
pub struct Details {
    pub license: Option<String>,
    pub credits: Vec<Credit>,
    line_lengths: Vec<u16>,
    symbols: Vec<u8>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok() })
    }
}

impl Index {
    pub fn open(gallery: &Path, cache: &Path, models: &Models, progress: &dyn Progress) -> Result<Self> {
        ensure!(gallery.is_file(), "{}: no such gallery file", gallery.display());
        let cached = || Self::map(&File::open(cache).ok()?).filter(|index| index.is_of(gallery));
        if let Some(index) = cached() {
            return Ok(index);
        }
        let build = |file: &File| {
            build::write(gallery, file, models, progress)?;
            Self::map(file).context("its index could not be read back")
        };
        let kept = durable::lock(&cache.with_extension("lock")).and_then(|_lock| {
            // Another process may have built it while this one waited.
            cached().map_or_else(|| durable::replace(cache, |file, _| build(file)), Ok)
        });
        match kept {
            // With a read-only or full home folder, checking is slower but still done.
            Err(error) if error.is::<std::io::Error>() => build(&tempfile::tempfile()?).map_err(|_| error),
            kept => kept,
        }
    }

    fn map(file: &File) -> Option<Self> {
        let (sections, contents) = Sections::map::<Contents>(file)?;
        (contents.version == version()).then_some(Self { sections, contents })
    }

    /// A fresh checkout gives a team's gallery a new time, but the same bytes.
    fn is_of(&self, gallery: &Path) -> bool {
        Stamp::of(gallery) == Some(self.contents.stamp)
            || checksum(gallery).is_ok_and(|it| it == self.contents.checksum)
    }

    pub fn header(&self) -> &Header {
        &self.contents.header
    }

    pub fn symbols(&self) -> u64 {
        self.contents.symbols.into()
    }

    /// The places of a fingerprint, among the symbols of all files.
    pub fn places(&self, print: u32) -> impl ExactSizeIterator<Item = u32> {
        let postings: &[u64] = self.sections.get(self.contents.postings);
        let from = &postings[postings.partition_point(|posting| ((posting >> 32) as u32) < print)..];
        let is_print = |posting: &u64| (posting >> 32) as u32 == print;
        // Most lists are short, and a search of the whole array would touch pages for nothing.
        let bound = (0..).map(|power| 1 << power).find(|&bound| !from.get(bound).is_some_and(is_print)).unwrap_or(0);
        let near = &from[..bound.min(from.len())];
        near[..near.partition_point(is_print)].iter().map(|&posting| posting as u32)
    }

    /// The file that a place is in, and the index of that symbol there.
    pub fn locate(&self, place: u32) -> Option<(u32, usize)> {
        let starts: &[u32] = self.sections.get(self.contents.starts);
        let file = starts.partition_point(|&start| start <= place).checked_sub(1)?;
        Some((file as u32, (place - starts[file]) as usize))
    }

    pub fn path(&self, file: u32) -> Option<&str> {
        str::from_utf8(self.sections.get(self.row(file)?.path)).ok()
    }

    pub fn details(&self, file: u32) -> Option<Details> {
        postcard::from_bytes(&zstd::decode_all(self.sections.get::<u8>(self.row(file)?.details)).ok()?).ok()
    }

    /// `None` also where the text was left out.
    pub fn text(&self, path: &str) -> Option<String> {
        let file = (0..self.header().files).find(|&file| self.path(file) == Some(path))?;
        let packed: &[u8] = self.sections.get(self.row(file)?.text);
        String::from_utf8(zstd::decode_all(packed).ok()?).ok().filter(|_| !packed.is_empty())
    }

    pub fn author(&self, author: u32) -> Option<Author> {
        self.record(self.contents.authors, author)
    }

    pub fn commit(&self, commit: u32) -> Option<Commit> {
        self.record(self.contents.commits, commit)
    }

    pub fn crowd(&self, language: Language) -> Crowd<'_> {
        let Some(&[people, means, samples, places, grams, vocabulary, users]) =
            self.contents.crowds.get(language as usize)
        else {
            return Crowd::default();
        };
        Crowd {
            people: self.sections.get(people).into(),
            means: self.sections.get(means).into(),
            samples: self.sections.get(samples).into(),
            places: self.sections.get(places).into(),
            grams: self.sections.get(grams).into(),
            vocabulary: self.sections.get(vocabulary).into(),
            users: self.sections.get(users).into(),
        }
    }

    fn row(&self, file: u32) -> Option<&FileRow> {
        self.sections.get(self.contents.files).get(file as usize)
    }

    fn record<T: DeserializeOwned>(&self, table: Span, index: u32) -> Option<T> {
        postcard::from_bytes(self.sections.get(*self.sections.get(table).get(index as usize)?)).ok()
    }
}

impl Details {
    /// Empty where the text was left out.
    pub fn symbols(&self) -> Vec<Symbol> {
        bytemuck::pod_collect_to_vec(&self.symbols)
    }

    /// The line that a symbol is on, or else the last.
    pub fn line(&self, symbol: usize) -> u32 {
        let mut before = 0;
        let reaches = |length: &u16| {
            before += usize::from(*length);
            before > symbol
        };
        self.line_lengths.iter().position(reaches).map_or(self.line_lengths.len(), |index| index + 1) as u32
    }
}

fn version() -> (u32, String) {
    (VERSION, env!("CARGO_PKG_VERSION").to_owned())
}

fn checksum(path: &Path) -> Result<u64> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Xxh3::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let read = bytes.len();
        reader.consume(read);
    }
    Ok(hasher.digest())
}
