//! What stands between two tokens: nothing, spaces or a new line.

use std::hash::BuildHasher;

use byline_engine::language::Language;
use byline_engine::token::Class;
use rustc_hash::FxBuildHasher;

use super::Votes;
use crate::obfuscate::code::{Code, Piece};

/// A habit seen on one side of a token alone must be nearly a rule to say anything about a new pair.
const ONE_SIDED_SHARE: f32 = 0.9;
/// Long lines break anywhere, so a line break counts as a habit only where it is the clear majority.
const BREAK_SHARE: f32 = 0.75;
/// The share of the host's lines that keep to its width. The rest are links and long strings.
const WITHIN_WIDTH: f32 = 0.995;
/// No common style wraps earlier, whatever a small host happens to show.
const NARROWEST: usize = 79;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Columns(usize),
    Break,
}

/// Tokens are hashed with their parent's kind, which tells `<` in a template from `<` in a comparison.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Context {
    Between(u64, u64),
    After(u64),
    Before(u64),
}

#[derive(Default)]
pub struct Spacing {
    /// Breaks included.
    spaces: Votes<Context, Space>,
    /// Of the pairs that share a line.
    inline: Votes<Context, Space>,
    line_widths: Vec<usize>,
}

impl Spacing {
    pub fn learn(&mut self, code: &Code) {
        for pair in code.pieces.windows(2).filter(|pair| is_free(&pair[0], &pair[1])) {
            let space = if pair[1].starts_line() { Space::Break } else { Space::Columns(pair[1].gap.len()) };
            for context in contexts(&pair[0], &pair[1]) {
                self.spaces.add(context, space);
                if space != Space::Break {
                    self.inline.add(context, space);
                }
            }
        }
        self.line_widths.extend(code.render().lines().map(|line| line.chars().count()));
    }

    pub fn apply(&self, code: &mut Code) {
        for index in 1..code.pieces.len() {
            let (previous, piece) = (&code.pieces[index - 1], &code.pieces[index]);
            if !is_free(previous, piece) {
                continue;
            }
            let statement_edge = code.language != Language::Python && is_statement_edge(previous, piece);
            let host_breaks = statement_edge && habit(&self.spaces, previous, piece, BREAK_SHARE) == Some(Space::Break);
            let gap = match habit(&self.inline, previous, piece, 0.0) {
                _ if host_breaks && !piece.starts_line() => "\n".to_owned(),
                _ if piece.starts_line() && !(statement_edge && self.cuddles(previous, piece)) => continue,
                Some(Space::Columns(0)) if !piece.gap.is_empty() && previous.would_merge_with(piece) => continue,
                Some(Space::Columns(columns)) => " ".repeat(columns),
                _ => continue,
            };
            code.pieces[index].gap = gap.into();
        }
    }

    /// Whether the host keeps an opening brace, or the `else` after a closing one, on the line before.
    fn cuddles(&self, previous: &Piece, piece: &Piece) -> bool {
        let movable = piece.text == "{" || previous.text == "}" && matches!(&*piece.text, "else" | "catch" | "finally");
        movable && matches!(habit(&self.spaces, previous, piece, 0.0), Some(Space::Columns(_)))
    }

    /// Breaks lines that are wider than the host's, after the last comma in brackets that fits.
    pub fn wrap(&self, code: &mut Code) {
        let mut widths = self.line_widths.clone();
        widths.sort_unstable();
        let Some(&widest) = widths.get((widths.len() as f32 * WITHIN_WIDTH) as usize) else { return };
        let (mut column, mut indent) = (0, 0);
        let mut open: Vec<&str> = Vec::new();
        let mut last_chance: Option<(usize, usize)> = None;
        for index in 0..code.pieces.len() {
            let piece = &code.pieces[index];
            if piece.gap.contains('\n') {
                (column, indent, last_chance) = (0, piece.indent().len(), None);
            } else if matches!(open.last(), Some(&"(" | &"["))
                && code.pieces[index - 1].text == ","
                && !piece.in_directive
            {
                last_chance = Some((index, column));
            }
            column += piece.indent().len() + piece.text.chars().count();
            if piece.opens() {
                open.push(piece.token.text);
            } else if piece.closes() {
                open.pop();
            }
            if column > widest.max(NARROWEST)
                && !piece.is(Class::Comment)
                && let Some((start, moved_from)) = last_chance.take()
            {
                code.pieces[start].gap = "\n".into();
                column = column - moved_from + indent + crate::obfuscate::code::TAB_WIDTH;
            }
        }
    }
}

/// Whether the gap between two pieces is a matter of taste.
fn is_free(previous: &Piece, piece: &Piece) -> bool {
    let own_line_comment = piece.is(Class::Comment) && piece.starts_line();
    !(previous.in_directive
        || piece.in_directive
        || previous.is(Class::Comment)
        || own_line_comment
        || piece.gap.contains('\\'))
}

fn is_statement_edge(previous: &Piece, piece: &Piece) -> bool {
    let block = |piece: &Piece| piece.text.starts_with(['{', '}']) && !piece.parent.contains("initializer");
    let ends_header = previous.text == ")" && piece.is(Class::Keyword) || previous.text == "else";
    // The semicolons in the head of a loop belong to the loop, or to a declaration as they do elsewhere.
    let ends_statement =
        previous.text == ";" && previous.parent != "for_statement" && piece.parent != "binary_expression";
    !piece.is(Class::Comment) && (block(previous) || block(piece) || ends_header || ends_statement)
}

fn contexts(previous: &Piece, piece: &Piece) -> [Context; 3] {
    let kind = |piece: &Piece| match piece.token.class {
        Class::Keyword | Class::Punctuation => FxBuildHasher.hash_one((piece.token.text, piece.parent)),
        class => FxBuildHasher.hash_one(class),
    };
    let (first, second) = (kind(previous), kind(piece));
    [Context::Between(first, second), Context::After(first), Context::Before(second)]
}

/// The host's choice for this very pair if it has `share` of the votes, or else a firm habit on either side.
fn habit(votes: &Votes<Context, Space>, previous: &Piece, piece: &Piece, share: f32) -> Option<Space> {
    let [pair, after, before] = contexts(previous, piece).map(|context| votes.lead(&context));
    let firmest = [before, after].into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1));
    let lead = match pair {
        Some(_) => pair.filter(|lead| lead.1 >= share),
        None => firmest.filter(|lead| lead.1 >= ONE_SIDED_SHARE),
    };
    lead.map(|(space, _)| space)
}
