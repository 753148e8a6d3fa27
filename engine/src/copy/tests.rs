use rand::prelude::*;

use super::*;
use crate::{language::Language, syntax::Syntax, unit};

const PRUNING: &str = include_str!("../../../tests/fixtures/orchard/pruning.py");
const PRESS: &str = include_str!("../../../tests/fixtures/orchard/Press.java");
const FROST: &str = include_str!("../../../tests/fixtures/orchard/frost.cpp");

fn code(language: Language, text: &str) -> Code {
    let syntax = Syntax::parse(language, text).unwrap();
    let units = unit::units(&syntax);
    Code::without_accessors(&Tokens::around(&syntax, &units), &units)
}

/// The names of the units of `text` that are copies of something in `source`, with `-` for statements.
#[track_caller]
fn check(language: Language, source: &str, text: &str, expected: &[&str]) {
    let (source, syntax) = (code(language, source).symbols, Syntax::parse(language, text).unwrap());
    let copied = unit::units(&syntax).into_iter().filter(|unit| {
        let suspect = Suspect::new(&Tokens::around(&syntax, [unit]), unit);
        suspect.align(&source, 0..source.len(), &[]).is_some_and(|evidence| suspect.is_copy(&evidence, 0))
    });
    assert_eq!(copied.map(|unit| unit.name.unwrap_or("-".into())).collect::<Vec<_>>(), expected);
}

fn replaced(text: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))
}

#[test]
fn renaming_and_reformatting_hide_nothing() {
    let changes = [("( ", "("), (" )", ")"), ("backlog", "todo"), ("crew", "g"), ("dayNo", "d"), ("Oldest wood", "")];
    let text = replaced(PRUNING, &changes).replace("planPruningRounds", "plan").replace("    ", "\t");
    check(Language::Python, PRUNING, &text, &["plan", "estimateCanopyLoss"]);
    let changes = [("continue;", "{ continue; }"), ("const ", ""), ("probe", "p"), ("int", "long"), ("margin", "m")];
    check(Language::Cpp, FROST, &replaced(FROST, &changes), &["Heaters::light"]);
}

#[test]
fn small_insertions_and_swapped_statements_hide_nothing() {
    let changes = [
        ("            litres += juice;\n", ""),
        ("(keeperOfTheKey);\n", "(keeperOfTheKey);\n            litres += juice;\n"),
        ("double acid = 0;", "double acid = 0;\n        logger.debug(\"blending\");"),
        ("break;", "full = true;\n break;"),
    ];
    check(Language::Java, PRESS, &replaced(PRESS, &changes), &["blend"]);
}

#[test]
fn headers_imports_accessors_and_tables_never_match() {
    let header = format!("/* Copyright Author A.\n{} */\n", " * Use it for apples, quinces or medlars.\n".repeat(9));
    let imports: String = (0..20).map(|n| format!("import orchard.part{n}.Tool{n};\n")).collect();
    let accessor = |n| {
        format!(
            "  int getRung{n}() {{\n    return rung{n};\n  }}\n  void setRung{n}(int rung) {{\n    rung{n} = rung;\n  }}\n"
        )
    };
    let rows: String = (0..30).map(|n| format!("    new Pair(\"variety {n}\", {}),\n", n * 37)).collect();
    let numbers: String = (0..30).map(|n| format!("    {}, {}, {},\n", n * 91, n * 17, n * 53)).collect();
    let accessors: String = (0..12).map(accessor).collect();
    let text = format!(
        "{header}{imports}class Ladder {{\n  Pair[] a = {{\n{rows}  }};\n{accessors}  int[] b = {{\n{numbers}  }};\n}}\n"
    );
    check(Language::Java, &text, &text, &[]);
}

#[test]
fn idioms_never_match() {
    let equals = "class A {\n@Override\npublic boolean equals(Object o) {\n if (this == o) {\n return true;\n }\n if (o == null || getClass() != o.getClass()) {\n return false;\n }\n A that = (A) o;\n return Objects.equals(name, that.name) && Objects.equals(id, that.id);\n}\n}\n";
    check(Language::Java, equals, equals, &[]);
    let next = "class A {\nString next() {\n while (st == null || !st.hasMoreElements()) {\n try {\n st = new StringTokenizer(br.readLine());\n } catch (IOException e) {\n e.printStackTrace();\n }\n }\n return st.nextToken();\n}\n}\n";
    check(Language::Java, next, next, &[]);
}

#[test]
fn unrelated_code_does_not_match() {
    check(Language::Python, PRUNING, include_str!("../../../examples/toolshed/loans.py"), &[]);
}

fn random_code(rng: &mut StdRng, symbols: usize) -> Vec<Symbol> {
    let pool = code(Language::Python, PRUNING).symbols;
    (0..symbols).map(|_| *pool.choose(rng).unwrap()).collect()
}

#[test]
fn a_shared_run_always_shares_a_print_and_is_tiled() {
    let mut rng = StdRng::seed_from_u64(0);
    let length = Reading::Shape.length() + prints::WINDOW - 1;
    for _ in 0..300 {
        let run = random_code(&mut rng, length);
        let [a, b] = [(); 2].map(|()| {
            let [before, after] = [(); 2].map(|()| rng.random_range(0..60));
            let symbols = [random_code(&mut rng, before), run.clone(), random_code(&mut rng, after)].concat();
            Code { language: Language::Python, lines: vec![1; symbols.len()], symbols, words: Vec::new() }
        });
        assert!(prints(&a).iter().any(|print| prints(&b).iter().any(|other| other.hash == print.hash)));

        let tiles = tiles(&a.symbols, &b.symbols);
        let shapes = |run: &[Symbol]| run.iter().map(|symbol| symbol.shape()).collect::<Vec<_>>();
        assert!(tiles.iter().all(|tile| shapes(&a.symbols[tile.in_a()]) == shapes(&b.symbols[tile.in_b()])));
        assert!(tiles.iter().any(|tile| tile.length >= length));
        let mut used: Vec<usize> = tiles.iter().flat_map(Tile::in_b).collect();
        used.sort_unstable();
        assert!(used.is_sorted_by(|a, b| a < b) && tiles.is_sorted_by(|a, b| a.in_a().end <= b.a));
    }
}

#[test]
fn endless_repetition_is_tiled_within_its_budget() {
    let symbols = code(Language::Python, &format!("def f():\n{}", "    a(b)\n".repeat(30_000))).symbols;
    assert_eq!(tiles(&symbols, &symbols), [Tile { a: 0, b: 0, length: symbols.len() }]);
}
