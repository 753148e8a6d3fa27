//! Fixtures for the end-to-end tests in `tests/e2e`: throwaway folders and git histories, and the
//! built `byline` run inside them.

mod repo;
mod run;

pub use repo::Repo;
pub use run::Run;
