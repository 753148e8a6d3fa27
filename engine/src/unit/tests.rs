use super::*;

fn parse(language: Language, text: &str) -> Vec<Unit> {
    units(&Syntax::parse(language, text).unwrap())
}

fn check(language: Language, text: &str, expected: &[&str]) {
    let describe = |unit: &Unit| format!("{} {:?}", unit.name.as_deref().unwrap_or("-"), unit.lines());
    assert_eq!(parse(language, text).iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn python_has_decorated_methods_and_statement_runs() {
    let text = "# Copyright A\nimport os\n\nclass Stock:\n    low = 3\n\n    @cached\n    def total(self):\n        return 1\n\nx = 1\ny = 2\n";
    check(Language::Python, text, &["- 4..=5", "total 7..=9", "- 11..=12"]);
}

#[test]
fn java_methods_keep_their_comments() {
    let text = "/* Licensed under MIT */\npackage a;\nclass Gauge {\n  int n;\n\n  /** Adds. */\n  void add() {\n    n++;\n  }\n}\n";
    check(Language::Java, text, &["- 3..=4", "add 6..=9"]);
}

#[test]
fn cpp_functions_are_found_through_namespaces_and_templates() {
    let text = "#include <a>\nnamespace n {\ntemplate <class T>\nT& Deck::front() {\n  return t;\n}\nstruct S {\n  int f() { return 1; }\n};\n}\n";
    check(Language::Cpp, text, &["- 2..=2", "Deck::front 3..=6", "- 7..=7", "f 8..=8"]);
}

#[test]
fn indent_author_tags_and_tables_are_cut_and_positions_survive() {
    let rows = "            1, 'a',\n".repeat(9);
    let text =
        format!("class A:\n    def f(self):\n        # Author: A\n        t = [\n{rows}        ]\n        return t\n");
    let unit = &parse(Language::Python, &text)[1];
    assert_eq!(unit.text, "def f(self):\n    t = [\n    return t\n");
    assert_eq!(unit.position(unit.text.find("return").unwrap()), Position { line: 15, column: 8 });
}

#[test]
fn short_neighbours_are_judged_together() {
    let text: String =
        (0..12).map(|n| format!("def scale_{n}(values):\n    return [v * {n} for v in values]\n\n")).collect();
    let grouped = judgeable(parse(Language::Python, &text), |_, _| false);
    assert_eq!(grouped.iter().map(|unit| (unit.kind, unit.lines())).collect::<Vec<_>>(), [(Kind::Group, 1..=23)]);
    assert_eq!(judgeable(parse(Language::Python, &text), |_, _| true), []);
}
