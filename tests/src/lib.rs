//! Fixtures for the end-to-end tests in `tests/e2e`: throwaway folders and git histories, and the
//! built `byline` run inside them.

mod editor;
mod example;
mod repo;
mod run;

pub use editor::{Editor, initialize_params, position, uri};
pub use example::{NATIVE, foreign, terse};
pub use repo::Repo;
pub use run::Run;
