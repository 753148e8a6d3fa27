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
    Counts(byline_trainer::repositories::counts::Args),
    Fuse(byline_trainer::fuse::Args),
    Replay(byline_trainer::replay::Args),
    /// Train the char-CNN or FDR, and write it as ONNX
    Train(Box<byline_trainer::train::Args>),
    /// Time the embeddings against a dense ONNX runtime
    Bench(byline_trainer::bench::Args),
    Galleries(byline_trainer::galleries::Args),
}

fn run() -> Result<()> {
    match Cli::parse().command {
        Command::Convert(args) => byline_trainer::corpus::convert::run(args),
        Command::Eval(args) => byline_trainer::eval::run(args),
        Command::Mine(args) => byline_trainer::repositories::mine::run(args),
        Command::Counts(args) => byline_trainer::repositories::counts::run(args),
        Command::Fuse(args) => byline_trainer::fuse::run(args),
        Command::Replay(args) => byline_trainer::replay::run(args),
        Command::Train(args) => byline_trainer::train::run(*args),
        Command::Bench(args) => byline_trainer::bench::run(args),
        Command::Galleries(args) => byline_trainer::galleries::run(args),
    }
}

fn main() -> ExitCode {
    // Candle's threads for element-wise work spin while they wait, which took 40% of training on a busy machine.
    // That work is bound by memory anyway. Matrix products and the scan use rayon's threads.
    // SAFETY: no other thread has started.
    unsafe { std::env::set_var("CANDLE_NUM_THREADS", "1") };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
