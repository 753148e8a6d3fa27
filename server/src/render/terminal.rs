//! A review for a person at a terminal.

use anstyle::{AnsiColor, Style};
use byline_engine::{finding::Skipped, settings::Severity, token::Class};
use unicode_width::UnicodeWidthStr;

use super::{
    excerpt::{Line, Piece},
    review::{AddedComment, CAUTION, Entry, Review},
    style::{ERROR, FAINT, FRAME, GOOD, NOTE, PLAIN, STRONG, WARNING, paint, visible},
    table::{Column, table},
    words::{count, place},
};

/// With its marks and reasons, a finding still fits on a small screen.
const EXCERPT_LINES: usize = 10;

/// Longer lists are left to the JSON and HTML reports.
const LISTED: usize = 10;

pub fn review(review: &Review) -> String {
    let mut output: String = review.entries.iter().map(finding).collect();
    for comment in &review.added_comments {
        output += &format!(
            "{}: {}\n",
            paint(NOTE, format!("note[{}]", AddedComment::RULE)),
            paint(STRONG, comment.message())
        );
        output +=
            &format!("  {} {}\n\n", paint(FRAME, "╶─"), visible(&place(&comment.path, comment.line, comment.line)));
    }
    output += &commits(review);
    output += &skipped(&review.report.skipped);
    output += &notes(&review.report.notes);
    output += &format!("Reviewed {}. {}\n", visible(&review.title), visible(&review.extent()));
    output += &format!("{}\n", paint(review.severity().map_or(GOOD, tone), review.headline()));
    if !review.entries.is_empty() {
        output += &format!("{}\n", paint(FAINT, CAUTION));
    }
    output
}

pub fn notes(notes: &[String]) -> String {
    notes.iter().map(|note| format!("{}: {}\n", paint(NOTE, "note"), visible(note))).collect()
}

/// One line for each file, or for each reason that many files share.
pub fn skipped(files: &[Skipped]) -> String {
    let mut files: Vec<_> = files.iter().collect();
    files.sort_by_key(|file| (&file.reason, &file.path));
    let line =
        |what: &str, reason: &str| format!("{}: {}: {}\n", paint(WARNING, "skipped"), visible(what), visible(reason));
    let group = |files: &[&Skipped]| match files {
        [first, rest @ ..] if rest.len() >= LISTED => {
            line(&format!("{} and {}", first.path, count(rest.len(), "other file")), &first.reason)
        }
        _ => files.iter().map(|file| line(&file.path, &file.reason)).collect(),
    };
    files.chunk_by(|a, b| a.reason == b.reason).map(group).collect()
}

fn commits(review: &Review) -> String {
    let commits = &review.report.commits;
    if commits.len() < 2 {
        return String::new();
    }
    let rows = commits.iter().take(LISTED).map(|commit| {
        let p_value = commit.p_value.map_or("not judged".into(), |p_value| p_value.to_string());
        [commit.id.short().into(), p_value, commit.author.clone(), commit.subject.clone()]
    });
    let columns = [FAINT, PLAIN, STRONG, PLAIN].map(|style| Column::text("", style));
    let title = format!("{}, most unusual first", count(commits.len(), "commit"));
    let more = if commits.len() > LISTED { format!("{}\n", paint(FAINT, "┆")) } else { String::new() };
    format!("{}\n{}{more}\n", paint(STRONG, title), table(columns, rows))
}

fn finding(entry: &Entry) -> String {
    let (finding, tone) = (&entry.finding, tone(entry.severity));
    let label = paint(tone, format!("{}[{}]", entry.severity.name(), finding.rule));
    let (lines, source_lines) = (entry.lines(), entry.source_lines());
    let gutter = lines.iter().chain(&source_lines).map(|line| line.number.to_string().len()).max().unwrap_or(1);
    let frame =
        |corner: &str, text: &str| format!("{} {}\n", paint(FRAME, format!("{:gutter$} {corner}", "")), visible(text));

    let mut output = format!("{label}: {}\n", paint(STRONG, &finding.message));
    output += &frame("╭─", &entry.place());
    output += &excerpt(&lines, gutter, tone);
    if let Some(place) = entry.source_place().filter(|_| !source_lines.is_empty()) {
        output += &frame("├─", &place);
        output += &excerpt(&source_lines, gutter, tone);
    }
    let details = entry.details();
    for (number, detail) in (1..).zip(&details) {
        output += &frame(if number == details.len() { "╰─" } else { "├─" }, detail);
    }
    output + "\n"
}

/// The first line, the marked lines and, while there is room, the earliest others.
fn excerpt(lines: &[Line], gutter: usize, tone: Style) -> String {
    let is_marked = |line: &Line| line.pieces.iter().any(|piece| piece.marked);
    let mut shown: Vec<usize> = (0..lines.len()).collect();
    shown.sort_by_key(|&at| at > 0 && !is_marked(&lines[at]));
    shown.truncate(EXCERPT_LINES);
    shown.sort_unstable();

    let margin = |label: &str, bar: &str| paint(FRAME, format!("{label:>gutter$} {bar}"));
    let (mut output, mut next) = (String::new(), 0);
    for at in shown {
        let line = &lines[at];
        if at > next {
            output += &format!("{}\n", margin("", "┆"));
        }
        next = at + 1;
        let code: String = line.pieces.iter().map(|piece| paint(look(piece, tone), piece.shown())).collect();
        output += format!("{} {code}", margin(&line.number.to_string(), "│")).trim_end();
        output.push('\n');
        if is_marked(line) {
            let under = |piece: &Piece| if piece.marked { "^" } else { " " }.repeat(piece.shown().width());
            let marks: String = line.pieces.iter().map(under).collect();
            output += &format!("{} {}\n", margin("", "│"), paint(tone, marks.trim_end()));
        }
    }
    if next < lines.len() {
        output += &format!("{}\n", margin("", "┆"));
    }
    output
}

fn look(piece: &Piece, tone: Style) -> Style {
    match piece.class {
        _ if piece.marked => tone,
        Some(Class::Keyword) => AnsiColor::Magenta.on_default(),
        Some(Class::String) => AnsiColor::Green.on_default(),
        Some(Class::Comment) => FAINT,
        _ => PLAIN,
    }
}

fn tone(severity: Severity) -> Style {
    match severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note | Severity::Off => NOTE,
    }
}
