//! The terminal's colours, and users' text made safe to print among them.

use std::{borrow::Cow, fmt};

use anstyle::{AnsiColor, Style};

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const NOTE: Style = AnsiColor::Cyan.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const FRAME: Style = AnsiColor::Blue.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const PLAIN: Style = Style::new();

/// Text shown in a style, with its control characters made visible.
pub fn paint(style: Style, text: impl fmt::Display) -> String {
    format!("{style}{}{style:#}", visible(&text.to_string()))
}

/// Spells out the characters that would move the cursor, start a line or reorder what is shown.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    text.chars().map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub fn is_hidden(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_line_breaks_and_reordering_are_spelt_out() {
        assert_eq!(visible("\x1b[31mA\n\u{202e}B é 種"), "\\u{1b}[31mA\\n\\u{202e}B é 種");
    }
}
