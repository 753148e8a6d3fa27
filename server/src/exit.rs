//! The exit statuses. Scripts depend on them, so they never change.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The work was done and nothing was found that fails it.
    Success = 0,
    /// A finding of a rule that `--fail-on` names.
    Findings = 1,
    /// Bad arguments (clap also exits with 2), bad settings, a missing base, or nothing that could be read.
    CouldNotCheck = 2,
}

pub const HELP: &str = "Exit status: 0 nothing found, 1 findings, 2 could not check.";

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
