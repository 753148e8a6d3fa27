//! The page of `check` and `audit`.

use maud::{Markup, html};

use super::{
    OPEN_CARDS, code, colour,
    map::{Shape, map},
    page, prose, skipped,
    strips::strips,
};
use crate::render::{
    review::{Entry, Review},
    style::visible,
    words::place,
};

/// The most prolific. More would leave no room for names.
const MAPPED_AUTHORS: usize = 40;

pub fn review(review: &Review) -> String {
    let (report, atlas) = (&review.report, &review.atlas);
    let flags = atlas.flagged.iter().map(|(index, point)| (point, Shape::Flag(format!("finding-{}", index + 1))));
    let discs =
        atlas.authors.iter().take(MAPPED_AUTHORS).enumerate().map(|(rank, point)| (point, Shape::Disc(colour(rank))));
    let points: Vec<_> = flags.chain(discs).collect();
    let sections = [
        ("findings", "Findings", !review.entries.is_empty()),
        ("commits", "Commits", !report.commits.is_empty()),
        ("map", "Map of authors", !atlas.authors.is_empty()),
        ("files", "Files", !atlas.strips.is_empty()),
        ("skipped", "Skipped", !report.skipped.is_empty()),
    ];
    let body = html! {
        div class={"card verdict " (review.severity().map_or("clear", |severity| severity.name()))} {
            p { strong { (review.headline()) } }
            p { (visible(&review.extent())) }
            @for comment in &review.added_comments {
                p { code { (visible(&place(&comment.path, comment.line, comment.line))) } " " (visible(&comment.message())) }
            }
            @for note in &report.notes { p.faint { (prose(note)) } }
        }
        nav { @for (id, title, present) in sections { @if present { a href={"#" (id)} { (title) } } } }
        @if !review.entries.is_empty() {
            h2 #findings { "Findings" }
            p.faint { "In review order: by severity, then the most unusual first. Marked text weighed most." }
            @if review.entries.len() > OPEN_CARDS {
                input type="search" hidden data-filters=".finding" placeholder="Filter findings" aria-label="Filter findings";
            }
            @for (index, entry) in review.entries.iter().enumerate() { (finding(index, entry)) }
        }
        @if !report.commits.is_empty() { h2 #commits { "Commits" } (commits(review)) }
        @if !atlas.authors.is_empty() {
            h2 #map { "Map of authors" }
            p.faint {
                "Discs are authors, larger where they wrote more. Diamonds are the flagged code. "
                "Two dimensions keep only part of what the model sees, so distances are rough."
            }
            (map("Authors and flagged code, placed by style", &points))
        }
        @if !atlas.strips.is_empty() {
            h2 #files { "Files" }
            p.faint { "Whom the judged code reads like, from the top of each file to its end. This is style, not git blame." }
            (strips(atlas, &review.entries))
        }
        (skipped(report.skipped.iter().map(|file| (file.path.as_str(), file.reason.clone()))))
    };
    page("review", &format!("Review of {}", review.title), body)
}

fn finding(index: usize, entry: &Entry) -> Markup {
    let finding = &entry.finding;
    html! {
        details class={"card finding " (entry.severity.name())} id={"finding-" (index + 1)} open[index < OPEN_CARDS] {
            summary {
                span.badge title=(entry.severity.name()) { (finding.rule.code()) }
                code { (visible(&entry.place())) }
                @if let Some(commit) = &entry.commit { span.faint { (visible(&commit.author.name)) } }
            }
            div.prose {
                p { strong { (prose(&finding.message)) } }
                ul { @for detail in entry.details() { li { (prose(&detail)) } } }
            }
            div.sides {
                (code::figure(&entry.place(), &entry.lines()))
                (code::figure(&entry.source_place().unwrap_or_default(), &entry.source_lines()))
            }
        }
    }
}

fn commits(review: &Review) -> Markup {
    html! {
        div.card {
            table {
                tr { @for title in ["Commit", "Author", "Subject", "Against the repository", "Against the author"] { th { (title) } } }
                @for commit in &review.report.commits {
                    tr {
                        td { code { (commit.id.short()) } }
                        td { (visible(&commit.author)) }
                        td { (visible(&commit.subject)) }
                        @for p_value in [commit.p_value, commit.author_p_value] {
                            @if let Some(p_value) = p_value { td { (p_value.to_string()) } } @else { td.faint { "not judged" } }
                        }
                    }
                }
            }
        }
    }
}
