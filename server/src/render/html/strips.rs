//! One bar for each file, coloured by whom each part of it reads like.

use std::collections::HashMap;

use byline_engine::finding::Finding;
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
            (key("var(--error)", "Flagged"))
        }
        input type="search" hidden data-filters=".row" placeholder="Filter by path or author" aria-label="Filter files";
        div.card {
            @for group in strips.chunks(GROUP_ROWS) {
                div.rows {
                    @for (strip, findings) in group {
                        @let flagged = findings.iter().copied().flatten().map(|&index| &entries[index].finding);
                        div.row title=(describe(strip, atlas)) {
                            code { (visible(&strip.path)) }
                            div.strip style={"background:" (background(strip, flagged))} {}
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

/// One element with hard colour stops, since an element for each stretch would slow a large page.
/// Findings are a band along its lower edge.
fn background<'a>(strip: &Strip, findings: impl Iterator<Item = &'a Finding>) -> String {
    let first = strip.stretches.first().map_or(0, |stretch| stretch.start_line - 1);
    let last = strip.stretches.last().map_or(1, |stretch| stretch.end_line);
    let at = |line: u32| format!("{:.1}%", 100.0 * f64::from(line.saturating_sub(first)) / f64::from(last - first));
    let band = |finding: &Finding| {
        let (start, end) = (at(finding.start_line - 1), at(finding.end_line));
        format!("linear-gradient(90deg,#0000 {start},var(--error) 0 {end},#0000 0) bottom/100% 4px no-repeat,")
    };
    let stop =
        |stretch: &Stretch| format!(",{} 0 {}", stretch.author.map_or(NOBODY.into(), colour), at(stretch.end_line));
    let (bands, stops): (String, String) = (findings.map(band).collect(), strip.stretches.iter().map(stop).collect());
    format!("{bands}linear-gradient(90deg{stops}) top/100% 11px no-repeat")
}

fn describe(strip: &Strip, atlas: &Atlas) -> String {
    let named = strip.stretches.iter().filter_map(|Stretch { start_line, end_line, author }| {
        Some(format!("Lines {start_line}-{end_line} read like {}", visible(&atlas.authors[(*author)?].label)))
    });
    named.collect::<Vec<_>>().join("\n")
}
