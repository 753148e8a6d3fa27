//! The gallery file, which every later release must open: JSON Lines in one checksummed zstd stream.
//!
//! The first line is the `Header`. Its counts say how many authors, commits and files follow, in that order. Nothing
//! here depends on a model or a parser, except the `Outline` that stands in for a file's text when that is left out.

use std::{
    fs,
    io::{BufRead, BufReader, BufWriter, Read, Take, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{language::Language, voice::Voice};

const FORMAT: &str = "byline-gallery";
pub const VERSION: u32 = 1;

/// A source file of the largest size, every byte escaped, fits.
const MAX_LINE_BYTES: u64 = 32 << 20;

/// Source compresses about sixfold, and a class's near-identical submissions some fiftyfold. The limit keeps a small
/// crafted file from unpacking without end.
const MAX_EXPANSION: u64 = 300;

const COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    /// The path or URL that was enrolled.
    pub origin: String,
    /// The commit, for a repository.
    pub revision: Option<String>,
    /// An SPDX expression, unless the user gave something else.
    pub license: Option<String>,
    /// The user gave the licence, so it holds for every file.
    pub license_given: bool,
    /// Seconds since 1970.
    pub enrolled: i64,
    pub authors: u32,
    pub commits: u32,
    pub files: u32,
    /// Present when the text was left out: what made the outlines.
    pub outlines: Option<Makers>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Makers {
    /// `copy::SCHEME`.
    pub scheme: u32,
    /// `voice::maker`.
    pub voices: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub name: String,
    /// The `alias` of each name and address they commit under.
    pub aliases: Vec<String>,
}

/// A hash of a name or e-mail address: enough to know a committer again, without listing their address.
pub fn alias(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.trim().to_lowercase().as_bytes()))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub id: String,
    /// When it was written, in seconds since 1970.
    pub time: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    /// Relative to the origin, with forward slashes.
    pub path: String,
    pub language: Language,
    /// Where it differs from the gallery's.
    pub license: Option<String>,
    pub credits: Vec<Credit>,
    #[serde(flatten)]
    pub content: Content,
}

/// Who wrote the lines from `line` up to the next credit's, and in which commit. Lines count from 1; authors and
/// commits count from 0, in the gallery's order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credit {
    pub line: u32,
    pub author: Option<u32>,
    pub commit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    Outline(Outline),
}

/// What is searched of a file. It is all hashes and counts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// How many symbols each line has.
    pub line_lengths: Vec<u16>,
    /// Each fingerprint, with the index of its first symbol.
    pub prints: Vec<(u32, u32)>,
    pub samples: Vec<Sample>,
}

/// One author's code in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub author: Option<u32>,
    pub line: u32,
    pub voice: Voice,
}

/// What every version's first line has.
#[derive(Deserialize)]
struct Stamp {
    format: String,
    version: u32,
}

/// Everything that comes before the files.
#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    pub header: Header,
    pub authors: Vec<Author>,
    pub commits: Vec<Commit>,
}

pub struct Writer<W: Write>(BufWriter<zstd::Encoder<'static, W>>);

impl<W: Write> Writer<W> {
    pub fn new(out: W, front: &Front) -> Result<Self> {
        #[derive(Serialize)]
        struct FirstLine<'a> {
            format: &'a str,
            version: u32,
            #[serde(flatten)]
            header: &'a Header,
        }
        let mut encoder = zstd::Encoder::new(out, COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        let mut writer = Self(BufWriter::new(encoder));
        writer.line(&FirstLine { format: FORMAT, version: VERSION, header: &front.header })?;
        front.authors.iter().try_for_each(|author| writer.line(author))?;
        front.commits.iter().try_for_each(|commit| writer.line(commit))?;
        Ok(writer)
    }

    pub fn file(&mut self, file: &File) -> Result<()> {
        self.line(file)
    }

    pub fn finish(self) -> Result<()> {
        self.0.into_inner().map_err(|error| error.into_error())?.finish()?;
        Ok(())
    }

    fn line(&mut self, record: &impl Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.0, record)?;
        Ok(self.0.write_all(b"\n")?)
    }
}

/// Yields the files. Damage may show only at the end, so nothing is to be trusted before `None`.
pub struct Reader {
    path: PathBuf,
    lines: Lines,
    pub front: Front,
    files_read: u32,
}

struct Lines {
    stream: BufReader<Take<zstd::Decoder<'static, BufReader<fs::File>>>>,
    line: Vec<u8>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let (mut lines, header) = start(path)?;
        let authors = (0..header.authors).map(|_| lines.record()).collect::<Result<_>>();
        let authors = authors.map_err(|cause| damaged(path, &cause))?;
        let commits = (0..header.commits).map(|_| lines.record()).collect::<Result<_>>();
        let commits = commits.map_err(|cause| damaged(path, &cause))?;
        Ok(Self { path: path.to_owned(), lines, front: Front { header, authors, commits }, files_read: 0 })
    }

    /// Reads the whole file, to be sure of it.
    pub fn verify(path: &Path) -> Result<Header> {
        let mut reader = Self::open(path)?;
        reader.by_ref().try_for_each(|file| file.map(drop))?;
        Ok(reader.front.header)
    }

    fn next_file(&mut self) -> Result<Option<File>> {
        if self.files_read == self.front.header.files {
            ensure!(self.lines.stream.fill_buf()?.is_empty(), "it holds more than its header lists");
            ensure!(self.lines.stream.get_ref().limit() > 0, "it unpacks to over {MAX_EXPANSION} times its size");
            return Ok(None);
        }
        self.files_read += 1;
        let file: File = self.lines.record()?;
        file.check(&self.front.header).with_context(|| format!("{:?}", file.path))?;
        Ok(Some(file))
    }
}

impl Iterator for Reader {
    type Item = Result<File>;

    fn next(&mut self) -> Option<Result<File>> {
        self.next_file().map_err(|cause| damaged(&self.path, &cause)).transpose()
    }
}

fn start(path: &Path) -> Result<(Lines, Header)> {
    let metadata = fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(metadata.is_file(), "{} is not a gallery: it is not a regular file", path.display());
    let file = fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    let limit = MAX_LINE_BYTES + metadata.len() * MAX_EXPANSION;
    let mut lines = Lines { stream: BufReader::new(zstd::Decoder::new(file)?.take(limit)), line: Vec::new() };
    let Some(stamp) = lines.record::<Stamp>().ok().filter(|stamp| stamp.format == FORMAT) else {
        bail!("{} is damaged, or is not a byline gallery. It was left untouched", path.display());
    };
    ensure!(
        stamp.version <= VERSION,
        "{} is a version {} gallery, newer than this byline reads (version {VERSION}). Upgrade byline; the file was \
         left untouched",
        path.display(),
        stamp.version
    );
    let header = serde_json::from_slice(&lines.line).map_err(|cause| damaged(path, &cause.into()))?;
    Ok((lines, header))
}

fn damaged(path: &Path, cause: &anyhow::Error) -> anyhow::Error {
    anyhow!(
        "{} is damaged ({cause:#}). It was left untouched: restore it, or remove the gallery and add it again",
        path.display()
    )
}

impl Lines {
    fn record<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.line.clear();
        self.stream.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line)?;
        ensure!(self.stream.get_ref().limit() > 0, "it unpacks to over {MAX_EXPANSION} times its size");
        ensure!(self.line.ends_with(b"\n"), "a record is cut short, or over {} MiB", MAX_LINE_BYTES >> 20);
        Ok(serde_json::from_slice(&self.line)?)
    }
}

impl File {
    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            Content::Outline(_) => None,
        }
    }

    /// A gallery may come from anyone, and its paths and numbers are used as they stand.
    fn check(&self, header: &Header) -> Result<()> {
        ensure!(is_plain_path(&self.path), "the path leaves the gallery");
        let listed = |index: Option<u32>, count: u32| index.is_none_or(|index| index < count);
        let known = |credit: &Credit| listed(credit.author, header.authors) && listed(credit.commit, header.commits);
        ensure!(self.credits.iter().all(known), "it credits an author or commit that is not listed");
        ensure!(self.credits.is_sorted_by_key(|credit| credit.line), "its credits are out of order");
        if let Content::Outline(outline) = &self.content {
            let symbols = outline.symbols();
            ensure!(header.outlines.is_some(), "its text is missing");
            ensure!(symbols <= crate::text::MAX_FILE_BYTES, "its outline is longer than a file can be");
            ensure!(outline.prints.iter().all(|print| (print.1 as usize) < symbols), "a fingerprint lies outside it");
            ensure!(outline.samples.iter().all(|it| listed(it.author, header.authors)), "a sample's author is unknown");
        }
        Ok(())
    }
}

/// Whether a path stays inside any folder that it is joined to, on any system.
pub fn is_plain_path(path: &str) -> bool {
    let drive = path.as_bytes().get(1) == Some(&b':');
    !drive && !path.contains('\0') && path.split(['/', '\\']).all(|part| !matches!(part, "" | "." | ".."))
}

impl Outline {
    pub fn symbols(&self) -> usize {
        self.line_lengths.iter().map(|&length| usize::from(length)).sum()
    }
}

/// The credit in force on a line.
pub fn credit_on(credits: &[Credit], line: u32) -> Option<&Credit> {
    credits[..credits.partition_point(|credit| credit.line <= line)].last()
}
