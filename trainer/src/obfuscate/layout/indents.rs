//! How far each line is indented, relative to the line that it hangs from.

use byline_engine::language::Language;
use byline_engine::token::Class;

use super::Votes;
use crate::obfuscate::code::{Blocks, Code, Piece, TAB_WIDTH, width};

const LABELS: &[&str] = &["case_statement", "switch_label", "access_specifier"];
/// The nodes that hold the `)` after which a statement may stand without braces.
const HEADS: &[&str] =
    &["condition_clause", "parenthesized_expression", "for_statement", "for_range_loop", "enhanced_for_statement"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line {
    Statement,
    /// In braces that belong to a node of this kind, since namespaces and classes often have their own rule.
    Member(&'static str),
    Label(&'static str),
    UnderCase,
    OpeningBrace,
    ClosingBracket,
    Continuation,
    /// In brackets whose first item is on the bracket's own line, or is not.
    InBrackets {
        hanging: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Indent {
    By(usize),
    /// With the first item in the brackets.
    Aligned,
}

/// Where a line could go.
#[derive(Clone, Copy)]
struct Place {
    line: Line,
    /// The indent of the line that it hangs from.
    base: usize,
    aligned: Option<usize>,
}

#[derive(Default)]
pub struct Indents {
    lines: Votes<Line, Indent>,
    tabs: Votes<(), bool>,
}

impl Indents {
    pub fn learn(&mut self, code: &mut Code) {
        walk(code, |piece, place| {
            let columns = width(piece.indent());
            if columns > 0 {
                self.tabs.add((), piece.indent().starts_with('\t'));
            }
            match columns.checked_sub(place.base) {
                _ if place.aligned == Some(columns) => self.lines.add(place.line, Indent::Aligned),
                Some(step) => self.lines.add(place.line, Indent::By(step)),
                None => {}
            }
        });
    }

    pub fn apply(&self, code: &mut Code) {
        let Some(Indent::By(unit @ 1..)) = self.lines.winner(&Line::Statement) else { return };
        let tabs = self.tabs.winner(&()) == Some(true);
        walk(code, |piece, place| {
            let columns = match (self.lines.winner(&place.line), place.line) {
                (Some(Indent::By(step)), _) => place.base + step,
                (Some(Indent::Aligned), _) => place.aligned.unwrap_or(place.base + unit),
                (None, Line::OpeningBrace | Line::ClosingBracket) => place.base,
                (None, Line::UnderCase) => place.base + 2 * unit,
                (None, _) => place.base + unit,
            };
            let whole_tabs = if tabs { columns / TAB_WIDTH } else { 0 };
            move_to(piece, &("\t".repeat(whole_tabs) + &" ".repeat(columns - whole_tabs * TAB_WIDTH)));
        });
    }
}

/// Sets a piece's indent. The later lines of a comment or docstring move with it.
fn move_to(piece: &mut Piece, indent: &str) {
    if piece.text.contains('\n') && (piece.is(Class::Comment) || piece.is_docstring()) {
        let moved = |line: &str| match line.strip_prefix(piece.indent()) {
            Some(rest) if !rest.is_empty() => format!("\n{indent}{rest}"),
            _ => format!("\n{line}"),
        };
        let mut lines = piece.text.split('\n');
        let first = lines.next().unwrap_or_default().to_owned();
        piece.text = (first + &lines.map(moved).collect::<String>()).into();
    }
    piece.gap = ("\n".repeat(piece.gap.matches('\n').count()) + indent).into();
}

struct Bracket {
    /// The kind of node that the braces of a block belong to.
    block: Option<&'static str>,
    base: usize,
    /// The column of its first item, if that is on the bracket's line.
    first_item: Option<usize>,
    in_case: bool,
    /// The indent of the statement that the bracket is in.
    statement: usize,
}

/// Visits the first piece of each line that hangs from another. The visitor may change its indent, and later lines
/// hang from the new one. Lines outside any block stay level with the first.
fn walk(code: &mut Code, mut visit: impl FnMut(&mut Piece, Place)) {
    let python = code.language == Language::Python;
    let Some(margin) = code.pieces.first().map(|first| first.indent().to_owned()) else { return };
    let (mut line, mut statement, mut column) = (width(&margin), width(&margin), 0);
    let mut open: Vec<Bracket> = Vec::new();
    let (mut blocks, mut block_indents) = (Blocks::default(), vec![line]);
    blocks.enter_line(&margin);
    let mut previous = (";", "");
    for index in 0..code.pieces.len() {
        let hanging = code.pieces.get(index + 1).is_none_or(|next| next.starts_line() || next.is(Class::Comment));
        let piece = &mut code.pieces[index];
        if piece.in_directive {
            continue;
        }
        if piece.starts_line() {
            let place = if python && open.is_empty() {
                let comment = piece.is(Class::Comment);
                let depth = if comment { blocks.depth_of(piece.indent()) } else { blocks.enter_line(piece.indent()) };
                let base = depth.checked_sub(1).map(|outer| block_indents[outer.min(block_indents.len() - 1)]);
                if !comment {
                    block_indents.truncate(depth);
                }
                base.map(|base| Place { line: Line::Statement, base, aligned: None })
            } else {
                place_in_brackets(piece, previous, open.last_mut(), statement)
            };
            match place {
                Some(place) => visit(piece, place),
                None => move_to(piece, &margin),
            }
            line = width(piece.indent());
            if python && open.is_empty() && !piece.is(Class::Comment) {
                block_indents.push(line);
            }
            if !place.is_some_and(|place| matches!(place.line, Line::Continuation | Line::InBrackets { .. })) {
                statement = line;
            }
        }
        column = if piece.gap.contains('\n') { 0 } else { column } + width(piece.indent()) + piece.text.chars().count();
        if piece.opens() {
            let block = (piece.text == "{" && !python && !piece.parent.contains("initializer")).then_some(piece.parent);
            let among_statements = open.last().is_none_or(|outer| outer.block.is_some());
            let base = if block.is_some() && among_statements { statement } else { line };
            open.push(Bracket { block, base, first_item: (!hanging).then_some(column), in_case: false, statement });
        } else if piece.closes()
            && let Some(bracket) = open.pop()
        {
            statement = bracket.statement;
        }
        if !piece.is(Class::Comment) {
            previous = (piece.token.text, piece.parent);
        }
    }
}

/// `previous` is the text and parent of the last token before `piece` that is not a comment.
fn place_in_brackets(
    piece: &Piece,
    previous: (&str, &str),
    bracket: Option<&mut Bracket>,
    statement: usize,
) -> Option<Place> {
    let from = |base: usize, line: Line| Some(Place { line, base, aligned: None });
    let label = LABELS.iter().find(|&&kind| kind == piece.parent && piece.is(Class::Keyword));
    let braceless = matches!(previous.0, "else" | "do") || previous.0 == ")" && HEADS.contains(&previous.1);
    let prefix = ["annotation", "marker_annotation", "annotation_argument_list", "template_parameter_list"];
    let new_statement = matches!(previous.0, ";" | "{" | "}" | ":")
        || prefix.contains(&previous.1)
        || previous.0 == "," && previous.1.starts_with("enum");
    match bracket {
        Some(bracket) if piece.closes() => from(bracket.base, Line::ClosingBracket),
        Some(Bracket { block: None, base, first_item, .. }) => {
            Some(Place { line: Line::InBrackets { hanging: first_item.is_none() }, base: *base, aligned: *first_item })
        }
        _ if piece.text == "{" && !new_statement => from(statement, Line::OpeningBrace),
        _ if braceless => from(statement, Line::Statement),
        _ if !new_statement => from(statement, Line::Continuation),
        Some(Bracket { block: Some(kind), base, in_case, .. }) => {
            *in_case |= label.is_some_and(|&label| label != "access_specifier");
            match label {
                Some(label) => from(*base, Line::Label(label)),
                None if *in_case => from(*base, Line::UnderCase),
                None if matches!(*kind, "block" | "compound_statement") => from(*base, Line::Statement),
                None => from(*base, Line::Member(kind)),
            }
        }
        None => None,
    }
}
