//! `byline lsp`.

use anyhow::Result;

use super::Global;
use crate::{exit::Exit, lsp};

#[derive(clap::Args)]
pub struct Args {
    /// Many editors pass this. There is no other transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Args, global: &Global) -> Result<Exit> {
    let global = global.clone();
    let shut_down = lsp::serve(move || global.models())?;
    // The protocol asks for the status 1 when the editor leaves without a shutdown.
    Ok(if shut_down { Exit::Success } else { Exit::Findings })
}
