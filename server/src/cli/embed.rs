//! `byline embed PATH...`

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use byline_engine::{
    language::Language,
    model::{Embedding, Models},
    skip::Skip,
    syntax::Syntax,
    text,
};
use rayon::prelude::*;
use serde::Serialize;

use super::Global;
use crate::{
    exit::Exit,
    render::{json, message},
};

/// Files embedded at once: enough to keep every core busy, while output still streams.
const BATCH_FILES: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// Source files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Always JSON Lines
    #[arg(long, hide = true, value_parser = ["json"])]
    format: Option<String>,
}

#[derive(Serialize)]
struct Row {
    path: String,
    char_cnn: Embedding,
    fdr: Embedding,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let models = global.models()?;
    let paths = super::source_files(&args.paths)?;
    ensure!(!paths.is_empty(), "found no C++, Java or Python file");

    let mut exit = Exit::Success;
    for batch in paths.chunks(BATCH_FILES) {
        let rows: Vec<_> = batch.par_iter().map(|path| embed(path, &models)).collect();
        for (path, row) in batch.iter().zip(rows) {
            match row {
                Ok(line) => writeln!(io::stdout(), "{line}")?,
                Err(error) => {
                    message::error(&format!("{}: {error:#}", path.display()));
                    exit = Exit::CouldNotCheck;
                }
            }
        }
    }
    Ok(exit)
}

fn embed(path: &Path, models: &Models) -> Result<String> {
    let text = text::read(path)?;
    let syntax = Syntax::parse(Language::of_path(path).ok_or(Skip::UnknownLanguage)?, text)?;
    let (char_cnn, fdr) = (models.embed_characters(syntax.text())?, models.embed_structure(&syntax)?);
    Ok(json::escaped(&serde_json::to_string(&Row { path: path.display().to_string(), char_cnn, fdr })?).into_owned())
}
