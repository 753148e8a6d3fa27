//! The Google Code Jam dumps of `Jur1cek/gcj-dataset`: one CSV file per year, published as `.csv.tar.bz2`.
//!
//! The order of the columns differs between years. The source is in `flines`. Its language is the extension of
//! `full_path`, which from 2018 on is the judge's name for it, such as `.PYTHON3`.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use byline_engine::language::Language;
use byline_engine::text;
use bzip2::read::MultiBzDecoder;
use csv::{ByteRecord, Reader, ReaderBuilder};

use super::split::set_validation_authors_aside;
use super::{Corpus, Record, Split};

struct Columns {
    count: usize,
    author: usize,
    task: usize,
    path: usize,
    source: usize,
}

impl Columns {
    fn find(header: &ByteRecord) -> Result<Columns> {
        let column = |name: &str| {
            header
                .iter()
                .position(|field| field.trim_ascii().eq_ignore_ascii_case(name.as_bytes()))
                .with_context(|| format!("line 1 must be a UTF-8, comma-separated header that has the column `{name}`"))
        };
        Ok(Columns {
            count: header.len(),
            author: column("username")?,
            task: column("task")?,
            path: column("full_path")?,
            source: column("flines")?,
        })
    }
}

pub(super) fn has_header(path: &Path) -> bool {
    Reader::from_path(path).is_ok_and(|mut reader| reader.byte_headers().is_ok_and(|row| Columns::find(row).is_ok()))
}

pub(super) fn read_csv(path: &Path, name: &str) -> Result<Corpus> {
    read(File::open(path)?, path, name)
}

pub(super) fn read_archive(path: &Path, name: &str) -> Result<Corpus> {
    let mut archive = tar::Archive::new(MultiBzDecoder::new(BufReader::new(File::open(path)?)));
    for entry in archive.entries()? {
        let entry = entry?;
        let member = entry.path()?.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // macOS adds a hidden twin of each file to an archive.
        if member.ends_with(".csv") && !member.starts_with('.') {
            return read(entry, path, name);
        }
    }
    bail!("the archive holds no .csv file")
}

fn read(input: impl Read, path: &Path, name: &str) -> Result<Corpus> {
    let mut reader = ReaderBuilder::new().flexible(true).from_reader(input);
    let columns = Columns::find(reader.byte_headers()?)?;
    let mut corpus = Corpus::default();
    let mut row = ByteRecord::new();
    loop {
        match reader.read_byte_record(&mut row) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => {
                corpus.reject(path, Some(reader.position().line()), format_args!("cannot read from here on: {error}"));
                break;
            }
        }
        if row.iter().all(|field| field.trim_ascii().is_empty()) {
            continue;
        }
        match parse(&row, &columns, name, corpus.records.len() + 1) {
            Ok(record) => corpus.records.extend(record),
            Err(cause) => corpus.reject(path, row.position().map(csv::Position::line), cause),
        }
    }
    set_validation_authors_aside(&mut corpus.records);
    Ok(corpus)
}

/// The row's record, or nothing for a solution in another language.
fn parse(row: &ByteRecord, columns: &Columns, name: &str, number: usize) -> Result<Option<Record>> {
    if row.len() != columns.count {
        bail!("{} fields, where the header has {}", row.len(), columns.count);
    }
    let label = |column: usize| String::from_utf8_lossy(&row[column]).trim().to_owned();
    let Some(language) = language(&label(columns.path)) else { return Ok(None) };
    let author = label(columns.author);
    if author.is_empty() {
        bail!("`username` is empty");
    }
    Ok(Some(Record {
        id: format!("{name}:{number}"),
        author,
        language,
        task: label(columns.task),
        group: name.to_owned(),
        split: Split::Train,
        text: text::decode(&row[columns.source]).map_err(|skip| anyhow!("`flines`: {skip}"))?,
    }))
}

fn language(path: &str) -> Option<Language> {
    let path = path.to_lowercase();
    let extension = path.rsplit_once('.')?.1;
    match extension.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "python" | "pypy" => Some(Language::Python),
        _ => Language::of_path(&path),
    }
}
