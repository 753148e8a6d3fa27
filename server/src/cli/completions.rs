//! `byline completions SHELL`

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;

use super::CommandLine;
use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Result<Exit> {
    // The generator panics on a closed pipe, so it does not get standard output itself.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut CommandLine::command(), "byline", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
