//! The marks around comments and Python's strings.

use byline_engine::language::Language;
use byline_engine::token::Class;

use super::Votes;
use crate::obfuscate::code::Code;

type Marks = (&'static str, &'static str);

/// Ways to write the same thing. Longer marks come first, as the shorter ones match them too.
const LONG_QUOTES: &[Marks] = &[("\"\"\"", "\"\"\""), ("'''", "'''")];
const QUOTES: &[Marks] = &[("\"", "\""), ("'", "'")];
const HASHES: &[Marks] = &[("# ", ""), ("#", "")];
const SLASHES: &[Marks] = &[("// ", ""), ("//", ""), ("/* ", " */"), ("/*", "*/")];

#[derive(Default)]
pub struct Markers(Votes<&'static [Marks], Marks>);

impl Markers {
    pub fn learn(&mut self, code: &Code) {
        for (family, marks, _) in (0..code.pieces.len()).filter_map(|index| unwrap(code, index)) {
            self.0.add(family, marks);
        }
    }

    pub fn apply(&self, code: &mut Code) {
        for index in 0..code.pieces.len() {
            if let Some((family, _, body)) = unwrap(code, index)
                && let Some((open, close)) = self.0.winner(&family)
            {
                code.pieces[index].text = format!("{open}{body}{close}").into();
            }
        }
    }
}

/// A piece's family of marks, its own marks and what they hold, if the others of the family could hold that too.
fn unwrap<'a>(code: &Code<'a>, index: usize) -> Option<(&'static [Marks], Marks, &'a str)> {
    let (piece, python) = (&code.pieces[index], code.language == Language::Python);
    let ends_line = code.pieces.get(index + 1).is_none_or(|next| next.starts_line());
    let families: &[&[Marks]] = match piece.token.class {
        Class::String if python => &[LONG_QUOTES, QUOTES],
        Class::Comment if python => &[HASHES],
        Class::Comment if ends_line && !piece.text.contains('\n') => &[SLASHES],
        _ => return None,
    };
    let (family, marks, body) = families.iter().find_map(|&family| {
        let inside =
            |marks: &Marks| Some((family, *marks, piece.token.text.strip_prefix(marks.0)?.strip_suffix(marks.1)?));
        family.iter().find_map(inside)
    })?;
    let free = match piece.token.class {
        Class::String => !body.contains(['"', '\'']),
        // Documentation comments, rules and shebangs go on with more punctuation.
        _ => body.starts_with(char::is_alphanumeric) && !body.contains("*/") && !body.ends_with('\\'),
    };
    free.then_some((family, marks, body))
}
