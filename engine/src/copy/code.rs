//! Tokens to the symbols that copies keep in common.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    language::Language,
    syntax::Syntax,
    token::{self, Class, Token},
    unit::{Kind, Unit},
};

/// Formatters add and remove these, and a copier can without changing what the code does.
const OPTIONAL: &[&str] = &[
    "{",
    "}",
    ";",
    ",",
    "\\",
    "public",
    "private",
    "protected",
    "static",
    "final",
    "const",
    "constexpr",
    "inline",
    "override",
    "virtual",
    "explicit",
    "noexcept",
    "unsigned",
    "signed",
    "register",
];

/// Swapping one of these for another is the cheapest disguise after renaming.
const PRIMITIVES: &[&str] = &["int", "long", "short", "float", "double", "size_t", "int64_t", "auto"];

/// No keyword or operator is longer. What is, such as a macro's body, counts as a literal.
const MAX_KEYWORD_BYTES: usize = 16;

/// Calls seldom take more literals in a row. Further ones are data.
const MAX_LITERAL_RUN: usize = 4;

/// A getter has about 8 symbols, a setter 12, and one that checks its argument 22.
const MAX_TRIVIAL_SYMBOLS: usize = 24;
const MAX_TRIVIAL_LINES: u32 = 9;

/// A line with more is minified, or data.
const MAX_LINE_TOKENS: usize = 2_000;

const SPELLING_BITS: u32 = 22;

/// A token's shape, which renaming keeps, and a hash of its spelling, which it does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Symbol(u32);

impl Symbol {
    const NAME: u32 = 0;
    const NUMBER: u32 = 1;
    const STRING: u32 = 2;
    const PRIMITIVE: u32 = 3;
    /// The `.`, `->` or `::` before a member's name.
    const MEMBER: u32 = 4;
    const CALL: u32 = 5;
    const FIRST_HASHED: u32 = 6;

    fn of(token: &Token) -> Self {
        let (shape, spelling) = match (token.class, token.text) {
            (Class::Name, text) => (Self::NAME, text),
            (Class::Number, text) => (Self::NUMBER, text),
            (Class::String, text) => (Self::STRING, text.trim_matches(['"', '\''])),
            (_, "." | "->" | "::") => (Self::MEMBER, ""),
            (_, "(") => (Self::CALL, ""),
            (_, text) if PRIMITIVES.contains(&text) => (Self::PRIMITIVE, text),
            (_, text) if text.len() > MAX_KEYWORD_BYTES => (Self::STRING, text.trim()),
            (_, text) => {
                let shapes = (1 << (u32::BITS - SPELLING_BITS)) - Self::FIRST_HASHED;
                (Self::FIRST_HASHED + xxh3_64(text.as_bytes()) as u32 % shapes, "")
            }
        };
        Self::new(shape, spelling)
    }

    pub fn name(spelling: &str) -> Self {
        Self::new(Self::NAME, spelling)
    }

    fn new(shape: u32, spelling: &str) -> Self {
        Self(shape << SPELLING_BITS | (xxh3_64(spelling.as_bytes()) >> (u64::BITS - SPELLING_BITS)) as u32)
    }

    pub fn shape(self) -> u32 {
        self.0 >> SPELLING_BITS
    }

    /// Shape and spelling together.
    pub fn spelled(self) -> u32 {
        self.0
    }

    pub fn is_name(self) -> bool {
        self.shape() == Self::NAME
    }

    pub fn is_literal(self) -> bool {
        matches!(self.shape(), Self::NUMBER | Self::STRING)
    }
}

/// A word of a comment or docstring.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub hash: u32,
    /// The index of the symbol that comes next.
    pub before: u32,
}

#[derive(Clone, Debug)]
pub struct Code {
    pub language: Language,
    pub symbols: Vec<Symbol>,
    /// Each symbol's line in its file.
    pub lines: Vec<u32>,
    pub words: Vec<Word>,
}

/// The tokens around some units, each with its line. Finding them means a walk from the top of the file, so it is done
/// once for all the units.
pub struct Tokens<'a> {
    language: Language,
    numbered: Vec<(u32, Token<'a>)>,
}

impl<'a> Tokens<'a> {
    /// `units` are in order.
    pub fn around<'u>(syntax: &'a Syntax, units: impl IntoIterator<Item = &'u Unit>) -> Self {
        let span = units.into_iter().map(Unit::lines).reduce(|first, last| *first.start()..=*last.end());
        let (mut line, mut counted) = (1, 0);
        let number = |token: Token<'a>| {
            let passed = &syntax.text().as_bytes()[counted.min(token.start)..token.start];
            (line, counted) = (line + memchr::memchr_iter(b'\n', passed).count() as u32, token.start);
            (line, token)
        };
        let all: Vec<_> = span.into_iter().flat_map(|lines| token::tokens_on(syntax, lines)).map(number).collect();
        let typed = all.chunk_by(|a, b| a.0 == b.0).filter(|line| line.len() <= MAX_LINE_TOKENS);
        Self { language: syntax.language(), numbered: typed.flatten().cloned().collect() }
    }
}

impl Code {
    /// The code on the lines of `units`, which are in order and leave out licence headers, imports and data tables.
    pub fn of(syntax: &Syntax, units: &[Unit]) -> Self {
        Self::read(&Tokens::around(syntax, units), units, |_, _| true)
    }

    /// The same without accessors, which are alike wherever they are written.
    pub fn without_accessors(tokens: &Tokens, units: &[Unit]) -> Self {
        Self::read(tokens, units, |unit, symbols| {
            let short = unit.end_line() - unit.start_line() < MAX_TRIVIAL_LINES;
            !(unit.kind == Kind::Function && short && symbols <= MAX_TRIVIAL_SYMBOLS)
        })
    }

    fn read(tokens: &Tokens, units: &[Unit], keep: impl Fn(&Unit, usize) -> bool) -> Self {
        let mut code = Self { language: tokens.language, symbols: Vec::new(), lines: Vec::new(), words: Vec::new() };
        let first =
            tokens.numbered.partition_point(|(line, _)| units.first().is_some_and(|it| *line < it.start_line()));
        let mut tokens = tokens.numbered[first..].iter().peekable();
        for unit in units {
            let (symbols, words) = (code.symbols.len(), code.words.len());
            for (line, _) in unit.numbered_lines() {
                while let Some((token_line, token)) = tokens.next_if(|(token_line, _)| *token_line <= line) {
                    if *token_line == line {
                        code.push(token, line);
                    }
                }
            }
            if !keep(unit, code.symbols.len() - symbols) {
                code.symbols.truncate(symbols);
                code.lines.truncate(symbols);
                code.words.truncate(words);
            }
        }
        code
    }

    fn push(&mut self, token: &Token, line: u32) {
        if token.class == Class::Comment || self.is_docstring(token) {
            let words = token.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            let before = self.symbols.len() as u32;
            self.words.extend(words.map(|word| Word { hash: xxh3_64(word.as_bytes()) as u32, before }));
        } else if token.class == Class::Name || !OPTIONAL.contains(&token.text) {
            let symbol = Symbol::of(token);
            let run = self.symbols.iter().rev().take_while(|earlier| earlier.is_literal()).count();
            if !symbol.is_literal() || run < MAX_LITERAL_RUN {
                self.symbols.push(symbol);
                self.lines.push(line);
            }
        }
    }

    fn is_docstring(&self, token: &Token) -> bool {
        let parent = || self.language.grammar().parser.node_kind_for_id(token.parent);
        token.class == Class::String && matches!(parent(), Some("expression_statement" | "block" | "module"))
    }

    /// Whether a symbol is a literal or names a member or callee. A copier must keep most of those.
    pub fn is_fixed(&self, index: usize) -> bool {
        let shape = |at: Option<usize>| at.and_then(|at| self.symbols.get(at)).map(|symbol| symbol.shape());
        !self.symbols[index].is_name()
            || shape(index.checked_sub(1)) == Some(Symbol::MEMBER)
            || shape(Some(index + 1)) == Some(Symbol::CALL)
    }
}
