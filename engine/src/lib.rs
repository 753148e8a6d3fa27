//! The library behind `byline` and `byline-trainer`. `docs/architecture.md` has the map.

pub mod baseline;
pub mod change;
pub mod finding;
pub mod git;
pub mod history;
pub mod ignore_comment;
pub mod index;
pub mod language;
pub mod memo;
pub mod model;
pub mod patch;
pub mod policy;
pub mod progress;
pub mod proposal;
pub mod scope;
pub mod settings;
pub mod skip;
pub mod snapshot;
pub mod syntax;
pub mod text;
pub mod token;
pub mod unit;
pub mod view;
