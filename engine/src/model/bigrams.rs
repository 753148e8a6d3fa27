//! Nested bigrams: parent and child pairs of a syntax tree, each carrying what lies below it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::language::Role;
use crate::syntax::{Step, Syntax};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bigrams {
    /// NB: names and literals count as they are written.
    Nested,
    /// VINB: all names are alike, as are all numbers and all strings, so renaming changes nothing.
    VariableIndependent,
}

/// Three hashes of one node, each of which sees further down.
#[derive(Clone, Copy)]
struct Subtree {
    kind: u64,
    /// The kind and the children's kinds.
    outline: u64,
    whole: u64,
}

/// A node whose children are being visited.
struct Open {
    subtree: Subtree,
    is_named: bool,
    is_comment: bool,
    /// Where its named children begin on the stack of finished ones.
    first_child: usize,
}

impl Bigrams {
    /// The hash of every occurrence, children before their parents. Comments and layout play no part.
    ///
    /// Each edge to a named node gives three bigrams: both whole subtrees, as the paper's text has it; the parent's
    /// kind with the child's subtree, as its figure has it; and the parent's kind with the child's outline, which
    /// recurs even when the subtrees are too large to. Hashes are built bottom-up, so time is linear in the tree.
    pub fn of(self, syntax: &Syntax) -> Vec<u64> {
        let grammar = syntax.language().grammar();
        let mut bigrams = Vec::with_capacity(syntax.text().len());
        let (mut open, mut finished): (Vec<Open>, Vec<Subtree>) = (Vec::new(), Vec::new());
        syntax.walk(|step| match step {
            Step::Enter(cursor) => {
                let node = cursor.node();
                let role = grammar.role(node);
                let is_word = matches!(role, Role::Name | Role::Number | Role::String);
                // A grammar has several kinds of number and of string, and rewriting one as another is no new style.
                let kind = xxh3_64(match role {
                    Role::Number => b"number",
                    Role::String => b"string",
                    _ => node.kind().as_bytes(),
                });
                let whole = match syntax.text().get(node.byte_range()) {
                    Some(word) if is_word && self == Bigrams::Nested => xxh3_64_with_seed(word.as_bytes(), kind),
                    _ => kind,
                };
                // Line continuations are layout, which the grammars treat as they do comments.
                let is_comment = role == Role::Comment || (node.is_extra() && !node.is_error());
                let subtree = Subtree { kind, outline: kind, whole };
                open.push(Open { subtree, is_named: node.is_named(), is_comment, first_child: finished.len() });
                !is_word && !is_comment
            }
            Step::Leave => {
                let Some(node) = open.pop() else { return false };
                // The root is left out, as in the paper: it says what the file holds, not how it is written.
                let Some(parent) = open.last_mut().filter(|_| !node.is_comment) else { return false };
                let Subtree { kind, outline, whole } = node.subtree;
                for child in finished.drain(node.first_child..) {
                    bigrams.extend([
                        join(join(1, whole), child.whole),
                        join(join(2, kind), child.whole),
                        join(join(3, kind), child.outline),
                    ]);
                }
                parent.subtree.outline = join(parent.subtree.outline, kind);
                parent.subtree.whole = join(parent.subtree.whole, whole);
                if node.is_named {
                    finished.push(Subtree { kind, outline, whole });
                }
                false
            }
        });
        bigrams
    }
}

/// Model files hold these hashes, so this must never change.
fn join(first: u64, second: u64) -> u64 {
    xxh3_64_with_seed(&second.to_le_bytes(), first)
}

impl fmt::Display for Bigrams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Bigrams::Nested => "nb",
            Bigrams::VariableIndependent => "vinb",
        })
    }
}

impl FromStr for Bigrams {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Bigrams> {
        let found = [Bigrams::Nested, Bigrams::VariableIndependent].into_iter().find(|kind| kind.to_string() == name);
        found.ok_or_else(|| anyhow::anyhow!("unknown bigrams {name:?}: expected nb or vinb"))
    }
}
