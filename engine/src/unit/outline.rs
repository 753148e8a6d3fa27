//! Finds where a file's units lie, without looking inside functions.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;
use tree_sitter::Node;

use super::Kind;
use crate::{
    language::{Grammar, Role},
    syntax::{Step, Syntax},
};

/// A run of statements is cut at about the length of the longest training crops.
const MAX_RUN_BYTES: usize = 3_000;

/// Wrappers nest two or three deep in real code, as in a member template of a class template.
const MAX_WRAPPERS: usize = 4;

static LICENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i-u)copyright|spdx-license|licensed (?:under|to)|general public license|all rights reserved|hereby granted",
    )
    .expect("a valid pattern")
});

pub struct Item {
    pub kind: Kind,
    pub bytes: Range<usize>,
    /// Counted from 0, as tree-sitter does.
    pub first_row: usize,
    /// A function's name and its row.
    pub name: Option<(Range<usize>, usize)>,
}

struct Outline<'a> {
    text: &'a str,
    items: Vec<Item>,
    run: Option<Item>,
    /// Comments with no blank line between them, which belong to whatever comes straight after.
    comments: Option<Item>,
}

pub fn outline(syntax: &Syntax) -> Vec<Item> {
    let grammar = syntax.language().grammar();
    let mut outline = Outline { text: syntax.text(), items: Vec::new(), run: None, comments: None };
    syntax.walk(|step| {
        let Step::Enter(cursor) = step else { return false };
        let node = cursor.node();
        match unwrapped(grammar, node) {
            (Role::Container, _) if node.child_count() > 0 => return true,
            (Role::Function, function) => outline.function(node, name(grammar, function)),
            (Role::Import, _) => outline.import(),
            (Role::Comment, _) => outline.comment(node),
            _ => outline.statement(node),
        }
        false
    });
    outline.items.extend(outline.run);
    outline.items
}

/// The role that a node plays, and the node inside its wrappers that decides it.
fn unwrapped<'tree>(grammar: &Grammar, mut node: Node<'tree>) -> (Role, Node<'tree>) {
    for _ in 0..MAX_WRAPPERS {
        if grammar.role(node) != Role::Wrapper {
            return (grammar.role(node), node);
        }
        let decides = |child: &Node| matches!(grammar.role(*child), Role::Function | Role::Container | Role::Wrapper);
        let Some(inner) = node.named_children(&mut node.walk()).find(decides) else { break };
        node = inner;
    }
    (Role::Other, node)
}

fn name<'tree>(grammar: &Grammar, mut node: Node<'tree>) -> Option<Node<'tree>> {
    if let Some(name) = node.child_by_field_name("name") {
        return Some(name);
    }
    // C++ nests the name in declarators. That of a reference holds the next one in no field.
    node = node.child_by_field_name("declarator")?;
    while node.kind().ends_with("declarator") && grammar.role(node) != Role::Name {
        node = node.child_by_field_name("declarator").or_else(|| node.named_child(0))?;
    }
    Some(node)
}

fn item(kind: Kind, node: Node) -> Item {
    Item { kind, bytes: node.byte_range(), first_row: node.start_position().row, name: None }
}

impl Outline<'_> {
    fn function(&mut self, node: Node, name: Option<Node>) {
        let name = name.map(|name| (name.byte_range(), name.start_position().row));
        let function = self.with_comments(Item { name, ..item(Kind::Function, node) });
        self.items.extend(self.run.take());
        self.items.push(function);
    }

    fn import(&mut self) {
        self.comments = None;
        self.items.extend(self.run.take());
    }

    fn comment(&mut self, node: Node) {
        let before = self.text.as_bytes()[..node.start_byte()].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t'));
        if before.is_some_and(|&byte| byte != b'\n') {
            return;
        }
        if self.comments.as_ref().is_some_and(|comments| self.adjoins(comments, node.start_byte())) {
            self.comments.as_mut().expect("just seen").bytes.end = node.end_byte();
        } else {
            self.take_comments();
            self.comments = Some(item(Kind::Statements, node));
        }
    }

    fn statement(&mut self, node: Node) {
        let text = self.text.get(node.byte_range()).unwrap_or_default();
        let closes = matches!(text, "" | "}" | ";");
        let licence_docstring = text.starts_with(['"', '\'']) && LICENCE.is_match(text);
        if licence_docstring {
            return self.import();
        }
        let statement = self.with_comments(item(Kind::Statements, node));
        match &mut self.run {
            Some(run) if closes || run.bytes.len() < MAX_RUN_BYTES => run.bytes.end = statement.bytes.end,
            _ if closes => {}
            _ => self.items.extend(self.run.replace(statement)),
        }
    }

    fn with_comments(&mut self, item: Item) -> Item {
        match self.take_comments().filter(|comments| self.adjoins(comments, item.bytes.start)) {
            Some(comments) => {
                Item { bytes: comments.bytes.start..item.bytes.end, first_row: comments.first_row, ..item }
            }
            None => item,
        }
    }

    /// The waiting comments, unless they are a licence, which also ends the run so as to stay out of it.
    fn take_comments(&mut self) -> Option<Item> {
        let comments = self.comments.take()?;
        if LICENCE.is_match(self.text.get(comments.bytes.clone())?) {
            self.items.extend(self.run.take());
            return None;
        }
        Some(comments)
    }

    fn adjoins(&self, earlier: &Item, start: usize) -> bool {
        let gap = self.text.as_bytes().get(earlier.bytes.end..start).unwrap_or_default();
        memchr::memchr_iter(b'\n', gap).nth(1).is_none()
    }
}
