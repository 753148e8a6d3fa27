//! The library behind `byline` and `byline-trainer`. `docs/architecture.md` has the map.

pub mod change;
pub mod git;
pub mod history;
pub mod index;
pub mod language;
pub mod model;
pub mod progress;
pub mod scope;
pub mod settings;
pub mod skip;
pub mod snapshot;
pub mod syntax;
pub mod text;
pub mod token;
pub mod unit;
