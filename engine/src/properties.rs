//! What must hold of positions, diffs and fingerprints for any source, tried on seeded changes to the fixtures.

use rand::prelude::*;

use crate::{
    change::{Comparison, Removed},
    copy::{self, Code, Reading, Tokens},
    finding::{Rule, fingerprint},
    fuzz,
    language::Language,
    syntax::Syntax,
    text,
    token::{self, Class},
    unit,
};

const SOURCES: [(Language, &str); 3] = [
    (Language::Python, include_str!("../../tests/fixtures/orchard/pruning.py")),
    (Language::Java, include_str!("../../tests/fixtures/orchard/Press.java")),
    (Language::Cpp, include_str!("../../tests/fixtures/orchard/frost.cpp")),
];

const KEYSTROKES: [&str; 12] =
    ["(", "}", "\"\"\"", "/*", "\n", "\r", "\t", "\u{c}", "é🍎", "\\\n", "\n#if A\n", "\n#else\n"];

fn edited(rng: &mut StdRng, source: &str) -> String {
    text::normalise(&String::from_utf8_lossy(&fuzz::mutate(rng, source.as_bytes(), &KEYSTROKES)))
}

#[test]
fn after_edits_the_units_are_a_fresh_parses_and_each_character_is_where_they_say() {
    fuzz::run(300, |rng| {
        let &(language, source) = SOURCES.choose(rng).unwrap();
        let mut syntax = Syntax::parse(language, source).unwrap();
        for _ in 0..rng.random_range(1..4) {
            syntax.update(edited(rng, syntax.text())).unwrap();
        }
        let units = unit::units(&syntax);
        assert_eq!(units, unit::units(&Syntax::parse(language, syntax.text()).unwrap()), "{}", syntax.text());
        let lines: Vec<&str> = syntax.text().lines().collect();
        for unit in units.iter().chain(&unit::of_file(&syntax)) {
            for (offset, character) in unit.text.char_indices().filter(|(_, character)| *character != '\n') {
                let place = unit.position(offset);
                let there = lines[place.line as usize - 1].get(place.column as usize..);
                assert!(there.is_some_and(|there| there.starts_with(character)), "{place:?} in\n{}", syntax.text());
            }
        }
        !syntax.root().has_error()
    });
}

#[test]
fn the_old_lines_less_those_removed_are_the_new_less_those_added() {
    fuzz::run(1_000, |rng| {
        let source = SOURCES.choose(rng).unwrap().1.repeat(rng.random_range(1..4));
        let (old, new) = (edited(rng, &source), edited(rng, &source));
        let comparison = Comparison::new(&old, &new);
        let mut before: Vec<_> = old.lines().map(str::trim_ascii).chain(comparison.added_lines()).collect();
        let mut after: Vec<_> = new.lines().map(str::trim_ascii).chain(comparison.removed_lines()).collect();
        before.sort_unstable();
        after.sort_unstable();
        assert_eq!(before, after);
        let fresh = comparison.fresh_lines(&Removed::of([&comparison]));
        let fresh = fresh.iter().filter(|&&fresh| fresh).count();
        assert!(fresh <= comparison.added_lines().count());
        fresh > 0
    });
}

#[test]
fn only_written_lines_are_fresh_however_the_rest_is_moved_and_indented() {
    let mut rng = StdRng::seed_from_u64(0);
    for _ in 0..300 {
        let mut line = || format!("v{} = f{}(a{}, b)\n", rng.random::<u32>(), rng.random::<u32>(), rng.random::<u32>());
        let mut lines: Vec<(String, bool)> = (0..60).map(|at| (line(), at >= 50)).collect();
        let old: String = lines[..50].iter().map(|line| line.0.as_str()).collect();
        lines[rng.random_range(0..50)..].shuffle(&mut rng);
        let new: String = lines.iter().map(|line| " ".repeat(rng.random_range(0..9)) + &line.0).collect();
        let comparison = Comparison::new(&old, &new);
        let written: Vec<bool> = lines.iter().map(|line| line.1).collect();
        assert_eq!(comparison.fresh_lines(&Removed::of([&comparison])), written, "{old}\n{new}");
    }
}

/// `text` with each token as `rewrite` gives it.
fn rewritten(language: Language, text: &str, mut rewrite: impl FnMut(Class, &str) -> String) -> String {
    let (syntax, mut result) = (Syntax::parse(language, text).unwrap(), text.to_owned());
    for token in token::tokens(&syntax).iter().rev() {
        result.replace_range(token.range(), &rewrite(token.class, token.text));
    }
    result
}

#[test]
fn fingerprints_outlast_spacing_and_those_of_shape_outlast_renaming() {
    let prints = |language, text: &str, wanted: fn(Reading) -> bool| {
        let syntax = Syntax::parse(language, text).unwrap();
        let units = unit::units(&syntax);
        let prints = copy::prints(&Code::without_accessors(&Tokens::around(&syntax, &units), &units));
        prints.into_iter().filter(|print| wanted(print.reading)).collect::<Vec<_>>()
    };
    let mut rng = StdRng::seed_from_u64(0);
    for &(language, source) in SOURCES.iter().cycle().take(90) {
        let spaced = rewritten(language, source, |_, token| token.to_owned() + &" ".repeat(rng.random_range(0..3)));
        assert_eq!(prints(language, &spaced, |_| true), prints(language, source, |_| true), "{spaced}");
        let suffix = format!("_{}", rng.random::<u16>());
        let renamed = rewritten(language, source, |class, token| match class {
            Class::Name => token.to_owned() + &suffix,
            _ => token.into(),
        });
        let shapes = |text| prints(language, text, |reading| reading == Reading::Shape);
        assert!(!shapes(source).is_empty() && shapes(&renamed) == shapes(source), "{renamed}");

        // A finding's own fingerprint, which baselines store.
        let of = |text| fingerprint(Rule::CopiedCode, text);
        assert!(of(&spaced) == of(source) && of(&renamed) != of(source));
    }
}
