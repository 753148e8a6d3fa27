//! One offline page for a review or a comparison. `maud` escapes all that is not `PreEscaped`, and
//! only this folder's own CSS and script are.

mod code;
mod comparison;
mod map;
mod plane;
mod review;
mod strips;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::{
    comparison::comparison,
    map::Point,
    review::review,
    strips::{Stretch, Strip},
};
use super::{review::CAUTION, style::visible, words::code_pieces};

/// The page loads nothing, whatever it quotes.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Cards past this many start closed, so that the page can be skimmed.
const OPEN_CARDS: usize = 20;

/// The style sheet has this many `--author-N` colours.
const COLOURS: usize = 8;

/// Who the reviewed code reads like.
#[derive(Default)]
pub struct Atlas {
    /// Those with enough code to place, most prolific first.
    pub authors: Vec<Point>,
    /// The flagged code, by its place among the review's entries.
    pub flagged: Vec<(usize, Point)>,
    pub strips: Vec<Strip>,
}

fn page(kind: &str, title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "byline: " (visible(title)) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { div.faint { "byline " (kind) } h1 { (visible(title)) } }
                main { (body) }
                footer { (CAUTION) " Made by byline " (env!("CARGO_PKG_VERSION")) "." }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

fn prose(text: &str) -> Markup {
    html! {
        @for (text, is_code) in code_pieces(&visible(text)) {
            @if is_code { code { (text) } } @else { (text) }
        }
    }
}

fn skipped<'a>(files: impl ExactSizeIterator<Item = (&'a str, String)>) -> Markup {
    html! {
        @if files.len() > 0 {
            h2 #skipped { "Skipped" }
            details.card open[files.len() <= OPEN_CARDS] {
                summary { (super::words::count(files.len(), "file")) " not judged" }
                table { @for (path, reason) in files { tr { td { code { (visible(path)) } } td { (visible(&reason)) } } } }
            }
        }
    }
}

/// The CSS colour of the author or group at this place in its list.
fn colour(rank: usize) -> String {
    if rank < COLOURS { format!("var(--author-{rank})") } else { "var(--author-other)".into() }
}
