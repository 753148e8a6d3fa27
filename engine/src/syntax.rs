//! Text to a syntax tree, afresh or after an edit. Broken source is ordinary input.

use std::{
    borrow::Cow,
    cell::RefCell,
    ops::ControlFlow,
    sync::{Mutex, Once, PoisonError},
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
use tree_sitter::{Allocator, InputEdit, Node, ParseOptions, Parser, Point, Tree, TreeCursor};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{language::Language, limits, skip::Skip};

/// At several megabytes a second, ordinary source of the largest size allowed parses well within this.
///
/// It is the thread's CPU time, so a busy or suspended machine skips no more files than an idle one. Counting the
/// parser's steps would not do: slow texts take no more steps than large real ones, but each step looks far ahead or back.
pub const MAX_PARSE_TIME: Duration = Duration::from_secs(5);

/// Error recovery depends on the tree it starts from. Up to this size, parsing broken source again
/// from nothing still fits between keystrokes; past it, that waits for `Syntax::settle`.
pub const MAX_REPARSE_BYTES: usize = 48 << 10;

/// Normalised text with its tree.
#[derive(Clone)]
pub struct Syntax {
    language: Language,
    text: String,
    tree: Tree,
    settled: bool,
}

/// One step of `Syntax::walk`.
pub enum Step<'a, 'tree> {
    /// The cursor is on a node whose children come next, if the visitor returns true.
    Enter(&'a TreeCursor<'tree>),
    Leave,
}

impl Syntax {
    /// `text` must come from `text::decode` or `text::normalise`.
    pub fn parse(language: Language, text: impl Into<String>) -> Result<Self, Skip> {
        let text = text.into();
        let tree = parse(language, &parser_input(language, &text), None)?;
        Ok(Self { language, text, tree, settled: true })
    }

    /// Moves to a new version of the text, parsing only around what changed.
    pub fn update(&mut self, text: String) -> Result<(), Skip> {
        let input = parser_input(self.language, &text);
        let mut tree = self.tree.clone();
        tree.edit(&edit_between(&parser_input(self.language, &self.text), &input));
        let tree = parse(self.language, &input, Some(&tree))?;
        *self = Self { language: self.language, settled: !tree.root_node().has_error(), text, tree };
        if self.text.len() <= MAX_REPARSE_BYTES {
            self.settle()?;
        }
        Ok(())
    }

    /// Makes the tree the one that a fresh parse gives. Says whether there was anything to do.
    pub fn settle(&mut self) -> Result<bool, Skip> {
        if self.settled {
            return Ok(false);
        }
        *self = Self::parse(self.language, self.text.as_str())?;
        Ok(true)
    }

    /// Whether the tree is the one that a fresh parse gives.
    pub fn is_settled(&self) -> bool {
        self.settled
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// Visits nodes in source order, with a `Leave` for every `Enter`. It does not recurse, since
    /// trees can be tens of thousands of nodes deep.
    pub fn walk<'tree>(&'tree self, mut visit: impl FnMut(Step<'_, 'tree>) -> bool) {
        let mut cursor = self.tree.walk();
        loop {
            if visit(Step::Enter(&cursor)) && cursor.goto_first_child() {
                continue;
            }
            loop {
                visit(Step::Leave);
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

fn parse(language: Language, input: &[u8], old: Option<&Tree>) -> Result<Tree, Skip> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(new_parser()));
    // One run may parse a file to learn from it, to judge it and to show it, and should wait for it only once.
    static TOO_SLOW: Mutex<Vec<u64>> = Mutex::new(Vec::new());
    let too_slow = || TOO_SLOW.lock().unwrap_or_else(PoisonError::into_inner);
    let key = xxh3_64_with_seed(input, language as u64);
    limits::check(input)?;
    if too_slow().contains(&key) {
        return Err(Skip::TooSlowToParse);
    }
    let (started, worked) = (Instant::now(), ThreadTime::now());
    let mut in_time = |_: &_| {
        // The clock is never behind CPU time, and takes no system call to read.
        let is_late = started.elapsed() >= MAX_PARSE_TIME && worked.elapsed() >= MAX_PARSE_TIME;
        if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        // This also discards what an abandoned parse left behind.
        parser.set_language(&language.grammar().parser).expect("grammars are built for this tree-sitter");
        let options = ParseOptions::new().progress_callback(&mut in_time);
        let mut read = |offset: usize, _| input.get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, old, Some(options))
    });
    too_slow().extend(tree.is_none().then_some(key));
    tree.ok_or(Skip::TooSlowToParse)
}

/// Parsing allocates for every node, and spent an eighth of its time in the system's allocator.
fn new_parser() -> Parser {
    use libmimalloc_sys::{mi_free as free, mi_malloc as malloc, mi_realloc as realloc, mi_zalloc};
    unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut std::ffi::c_void {
        // SAFETY: any size may be asked for.
        unsafe { mi_zalloc(count.saturating_mul(size)) }
    }
    static ALLOCATOR: Once = Once::new();
    // SAFETY: every parser is made here, so tree-sitter has allocated nothing yet and no thread is inside it.
    ALLOCATOR.call_once(|| unsafe { tree_sitter::set_allocator(Some(Allocator { malloc, calloc, realloc, free })) });
    Parser::new()
}

/// The text with conditional directives turned to spaces. Where a branch leaves a brace open, the
/// other branches go too, as they open the same block again.
fn parser_input(language: Language, text: &str) -> Cow<'_, [u8]> {
    if !language.table().preprocessor || !text.contains('#') {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut input = text.as_bytes().to_vec();
    let mut branch_starts = Vec::new();
    let (mut braces, mut hidden_below, mut continued) = (0isize, None, false);
    for line in input.split_mut(|&byte| byte == b'\n') {
        let directive = line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let hide = match directive {
            Some([b'i', b'f', ..]) => {
                branch_starts.push(braces);
                true
            }
            Some([b'e', b'l', ..]) => {
                if hidden_below.is_none() && branch_starts.last().is_some_and(|&start| start != braces) {
                    hidden_below = Some(branch_starts.len());
                }
                true
            }
            Some([b'e', b'n', b'd', b'i', b'f', ..]) => {
                hidden_below = hidden_below.filter(|&depth| depth != branch_starts.len());
                branch_starts.pop();
                true
            }
            _ => continued || hidden_below.is_some(),
        };
        continued = hide && line.ends_with(b"\\");
        if hide {
            line.fill(b' ');
        } else if !branch_starts.is_empty() {
            braces += line.iter().map(|&byte| isize::from(byte == b'{') - isize::from(byte == b'}')).sum::<isize>();
        }
    }
    Cow::Owned(input)
}

/// How many bytes two texts share at their start, and then at their end.
pub fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

fn edit_between(old: &[u8], new: &[u8]) -> InputEdit {
    let (start, kept) = shared_ends(old, new);
    let point = |before: &[u8]| Point {
        row: memchr::memchr_iter(b'\n', before).count(),
        column: before.len() - memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1),
    };
    let (old_end, new_end) = (old.len() - kept, new.len() - kept);
    InputEdit {
        start_byte: start,
        old_end_byte: old_end,
        new_end_byte: new_end,
        start_position: point(&old[..start]),
        old_end_position: point(&old[..old_end]),
        new_end_position: point(&new[..new_end]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_that_open_one_function_twice_parse() {
        let text = "#if WIDE\nlong sum() {\n#else\nint sum() {\n#endif\n    return 0;\n}\n";
        assert!(!Syntax::parse(Language::Cpp, text).unwrap().root().has_error());
    }

    #[test]
    fn deep_nesting_is_walked_without_recursion() {
        let text = format!("x = {}1{}\n", "(".repeat(limits::MAX_NESTING), ")".repeat(limits::MAX_NESTING));
        let (mut depth, mut deepest) = (0isize, 0);
        Syntax::parse(Language::Python, text).unwrap().walk(|step| {
            depth += if matches!(step, Step::Enter(_)) { 1 } else { -1 };
            deepest = deepest.max(depth);
            true
        });
        assert_eq!(depth, 0);
        assert!(deepest > limits::MAX_NESTING as isize);
    }
}
