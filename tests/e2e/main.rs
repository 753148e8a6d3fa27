//! End-to-end tests of the built `byline`. They are modules of one binary, which links once.

mod check;
mod compare;
mod formats;
mod gallery;
mod history;
mod lsp;
mod policy;
mod profile;
#[cfg(unix)]
mod robust;
mod updates;
mod usage;
