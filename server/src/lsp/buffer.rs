//! A document's text exactly as the editor has it, and positions in it.

use std::ops::RangeInclusive;

use byline_engine::unit;
use tower_lsp_server::ls_types::{Position, Range, TextDocumentContentChangeEvent};

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// Positions out of range move to the nearest one in range, as the protocol asks.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub version: i32,
    text: String,
    line_starts: Vec<usize>,
    encoding: Encoding,
}

impl Buffer {
    pub fn new(text: String, version: i32, encoding: Encoding) -> Self {
        Self { version, line_starts: line_starts(&text), text, encoding }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        match change.range.map(|range| (self.offset(range.start), self.offset(range.end))) {
            Some((start, end)) => self.text.replace_range(start.min(end)..start.max(end), &change.text),
            None => self.text = change.text,
        }
        self.line_starts = line_starts(&self.text);
    }

    /// A line as the engine sees it: counted from 1, with no ending, and with no byte order mark, if one was sent.
    pub fn line(&self, line: u32) -> &str {
        let text = self.line_as_sent(line);
        if line == 1 { text.trim_start_matches('\u{feff}') } else { text }
    }

    fn line_as_sent(&self, line: u32) -> &str {
        let start = |row: usize| self.line_starts.get(row).copied().unwrap_or(self.text.len());
        let row = line.saturating_sub(1) as usize;
        self.text[start(row)..start(row + 1)].trim_end_matches(['\r', '\n'])
    }

    /// The ending that a new line should have to match the others.
    pub fn line_ending(&self) -> &str {
        self.line_starts.get(1).map_or("\n", |&second| &self.text[self.line_as_sent(1).len()..second])
    }

    pub fn position(&self, place: unit::Position) -> Position {
        let line = self.line_as_sent(place.line);
        let mark = line.len() - self.line(place.line).len();
        let before = &line[..line.floor_char_boundary(mark.saturating_add(place.column as usize))];
        let character = before.chars().map(|character| self.encoding.width(character)).sum::<usize>() as u32;
        Position { line: place.line.saturating_sub(1), character }
    }

    /// From the start of the first line to the end of the last.
    pub fn lines(&self, lines: RangeInclusive<u32>) -> Range {
        let start = Position { line: lines.start().saturating_sub(1), character: 0 };
        Range { start, end: self.position(unit::Position { line: *lines.end(), column: u32::MAX }) }
    }

    /// Some bytes of one line.
    pub fn span(&self, line: u32, bytes: std::ops::Range<usize>) -> Range {
        let position = |column: usize| self.position(unit::Position { line, column: column as u32 });
        Range { start: position(bytes.start), end: position(bytes.end) }
    }

    /// One line, without the blanks around it.
    pub fn trimmed(&self, line: u32) -> Range {
        let text = self.line(line).trim_end();
        self.span(line, text.len() - text.trim_start().len()..text.len())
    }

    fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return self.text.len() };
        let line = self.line_as_sent(position.line + 1);
        let mut counted = 0;
        let reached = line.char_indices().find(|&(_, character)| {
            counted += self.encoding.width(character);
            counted > position.character as usize
        });
        start + reached.map_or(line.len(), |(offset, _)| offset)
    }
}

/// The protocol ends a line at LF, CRLF or a bare CR.
fn line_starts(text: &str) -> Vec<usize> {
    let bytes = text.as_bytes();
    let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&end| !bytes[end..].starts_with(b"\r\n"));
    [0].into_iter().chain(ends.map(|end| end + 1)).collect()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};

    use super::*;

    const ENCODINGS: [Encoding; 3] = [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32];

    fn change(start: Position, end: Position, text: &str) -> TextDocumentContentChangeEvent {
        TextDocumentContentChangeEvent { range: Some(Range { start, end }), range_length: None, text: text.into() }
    }

    /// The position at the end of some text, worked out the slow way.
    fn end_of(text: &str, encoding: Encoding) -> Position {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let last = text.rsplit('\n').next().unwrap();
        let character = match encoding {
            Encoding::Utf8 => last.len(),
            Encoding::Utf16 => last.encode_utf16().count(),
            Encoding::Utf32 => last.chars().count(),
        };
        Position::new(text.matches('\n').count() as u32, character as u32)
    }

    #[test]
    fn random_edits_give_the_editors_text_in_every_encoding() {
        let pieces = ["a", "bc", " ", "\n", "\r\n", "\r", "é", "種", "👩", "\u{c}", "\u{2028}", ""];
        let mut random = StdRng::seed_from_u64(1);
        for encoding in ENCODINGS {
            let (mut expected, mut buffer) = (String::new(), Buffer::new(String::new(), 0, encoding));
            for _ in 0..2_000 {
                let splits_ending = |at: usize| expected[..at].ends_with('\r') && expected[at..].starts_with('\n');
                let places: Vec<_> =
                    (0..=expected.len()).filter(|&at| expected.is_char_boundary(at) && !splits_ending(at)).collect();
                let first = random.random_range(0..places.len());
                let (start, end) = (places[first], places[(first + random.random_range(0..7)).min(places.len() - 1)]);
                let text: String = pieces.choose_multiple(&mut random, 3).copied().collect();
                buffer.apply(change(end_of(&expected[..start], encoding), end_of(&expected[..end], encoding), &text));
                expected.replace_range(start..end, &text);
                assert_eq!(buffer.text(), expected);
            }
        }
    }

    #[test]
    fn positions_out_of_range_move_to_the_nearest() {
        let mut buffer = Buffer::new("a👩\r\nb".into(), 0, Encoding::Utf16);
        buffer.apply(change(Position::new(0, 99), Position::new(0, 99), "1"));
        buffer.apply(change(Position::new(0, 2), Position::new(0, 2), "2"));
        buffer.apply(change(Position::new(u32::MAX, 0), Position::new(1, 0), "3"));
        assert_eq!(buffer.text(), "a2👩1\r\n3");
        assert_eq!(buffer.line_ending(), "\r\n");
    }

    #[test]
    fn the_engines_byte_columns_become_the_editors() {
        let after_emoji = unit::Position { line: 1, column: 4 };
        let column = |encoding| Buffer::new("\u{feff}👩x".into(), 0, encoding).position(after_emoji).character;
        assert_eq!(ENCODINGS.map(column), [7, 3, 2]);
        assert_eq!(&Buffer::new("\u{feff}👩x".into(), 0, Encoding::Utf8).line(1)[4..], "x");
    }
}
