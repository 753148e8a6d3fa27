//! Source lines cut into pieces that each have one look, for the terminal and the HTML page.

use std::ops::{Range, RangeInclusive};

use byline_engine::{
    language::Language,
    syntax::Syntax,
    token::{self, Class},
    unit::Position,
};

/// A longer line is data, and showing all of it would bury the rest.
const MAX_LINE_BYTES: usize = 400;

/// A file's text, ready to be quoted many times.
pub struct Listing {
    text: String,
    line_starts: Vec<usize>,
    tokens: Vec<(Range<usize>, Class)>,
}

pub struct Line<'a> {
    pub number: u32,
    pub pieces: Vec<Piece<'a>>,
}

pub struct Piece<'a> {
    pub text: &'a str,
    /// `None` for names, punctuation and space, which are not coloured.
    pub class: Option<Class>,
    pub marked: bool,
}

impl Piece<'_> {
    /// The text with tabs as spaces, so that it has a known width, and control characters spelt out.
    pub fn shown(&self) -> String {
        super::style::visible(&self.text.replace('\t', "    ")).into_owned()
    }
}

impl Listing {
    pub fn new(path: &str, text: String) -> Self {
        let syntax = Language::of_path(path).and_then(|language| Syntax::parse(language, text.as_str()).ok());
        let tokens = syntax.iter().flat_map(token::tokens).map(|token| (token.range(), token.class));
        let tokens = tokens.filter(|(_, class)| !matches!(class, Class::Name | Class::Punctuation)).collect();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { text, line_starts, tokens }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lines that exist among those asked for, without the indent that they share.
    pub fn lines(&self, numbers: RangeInclusive<u32>, marks: &[Range<Position>]) -> Vec<Line<'_>> {
        let offset = |at: Position| {
            let line_start = self.line_starts.get((at.line as usize).checked_sub(1)?)?;
            Some(self.text.floor_char_boundary(line_start + at.column as usize))
        };
        let marks: Vec<_> = marks.iter().filter_map(|mark| Some(offset(mark.start)?..offset(mark.end)?)).collect();
        let numbers = (*numbers.start()).max(1)..=*numbers.end();
        let lines: Vec<_> = numbers.map_while(|number| Some((number, self.line(number)?))).collect();
        let indent = |bytes: &Range<usize>| self.text[bytes.clone()].find(|c| c != ' ' && c != '\t');
        let shared = lines.iter().filter_map(|(_, bytes)| indent(bytes)).min().unwrap_or(0);
        let cut = |(number, bytes): (u32, Range<usize>)| Line {
            number,
            pieces: self.pieces((bytes.start + shared).min(bytes.end)..bytes.end, &marks),
        };
        lines.into_iter().map(cut).collect()
    }

    fn line(&self, number: u32) -> Option<Range<usize>> {
        let index = (number as usize).checked_sub(1)?;
        Some(*self.line_starts.get(index)?..self.line_starts.get(index + 1)? - 1)
    }

    fn pieces(&self, line: Range<usize>, marks: &[Range<usize>]) -> Vec<Piece<'_>> {
        let end = self.text.floor_char_boundary(line.end.min(line.start + MAX_LINE_BYTES));
        let code_start = end - self.text[line.start..end].trim_start().len();
        let tokens = &self.tokens[self.tokens.partition_point(|token| token.0.end <= line.start)..];
        let tokens = &tokens[..tokens.partition_point(|token| token.0.start < end)];
        let edges = tokens.iter().map(|token| &token.0).chain(marks).flat_map(|range| [range.start, range.end]);
        let edges = edges.chain([line.start, code_start, end]);
        let mut cuts: Vec<_> = edges.map(|at| self.text.floor_char_boundary(at.clamp(line.start, end))).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |cut: &[usize]| Piece {
            text: &self.text[cut[0]..cut[1]],
            class: tokens.iter().find(|token| token.0.contains(&cut[0])).map(|token| token.1),
            marked: cut[0] >= code_start && marks.iter().any(|mark| mark.contains(&cut[0])),
        };
        let ellipsis = (end < line.end).then_some(Piece { text: "…", class: Some(Class::Comment), marked: false });
        cuts.windows(2).map(piece).chain(ellipsis).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_tokens_cut_lines_without_losing_text() {
        let listing = Listing::new("a.py", "class A:\n    def f():\n\n        return 'é'\n".into());
        let mark = Position { line: 2, column: 8 }..Position { line: 4, column: 17 };
        let show = |piece: &Piece| if piece.marked { format!("[{}]", piece.text) } else { piece.text.to_owned() };
        let lines = listing.lines(2..=9, &[mark]);
        let shown: Vec<String> = lines.iter().map(|line| line.pieces.iter().map(show).collect()).collect();
        assert_eq!(shown, ["def [f():]", "", "    [return][ ][']é'"]);
        assert_eq!(lines[0].pieces[0].class, Some(Class::Keyword));
    }
}
