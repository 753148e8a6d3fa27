//! Numbers and places as they are written in every format.

use byline_engine::review::grouped;

/// `1 file`, `5,000 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number as u64), if number == 1 { "" } else { "s" })
}

/// `path:3` or `path:3-9`.
pub fn place(path: &str, start_line: u32, end_line: u32) -> String {
    if end_line > start_line { format!("{path}:{start_line}-{end_line}") } else { format!("{path}:{start_line}") }
}

/// The day in UTC of a time in seconds since 1970.
pub fn date(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).map_or("unknown".into(), |time| time.strftime("%F").to_string())
}

/// Never 0% or 100%, which would claim certainty.
pub fn percent(probability: f64) -> String {
    match (probability * 100.0).round() {
        ..1.0 => "<1%".into(),
        100.0.. => ">99%".into(),
        whole => format!("{whole}%"),
    }
}

/// Cuts a message at its `backticks`, into pieces that say whether they are code.
pub fn code_pieces(text: &str) -> Vec<(&str, bool)> {
    if text.matches('`').count() % 2 == 1 {
        return vec![(text, false)];
    }
    text.split('`').zip([false, true].into_iter().cycle()).collect()
}
