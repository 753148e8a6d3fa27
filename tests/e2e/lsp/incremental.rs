//! After any sequence of edits, the server says what it says of the same text opened afresh.

use byline_tests::{Editor, NATIVE, Repo, foreign, initialize_params, uri};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::enrol_foreign;

const ROUNDS: usize = 25;
const EDITS_IN_A_ROUND: usize = 6;

const JAVA: &str = "class Gauge {\n    int driest(int[] readings, int limit) {\n        int longest = 0;\n        \
    int current = 0;\n        for (int reading : readings) {\n            current = reading <= limit ? current + 1 : 0;\n            \
    longest = Math.max(longest, current);\n        }\n        return longest;\n    }\n}\n";
const CPP: &str = "#if WIDE\nlong count(const Deck& deck, int limit) {\n#else\nint count(const Deck& deck, int limit) {\n#endif\n    \
    int total = 0;\n    for (std::size_t i = 0; i < deck.lengths.size(); ++i) {\n        \
    total += deck.lengths[i] > limit;\n    }\n    return total;\n}\n";

/// Most of these break the syntax, or change how the rest of the file is read.
const KEYSTROKES: [&str; 14] =
    ["", "x", " ", "    ", "\n", "\r\n", "(", ")", "{", "}", "\"\"\"", "/*", "#if A\n", "é👩"];

fn position(text: &str, offset: usize) -> (usize, usize) {
    let line = text[..offset].rsplit('\n').next().unwrap();
    (text[..offset].matches('\n').count(), line.encode_utf16().count())
}

/// The diagnostics, and what is said of every unit.
fn everything(editor: &mut Editor, uri: &str, text: &str) -> (Vec<Value>, Vec<Result<Value, Value>>) {
    let explain = |line| editor.at("byline/explain", uri, (line, 0));
    let explanations = (0..text.lines().count()).step_by(4).map(explain).collect();
    (editor.pull(uri), explanations)
}

/// Two servers with the same document open.
fn started(repo: &Repo, uri: &str, language: &str, text: &str) -> [Editor; 2] {
    [(); 2].map(|()| {
        let mut editor = Editor::start(repo.command().arg("lsp"), initialize_params(&[&repo.root()]));
        editor.open(uri, language, text);
        assert_eq!(editor.indexed(uri)["state"], "ready");
        editor
    })
}

fn check(language: &str, path: &str, functions: &[&str], seed: u64) {
    let repo = Repo::example();
    for copy in 0..12 {
        repo.write(&format!("{copy}/{path}"), functions[0].replace("limit", &format!("limit{copy}")).repeat(3));
    }
    repo.write(path, functions[0]).commit("A", "Add files");
    enrol_foreign(&repo);
    let uri = uri(repo.path(path));
    let [mut edited, mut fresh] = started(&repo, &uri, language, functions[0]);
    let (mut random, mut text, mut explained) = (StdRng::seed_from_u64(seed), functions[0].to_owned(), 0);
    for round in 0..ROUNDS {
        for _ in 0..EDITS_IN_A_ROUND {
            let places: Vec<_> =
                (0..=text.len()).filter(|&at| text.is_char_boundary(at) && !text[..at].ends_with('\r')).collect();
            let first = random.random_range(0..places.len());
            let (start, end, inserted) = match random.random_range(0..8) {
                0 => (text.len(), text.len(), *functions.choose(&mut random).unwrap()),
                1 => (places[first], *places[first..].choose(&mut random).unwrap(), ""),
                _ => {
                    let last = random.random_range(first..places.len().min(first + 3));
                    (places[first], places[last], *KEYSTROKES.choose(&mut random).unwrap())
                }
            };
            edited.edit(&uri, position(&text, start), position(&text, end), inserted);
            text.replace_range(start..end, inserted);
            // Edits that arrive together are analysed together, so try both ways.
            if random.random() {
                edited.pull(&uri);
            }
        }
        fresh.close(&uri);
        fresh.open(&uri, language, &text);
        let (incremental, expected) = (everything(&mut edited, &uri, &text), everything(&mut fresh, &uri, &text));
        explained += expected.1.iter().flatten().count();
        assert_eq!(without_folders(json!(incremental)), without_folders(json!(expected)), "round {round}:\n{text}");
    }
    assert!(explained > ROUNDS, "too little was left to compare: {explained}");
}

/// Each server links to files in temporary folders of its own.
fn without_folders(result: Value) -> String {
    let text = serde_json::to_string_pretty(&result).unwrap();
    let folder = uri(std::env::temp_dir().canonicalize().unwrap().join(""));
    let mut parts = text.split(&folder);
    parts.next().into_iter().chain(parts.map(|part| part.split_once('/').unwrap().1)).collect()
}

#[test]
fn python() {
    check("python", "toolshed/extra.py", &[NATIVE, foreign()], 1);
}

#[test]
fn java() {
    check("java", "Gauge.java", &[JAVA], 2);
}

#[test]
fn cpp() {
    check("cpp", "deck.cpp", &[CPP], 3);
}

/// Between keystrokes only the edited part of a large file is judged again, and the rest at the next pause.
#[test]
fn a_large_file() {
    let (repo, mut random) = (Repo::example(), StdRng::seed_from_u64(4));
    let numbered = |function: &str, number: usize| function.replacen('(', &format!("_{number}("), 1);
    let mut functions: Vec<_> = (0..200).map(|number| numbered(NATIVE, number)).collect();
    assert!(functions.concat().len() > byline_engine::syntax::MAX_REPARSE_BYTES);
    // A likeness is judged over the whole file, so it too waits for a pause.
    repo.write("byline.toml", "[rules]\nknown-author = 'off'\n");
    repo.write("large.py", functions.concat()).commit("A", "Add a large file");
    enrol_foreign(&repo);
    let uri = uri(repo.path("large.py"));
    let [mut edited, mut fresh] = started(&repo, &uri, "python", &functions.concat());
    let mut afresh = |text: &str| {
        fresh.close(&uri);
        fresh.open(&uri, "python", text);
        without_folders(json!(fresh.pull(&uri)))
    };
    let ignored = foreign().replacen("def ", "# byline: ignore\ndef ", 1);
    for round in 0..ROUNDS {
        let at = random.random_range(0..functions.len() / 50) * 50 + random.random_range(0..3);
        let new = numbered([foreign(), foreign(), &ignored, NATIVE, ""].choose(&mut random).unwrap(), 200 + round);
        let start = functions[..at].concat().lines().count();
        edited.edit(&uri, (start, 0), (start + functions[at].lines().count(), 0), &new);
        functions[at] = new;
        assert_eq!(without_folders(json!(edited.pull(&uri))), afresh(&functions.concat()), "round {round}");
    }
    let before = afresh(&functions.concat());
    assert!(before.contains("copied-code"));

    // These turn all the code into one string.
    edited.edit(&uri, (0, 0), (0, 0), "'''");
    edited.pull(&uri);
    edited.edit(&uri, super::END, super::END, "'''");
    let expected = afresh(&format!("'''{}'''", functions.concat()));
    assert_ne!(expected, before);
    while without_folders(json!(edited.pull(&uri))) != expected {
        edited.receive("workspace/diagnostic/refresh");
    }
}
