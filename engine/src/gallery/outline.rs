//! A gallery's text to what is searched of it: fingerprints, and samples of each author's style.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::format::{Content, File, Outline, Reader, Sample, credit_on};
use crate::{
    copy::{self, Code, Symbol, Tokens},
    language::Language,
    model::Models,
    progress::Progress,
    syntax::Syntax,
    text,
    unit::{self, Unit},
    voice::{self, Voice},
};

/// Code with no known author stands for its whole project.
const MAX_ANONYMOUS_SAMPLES: u32 = 500;

/// An author with fewer lines in a file, unless it is all theirs, only touched it.
const MIN_LINES: u32 = 15;

/// The part of a unit's lines that make it one author's, and of a file's.
const UNIT_SHARE: f32 = 0.7;
const FILE_SHARE: f32 = 0.9;

/// Files are worked on together up to this many, or this much text.
const BATCH_FILES: usize = 256;
const BATCH_BYTES: usize = 16 << 20;

pub struct Outlined {
    pub file: File,
    pub outline: Outline,
    /// Empty where the text was left out.
    pub symbols: Vec<Symbol>,
}

/// Outlines every file. `prepare` runs in parallel, then `keep` in the files' order.
pub fn each<T: Send>(
    mut reader: Reader,
    models: &Models,
    progress: &dyn Progress,
    prepare: impl Fn(Outlined) -> Result<T> + Sync,
    mut keep: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let header = &reader.front.header;
    progress.stage(&format!("Indexing the gallery {}", header.name), header.files as usize);
    let mut taken = FxHashMap::default();
    loop {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_FILES
            && bytes < BATCH_BYTES
            && let Some(file) = reader.next().transpose()?
        {
            bytes += match &file.content {
                Content::Text(text) => text.len(),
                Content::Outline(outline) => outline.prints.len() * 8 + outline.line_lengths.len() * 2,
            };
            batch.push((wanted(&file, &mut taken), file));
        }
        if batch.is_empty() {
            return Ok(());
        }
        progress.step(batch.len())?;
        let prepared = batch.into_par_iter().map(|(wanted, file)| prepare(outline(file, &wanted, models)?));
        prepared.collect::<Result<Vec<T>>>()?.into_iter().try_for_each(&mut keep)?;
    }
}

/// The authors to sample from a file, each with the part of it that is theirs. A gallery stores its files in no
/// meaningful order, so an author's first are a fair sample.
fn wanted(file: &File, taken: &mut FxHashMap<(Option<u32>, Language), u32>) -> Vec<(Option<u32>, f32)> {
    let Some(text) = file.text() else { return Vec::new() };
    let total = text.lines().count() as u32;
    let mut lines = std::collections::BTreeMap::new();
    for line in 1..=total {
        *lines.entry(credit_on(&file.credits, line).and_then(|credit| credit.author)).or_insert(0) += 1;
    }
    lines.retain(|&author, &mut lines| {
        let taken = taken.entry((author, file.language)).or_default();
        let room = *taken < if author.is_some() { voice::MAX_SAMPLES as u32 } else { MAX_ANONYMOUS_SAMPLES };
        let wanted = room && lines >= MIN_LINES.min(total) && text.len() >= unit::MIN_CHARACTERS;
        *taken += u32::from(wanted);
        wanted
    });
    lines.into_iter().map(|(author, lines)| (author, lines as f32 / total as f32)).collect()
}

fn outline(mut file: File, wanted: &[(Option<u32>, f32)], models: &Models) -> Result<Outlined> {
    let parsed = match &mut file.content {
        Content::Outline(outline) => Err(std::mem::take(outline)),
        Content::Text(text) => Syntax::parse(file.language, text::normalise(text)).map_err(|_| Outline::default()),
    };
    let syntax = match parsed {
        Ok(syntax) => syntax,
        Err(outline) => return Ok(Outlined { file, outline, symbols: Vec::new() }),
    };
    let units = unit::units(&syntax);
    let code = Code::without_accessors(&Tokens::around(&syntax, &units), &units);
    let mut line_lengths = vec![0u16; code.lines.last().map_or(0, |&line| line as usize)];
    code.lines.iter().for_each(|&line| line_lengths[line as usize - 1] += 1);
    let prints = copy::prints(&code).iter().map(|print| (print.hash, print.at)).collect();

    let mut samples = Vec::new();
    for &(author, share) in wanted {
        let theirs = |unit: &&Unit| {
            let lines = unit.lines().filter(|&line| credit_on(&file.credits, line).and_then(|it| it.author) == author);
            lines.count() as f32 >= UNIT_SHARE * unit.lines().count() as f32
        };
        let theirs: Vec<&Unit> = units.iter().filter(|unit| share >= FILE_SHARE || theirs(unit)).collect();
        if theirs.iter().map(|unit| unit.text.len()).sum::<usize>() >= unit::MIN_CHARACTERS {
            let voice = match share >= FILE_SHARE {
                true => Voice::of_file(&syntax, &units, models)?,
                false => Voice::of_text(file.language, &voice::joined(theirs.iter().copied()), models)?,
            };
            samples.push(Sample { author, line: theirs[0].start_line(), voice });
        }
    }
    Ok(Outlined { file, outline: Outline { line_lengths, prints, samples }, symbols: code.symbols })
}
