//! The command line: one module for each subcommand, with its `Args` and its `run`.

mod assemble;
mod atlas;
mod audit;
mod authors;
mod check;
mod compare;
mod completions;
mod embed;
mod gallery;
mod history;
mod index;
mod lsp;
mod manual;
pub mod output;
mod schema;
mod status;
mod who;

use std::{io::Write, path::PathBuf, sync::Arc};

use anyhow::Result;
use byline_engine::{language::Language, model::Models, snapshot::Files};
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
    /// Judge the code that a change adds: by default, the working tree against the default branch
    Check(check::Args),
    /// Judge existing code, each file against the rest. Works without git
    Audit(audit::Args),
    /// Rank the likely authors of a file or function
    Who(who::Args),
    /// List the established authors, their evidence and their habits
    Authors(authors::Args),
    /// Score every pair of files: one author? copied? Needs no repository
    Compare(compare::Args),
    /// Enrol and manage known outside code
    Gallery(gallery::Args),
    /// Build the index ahead of time. Other commands do so when they need it
    Index(index::Args),
    /// Say what is known of this repository, and what is missing
    Status(status::Args),
    /// Print each file's raw embeddings, as JSON Lines
    Embed(embed::Args),
    /// Run the language server on standard input and output
    Lsp(lsp::Args),
    /// Print the JSON Schema of byline.toml
    Schema,
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Write the man pages to a folder
    #[command(hide = true)]
    Manual(manual::Args),
}

impl Global {
    pub fn models(&self) -> Result<Arc<Models>> {
        Models::open(self.model.as_deref()).map(Arc::new)
    }
}

/// Writes to standard output, with colour codes only where they are wanted.
pub fn print(text: &str) -> Result<()> {
    Ok(anstream::stdout().lock().write_all(text.as_bytes())?)
}

/// The paths, with each folder replaced by the source files in it.
fn source_files(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for path in given {
        if path.is_dir() {
            let files = Files::of_folder(path)?;
            let sources = files.list().iter().filter(|file| Language::of_path(&file.path).is_some());
            paths.extend(sources.map(|file| path.join(&file.path)).filter(|path| !path.is_symlink()));
        } else {
            paths.push(path.clone());
        }
    }
    Ok(paths)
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
            Command::Compare(args) => compare::run(args, global),
            Command::Gallery(args) => gallery::run(args, global),
            Command::Check(args) => check::run(args, global),
            Command::Audit(args) => audit::run(args, global),
            Command::Who(args) => who::run(args, global),
            Command::Authors(args) => authors::run(args, global),
            Command::Index(args) => index::run(args, global),
            Command::Status(args) => status::run(args, global),
            Command::Embed(args) => embed::run(args, global),
            Command::Lsp(args) => lsp::run(args, global),
            Command::Schema => schema::run(),
            Command::Completions(args) => completions::run(args),
            Command::Manual(args) => manual::run(args),
        }
    }
}
