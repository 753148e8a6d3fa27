//! Source to units: the stretches of code that byline learns from and judges.

mod clean;
mod outline;

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use crate::{language::Language, syntax::Syntax};

/// Under this many characters, about six lines, there is too little to judge. Short neighbours are
/// judged together instead.
pub const MIN_CHARACTERS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Function,
    /// A run of statements or declarations outside any function.
    Statements,
    /// Lines added inside an existing unit.
    Block,
    /// Neighbours that are each too short to judge.
    Group,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    pub language: Language,
    pub kind: Kind,
    pub name: Option<String>,
    /// The line that names a function, or else the first line. Lines count from 1.
    pub signature_line: u32,
    /// What the views read: no common indent, licence header, author tag or data table.
    pub text: String,
    /// For each line of `text`: its line in the file, and how many bytes were cut from its start.
    origins: Vec<(u32, u32)>,
}

/// A place in a file: a line counted from 1, and a byte offset in that line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A file's functions and runs of statements in order, short ones included.
pub fn units(syntax: &Syntax) -> Vec<Unit> {
    units_where(syntax, |_| true)
}

/// Those of `units` whose lines pass a test. The others cost almost nothing.
pub fn units_where(syntax: &Syntax, wanted: impl Fn(RangeInclusive<u32>) -> bool) -> Vec<Unit> {
    let lines = |item: &outline::Item| {
        let first = item.first_row as u32 + 1;
        first..=first + memchr::memchr_iter(b'\n', &syntax.text().as_bytes()[item.bytes.clone()]).count() as u32
    };
    let items = outline::outline(syntax).into_iter().filter(|item| wanted(lines(item)));
    items.filter_map(|item| clean::unit(syntax, item)).collect()
}

/// The units that are long enough to judge, with runs of short neighbours joined into groups.
/// `between` says whether other code stands between two lines, which keeps them apart.
pub fn judgeable(units: Vec<Unit>, between: impl Fn(u32, u32) -> bool) -> Vec<Unit> {
    let mut long = Vec::new();
    let mut group: Option<Unit> = None;
    for unit in units {
        let unit = match group.take() {
            Some(group) if !unit.is_long_enough() && !between(group.end_line(), unit.start_line()) => group.join(unit),
            _ => unit,
        };
        // A group is a mixture, so it needs more text than a single unit.
        let needed = if unit.kind == Kind::Group { 2 * MIN_CHARACTERS } else { MIN_CHARACTERS };
        if unit.text.len() >= needed { long.push(unit) } else { group = Some(unit) }
    }
    long
}

/// Everything in a file that can be judged.
pub fn of_file(syntax: &Syntax) -> Vec<Unit> {
    judgeable(units(syntax), |_, _| false)
}

impl Unit {
    pub fn start_line(&self) -> u32 {
        self.origins[0].0
    }

    pub fn end_line(&self) -> u32 {
        self.origins[self.origins.len() - 1].0
    }

    pub fn lines(&self) -> RangeInclusive<u32> {
        self.start_line()..=self.end_line()
    }

    pub fn is_long_enough(&self) -> bool {
        self.text.len() >= MIN_CHARACTERS
    }

    /// Each line of `text`, with its line in the file.
    pub fn numbered_lines(&self) -> impl Iterator<Item = (u32, &str)> {
        self.origins.iter().map(|origin| origin.0).zip(self.text.split_inclusive('\n'))
    }

    /// Where a byte offset of `text` lies in the file.
    pub fn position(&self, offset: usize) -> Position {
        let before = &self.text.as_bytes()[..offset.min(self.text.len() - 1)];
        let (line, cut) = self.origins[memchr::memchr_iter(b'\n', before).count()];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        Position { line, column: cut + (before.len() - line_start) as u32 }
    }

    /// Some of the lines of `text`, by index, as a unit of their own.
    pub fn block(&self, lines: Range<usize>) -> Option<Self> {
        let all = self.origins.iter().zip(self.text.lines());
        let chosen =
            all.skip(lines.start).take(lines.len()).map(|(&(line, cut), text)| clean::Line { line, cut, text });
        let (text, origins) = clean::dedent(&chosen.collect::<Vec<_>>())?;
        let (language, name) = (self.language, self.name.clone());
        Some(Self { language, kind: Kind::Block, name, signature_line: origins[0].0, text, origins })
    }

    /// The same unit, some lines further down its file, or further up.
    pub fn shifted(&self, lines: i32) -> Self {
        let mut unit = self.clone();
        unit.signature_line = unit.signature_line.saturating_add_signed(lines);
        unit.origins.iter_mut().for_each(|(line, _)| *line = line.saturating_add_signed(lines));
        unit
    }

    fn join(mut self, next: Self) -> Self {
        if next.start_line() > self.end_line() + 1 {
            self.text.push('\n');
            self.origins.push((self.end_line() + 1, 0));
        }
        self.text.push_str(&next.text);
        self.origins.extend(next.origins);
        Self { kind: Kind::Group, name: None, ..self }
    }
}

#[cfg(test)]
mod tests;
