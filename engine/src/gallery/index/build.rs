//! Writes a gallery's index, holding only a batch of its files at a time.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, ensure};
use rayon::slice::ParallelSliceMut;
use serde::Serialize;

use super::{
    Contents, Details, FileRow, Stamp, checksum,
    sections::{Span, Writer},
    version,
};
use crate::{
    copy,
    gallery::{
        format::Reader,
        outline::{self, Outlined},
    },
    language::Language,
    model::Models,
    progress::Progress,
    voice::{Gathering, Place},
};

const COMPRESSION_LEVEL: i32 = 1;

pub fn write(gallery: &Path, file: &File, models: &Models, progress: &dyn Progress) -> Result<()> {
    // Taken first: if the gallery is replaced meanwhile, this index is seen to be stale.
    let cannot_read = || format!("cannot read {}", gallery.display());
    let (stamp, checksum) =
        (Stamp::of(gallery).with_context(cannot_read)?, checksum(gallery).with_context(cannot_read)?);
    let reader = Reader::open(gallery)?;
    let header = reader.front.header.clone();
    ensure!(
        header.outlines.as_ref().is_none_or(|makers| makers.scheme <= copy::SCHEME),
        "{} holds fingerprints newer than this byline reads. Upgrade byline; the file was left untouched",
        gallery.display()
    );
    let comparable = header.has_voices_for(models);

    let mut out = Writer::new(file);
    let authors = records(&mut out, &reader.front.authors)?;
    let commits = records(&mut out, &reader.front.commits)?;
    let (mut postings, mut starts, mut rows, mut symbols) = (Vec::new(), Vec::new(), Vec::new(), 0u32);
    let mut gatherings = Language::ALL.map(|_| Gathering::default());
    outline::each(reader, models, progress, pack, |(Outlined { file, outline, .. }, details, text)| {
        let start = symbols;
        symbols = symbols.checked_add(outline.symbols() as u32).context("a gallery holds 4 billion tokens at most")?;
        postings.extend(outline.prints.iter().map(|&(hash, at)| u64::from(hash) << 32 | u64::from(start + at)));
        for sample in outline.samples.iter().filter(|_| comparable) {
            let place = Place { file: rows.len() as u32, line: sample.line };
            gatherings[file.language as usize].add(sample.author, place, &sample.voice);
        }
        starts.push(start);
        rows.push((file.path, out.put(&details)?, out.put(&text)?));
        Ok(())
    })?;

    postings.par_sort_unstable();
    let postings = out.put(&std::mem::take(&mut postings))?;
    // The paths lie together, as finding a file reads them all.
    let row = |(path, details, text): (String, _, _)| Ok(FileRow { path: out.put(path.as_bytes())?, details, text });
    let rows = rows.into_iter().map(row).collect::<Result<Vec<_>>>()?;
    let crowds = gatherings.into_iter().map(|gathering| crowd(&mut out, gathering)).collect::<Result<_>>()?;
    let (starts, files, version) = (out.put(&starts)?, out.put(&rows)?, version());
    out.finish(&Contents {
        version,
        stamp,
        checksum,
        header,
        symbols,
        postings,
        starts,
        files,
        authors,
        commits,
        crowds,
    })
}

/// Adds the compressed details and text.
fn pack(mut outlined: Outlined) -> Result<(Outlined, Vec<u8>, Vec<u8>)> {
    let details = Details {
        license: outlined.file.license.take(),
        credits: std::mem::take(&mut outlined.file.credits),
        line_lengths: outlined.outline.line_lengths.clone(),
        symbols: bytemuck::cast_slice(&outlined.symbols).to_vec(),
    };
    let details = zstd::bulk::compress(&postcard::to_stdvec(&details)?, COMPRESSION_LEVEL)?;
    let text = outlined.file.text().map(|text| zstd::bulk::compress(text.as_bytes(), COMPRESSION_LEVEL)).transpose()?;
    Ok((outlined, details, text.unwrap_or_default()))
}

fn records(out: &mut Writer, records: &[impl Serialize]) -> Result<Span> {
    let spans = records.iter().map(|record| out.put(&postcard::to_stdvec(record)?)).collect::<Result<Vec<_>>>()?;
    out.put(&spans)
}

fn crowd(out: &mut Writer, gathering: Gathering) -> Result<[Span; 7]> {
    let crowd = gathering.finish();
    Ok([
        out.put(&crowd.people)?,
        out.put(&crowd.means)?,
        out.put(&crowd.samples)?,
        out.put(&crowd.places)?,
        out.put(&crowd.grams)?,
        out.put(&crowd.vocabulary)?,
        out.put(&crowd.users)?,
    ])
}
