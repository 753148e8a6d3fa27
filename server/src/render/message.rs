//! Messages on standard error, which leave standard output to the chosen format.

use std::io::Write;

use anstyle::Style;

use super::style::{ERROR, NOTE, WARNING, paint, visible};

pub fn error(text: &str) {
    labelled(ERROR, "error", text);
}

pub fn warning(text: &str) {
    labelled(WARNING, "warning", text);
}

pub fn note(text: &str) {
    labelled(NOTE, "note", text);
}

fn labelled(style: Style, label: &str, text: &str) {
    // A bar starts each further line, so that CI does not take one for a `::command::`.
    let lines: Vec<_> = text.trim_end().lines().map(visible).collect();
    // There is nowhere left to report a failure to write here.
    let _ = writeln!(anstream::stderr(), "{}: {}", paint(style, label), lines.join("\n  | "));
}
