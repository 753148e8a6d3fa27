//! Gives new names to what the code itself declares. Names from libraries stay.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use byline_engine::language::{Declared, Language};
use byline_engine::token::Class;
use rand::distr::Alphabetic;
use rand::prelude::*;
use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Piece};

/// Long enough that a random name is almost never a keyword or a name in use.
const RANDOM_LENGTH: RangeInclusive<usize> = 6..=10;
/// Names that the language or its standard library looks for.
const KEPT: &[&str] =
    &["main", "self", "cls", "_", "toString", "equals", "hashCode", "compareTo", "compare", "run", "close", "iterator"];
/// Declarations that the engine's tables leave out, by the kind of the name's parent.
const ALSO_DECLARING: &[&str] = &[
    "preproc_def",
    "preproc_function_def",
    "preproc_params",
    "namespace_definition",
    "enumerator",
    "enum_constant",
    "type_parameter",
    "type_parameter_declaration",
];
const CLASS_BODIES: &[&str] = &["class_body", "interface_body", "enum_body", "field_declaration_list"];
/// Where `->` does not select a member.
const OTHER_ARROWS: &[&str] = &["lambda_expression", "switch_rule", "function_definition", "trailing_return_type"];
const IMPORTS: &[&str] = &["dotted_name", "aliased_import"];

/// The expression of a replacement field in a Python f-string, and a name in it that is not an attribute.
static FIELD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\{\{|\{[^{}:!'"]*"#).expect("a valid pattern"));
static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\.?)(\w+)").expect("a valid pattern"));

pub fn to_random_letters(code: &mut Code, rng: &mut StdRng) {
    let declarations = Declarations::find(code);
    let mut random_name = || {
        let length = rng.random_range(RANDOM_LENGTH);
        (&mut *rng).sample_iter(Alphabetic).take(length).map(char::from).collect()
    };
    let names = declarations.to_rename.iter().map(|&name| (name, random_name())).collect();
    declarations.rename(code, &names);
}

/// Each name gets one of the same shape (`Type`, `CONSTANT`, `other`) while there are any, and none is given twice.
pub fn to_names(code: &mut Code, names: &[String], rng: &mut StdRng) -> Option<()> {
    let declarations = Declarations::find(code);
    let parser = &code.language.grammar().parser;
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || c == '_')
            && parser.id_for_node_kind(name, false) == 0
    };
    let mut usable: Vec<&str> =
        names.iter().map(String::as_str).filter(|name| is_name(name) && !is_kept(name)).collect();
    usable.shuffle(rng);
    let mut taken: FxHashSet<String> = code.pieces.iter().map(|piece| piece.text.to_string()).collect();
    let mut chosen = FxHashMap::default();
    for &old in &declarations.to_rename {
        let free = || usable.iter().copied().filter(|name| !taken.contains(*name));
        let new = match free().find(|new| shape(new) == shape(old)).or_else(|| free().next()) {
            Some(name) => name.to_owned(),
            None => {
                let stem = usable.choose(rng)?;
                (2..).map(|number| format!("{stem}{number}")).find(|name| !taken.contains(name))?
            }
        };
        taken.insert(new.clone());
        chosen.insert(old, new);
    }
    declarations.rename(code, &chosen);
    Some(())
}

fn shape(name: &str) -> (bool, bool) {
    (name.starts_with(char::is_uppercase), name.contains(char::is_lowercase))
}

fn is_kept(name: &str) -> bool {
    KEPT.contains(&name) || name.starts_with("__")
}

#[derive(Default)]
struct Declarations<'a> {
    all: FxHashSet<&'a str>,
    /// In order of first appearance.
    to_rename: Vec<&'a str>,
    /// Fields and methods. Only they are renamed after a dot, so a variable `length` leaves `array.length` alone.
    members: FxHashSet<&'a str>,
}

impl<'a> Declarations<'a> {
    fn find(code: &Code<'a>) -> Declarations<'a> {
        // `#define int long long` declares a keyword, and an imported name may be assigned to as well.
        let foreign = code.pieces.iter().filter(|piece| piece.is(Class::Keyword) || IMPORTS.contains(&piece.parent));
        let foreign: FxHashSet<&str> = foreign.map(|piece| piece.token.text).collect();
        let mut found = Declarations::default();
        for (index, bracket) in names_with_brackets(&code.pieces) {
            let (piece, text) = (&code.pieces[index], |offset| neighbour(&code.pieces, index, offset));
            let python = code.language == Language::Python;
            let attribute = python && (text(-2), text(-1), text(1)) == ("self", ".", "=");
            let method =
                python && piece.token.declares == Some(Declared::Function) && matches!(text(2), "self" | "cls");
            if piece.token.declares.is_none() && !attribute && !ALSO_DECLARING.contains(&piece.parent) {
                continue;
            }
            let name = piece.token.text;
            if attribute || method || bracket.is_some_and(|bracket| CLASS_BODIES.contains(&code.pieces[bracket].parent))
            {
                found.members.insert(name);
            }
            if found.all.insert(name) && !is_kept(name) && !foreign.contains(name) {
                found.to_rename.push(name);
            }
        }
        found
    }

    fn rename(&self, code: &mut Code<'a>, names: &FxHashMap<&str, String>) {
        for (index, bracket) in names_with_brackets(&code.pieces) {
            if let Some(name) = names.get(code.pieces[index].token.text)
                && self.is_own(&code.pieces, index, bracket)
            {
                code.pieces[index].text = name.clone().into();
            }
        }
        let formatted = |piece: &&mut Piece| {
            piece.is(Class::String) && piece.text.split(['"', '\'']).next().is_some_and(|p| p.contains(['f', 'F']))
        };
        for piece in code.pieces.iter_mut().filter(formatted) {
            let rename_name = |found: &Captures| match names.get(&found[2]) {
                Some(name) if found[1].is_empty() || self.members.contains(&found[2]) => format!("{}{name}", &found[1]),
                _ => found[0].to_owned(),
            };
            let rename_field = |field: &Captures| NAME.replace_all(&field[0], rename_name).into_owned();
            piece.text = FIELD.replace_all(&piece.text, rename_field).into_owned().into();
        }
    }

    /// Whether this use of a declared spelling refers to the code's own declaration.
    fn is_own(&self, pieces: &[Piece], index: usize, bracket: Option<usize>) -> bool {
        let (piece, text) = (&pieces[index], |offset| neighbour(pieces, index, offset));
        if piece.parent == "keyword_argument" && text(1) == "=" {
            return bracket.is_some_and(|bracket| self.all.contains(neighbour(pieces, bracket, -1)));
        }
        if !matches!(text(-1), "." | "->" | "::") || OTHER_ARROWS.contains(&pieces[index - 1].parent) {
            return true;
        }
        let of_library = index >= 2 && pieces[index - 2].is(Class::Name) && !self.all.contains(text(-2));
        !of_library && (text(-1) == "::" || self.members.contains(piece.token.text))
    }
}

/// The original text of the piece at an offset from another.
fn neighbour<'a>(pieces: &[Piece<'a>], index: usize, offset: isize) -> &'a str {
    index.checked_add_signed(offset).and_then(|index| pieces.get(index)).map_or("", |piece| piece.token.text)
}

/// The index of each name, with that of the innermost bracket around it.
fn names_with_brackets(pieces: &[Piece]) -> Vec<(usize, Option<usize>)> {
    let (mut open, mut names) = (Vec::new(), Vec::new());
    for (index, piece) in pieces.iter().enumerate() {
        if piece.opens() {
            open.push(index);
        } else if piece.closes() {
            open.pop();
        } else if piece.is(Class::Name) {
            names.push((index, open.last().copied()));
        }
    }
    names
}
