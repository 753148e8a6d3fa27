//! One bar for each file, coloured by whom each part of it reads like.

use std::collections::HashMap;

use maud::{Markup, html};

use super::{Atlas, COLOURS, colour};
use crate::render::{review::Entry, style::visible, words::count};

/// Rows are laid out in groups of this many, as each scrolls into view.
const GROUP_ROWS: usize = 100;

const NOBODY: &str = "var(--author-none)";

pub struct Strip {
    pub path: String,
    /// In order, and not overlapping.
    pub stretches: Vec<Stretch>,
}

pub struct Stretch {
    pub start_line: u32,
    pub end_line: u32,
    /// A place in `Atlas::authors`, or `None` where the evidence names nobody.
    pub author: Option<usize>,
}

/// Files with findings come first.
pub fn strips(atlas: &Atlas, entries: &[Entry]) -> Markup {
    let mut findings: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, entry) in entries.iter().enumerate() {
        findings.entry(&entry.finding.path).or_default().push(index);
    }
    let mut strips: Vec<_> = atlas.strips.iter().map(|strip| (strip, findings.get(strip.path.as_str()))).collect();
    strips.sort_by_key(|(strip, findings)| (findings.map_or(usize::MAX, |findings| findings[0]), &strip.path));
    let key = |colour: &str, name: &str| html! { span { i style={"background:" (colour)} {} (visible(name)) } };
    html! {
        div.legend {
            @for (rank, author) in atlas.authors.iter().enumerate().take(COLOURS) { (key(&colour(rank), &author.label)) }
            @if atlas.authors.len() > COLOURS { (key(&colour(COLOURS), "Other authors")) }
            (key(NOBODY, "Too little evidence"))
        }
        input type="search" hidden data-filters=".row" placeholder="Filter by path or author" aria-label="Filter files";
        div.card {
            @for group in strips.chunks(GROUP_ROWS) {
                div.rows {
                    @for (strip, findings) in group {
                        div.row title=(describe(strip, atlas)) {
                            code { (visible(&strip.path)) }
                            div.strip style={"background:" (gradient(strip))} {}
                            @if let Some(findings) = findings {
                                a href={"#finding-" (findings[0] + 1)} { (count(findings.len(), "finding")) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Neighbouring stretches of one author, with their number of lines.
fn runs(strip: &Strip) -> impl Iterator<Item = (&[Stretch], u32)> {
    let lines = |run: &[Stretch]| run.iter().map(|stretch| stretch.end_line - stretch.start_line + 1).sum();
    strip.stretches.chunk_by(|a, b| a.author == b.author).map(move |run| (run, lines(run)))
}

/// One element with hard colour stops, since an element for each stretch would slow a large page.
fn gradient(strip: &Strip) -> String {
    let (total, mut done) = (runs(strip).map(|run| run.1).sum::<u32>().max(1), 0);
    let stops = runs(strip).map(|(run, lines)| {
        done += lines;
        format!(",{} 0 {:.1}%", run[0].author.map_or(NOBODY.into(), colour), 100.0 * f64::from(done) / f64::from(total))
    });
    format!("linear-gradient(90deg{})", stops.collect::<String>())
}

fn describe(strip: &Strip, atlas: &Atlas) -> String {
    let named = runs(strip).filter_map(|(run, _)| {
        let name = visible(&atlas.authors[run[0].author?].label);
        Some(format!("Lines {}-{} read like {name}", run[0].start_line, run[run.len() - 1].end_line))
    });
    named.collect::<Vec<_>>().join("\n")
}
