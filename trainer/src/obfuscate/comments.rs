//! Takes the prose out of code.

use byline_engine::language::Language;
use byline_engine::token::Class;

use super::code::{Code, Piece};

pub fn strip(code: &mut Code) {
    let mut kept: Vec<Piece> = Vec::with_capacity(code.pieces.len());
    let mut comment: Option<Piece> = None;
    for mut piece in code.pieces.drain(..) {
        // Code that follows a comment on its line takes the comment's place.
        if let Some(comment) = comment.take().filter(|_| !piece.starts_line()) {
            piece.gap = if comment.gap.is_empty() && !kept.is_empty() { " ".into() } else { comment.gap };
        }
        if piece.is(Class::Comment) {
            comment = Some(piece);
            continue;
        }
        // A block may hold nothing else, so a docstring cannot simply go.
        if code.language == Language::Python && piece.is_docstring() {
            piece.text = "''".into();
        }
        if kept.is_empty() {
            piece.gap = piece.indent().to_owned().into();
        }
        kept.push(piece);
    }
    code.pieces = kept;
}
