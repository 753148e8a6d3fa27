//! The library behind `byline` and `byline-trainer`. `docs/architecture.md` has the map.

pub mod authors;
pub mod baseline;
pub mod change;
pub mod compare;
pub mod copy;
mod disk;
pub mod finding;
pub mod fusion;
#[cfg(test)]
mod fuzz;
pub mod gallery;
pub mod git;
pub mod history;
pub mod ignore_comment;
pub mod index;
pub mod language;
pub mod limits;
pub mod memo;
pub mod model;
pub mod patch;
pub mod policy;
pub mod profile;
pub mod progress;
pub mod project;
#[cfg(test)]
mod properties;
pub mod proposal;
pub mod review;
pub mod scope;
pub mod settings;
pub mod skip;
pub mod snapshot;
pub mod syntax;
pub mod text;
pub mod token;
pub mod unit;
pub mod view;
pub mod voice;
