//! Corpora, training and evaluation for byline's models. Each subcommand of `byline-trainer` is one module.

pub mod bench;
pub mod corpus;
mod descent;
pub mod eval;
pub mod fuse;
pub mod galleries;
pub mod obfuscate;
pub mod replay;
pub mod repositories;
pub mod train;
