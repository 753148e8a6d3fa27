//! Sees which form each choice takes in a unit.

use super::{
    Form::{self, *},
    idioms,
};
use crate::{
    language::{Declared, Language},
    token::{Class, Token},
};

/// Standard C++ names that are seldom anything else.
const STANDARD_NAMES: [&str; 6] = ["vector", "string", "cout", "endl", "pair", "make_pair"];

const DOCUMENTATION_TAGS: [(&str, Form); 7] = [
    ("@param", AtTags),
    ("\\param", BackslashTags),
    (":param", SphinxTags),
    (":return", SphinxTags),
    ("Args:\n", GoogleSections),
    ("Returns:\n", GoogleSections),
    ("-----\n", NumpySections),
];

/// A token with its neighbours, and the white space on each side.
struct Place<'a> {
    language: Language,
    token: &'a Token<'a>,
    /// The grammar's name for what holds the token.
    parent: &'a str,
    previous: &'a Token<'a>,
    next: &'a Token<'a>,
    before: &'a str,
    after: &'a str,
}

pub fn observe(language: Language, text: &str, tokens: &[Token], note: &mut dyn FnMut(Form)) {
    lines(text, note);
    idioms::observe(language, tokens, note);
    let edge = Token { class: Class::Punctuation, text: "", start: 0, declares: None, parent: 0 };
    let gap = |a: &Token, b: &Token| text.get(a.range().end..b.start).filter(|_| !a.text.is_empty()).unwrap_or("\n");
    for (at, token) in tokens.iter().enumerate() {
        let (previous, next) = (tokens.get(at.wrapping_sub(1)).unwrap_or(&edge), tokens.get(at + 1).unwrap_or(&edge));
        let parent = language.grammar().kind(token.parent);
        let place =
            Place { language, token, parent, previous, next, before: gap(previous, token), after: gap(token, next) };
        match token.class {
            Class::Comment => place.comment(note),
            Class::String => place.string(note),
            Class::Name => place.name().into_iter().for_each(&mut *note),
            Class::Keyword | Class::Punctuation => {
                place.spacing().into_iter().chain(place.structure()).for_each(&mut *note)
            }
            Class::Number => {}
        }
    }
}

fn lines(text: &str, note: &mut dyn FnMut(Form)) {
    let mut opener: Option<&str> = None;
    for line in text.lines().filter(|line| !line.trim_ascii().is_empty()) {
        let indent = &line[..line.len() - line.trim_ascii_start().len()];
        if let Some(step) = opener.and_then(|outer| indent.strip_prefix(outer)).filter(|step| !step.is_empty()) {
            note(match step {
                "  " => TwoSpaceIndent,
                "    " => FourSpaceIndent,
                _ if step.contains('\t') => TabIndent,
                _ => OtherIndent,
            });
        }
        opener = line.trim_ascii_end().ends_with(['{', ':']).then_some(indent);
        note(match line.chars().count() {
            ..=80 => ShortLine,
            81..=100 => LineOver80,
            101..=120 => LineOver100,
            _ => LineOver120,
        });
        note(match line.as_bytes()[line.len() - 1] {
            b' ' | b'\t' => TrailingSpace,
            b'\\' => Backslash,
            _ => CleanEnd,
        });
    }
}

impl Place<'_> {
    fn name(&self) -> Option<Form> {
        let name = self.token.text;
        let core = name.trim_matches('_');
        let capital = core.starts_with(char::is_uppercase);
        let (snake, camel) = (core.contains('_'), core.contains(char::is_uppercase));
        Some(match self.token.declares {
            None if self.language == Language::Cpp && STANDARD_NAMES.contains(&name) && self.previous.text != "::" => {
                Unqualified
            }
            None | Some(Declared::Type) => return None,
            Some(Declared::Function) if capital => PascalFunction,
            Some(Declared::Function) if camel => CamelFunction,
            Some(Declared::Function) => {
                if snake {
                    SnakeFunction
                } else {
                    WordFunction
                }
            }
            _ if core.is_empty() => return None,
            _ if name.starts_with("m_") => MemberPrefix,
            _ if name.starts_with('_') => LeadingUnderscore,
            _ if name.ends_with('_') => TrailingUnderscore,
            _ if name.len() == 1 => LetterVariable,
            _ if capital => {
                if core.contains(char::is_lowercase) {
                    PascalVariable
                } else {
                    UpperVariable
                }
            }
            _ if snake => SnakeVariable,
            _ => {
                if camel {
                    CamelVariable
                } else {
                    WordVariable
                }
            }
        })
    }

    fn spacing(&self) -> Option<Form> {
        let (spaced_before, spaced_after) = (!self.before.is_empty(), !self.after.is_empty());
        let either = |spaced: bool, yes, no| Some(if spaced { yes } else { no });
        let around = |yes, no| either(spaced_before && spaced_after, yes, no);
        let binary = matches!(self.parent, "binary_expression" | "binary_operator" | "comparison_operator");
        let braces = self.language != Language::Python;
        match self.token.text {
            "{" if braces && matches!(self.previous.text, ")" | "else" | "try" | "do" | "const" | "override") => {
                either(
                    self.before.contains('\n'),
                    BraceOnOwnLine,
                    if spaced_before { BraceOnSameLine } else { TightBrace },
                )
            }
            "else" if braces && self.previous.text == "}" => {
                either(self.before.contains('\n'), ElseOnOwnLine, CuddledElse)
            }
            _ if self.after.contains('\n') => None,
            "if" | "for" | "while" | "switch" | "catch" if self.next.text == "(" => {
                either(spaced_after, SpacedKeyword, TightKeyword)
            }
            "(" if self.next.text != ")" => either(spaced_after, PaddedParentheses, TightParentheses),
            "," if !matches!(self.next.text, ")" | "]") => either(spaced_after, SpacedComma, TightComma),
            "=" | "+=" | "-=" if !self.parent.contains("argument") && !self.parent.contains("parameter") => {
                around(SpacedAssignment, TightAssignment)
            }
            "==" | "!=" | "<" | ">" | "<=" | ">=" if binary => around(SpacedComparison, TightComparison),
            "+" | "-" | "*" | "/" if binary => around(SpacedArithmetic, TightArithmetic),
            "*" | "&" if self.parent.ends_with("_declarator") && self.next.class == Class::Name => {
                either(spaced_before, if spaced_after { StarAlone } else { StarByName }, StarByType)
            }
            _ => None,
        }
    }

    fn structure(&self) -> Option<Form> {
        let either = |test: bool, yes, no| Some(if test { yes } else { no });
        let python = self.language == Language::Python;
        match (self.token.text, self.parent) {
            ("(", "argument_list") if self.previous.class == Class::Name => {
                either(self.before.is_empty(), TightCall, SpacedCall)
            }
            ("(", "cast_expression") if self.language == Language::Cpp => Some(CStyleCast),
            (")", "condition_clause" | "for_statement" | "for_range_loop" | "enhanced_for_statement")
                if self.next.class != Class::Comment =>
            {
                either(self.next.text == "{", BracedBody, BareBody)
            }
            ("for", kind) if !python => either(kind == "for_statement", IndexLoop, ElementLoop),
            (":", "if_statement" | "for_statement" | "while_statement" | "else_clause") if python => {
                either(self.after.contains('\n') || self.next.class == Class::Comment, SuiteBelow, SuiteInline)
            }
            (":", "function_definition") if python => either(self.previous.text == ")", Unannotated, Annotated),
            _ => None,
        }
    }

    fn comment(&self, note: &mut dyn FnMut(Form)) {
        let text = self.token.text;
        let markers =
            [("/**", DocComment), ("///", SlashDoc), ("//!", BangDoc), ("/*!", BangDoc), ("/*", BlockComment)];
        let marker = markers.iter().find(|(marker, _)| text.starts_with(marker)).map_or(LineComment, |found| found.1);
        note(marker);
        note(if self.before.contains('\n') { CommentAbove } else { CommentBeside });
        let body = text.trim_start_matches(['/', '*', '!', '#', '<', ':']);
        if !body.is_empty() {
            note(if body.starts_with(char::is_whitespace) { SpacedComment } else { TightComment });
        }
        // A comment that carries on from the line above starts mid-sentence.
        match body.chars().find(|c| c.is_alphabetic()) {
            _ if !body.is_ascii() => note(ForeignComment),
            Some(first) if self.previous.class != Class::Comment => {
                note(if first.is_uppercase() { CapitalComment } else { LowerComment })
            }
            _ => {}
        }
        if marker != LineComment {
            note(tags(text));
        }
    }

    fn string(&self, note: &mut dyn FnMut(Form)) {
        if self.language != Language::Python {
            return;
        }
        let quoted = self.token.text.trim_start_matches(char::is_alphabetic);
        if self.token.text[..self.token.text.len() - quoted.len()].contains(['f', 'F']) {
            note(FString);
        }
        if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") {
            note(tags(quoted));
        } else if !(quoted.contains('"') && quoted.contains('\'')) {
            note(if quoted.starts_with('"') { DoubleQuotes } else { SingleQuotes });
        }
    }
}

fn tags(documentation: &str) -> Form {
    DOCUMENTATION_TAGS.iter().find(|(tag, _)| documentation.contains(tag)).map_or(Untagged, |found| found.1)
}
