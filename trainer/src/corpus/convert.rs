//! `byline-trainer convert`: any corpus as JSON Lines, as training and evaluation will see it.

use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::obfuscate::obfuscate;

/// Print corpora as JSON Lines, with their validation authors marked.
#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines, Code Jam CSV, a folder of those, or one folder per author
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Obfuscate every file, with this seed
    #[arg(long, value_name = "SEED")]
    obfuscate: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    for mut record in super::read(&args.paths)? {
        if let Some(seed) = args.obfuscate {
            let Some(text) = obfuscate(record.language, &record.text, xxh3_64_with_seed(record.id.as_bytes(), seed))
            else {
                eprintln!("warning: {:?}: left out, as it is too large or too slow to parse", record.id);
                continue;
            };
            record.text = text;
        }
        writeln!(out, "{}", serde_json::to_string(&record)?)?;
    }
    Ok(out.flush()?)
}
