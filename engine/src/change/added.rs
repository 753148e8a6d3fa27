//! The units that a change adds to one file.

use tree_sitter::Point;

use crate::{
    language::{Language, Role},
    syntax::Syntax,
    text,
    unit::{self, Kind, Unit},
};

/// With this share of its text new, a unit is judged whole.
const REWRITTEN_SHARE: f32 = 0.7;

/// A block runs on over this many old lines, as a diff often matches a stray brace or `return`.
const BRIDGED_LINES: usize = 2;

/// New or rewritten units, and long blocks added inside the others. `fresh` is from `Comparison::fresh_lines`.
pub fn added_units(syntax: &Syntax, fresh: &[bool]) -> Vec<Unit> {
    let old_lines = |end: u32, start: u32| (end..start - 1).filter(|&at| fresh.get(at as usize) != Some(&true)).count();
    unit::judgeable(added_pieces(syntax, fresh), |end, start| old_lines(end, start) > BRIDGED_LINES)
}

/// The same, before those too short to judge are joined or dropped.
pub fn added_pieces(syntax: &Syntax, fresh: &[bool]) -> Vec<Unit> {
    let is_fresh = |line: u32| fresh.get(line as usize - 1).is_some_and(|&fresh| fresh);
    let mut added = Vec::new();
    for unit in unit::units_where(syntax, |mut lines| lines.any(is_fresh)) {
        if fresh_share(&unit, is_fresh) >= REWRITTEN_SHARE {
            added.push(unit);
            continue;
        }
        let lines: Vec<usize> = (0..).zip(unit.numbered_lines()).filter(|(_, l)| is_fresh(l.0)).map(|l| l.0).collect();
        let runs = lines.chunk_by(|a, b| b - a <= BRIDGED_LINES + 1);
        added.extend(runs.filter_map(|run| unit.block(run[0]..run[run.len() - 1] + 1)).filter(|block| {
            block.is_long_enough() && fresh_share(block, is_fresh) >= REWRITTEN_SHARE && !is_prose(syntax, block)
        }));
    }
    added
}

/// Nearly the same units from parsing each run of fresh lines alone, at a cost that follows the size of the change
/// and not of the file. Fragments that do not parse are dropped, so this is for learning and never for judging.
pub fn hunk_units(language: Language, text: &str, fresh: &[bool]) -> Vec<Unit> {
    let lines: Vec<&str> = text::lines(text).collect();
    let numbers: Vec<usize> = (0..fresh.len()).filter(|&line| fresh[line]).collect();
    let mut units = Vec::new();
    for run in numbers.chunk_by(|a, b| b - a <= BRIDGED_LINES + 1) {
        let hunk = lines[run[0]..=run[run.len() - 1]].concat();
        if hunk.len() >= unit::MIN_CHARACTERS
            && let Ok(syntax) = Syntax::parse(language, hunk)
        {
            let sound = |unit: &Unit| unit.kind == Kind::Function || !syntax.root().has_error();
            units.extend(unit::of_file(&syntax).into_iter().filter(sound).map(|unit| unit.shifted(run[0] as i32)));
        }
    }
    units
}

fn fresh_share(unit: &Unit, is_fresh: impl Fn(u32) -> bool) -> f32 {
    let (mut fresh, mut all) = (0, 0);
    for (line, text) in unit.numbered_lines() {
        let bytes = text.trim_ascii().len();
        all += bytes;
        fresh += if is_fresh(line) { bytes } else { 0 };
    }
    fresh as f32 / all.max(1) as f32
}

/// Whether a block lies within one comment or docstring, where it would be misread as code.
fn is_prose(syntax: &Syntax, block: &Unit) -> bool {
    let point = |offset| {
        let position = block.position(offset);
        Point { row: position.line as usize - 1, column: position.column as usize }
    };
    let start = block.text.len() - block.text.trim_ascii_start().len();
    let node = syntax.root().descendant_for_point_range(point(start), point(block.text.trim_ascii_end().len()));
    let role = |node| syntax.language().grammar().role(node);
    let mut enclosing = node.into_iter().chain(node.and_then(|node| node.parent()));
    enclosing.any(|node| matches!(role(node), Role::Comment | Role::String))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{Comparison, Removed};

    fn body(word: &str) -> String {
        (0..8).map(|n| format!("    {word}_{n} = weigh({word}, '{word}', shelf_{n}, limit={n})\n")).collect()
    }

    fn function(word: &str) -> String {
        format!("def {word}(shelf):\n{}    return shelf\n\n", body(word))
    }

    fn check(old: &str, new: &str, expected: &[(Kind, u32, u32)]) {
        let comparison = Comparison::new(old, new);
        let fresh = comparison.fresh_lines(&Removed::of([&comparison]));
        let added = added_units(&Syntax::parse(Language::Python, new).unwrap(), &fresh);
        let place = |unit: &Unit| (unit.lines(), unit.text.clone());
        assert!(hunk_units(Language::Python, new, &fresh).iter().map(place).eq(added.iter().map(place)));
        assert_eq!(added.iter().map(|u| (u.kind, u.start_line(), u.end_line())).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_new_function_is_added() {
        check(&function("oats"), &(function("oats") + &function("rye")), &[(Kind::Function, 12, 21)]);
    }

    #[test]
    fn a_long_insertion_is_a_block() {
        let longer = function("oats").replace("    return", &(body("rye") + "    return"));
        check(&function("oats"), &longer, &[(Kind::Block, 10, 17)]);
    }

    #[test]
    fn moved_and_reformatted_code_is_not_added() {
        let old = function("oats") + &function("rye");
        check(&old, &(function("rye") + &function("oats")), &[]);
        check(&old, &old.replace('\'', "\"").replace(", ", ",\n        ").replace("    ", "\t"), &[]);
    }

    #[test]
    fn a_longer_docstring_is_not_code() {
        let with =
            |prose: &str| function("oats").replacen(":\n", &format!(":\n    \"\"\"Weighs.\n{prose}    \"\"\"\n"), 1);
        check(&with(""), &with(&"    It weighs each shelf in turn and then some more.\n".repeat(5)), &[]);
    }
}
