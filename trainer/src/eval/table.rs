//! Results as Markdown.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(title: impl Into<String>, header: &[&str]) -> Table {
        Table { title: title.into(), header: header.iter().map(|&name| name.to_owned()).collect(), rows: Vec::new() }
    }

    pub fn push(&mut self, name: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.rows.push([name.into()].into_iter().chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "## {}\n\n| {} |\n|{}", self.title, self.header.join(" | "), "---|".repeat(self.header.len()))?;
        self.rows.iter().try_for_each(|row| {
            let cells: Vec<String> = row.iter().map(|cell| plain(cell)).collect();
            writeln!(f, "| {} |", cells.join(" | "))
        })
    }
}

/// Corpus names come from users' files, and must reach neither the terminal nor a Markdown renderer as markup.
fn plain(cell: &str) -> String {
    let escaped = |c: char| match c {
        '|' | '<' | '[' | '\\' | '`' | '*' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    cell.chars().map(escaped).collect()
}
