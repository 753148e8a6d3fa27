//! Source as a list of tokens, each with the white space before it, for passes to edit.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use byline_engine::language::Language;
use byline_engine::syntax::Syntax;
use byline_engine::token::{self, Class, Token};
use regex::Regex;

/// Python reads a tab as up to this many columns.
pub const TAB_WIDTH: usize = 8;

/// Pairs of characters that read as one operator, or open a comment, in any of the languages.
const DIGRAPHS: &[&[u8; 2]] = &[
    b"++", b"--", b"+=", b"-=", b"*=", b"/=", b"%=", b"&=", b"|=", b"^=", b"<=", b">=", b"==", b"!=", b"<<", b">>",
    b"&&", b"||", b"->", b"::", b"//", b"/*", b"**", b"<:", b"<%", b":=", b"<>", b"..",
];

/// The parser leaves macro bodies and conditional directives unread. This is enough to split them into tokens.
static PREPROCESSOR_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let comment = r"//[^\n]*|/\*(?s:.*?)\*/";
    let string = r#"(?:u8|[uUL])?(?:"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')"#;
    let directive = r"#[ \t]*(?:define|undef|include|ifn?def|if|elif|else|endif|pragma|error|warning)(?-u:\b)";
    let operator = r"\.\.\.|<<=?|>>=?|->|\+\+|--|&&|\|\||::|##|[-+*/%&|^<>=!]=";
    let word = r"\.?[0-9](?:[eEpP][-+]|[0-9A-Za-z_.])*|[0-9A-Za-z_$[^\x00-\x7f]]+";
    Regex::new(&format!(r"{comment}|{string}|{directive}|{operator}|{word}|[^\s\\]|\\[^\s]")).expect("a valid pattern")
});

pub struct Piece<'a> {
    /// As parsed. Passes change `text` instead.
    pub token: Token<'a>,
    /// The kind of the node that holds the token.
    pub parent: &'static str,
    /// White space and line continuations before the token.
    pub gap: Cow<'a, str>,
    pub text: Cow<'a, str>,
    /// Whether it is on the line of a C++ directive.
    pub in_directive: bool,
}

impl Piece<'_> {
    /// Whether a line ends before it, not counting lines continued by a backslash.
    pub fn starts_line(&self) -> bool {
        self.gap.match_indices('\n').any(|(at, _)| !self.gap[..at].ends_with('\\'))
    }

    /// The white space between it and the start of its line, or else the token before.
    pub fn indent(&self) -> &str {
        self.gap.rsplit('\n').next().unwrap_or_default()
    }

    pub fn is(&self, class: Class) -> bool {
        self.token.class == class
    }

    pub fn is_line_comment(&self) -> bool {
        self.is(Class::Comment) && !self.text.starts_with("/*")
    }

    /// In Python, a string that is a statement by itself.
    pub fn is_docstring(&self) -> bool {
        self.is(Class::String) && matches!(self.parent, "expression_statement" | "block" | "module")
    }

    pub fn opens(&self) -> bool {
        matches!(self.token.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        matches!(self.token.text, ")" | "]" | "}")
    }

    /// Whether the two would read as other tokens with nothing between them.
    pub fn would_merge_with(&self, next: &Piece) -> bool {
        let (Some(last), Some(first)) = (self.text.bytes().last(), next.text.bytes().next()) else { return false };
        let wordlike = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$\"'".contains(&byte);
        let number_goes_on = wordlike(first) || first == b'.' || b"eE".contains(&last) && b"+-".contains(&first);
        wordlike(last) && (wordlike(first) || next.is(Class::Number) && first == b'.')
            || self.is(Class::Number) && number_goes_on
            || DIGRAPHS.contains(&&[last, first])
    }
}

pub struct Code<'a> {
    pub language: Language,
    pub pieces: Vec<Piece<'a>>,
    parsed_cleanly: bool,
}

impl<'a> Code<'a> {
    pub fn new(syntax: &'a Syntax) -> Code<'a> {
        let (language, text) = (syntax.language(), syntax.text());
        let kind = |id: u16| language.grammar().parser.node_kind_for_id(id).unwrap_or_default();
        let preprocessor = language.table().preprocessor;
        let mut tokens = Vec::with_capacity(text.len() / 3);
        let mut read = 0;
        for token in token::tokens(syntax) {
            let unparsed = matches!(token.class, Class::Keyword | Class::Punctuation)
                && (token.text.starts_with("\\\n") || preprocessor && kind(token.parent).starts_with("preproc_"));
            if !unparsed {
                tokens.extend(split_unparsed(text, read..token.start));
                read = token.range().end;
                tokens.push(token);
            }
        }
        tokens.extend(split_unparsed(text, read..text.len()));

        let mut pieces: Vec<Piece> = Vec::with_capacity(tokens.len());
        for token in tokens {
            let previous = pieces.last();
            let gap = text[previous.map_or(0, |previous| previous.token.range().end)..token.start].into();
            let mut piece =
                Piece { gap, text: token.text.into(), parent: kind(token.parent), token, in_directive: false };
            piece.in_directive = match previous {
                Some(previous) if previous.in_directive && !piece.starts_line() => true,
                _ => preprocessor && piece.text.starts_with('#'),
            };
            pieces.push(piece);
        }
        Code { language, pieces, parsed_cleanly: !syntax.root().has_error() }
    }

    pub fn render(&self) -> String {
        let mut text: String = self.pieces.iter().flat_map(|piece| [&*piece.gap, &*piece.text]).collect();
        text.push('\n');
        text
    }

    /// The text, unless it has a syntax error and the original had none.
    pub fn render_checked(&self) -> Option<String> {
        let text = self.render();
        let broken = self.parsed_cleanly && Syntax::parse(self.language, text.as_str()).ok()?.root().has_error();
        (!broken).then_some(text)
    }
}

fn split_unparsed(text: &str, range: Range<usize>) -> Vec<Token<'_>> {
    if text[range.clone()].trim_ascii().is_empty() {
        return Vec::new();
    }
    let token = |found: regex::Match| {
        let start = range.start + found.start();
        let text = &text[start..range.start + found.end()];
        let class = match text.as_bytes() {
            [b'/', b'/' | b'*', ..] => Class::Comment,
            [_, .., b'"' | b'\''] if !text.starts_with('\\') => Class::String,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Class::Number,
            [b'#', .., b'a'..=b'z'] => Class::Keyword,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => Class::Name,
            _ => Class::Punctuation,
        };
        Token { class, text, start, declares: None, parent: 0 }
    };
    PREPROCESSOR_TOKEN.find_iter(&text[range.clone()]).map(token).collect()
}

/// The columns that some white space takes.
pub fn width(indent: &str) -> usize {
    indent.chars().map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum()
}

/// The nesting of Python's blocks, from the indents of its logical lines in order.
#[derive(Default)]
pub struct Blocks(Vec<usize>);

impl Blocks {
    pub fn enter_line(&mut self, indent: &str) -> usize {
        let depth = self.depth_of(indent);
        self.0.truncate(depth);
        self.0.push(width(indent));
        depth
    }

    /// For a comment, which opens and closes nothing.
    pub fn depth_of(&self, indent: &str) -> usize {
        self.0.iter().take_while(|&&outer| outer < width(indent)).count()
    }
}
