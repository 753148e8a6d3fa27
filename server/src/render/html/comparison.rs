//! The page of `compare`.

use std::ops::RangeInclusive;

use anyhow::Result;
use byline_engine::{
    compare::{COPIED, Cluster, Comparison, Link, Pair, Submission},
    model::Models,
    unit::Position,
};
use maud::{Markup, html};
use rayon::prelude::*;

use super::{
    OPEN_CARDS, code, colour,
    map::{Point, Shape, map},
    page, skipped,
};
use crate::render::{
    excerpt::Listing,
    style::visible,
    words::{count, percent},
};

/// Nobody reads more pairs than these side by side, or in a table. JSON has them all.
const QUOTED_PAIRS: usize = 200;
const LISTED_PAIRS: usize = 100;

/// The closest pairs are shown even when none counts as a copy, so that the reader can judge.
const MIN_QUOTED_PAIRS: usize = 3;

pub fn comparison(comparison: &Comparison, models: &Models) -> Result<String> {
    let (files, pairs) = (&comparison.files, &comparison.pairs);
    let copied = pairs.partition_point(|pair| pair.copied >= COPIED);
    let quoted = &pairs[..copied.clamp(MIN_QUOTED_PAIRS, QUOTED_PAIRS).min(pairs.len())];
    let point = |file: &Submission| {
        Ok(Point { label: file.path.clone(), embedding: models.embed_characters(&file.text)?, weight: 0.05 })
    };
    let points: Vec<Point> = files.par_iter().map(point).collect::<Result<_>>()?;
    let hands: Vec<_> = comparison.clusters.iter().filter(|cluster| cluster.link == Link::SameAuthor).collect();
    let shape = |file: u32| match quoted.iter().take(copied).position(|pair| pair.a == file || pair.b == file) {
        Some(index) => Shape::Flag(format!("pair-{}", index + 1)),
        None => Shape::Disc(colour(hands.iter().position(|hand| hand.files.contains(&file)).unwrap_or(usize::MAX))),
    };
    let mut shapes: Vec<_> = points.iter().zip((0..).map(shape)).collect();
    shapes.sort_by_key(|(_, shape)| matches!(shape, Shape::Disc(_)));

    let body = html! {
        div class={"card verdict " (if copied > 0 { "error" } else { "clear" })} {
            p { strong { @if copied > 0 { "Needs a look: " (count(copied, "pair")) " with copied code." } @else { "No copies found." } } }
            p { "Compared " (count(pairs.len(), "pair")) "." @if copied > QUOTED_PAIRS { " The closest " (QUOTED_PAIRS) " are shown." } }
        }
        nav { a href="#pairs" { "Closest pairs" } a href="#authors" { "Same author?" } a href="#map" { "Map of files" } }
        h2 #pairs { "Closest pairs" }
        p.faint { "Most copied first. Marked lines match, once names, layout and comments are set aside." }
        @if quoted.len() > OPEN_CARDS {
            input type="search" hidden data-filters=".finding" placeholder="Filter pairs" aria-label="Filter pairs";
        }
        @for (index, pair) in quoted.iter().enumerate() { (side_by_side(comparison, index, pair)) }
        @if !comparison.clusters.is_empty() {
            h2 #groups { "Groups" }
            div.card { table { @for cluster in &comparison.clusters { (group(files, cluster)) } } }
        }
        h2 #authors { "Same author?" }
        (likeliest(comparison))
        h2 #map { "Map of files" }
        p.faint { "Files that read alike lie close, though two dimensions make that rough. Diamonds hold copied code. Discs of one hue may share an author." }
        (map("Files placed by style", &shapes))
        (skipped(comparison.skipped.iter().map(|(path, skip)| (path.as_str(), skip.to_string()))))
    };
    Ok(page("compare", &format!("Comparison of {}", count(files.len(), "file")), body))
}

fn side_by_side(comparison: &Comparison, index: usize, pair: &Pair) -> Markup {
    let (a, b) = (&comparison.files[pair.a as usize], &comparison.files[pair.b as usize]);
    let (in_a, in_b): (Vec<_>, Vec<_>) =
        comparison.passages(pair).into_iter().map(|passage| (passage.a, passage.b)).unzip();
    let (tone, label) = if pair.copied >= COPIED { ("error", "copied") } else { ("clear", "below the bar") };
    html! {
        details class={"card finding " (tone)} id={"pair-" (index + 1)} open[index < OPEN_CARDS && pair.copied >= COPIED] {
            summary {
                span.badge { (label) }
                code { (visible(&a.path)) " and " (visible(&b.path)) }
                span.faint { "copy score " (format!("{:.2}", pair.copied)) ", same author " (percent(pair.same_author.into())) }
            }
            div.sides { (side(a, &in_a)) (side(b, &in_b)) }
        }
    }
}

/// The file from its first matching line to its last, or all of it if none matches.
fn side(file: &Submission, matched: &[RangeInclusive<u32>]) -> Markup {
    let listing = Listing::new(&file.path, file.text.clone());
    let start_of = |line| Position { line, column: 0 };
    let marks: Vec<_> = matched.iter().map(|lines| start_of(*lines.start())..start_of(lines.end() + 1)).collect();
    let first = matched.iter().map(|lines| *lines.start()).min().unwrap_or(1);
    let last = matched.iter().map(|lines| *lines.end()).max().unwrap_or(u32::MAX);
    code::figure(&file.path, &listing.lines(first..=last, &marks))
}

fn group(files: &[Submission], cluster: &Cluster) -> Markup {
    html! {
        tr {
            th { (if cluster.link == Link::Copied { "Share code" } else { "May share an author" }) }
            td { @for &file in &cluster.files { div { code { (visible(&files[file as usize].path)) } } } }
        }
    }
}

fn likeliest(comparison: &Comparison) -> Markup {
    let mut pairs: Vec<&Pair> = comparison.pairs.iter().collect();
    pairs.par_sort_by(|a, b| b.same_author.total_cmp(&a.same_author));
    html! {
        details.card open[pairs.len() <= OPEN_CARDS] {
            summary { "The " (count(pairs.len().min(LISTED_PAIRS), "likeliest pair")) }
            table {
                tr { th colspan="2" { "Files" } th { "Same author" } th { "Copy score" } }
                @for pair in pairs.iter().take(LISTED_PAIRS) {
                    tr {
                        @for file in [pair.a, pair.b] { td { code { (visible(&comparison.files[file as usize].path)) } } }
                        td { (percent(pair.same_author.into())) }
                        td { (format!("{:.2}", pair.copied)) }
                    }
                }
            }
        }
    }
}
