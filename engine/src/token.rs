//! A syntax tree's leaves, classed alike for every language.

use std::ops::{Range, RangeInclusive};

use crate::{
    language::{Declared, Role},
    syntax::{Step, Syntax},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Name,
    Keyword,
    Number,
    String,
    Comment,
    Punctuation,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    /// Byte offset in the parsed text.
    pub start: usize,
    /// Set where a name is introduced, not where it is used.
    pub declares: Option<Declared>,
    /// The grammar's id for the kind of the node that holds this token.
    pub parent: u16,
}

impl Token<'_> {
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// In source order. C++'s conditional directives are hidden from the parser, so they lie between tokens.
pub fn tokens(syntax: &Syntax) -> Vec<Token<'_>> {
    tokens_on(syntax, 1..=u32::MAX)
}

/// Those that touch some lines, counted from 1. The rest of the tree is not walked.
pub fn tokens_on(syntax: &Syntax, lines: RangeInclusive<u32>) -> Vec<Token<'_>> {
    let grammar = syntax.language().grammar();
    let mut tokens = Vec::new();
    let mut parents = vec![0];
    syntax.walk(|step| {
        let Step::Enter(cursor) = step else {
            parents.pop();
            return false;
        };
        let (node, parent) = (cursor.node(), parents[parents.len() - 1]);
        parents.push(node.kind_id());
        if node.start_position().row as u32 >= *lines.end() || (node.end_position().row as u32 + 1) < *lines.start() {
            return false;
        }
        let text = syntax.text().get(node.byte_range()).unwrap_or_default();
        let class = match grammar.role(node) {
            Role::Comment => Class::Comment,
            Role::String => Class::String,
            Role::Number => Class::Number,
            Role::Name => Class::Name,
            _ if node.child_count() > 0 => return true,
            _ if text.starts_with(|c: char| c.is_alphabetic() || c == '#') => Class::Keyword,
            _ => Class::Punctuation,
        };
        if !text.trim_ascii_start().is_empty() {
            let field = || cursor.field_id().map(u16::from);
            let declares = if class == Class::Name { grammar.declared(parent, field) } else { None };
            tokens.push(Token { class, text, start: node.start_byte(), declares, parent });
        }
        false
    });
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::language::Language;

    fn check(language: Language, text: &str, expected: &[&str]) {
        let syntax = Syntax::parse(language, text).unwrap();
        let declared: Vec<_> = tokens(&syntax).iter().filter(|t| t.declares.is_some()).map(|t| t.text).collect();
        assert_eq!(declared, expected);
    }

    #[test]
    fn declarations_are_told_from_uses() {
        check(Language::Python, "def f(a, b=c):\n    d, e = g(a)\n    h.i = d\n", &["f", "a", "b", "d", "e"]);
        check(Language::Java, "int f(T a) { int b = c; for (T d : e) g(d); }\n", &["f", "a", "b", "d"]);
        check(Language::Cpp, "int f(T& a) { int b = c, *d; return g(b); }\n", &["f", "a", "b", "d"]);
    }
}
