//! Idioms as runs of tokens.

use super::Form::{self, *};
use crate::{
    language::Language::{self, Cpp, Java, Python},
    token::{Class, Token},
};

/// In a pattern, `$name` and `$string` stand for any token of that class.
type Idiom = (Form, &'static [&'static str]);

/// Counted each time. At one token, the first to match wins.
fn counted(language: Language) -> &'static [Idiom] {
    match language {
        Cpp => &[
            (Nullptr, &["nullptr"]),
            (NullMacro, &["NULL"]),
            (PostIncrement, &["$name", "++"]),
            (PreIncrement, &["++", "$name"]),
            (NamedCast, &["static_cast"]),
            (NamedCast, &["reinterpret_cast"]),
            (Qualified, &["std", "::"]),
            (WhileLoop, &["while"]),
        ],
        Java => &[(PostIncrement, &["$name", "++"]), (PreIncrement, &["++", "$name"]), (WhileLoop, &["while"])],
        Python => &[
            (PercentFormat, &["$string", "%"]),
            (MethodFormat, &["$string", ".", "format"]),
            (IsNone, &["is", "None"]),
            (EqualsNone, &["==", "None"]),
            (EqualsNone, &["!=", "None"]),
            (IndexLoop, &["for", "$name", "in", "range"]),
            (IndexLoop, &["for", "$name", "in", "xrange"]),
            (ElementLoop, &["for"]),
            (WhileLoop, &["while"]),
        ],
    }
}

/// Counted once a unit, and otherwise as the last form of the same choice.
fn noted(language: Language) -> &'static [Idiom] {
    match language {
        Cpp => &[
            (Inferred, &["auto"]),
            (ExplicitThis, &["this", "->"]),
            (Prints, &["cout"]),
            (Prints, &["printf"]),
            (Reads, &["cin"]),
            (Reads, &["scanf"]),
        ],
        Java => &[
            (Inferred, &["var", "$name"]),
            (Final, &["final"]),
            (ExplicitThis, &["this", "."]),
            (Prints, &["System", ".", "out"]),
            (Reads, &["System", ".", "in"]),
        ],
        Python => {
            &[(Prints, &["print"]), (Reads, &["input", "("]), (Reads, &["raw_input"]), (Reads, &["sys", ".", "stdin"])]
        }
    }
}

pub fn observe(language: Language, tokens: &[Token], note: &mut dyn FnMut(Form)) {
    for at in 0..tokens.len() {
        counted(language).iter().find(|(_, pattern)| matches(pattern, &tokens[at..])).inspect(|(form, _)| note(*form));
    }
    for idioms in noted(language).chunk_by(|a, b| a.0 == b.0) {
        let found = idioms.iter().any(|(_, pattern)| (0..tokens.len()).any(|at| matches(pattern, &tokens[at..])));
        let forms = idioms[0].0.choice().forms();
        note(if found { idioms[0].0 } else { forms[forms.len() - 1] });
    }
}

fn matches(pattern: &[&str], tokens: &[Token]) -> bool {
    let fits = |(&wanted, token): (&&str, &Token)| match wanted {
        "$name" => token.class == Class::Name,
        "$string" => token.class == Class::String,
        _ => token.text == wanted,
    };
    tokens.len() >= pattern.len() && pattern.iter().zip(tokens).all(fits)
}
