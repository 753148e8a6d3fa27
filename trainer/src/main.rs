//! The `byline-trainer` command line.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

// Training allocates and frees megabytes each step, which the system allocator hands back to the kernel every time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Trains and evaluates byline's models.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Convert(byline_trainer::corpus::convert::Args),
    Eval(byline_trainer::eval::Args),
    Mine(byline_trainer::repositories::mine::Args),
}

fn run() -> Result<()> {
    match Cli::parse().command {
        Command::Convert(args) => byline_trainer::corpus::convert::run(args),
        Command::Eval(args) => byline_trainer::eval::run(args),
        Command::Mine(args) => byline_trainer::repositories::mine::run(args),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
