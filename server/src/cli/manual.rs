//! `byline manual DIR`, for those who package byline.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::CommandLine;
use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
}

pub fn run(args: Args) -> Result<Exit> {
    fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(CommandLine::command(), &args.dir))
        .with_context(|| format!("cannot write the man pages to {}", args.dir.display()))?;
    Ok(Exit::Success)
}
