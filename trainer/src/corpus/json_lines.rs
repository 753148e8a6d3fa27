//! JSON Lines, plain or compressed with zstd: one object per source file.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use byline_engine::text;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::split::set_validation_authors_aside;
use super::{Corpus, Format, Record, Split};

#[derive(Deserialize)]
struct Line {
    #[serde(alias = "original")]
    id: Option<Label>,
    author: Label,
    #[serde(alias = "language")]
    lang: String,
    task: Option<Label>,
    group: Option<Label>,
    split: Option<String>,
    text: String,
}

/// Data frames write numeric labels as numbers.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a number as a label")]
enum Label {
    Text(String),
    Number(serde_json::Number),
}

impl From<Label> for String {
    fn from(label: Label) -> String {
        match label {
            Label::Text(text) => text.trim().to_owned(),
            Label::Number(number) => number.to_string(),
        }
    }
}

impl Line {
    fn into_record(self, corpus_name: &str, number: u64) -> Result<Record> {
        let author = String::from(self.author);
        ensure!(!author.is_empty(), "`author` is empty");
        let split = |name: String| serde_json::from_value(Value::String(name.trim().to_lowercase()));
        Ok(Record {
            id: self.id.map_or_else(|| format!("{corpus_name}:{number}"), String::from),
            author,
            language: self.lang.trim().to_lowercase().replace("c++", "cpp").parse().context("`lang`")?,
            task: self.task.map(String::from).unwrap_or_default(),
            group: self.group.map_or_else(|| corpus_name.to_owned(), String::from),
            split: self.split.map_or(Ok(Split::Train), split).context("`split`")?,
            text: text::normalise(&self.text),
        })
    }
}

fn open(path: &Path, format: Format) -> Result<Box<dyn BufRead>> {
    let file = File::open(path)?;
    Ok(match format {
        Format::CompressedJsonLines => Box::new(BufReader::new(zstd::Decoder::new(file)?)),
        _ => Box::new(BufReader::new(file)),
    })
}

/// The JSON of one line, without the byte-order mark that Windows tools put before the first.
fn json(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

pub(super) fn read(path: &Path, format: Format, name: &str) -> Result<Corpus> {
    let mut corpus = Corpus::default();
    let mut names_groups = false;
    for (number, line) in (1..).zip(open(path, format)?.split(b'\n')) {
        let line = match line {
            Ok(line) => line,
            Err(error) => {
                corpus.reject(path, Some(number), format_args!("cannot read from here on: {error}"));
                break;
            }
        };
        if json(&line).is_empty() {
            continue;
        }
        match serde_json::from_slice::<Line>(json(&line)) {
            Ok(line) => {
                names_groups |= line.group.is_some();
                match line.into_record(name, number) {
                    Ok(record) => corpus.records.push(record),
                    Err(error) => corpus.reject(path, Some(number), format_args!("{error:#}")),
                }
            }
            // The parser saw one line, so its own line number would mislead.
            Err(error) => corpus.reject(path, Some(number), error.to_string().replace("at line 1 column", "at column")),
        }
    }
    // Mined repositories are held out whole, by whoever lists them.
    if !names_groups {
        set_validation_authors_aside(&mut corpus.records);
    }
    Ok(corpus)
}

/// Whether the first record has no author, or is a tool's rewrite of another file.
pub(super) fn is_rewritten_or_unlabelled(path: &Path, format: Format) -> bool {
    let first = || {
        let line = open(path, format).ok()?.split(b'\n').next()?.ok()?;
        serde_json::from_slice::<Map<String, Value>>(json(&line)).ok()
    };
    first().is_some_and(|fields| fields.contains_key("transform") || !fields.contains_key("author"))
}
