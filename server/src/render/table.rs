//! Aligned columns for the terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::style::{FAINT, paint, visible};

/// A longer cell pushes its own row out, and leaves the others alone.
const MAX_COLUMN_WIDTH: usize = 48;

pub struct Column {
    pub title: &'static str,
    pub style: Style,
    pub is_number: bool,
}

impl Column {
    pub const fn text(title: &'static str, style: Style) -> Self {
        Self { title, style, is_number: false }
    }

    pub const fn number(title: &'static str, style: Style) -> Self {
        Self { title, style, is_number: true }
    }
}

/// Cells are users' text. Each row starts with a bar, so that CI takes none for a `::command::`.
pub fn table<const N: usize>(columns: [Column; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let titles = columns.each_ref().map(|column| column.title.to_owned());
    let has_titles = titles.iter().any(|title| !title.is_empty());
    let rows: Vec<_> = has_titles.then_some(titles).into_iter().chain(rows).collect();
    let width = |cell: &String| visible(cell).width();
    let widest = |at: usize| rows.iter().map(|row| width(&row[at])).max().unwrap_or(0).min(MAX_COLUMN_WIDTH);
    let widths: [usize; N] = std::array::from_fn(widest);
    let mut output = String::new();
    for (number, row) in rows.iter().enumerate() {
        let mut line = paint(FAINT, "│");
        for ((cell, column), room) in row.iter().zip(&columns).zip(widths).take(N - empty_at_end(row)) {
            let padding = " ".repeat(room.saturating_sub(width(cell)));
            let cell = paint(if has_titles && number == 0 { FAINT } else { column.style }, cell);
            line += &if column.is_number { format!(" {padding}{cell} ") } else { format!(" {cell}{padding} ") };
        }
        output += line.trim_end();
        output.push('\n');
    }
    output
}

fn empty_at_end(row: &[String]) -> usize {
    row.iter().rev().take_while(|cell| cell.is_empty()).count()
}
