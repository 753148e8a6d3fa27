//! Why a file was not analysed. Giving up on one file is an ordinary result, not an error.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    limits::{MAX_LINE_BYTES, MAX_NESTING, MAX_TOKENS},
    syntax::MAX_PARSE_TIME,
    text::MAX_FILE_BYTES,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Skip {
    Binary,
    TooLarge,
    TooSlowToParse,
    Generated,
    Vendored,
    Excluded,
    SymbolicLink,
    UnknownLanguage,
    /// Git does not have the content, as in a partial clone.
    MissingObject,
    Unreadable(String),
    LineTooLong,
    TooDeep,
    TooManyTokens,
    /// Only learning passes over such a file. A check reads it, and finds nothing to judge.
    NoCode,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Binary => write!(f, "binary: it holds NUL bytes"),
            Self::TooLarge => write!(f, "larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
            Self::LineTooLong => write!(f, "a line is longer than the limit of {} KiB", MAX_LINE_BYTES >> 10),
            Self::TooDeep => write!(f, "brackets nest deeper than the limit of {MAX_NESTING}"),
            Self::TooManyTokens => write!(f, "more than the limit of {MAX_TOKENS} tokens"),
            Self::TooSlowToParse => {
                write!(f, "not parsed within the limit of {} s of CPU time", MAX_PARSE_TIME.as_secs())
            }
            Self::Generated => write!(f, "generated"),
            Self::NoCode => write!(f, "only comments and imports"),
            Self::Vendored => write!(f, "vendored"),
            Self::Excluded => write!(f, "excluded in byline.toml"),
            Self::SymbolicLink => write!(f, "a symbolic link, which byline does not follow"),
            Self::UnknownLanguage => write!(f, "not C++, Java or Python, going by its extension"),
            Self::MissingObject => write!(f, "its content is missing from this clone, and byline never fetches"),
            Self::Unreadable(cause) => write!(f, "unreadable: {cause}"),
        }
    }
}

impl std::error::Error for Skip {}
