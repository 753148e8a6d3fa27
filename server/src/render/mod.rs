//! Results to text. Paths, names and source come from strangers, so each format escapes them.

mod annotation;
pub mod excerpt;
mod github;
mod gitlab;
pub mod html;
pub mod json;
pub mod markdown;
pub mod message;
pub mod progress;
pub mod review;
mod sarif;
pub mod style;
pub mod table;
pub mod terminal;
pub mod words;

use self::review::Review;

/// The formats of `check` and `audit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal, with source excerpts
    Text,
    /// For scripts, with every unit that was judged
    Json,
    /// One offline page, with a map of authors
    Html,
    /// For a pull-request comment
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

impl Format {
    /// Text holds colour codes, which `anstream` strips where they are not wanted.
    pub fn render(self, review: &Review) -> String {
        match self {
            Self::Text => terminal::review(review),
            Self::Json => json::review(review),
            Self::Html => html::review(review),
            Self::Markdown => markdown::review(review),
            Self::Sarif => sarif::review(review),
            Self::Github => github::review(review),
            Self::Gitlab => gitlab::review(review),
        }
    }
}
