//! Results to text. Paths, names and source come from strangers, so each format escapes them.

pub mod message;
pub mod style;
