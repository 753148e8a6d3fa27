//! Highlighted source.

use byline_engine::token::Class;
use maud::{Markup, html};

use crate::render::{
    excerpt::{Line, Piece},
    style::visible,
    words::count,
};

/// Few functions are longer. A flagged file of thousands of lines is better read in an editor.
const MAX_LINES: usize = 300;

pub fn figure(caption: &str, lines: &[Line]) -> Markup {
    html! {
        @if !lines.is_empty() {
            figure {
                figcaption { (visible(caption)) }
                // The index lets a keyboard scroll it.
                pre tabindex="0" {
                    @for line in lines.iter().take(MAX_LINES) {
                        span data-line=(line.number) {
                            @for piece in &line.pieces {
                                @if piece.marked { mark { (token(piece)) } } @else { (token(piece)) }
                            }
                            "\n"
                        }
                    }
                    @if lines.len() > MAX_LINES {
                        span.c data-line="" { "… and " (count(lines.len() - MAX_LINES, "more line")) }
                    }
                }
            }
        }
    }
}

fn token(piece: &Piece) -> Markup {
    let class = match piece.class {
        Some(Class::Keyword) => "k",
        Some(Class::String) => "s",
        Some(Class::Number) => "n",
        Some(Class::Comment) => "c",
        _ => return html! { (piece.shown()) },
    };
    html! { span class=(class) { (piece.shown()) } }
}
