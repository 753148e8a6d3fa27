use byline_engine::token;

use super::*;

const CPP: &str = r#"#include <vector>
#include "deck.h"
#define REP(i, n) for (int i = 0; i < (n); ++i) // a loop
#define LIMIT (10 + 4)
#ifdef VERBOSE
#define SAY(x) \
    printf("%s: %d\n", #x, x)
#endif
extern "C" int shared;

/* A pile
   of cards. */
struct Pile {
    int size;
    std::vector<std::vector<long>> rows;
};

int count(const Pile& pile, int *out)
{
    int total = 14 + -1, begin = 0;
    for (int i = 0; i < pile.size; i++) { total += i - -i; }
    if (total / *out > LIMIT)
    {
        return pile.rows.begin()->front() + begin;
    }
    else
        puts("none\n");
    switch (total) {
    case 'a':
        break;
    }
    return total;
}
"#;

const JAVA: &str = r#"import java.util.*;

/** A pile of cards. */
public class Pile {
    private Map<String, List<Integer>> rows = new HashMap<>();

    @Override
    public String toString() { return "pile \"" + rows + '\n'; }

    static int count(int[] cards, int max) {
        int length = cards.length; // all of them
        for (int i = 0; i < length; i++) {
            if (cards[i] > 14L) {
                max = Math.max(max, cards[i] + +1);
            } else {
                Arrays.stream(cards).map(card -> card * 2);
            }
        }
        return max /* so far */ ;
    }
}
"#;

const PYTHON: &str = r#"#!/usr/bin/env python
import os


class Pile:
	"""A pile
	of cards."""

	def __init__(self, cards, key=None):
		self.cards = sorted(cards, key=key)  # in order
# a stray comment
		self.top = 14 if cards else \
			1.

	def show(self):
		for card in [self.cards[0],  # the first
		             self.top]:
			print(f"{card!r} of {self.top:d}", 'it\'s', r"\d", os.sep)


print "old", Pile([1], key=abs)
"#;

const SAMPLES: [(Language, &str); 3] = [(Language::Cpp, CPP), (Language::Java, JAVA), (Language::Python, PYTHON)];

/// The tree without its comments and the spelling of its leaves.
fn outline(language: Language, text: &str) -> String {
    let syntax = Syntax::parse(language, text).unwrap();
    assert!(!syntax.root().has_error(), "{text}");
    let noise = r" ?\((\w*comment|line_continuation|escape_sequence|string_\w*t|character)\)|(decimal|hex|octal)_";
    let noise = regex::Regex::new(noise).unwrap();
    noise.replace_all(&noise.replace_all(&syntax.root().to_sexp(), ""), "").into_owned()
}

fn check(pass: Pass, language: Language, text: &str, expected: &str) {
    assert_eq!(apply(&[pass], language, text, 0).unwrap(), expected);
}

#[test]
fn any_passes_in_any_order_keep_the_tree() {
    for (language, text) in SAMPLES {
        let expected = outline(language, text);
        for seed in 0..60 {
            let mut rng = StdRng::seed_from_u64(seed);
            let count = rng.random_range(1..=Pass::ALL.len());
            let passes: Vec<Pass> = Pass::ALL.choose_multiple(&mut rng, count).copied().collect();
            let result = apply(&passes, language, text, seed).unwrap();
            assert_eq!(outline(language, &result), expected, "{passes:?}\n{result}");
        }
    }
}

#[test]
fn damaged_source_is_still_rewritten() {
    let mut rng = StdRng::seed_from_u64(0);
    for (language, text) in SAMPLES {
        let layout = Layout::learn(language, [text]);
        for seed in 0..60 {
            let mut damaged = text.to_owned();
            for _ in 0..4 {
                let start = damaged.floor_char_boundary(rng.random_range(0..damaged.len()));
                let end = damaged.floor_char_boundary(start + rng.random_range(0..30));
                damaged.replace_range(start..end, ["", "é", "\"", "}", "(", "\n", "#", "\\"].choose(&mut rng).unwrap());
            }
            assert!(obfuscate(language, &damaged, seed).is_some_and(|result| result != damaged));
            layout.apply(&damaged).inspect(|result| assert!(!result.trim().is_empty()));
        }
    }
}

#[test]
fn the_seed_alone_decides_the_result() {
    for (language, text) in SAMPLES {
        assert_eq!(obfuscate(language, text, 1), obfuscate(language, text, 1));
        assert_ne!(obfuscate(language, text, 1), obfuscate(language, text, 2));
    }
}

#[test]
fn no_name_comment_or_layout_of_the_author_remains() {
    for (language, text) in SAMPLES {
        let result = obfuscate(language, text, 0).unwrap();
        for trace in ["Pile", "card", "total", "rows", "REP", "LIMIT", "loop", "14 ", " = ", "\t", "\n\n"] {
            assert!(!result.contains(trace), "{trace:?} in {result}");
        }
    }
    let respaced = JAVA.replace(" = ", "=").replace(" {\n", "\n{\n").replace("    ", "\t");
    assert_eq!(obfuscate(Language::Java, &respaced, 0), obfuscate(Language::Java, JAVA, 0));
}

#[test]
fn library_names_stay() {
    let kept = [["std::vector", ".begin()"], [".length", "Math.max"], ["sorted(", ",key="]];
    for ((language, text), names) in SAMPLES.into_iter().zip(kept) {
        let result = obfuscate(language, text, 0).unwrap();
        assert!(names.iter().all(|name| result.contains(name)), "{result}");
    }
}

#[test]
fn single_passes_change_only_their_part() {
    check(Pass::StripComments, Language::Java, "// a\nint/*b*/x; // c\n  /* d */ int y;\n", "int x;\n  int y;\n");
    check(Pass::RewriteLiterals, Language::Python, "x = 'a\\n', r'a', 1.5\n", "x = '\\141\\n', r'a', 1.5\n");
    check(Pass::RewriteLiterals, Language::Python, "'\\xe9z\\N{BULLET}z'\n", "'\\xe9\\172\\N{BULLET}\\172'\n");
    check(Pass::DestroyLayout, Language::Python, "if a :\n\n    f( 1,\n  2 )\nb\n", "if a:\n f(1,2)\nb\n");
    check(Pass::DestroyLayout, Language::Cpp, "#define A (1)\nint x = a + +b;\n", "#define A (1)\nint x=a+ +b;\n");
}

#[test]
fn locals_take_distinct_names_from_the_list() {
    let names = ["class", "2x", "", "sorted", "entry", "Ledger"].map(String::from);
    let text = "class Pile:\n    pass\ndef f(a):\n    return sorted(a, Pile)\n";
    let result = rename_locals(Language::Python, text, &names, 3).unwrap();
    let syntax = Syntax::parse(Language::Python, result.as_str()).unwrap();
    let declared: Vec<&str> = token::tokens(&syntax).iter().filter(|t| t.declares.is_some()).map(|t| t.text).collect();
    assert_eq!(declared[..2], ["Ledger", "entry"]);
    assert!(result.ends_with(&format!("sorted({}, Ledger)\n", declared[2])) && declared[2].ends_with('2'), "{result}");
    assert_eq!(rename_locals(Language::Python, text, &names[..3], 3), None);
}

#[test]
fn layout_moves_braces_spaces_and_indents_both_ways() {
    let tight = "int f(int a){\n\t//twice\n\tif(a>1){\n\t\ta=g(a,2);\n\t}else{\n\t\ta=0;\n\t}\n\treturn a;\n}\n";
    let airy = "int f(int a)\n{\n  /* twice */\n  if (a > 1)\n  {\n    a = g(a, 2);\n  }\n  else\n  {\n    a = 0;\n  }\n  return a;\n}\n";
    let other = |text: &str| text.replace("a=", "b=").replace("a =", "b =").replace('2', "7");
    for (host, guest) in [(tight, airy), (airy, tight)] {
        assert_eq!(Layout::learn(Language::Cpp, [host]).apply(&other(guest)).unwrap(), other(host));
    }
}

#[test]
fn layout_follows_python_quotes_and_width() {
    let host = "def f(a, b):\n    # note\n    if a:\n        c = g(a, \"x\",\n              b)\n";
    let long = "word".repeat(17);
    let guest = format!("def h(x,y):\n\t#why\n\tz=k('p','{long}')\n");
    let expected = format!("def h(x, y):\n    # why\n    z = k(\"p\",\n          \"{long}\")\n");
    assert_eq!(Layout::learn(Language::Python, [host]).apply(&guest).unwrap(), expected);
}

#[test]
fn layout_keeps_the_tree() {
    for (language, text) in SAMPLES {
        let flat = apply(&[Pass::DestroyLayout], language, text, 0).unwrap();
        for (host, guest) in [(text, flat.as_str()), (flat.as_str(), text), ("", text)] {
            let result = Layout::learn(language, [host]).apply(guest).unwrap();
            assert_eq!(outline(language, &result), outline(language, text), "{result}");
        }
    }
}
