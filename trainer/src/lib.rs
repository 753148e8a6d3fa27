//! Corpora, training and evaluation for byline's models. Each subcommand of `byline-trainer` is one module.

pub mod corpus;
pub mod eval;
pub mod obfuscate;
pub mod repositories;
