//! One module for each thing that the editor shows. All of them read an `Analysis`.

pub mod actions;
pub mod authors;
pub mod commands;
pub mod diagnostics;
pub mod explain;
pub mod hover;
pub mod lenses;
mod links;
pub mod reporter;
mod status;
