//! The `byline` program: a command line and a language server over `byline-engine`.

mod cli;
mod exit;
mod lsp;
mod memory;
mod render;

use std::{io, process::ExitCode};

use clap::Parser;

use crate::exit::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    memory::refuse_huge_pages();
    let command_line = cli::CommandLine::parse();
    // A panic has printed its own message by now. Callers still need the documented status.
    match std::panic::catch_unwind(|| command_line.run()) {
        Ok(Ok(exit)) => exit.into(),
        Ok(Err(error)) => {
            // `byline ... | head` closes the pipe on purpose.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                render::message::error(&format!("{error:#}"));
            }
            Exit::CouldNotCheck.into()
        }
        Err(_) => Exit::CouldNotCheck.into(),
    }
}
