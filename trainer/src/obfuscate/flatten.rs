//! Leaves only the white space that the language needs, so that none of the author's remains.

use std::borrow::Cow;

use byline_engine::language::Language;
use byline_engine::token::Class;

use super::code::{Blocks, Code, Piece};

pub fn flatten(code: &mut Code) {
    let mut blocks = Blocks::default();
    let mut brackets = 0usize;
    for index in 0..code.pieces.len() {
        let piece = &code.pieces[index];
        let previous = index.checked_sub(1).map(|index| &code.pieces[index]);
        let logical_line = code.language == Language::Python && brackets == 0 && piece.starts_line();
        let gap: Cow<str> = match previous {
            None => {
                blocks.enter_line(piece.indent());
                "".into()
            }
            Some(_) if logical_line && piece.is(Class::Comment) => "\n".into(),
            Some(_) if logical_line => format!("\n{}", " ".repeat(blocks.enter_line(piece.indent()))).into(),
            Some(previous) => between(code.language, previous, piece).into(),
        };
        brackets = (brackets + usize::from(piece.opens())).saturating_sub(usize::from(piece.closes()));
        code.pieces[index].gap = gap;
    }
}

fn between(language: Language, previous: &Piece, piece: &Piece) -> &'static str {
    if previous.is_line_comment() || (previous.in_directive || piece.in_directive) && piece.starts_line() {
        return "\n";
    }
    // `"a"s` differs from `"a" s`, and `#define A (x)` from `#define A(x)`.
    let after_literal = previous.is(Class::String) || previous.is(Class::Number);
    if piece.gap.is_empty() && (piece.in_directive || language == Language::Cpp && after_literal) {
        return "";
    }
    let after_macro_name = previous.in_directive && previous.is(Class::Name) && piece.text == "(";
    if after_macro_name || previous.parent == "preproc_def" || previous.would_merge_with(piece) { " " } else { "" }
}
