//! The languages byline reads. They differ only by their entry in `tables`.

mod tables;

use std::{
    fmt,
    path::Path,
    str::FromStr,
    sync::{LazyLock, OnceLock},
};

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Cpp,
    Java,
    Python,
}

/// What byline needs to know about one language. Node kinds are those of its tree-sitter grammar.
pub struct Table {
    /// The name in JSON, on the command line and in the Language Server Protocol.
    pub id: &'static str,
    pub title: &'static str,
    pub extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    pub line_comment: &'static str,
    /// Patterns over bytes for a comment or an import, which tell a file with no code without parsing it.
    pub not_code: &'static [&'static str],
    /// `#if` lines cut across the syntax, so they are hidden from the parser.
    pub preprocessor: bool,
    /// Node kinds by the part they play.
    pub roles: &'static [(Role, &'static [&'static str])],
    /// Where a name is introduced: the parent's kind and the name's field, or `""` for any field.
    pub declarations: &'static [(Declared, &'static [(&'static str, &'static str)])],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A unit of its own.
    Function,
    /// Holds units: a file, namespace or class.
    Container,
    /// Stands for the function or container inside it, as a decorator or template does.
    Wrapper,
    /// Says what the code uses, not how it is written.
    Import,
    Comment,
    /// One token, whatever the grammar finds inside it.
    String,
    Number,
    Name,
    Other,
}

/// What a name is introduced as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Variable,
    Function,
    Type,
}

/// A table resolved against its grammar's numeric ids, which are far quicker to compare than names.
pub struct Grammar {
    pub parser: tree_sitter::Language,
    kinds: Vec<String>,
    roles: Vec<Role>,
    declarations: Vec<Vec<(Option<u16>, Declared)>>,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Cpp, Self::Java, Self::Python];

    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        let matches = |language: &Self| language.table().extensions.iter().any(|e| extension.eq_ignore_ascii_case(e));
        Self::ALL.into_iter().find(matches)
    }

    pub fn table(self) -> &'static Table {
        [&tables::CPP, &tables::JAVA, &tables::PYTHON][self as usize]
    }

    /// Whether a file has more than comments and imports. It is read only as far as its first code.
    pub fn has_code(self, text: &str) -> bool {
        static WITHOUT_CODE: [OnceLock<Regex>; 3] = [const { OnceLock::new() }; 3];
        let pattern = || format!(r"(?-u)\A(?:\s|{})*\z", self.table().not_code.join("|"));
        let without_code = WITHOUT_CODE[self as usize].get_or_init(|| Regex::new(&pattern()).expect("valid patterns"));
        !without_code.is_match(text.as_bytes())
    }

    pub fn grammar(self) -> &'static Grammar {
        static GRAMMARS: LazyLock<[Grammar; 3]> = LazyLock::new(|| Language::ALL.map(|l| Grammar::new(l.table())));
        &GRAMMARS[self as usize]
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.table().title)
    }
}

impl FromStr for Language {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> anyhow::Result<Self> {
        let found = Self::ALL.into_iter().find(|language| language.table().id == id);
        found.ok_or_else(|| anyhow::anyhow!("unknown language {id:?}: expected cpp, java or python"))
    }
}

impl Grammar {
    fn new(table: &Table) -> Self {
        let parser = (table.grammar)();
        let (mut kinds, mut roles, mut declarations) = (Vec::new(), Vec::new(), Vec::new());
        for id in 0..parser.node_kind_count() as u16 {
            let kind = parser.node_kind_for_id(id).filter(|_| parser.node_kind_is_named(id)).unwrap_or_default();
            roles.push(table.roles.iter().find(|(_, kinds)| kinds.contains(&kind)).map_or(Role::Other, |row| row.0));
            let mut fields = Vec::new();
            for (declared, places) in table.declarations {
                for (_, field) in places.iter().filter(|(parent, _)| *parent == kind) {
                    fields.push((parser.field_id_for_name(field).map(u16::from), *declared));
                }
            }
            declarations.push(fields);
            kinds.push(kind.to_owned());
        }
        Self { parser, kinds, roles, declarations }
    }

    pub fn kind(&self, id: u16) -> &str {
        self.kinds.get(usize::from(id)).map_or("", String::as_str)
    }

    pub fn role(&self, node: tree_sitter::Node) -> Role {
        // What the parser could not place may still hold whole functions.
        self.roles.get(usize::from(node.kind_id())).copied().unwrap_or(Role::Container)
    }

    /// What a name declares under a node of kind `parent`. Finding its `field` is slow, so it is asked for last.
    pub fn declared(&self, parent: u16, field: impl Fn() -> Option<u16>) -> Option<Declared> {
        let places = self.declarations.get(usize::from(parent))?;
        places.iter().find(|(wanted, _)| wanted.is_none() || *wanted == field()).map(|place| place.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_name_only_what_their_grammars_have() {
        for language in Language::ALL {
            let (table, parser) = (language.table(), &language.grammar().parser);
            let places = || table.declarations.iter().flat_map(|row| row.1);
            for kind in table.roles.iter().flat_map(|row| row.1).chain(places().map(|place| &place.0)) {
                assert_ne!(parser.id_for_node_kind(kind, true), 0, "{language}: {kind}");
            }
            for (_, field) in places().filter(|place| !place.1.is_empty()) {
                assert!(parser.field_id_for_name(field).is_some(), "{language}: {field}");
            }
        }
    }

    #[test]
    fn code_is_told_from_comments_and_imports_wherever_it_stands() {
        let python = [
            "# Not \"\"\" yet\n",
            "\"\"\"A \"tool\" shed.\n\"\"\"\n",
            "from . import (\n    a,\n)  # é\n",
            "import b\n",
        ];
        let java = ["// Not /* yet\n", "/** A\n * shed. **/\n", "package a.b;", "import static a.B.*; // é\n"];
        let cpp = ["// Not /* yet\n", "/** A\n * shed. **/\n", "#pragma once\n", "# include <a.h> // é\n"];
        for (language, pieces, codes) in [
            (Language::Python, python, ["imported = 1\n", "import a; a.run()\n", "\"\"\"a\"\"\".upper()\n"]),
            (Language::Java, java, ["class A {}\n", "import a.B; class A {}\n", "/**/ class A {} /**/\n"]),
            (Language::Cpp, cpp, ["int a;\n", "#define A 1\n", "/**/ int a; /**/\n"]),
        ] {
            for at in 0..=pieces.len() {
                let (before, after) = (pieces[..at].concat(), pieces[at..].concat());
                assert!(!language.has_code(before.trim_end()), "{before}");
                for text in codes.map(|code| format!("{before}{code}{after}")) {
                    assert!(language.has_code(&text), "{text}");
                }
            }
        }
    }

    #[test]
    fn extensions_match_in_either_case() {
        assert_eq!(Language::of_path("a/Deck.H"), Some(Language::Cpp));
        assert_eq!(Language::of_path("stock.py.orig"), None);
    }
}
