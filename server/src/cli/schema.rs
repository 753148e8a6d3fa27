//! `byline schema`

use anyhow::Result;
use byline_engine::settings::Settings;

use crate::exit::Exit;

pub fn run() -> Result<Exit> {
    super::print(&Settings::schema())?;
    Ok(Exit::Success)
}
