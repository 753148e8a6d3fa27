//! How long work reports on itself, with no knowledge of terminals or editors.

use std::fmt;

pub trait Progress: Sync {
    /// Begins a stage of at most `total` steps. It ends when the next begins.
    fn stage(&self, _name: &str, _total: usize) {}

    fn advance(&self, _steps: usize) {}

    /// Once true, the work stops soon with a `Cancelled` error.
    fn cancelled(&self) -> bool {
        false
    }
}

/// Reports nothing and never cancels.
pub struct Silent;

impl Progress for Silent {}

#[derive(Debug)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

impl dyn Progress + '_ {
    /// Advances, and is the place where cancelled work stops.
    pub fn step(&self, steps: usize) -> Result<(), Cancelled> {
        self.advance(steps);
        if self.cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}
