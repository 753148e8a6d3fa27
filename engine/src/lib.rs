//! The library behind `byline` and `byline-trainer`. `docs/architecture.md` has the map.

pub mod language;
pub mod model;
pub mod skip;
pub mod syntax;
pub mod text;
pub mod token;
pub mod unit;
