//! The command line: one module for each subcommand, with its `Args` and its `run`.

mod completions;
mod manual;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::exit::{self, Exit};

/// Learns how a repository's authors write C++, Java and Python, and says when code does not read
/// like theirs, reads like a known outside author, or is copied.
#[derive(Parser)]
#[command(name = "byline", version, after_help = exit::HELP, max_term_width = 100)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

/// The options that every subcommand takes.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Use the models that byline-trainer wrote to DIR, not the built-in ones
    #[arg(long, global = true, value_name = "DIR", env = "BYLINE_MODEL")]
    pub model: Option<PathBuf>,
    /// When to colour the output
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Write the man pages to a folder
    #[command(hide = true)]
    Manual(manual::Args),
}

impl CommandLine {
    pub fn run(self) -> Result<Exit> {
        let global = &self.global;
        match global.color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        match self.command {
            Command::Completions(args) => completions::run(args),
            Command::Manual(args) => manual::run(args),
        }
    }
}
