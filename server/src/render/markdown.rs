//! Markdown for a pull-request comment.

use byline_engine::language::Language;

use super::{
    excerpt::Line,
    review::{CAUTION, Entry, Review},
    style::visible,
    words::{code_pieces, count, place},
};

/// GitHub refuses a comment of over 65,536 characters. Findings get this much, and each list a tenth of it.
const FINDINGS_BYTES: usize = 45_000;
const EXCERPT_LINES: usize = 30;

/// Lets a bot find its earlier comment, to update it.
const MARKER: &str = "<!-- byline -->";

pub fn review(review: &Review) -> String {
    let mut output = format!("{MARKER}\n### byline: {}\n\n", review.headline());
    output += &format!("Reviewed {}. {}\n\n", escape(&review.title), escape(&review.extent()));
    output += &within(FINDINGS_BYTES, "finding", review.entries.iter().map(finding));
    let comments = review.added_comments.iter().map(|comment| {
        format!("- {}: {}\n", code(&place(&comment.path, comment.line, comment.line)), escape(&comment.message()))
    });
    output += &within(FINDINGS_BYTES / 10, "ignore comment", comments);
    output +=
        &within(FINDINGS_BYTES / 10, "note", review.report.notes.iter().map(|note| format!("- {}\n", prose(note))));
    let skipped =
        review.report.skipped.iter().map(|file| format!("- Skipped {}: {}\n", code(&file.path), escape(&file.reason)));
    output += &within(FINDINGS_BYTES / 10, "skipped file", skipped);
    if !review.entries.is_empty() {
        output += &format!("\n<sub>{CAUTION}</sub>\n");
    }
    output
}

/// As many of the items as fit, and a count of the rest.
fn within(bytes: usize, noun: &str, mut items: impl ExactSizeIterator<Item = String>) -> String {
    let mut output = String::new();
    while let Some(item) = items.next() {
        if output.len() + item.len() > bytes {
            return output
                + &format!("- The HTML and JSON reports have {}.\n", count(items.len() + 1, &format!("more {noun}")));
        }
        output += &item;
    }
    output
}

fn finding(entry: &Entry) -> String {
    let (finding, severity) = (&entry.finding, entry.severity.name());
    let mut output =
        format!("#### {} ({severity}) in {}\n\n{}\n\n", finding.rule, code(&entry.place()), prose(&finding.message));
    output.extend(entry.details().iter().map(|detail| format!("- {}\n", prose(detail))));
    let language = Language::of_path(&finding.path).map_or("", |language| language.table().id);
    for (title, lines) in [("The code", entry.lines()), ("The source", entry.source_lines())] {
        if !lines.is_empty() {
            output += &format!("\n<details><summary>{title}</summary>\n\n{}\n</details>\n", fenced(language, &lines));
        }
    }
    output + "\n"
}

fn fenced(language: &str, lines: &[Line]) -> String {
    let mut text = String::new();
    for line in lines.iter().take(EXCERPT_LINES) {
        text.extend(line.pieces.iter().map(|piece| piece.shown()));
        text.push('\n');
    }
    if lines.len() > EXCERPT_LINES {
        text.push_str("…\n");
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
}

fn prose(text: &str) -> String {
    code_pieces(text).into_iter().map(|(text, is_code)| if is_code { code(text) } else { escape(text) }).collect()
}

fn code(text: &str) -> String {
    format!("<code>{}</code>", escape(text))
}

/// Text that renders as itself, on one line, and makes no link, mention or emoji.
pub fn escape(text: &str) -> String {
    const WORD_JOINER: char = '\u{2060}';
    let text = visible(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let opens_block =
            matches!(c, '-' | '+' | '=' | '.' | ')') && before.trim().bytes().all(|byte| byte.is_ascii_digit());
        if opens_block || r"\`*_[]<>&#|~$!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        // GitHub looks for these after Markdown is parsed, so a backslash does not stop them.
        let links = match c {
            '@' | '#' => true,
            ':' => after.starts_with(|c: char| c.is_alphabetic() || c == '/' || c == '+'),
            '.' => before.ends_with("www"),
            _ => false,
        };
        if links {
            escaped.push(WORD_JOINER);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_mentions_and_addresses_stay_text() {
        let escaped = escape("1. [a](https://b) <i> @c a.py:3\n# d").replace('\u{2060}', "^");
        assert_eq!(escaped, r"1\. \[a\](https:^//b) \<i\> @^c a.py:3\\n\#^ d");
    }

    #[test]
    fn a_long_list_is_cut_and_counted() {
        let items = ["- a\n", "- b\n", "- c\n"].map(String::from).into_iter();
        assert_eq!(within(5, "note", items), "- a\n- The HTML and JSON reports have 2 more notes.\n");
    }
}
