//! End-to-end tests of the built `byline`. They are modules of one binary, which links once.

mod compare;
mod gallery;
mod usage;
