//! Corpora, training and evaluation for byline's models. Each subcommand of `byline-trainer` is one module.

pub mod bench;
pub mod corpus;
pub mod eval;
pub mod galleries;
pub mod obfuscate;
pub mod repositories;
pub mod train;
