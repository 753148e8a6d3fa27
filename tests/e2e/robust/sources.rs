//! Source files as people save them and as they stand mid-edit, in each language.

use byline_tests::{Editor, Repo, foreign, uri};
use serde_json::{Value, json};

use super::{FILE, column, editor, latin1, opened, savings};
use crate::gallery::{FROST, PRESS, PRUNING};

struct Sample {
    extension: &'static str,
    text: &'static str,
    comment: &'static str,
    import: &'static str,
    /// The line that names the function which every test expects to be traced.
    signature: &'static str,
}

const SAMPLES: [Sample; 3] = [
    Sample { extension: "py", text: PRUNING, comment: "#", import: "import tree.N", signature: "def planPruning" },
    Sample { extension: "java", text: PRESS, comment: "//", import: "import tree.N;", signature: "double blend(" },
    Sample { extension: "cpp", text: FROST, comment: "//", import: "#include <N>", signature: "Heaters::light(" },
];

/// Commits files on top of an empty history, with a gallery of `known` enrolled.
fn with_files(known: (&str, &str), files: &[(String, Vec<u8>)]) -> Repo {
    let repo = Repo::init();
    repo.write(&format!("../known/a.{}", known.0), known.1).byline(&["gallery", "add", "known", "../known"]).exits(0);
    repo.commit("A", "Start");
    files.iter().for_each(|(path, bytes)| _ = repo.write(path, bytes));
    repo.commit("B", "Add files");
    repo
}

/// What `audit` and `check` say.
fn reports(repo: &Repo) -> [Value; 2] {
    [&["audit"][..], &["check", "--range=HEAD^!"]].map(|args| repo.byline(&[args, &["--format=json"]].concat()).json())
}

fn copies(report: &Value, path: &str) -> Vec<Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    let mut copies: Vec<_> = findings.filter(|it| it["path"] == path && it["rule"] == "copied-code").cloned().collect();
    copies.iter_mut().for_each(|copy| copy["path"] = Value::Null);
    copies
}

fn marked(editor: &mut Editor, repo: &Repo, path: &str, text: &str) -> Vec<Value> {
    let diagnostics = opened(editor, repo, path, text).1;
    diagnostics.iter().filter(|it| it["code"] == "copied-code").map(|it| it["range"].clone()).collect()
}

#[test]
fn every_saving_and_extension_gives_the_same_copies_and_embeddings() {
    for Sample { extension, text, .. } in SAMPLES {
        let mut files: Vec<_> =
            savings(text).into_iter().map(|(name, it)| (format!("{name}.{extension}"), it)).collect();
        files.push((format!("upper.{}", extension.to_uppercase()), text.into()));
        files.extend((extension == "cpp").then(|| ("header.h".into(), text.into())));
        let repo = with_files((extension, text), &files);
        let clean = &files[0].0;
        for report in reports(&repo) {
            assert!(!copies(&report, clean).is_empty(), "{report}");
            files.iter().for_each(|(path, _)| assert_eq!(copies(&report, path), copies(&report, clean), "{path}"));
        }

        let rows = repo.byline(&["embed", "."]).exits(0).stdout;
        let rows: Vec<Value> = rows.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
        assert_eq!(rows.len(), files.len());
        assert!(rows.iter().all(|row| row["char_cnn"] == rows[0]["char_cnn"] && row["fdr"] == rows[0]["fdr"]));

        let mut editor = editor(&repo);
        let expected = marked(&mut editor, &repo, clean, text);
        assert!(!expected.is_empty());
        for (path, bytes) in &files[1..] {
            // An editor decodes UTF-16 itself.
            let text = str::from_utf8(bytes).unwrap_or(text);
            assert_eq!(marked(&mut editor, &repo, path, text), expected, "{path}");
        }
    }
}

#[test]
fn saving_changes_neither_a_style_finding_nor_what_counts_as_added() {
    let repo = Repo::example();
    let (old, mut reports) = (repo.read(FILE), Vec::new());
    for (_, bytes) in savings(&(old + foreign())) {
        reports.push(repo.write(FILE, bytes).byline(&["check", "--format=json"]).exits(1).json());
    }
    assert!(reports.iter().all(|report| *report == reports[0]));
}

#[test]
fn what_parses_is_traced_at_its_own_lines() {
    for Sample { extension, text, comment, signature, .. } in SAMPLES {
        let damages = [
            ("latin1", format!("{comment} Récolte\n\n{text}")),
            ("wide", format!("{comment} 🍎 e\u{301} 林檎\u{2028}\u{85}\n\n{text}")),
            ("feed", format!("\u{c}\n{text}")),
            ("unclosed", format!("{text}\ncrop = weigh(crates, [\n")),
            ("conflict", format!("{text}\n<<<<<<< HEAD\ncrop = 1;\n=======\ncrop = 2;\n>>>>>>> topic\n")),
            match extension {
                "py" => ("old", format!("print 'crop', `1`\nexec 'pass'\n\n{text}")),
                "cpp" => ("split", format!("#ifdef A\nint f(int a) {{\n#else\nint f() {{\n#endif\n}}\n\n{text}")),
                _ => ("stray", format!("}}\n\n{text}")),
            },
        ];
        let saved = |(name, text): &(&str, String)| {
            (format!("{name}.{extension}"), if *name == "latin1" { latin1(text) } else { text.clone().into() })
        };
        let files: Vec<_> = damages.iter().map(saved).collect();
        let repo = with_files((extension, text), &files);
        let (reports, mut editor) = (reports(&repo), editor(&repo));
        for ((_, text), (path, _)) in damages.iter().zip(&files) {
            let line = text.split('\n').position(|line| line.contains(signature)).unwrap();
            for report in &reports {
                assert!(copies(report, path).iter().any(|copy| copy["signature_line"] == line + 1), "{path}: {report}");
            }
            let ranges = marked(&mut editor, &repo, path, text);
            assert!(ranges.iter().any(|range| range["start"]["line"] == line), "{path}: {ranges:?}");
        }
    }
}

#[test]
fn files_with_no_code_of_their_own_give_no_findings_and_no_units() {
    for Sample { extension, text, comment, import, .. } in SAMPLES {
        let imports: String = (0..25).map(|number| import.replace('N', &format!("Kind{number}")) + "\n").collect();
        let boilerplate =
            format!("{comment} Copyright 2020 Author B\n{comment} Licensed under the MIT licence.\n{imports}");
        let texts = [
            ("boilerplate", boilerplate.clone(), None),
            ("empty", String::new(), None),
            ("made", format!("{comment} This file was generated by a script.\n{text}"), Some("generated")),
            ("nul", format!("{text}\0"), Some("binary")),
            ("remarks", format!("{comment} To be written when the apples are in.\n").repeat(20), None),
        ];
        let files = texts.clone().map(|(name, text, _)| (format!("{name}.{extension}"), text.into_bytes()));
        let repo = with_files((extension, &(boilerplate + text)), &files);
        let audit = repo.byline(&["audit", "--format=json"]).exits(0).json();
        assert_eq!(column(&audit["skipped"], "path"), [&files[2].0, &files[3].0]);
        let authors = repo.byline(&["authors", "--all", "--format=json"]).json();
        assert!(authors["authors"].as_array().unwrap().iter().all(|author| author["units"] == 0), "{authors}");

        let mut editor = editor(&repo);
        for ((path, _), (_, text, reason)) in files.iter().zip(texts) {
            let (status, diagnostics) = opened(&mut editor, &repo, path, &text);
            assert!(diagnostics.is_empty() && status.contains(reason.unwrap_or("too little")), "{path}: {status}");
        }
    }
}

#[test]
fn marks_after_wide_characters_cover_the_text_that_they_quote() {
    let repo = Repo::example();
    let widen = |line: &str| match line.trim_start() {
        code if code.is_empty() || code.ends_with(':') || code.starts_with('#') => format!("{line}\n"),
        code => format!("{}'🍎e\u{301}林';{code}\n", &line[..line.len() - code.len()]),
    };
    let text = repo.read(FILE) + &foreign().lines().map(widen).collect::<String>();
    let mut editor = editor(&repo);
    let marks = opened(&mut editor, &repo, FILE, &text).1[0]["relatedInformation"].take();
    assert_ne!(marks, json!([]));
    for mark in marks.as_array().unwrap() {
        assert_eq!(mark["location"]["uri"], uri(repo.path(FILE)));
        let number = |end: &str, field: &str| mark["location"]["range"][end][field].as_u64().unwrap() as usize;
        let line: Vec<u16> = text.lines().nth(number("start", "line")).unwrap().encode_utf16().collect();
        let covered = String::from_utf16(&line[number("start", "character")..number("end", "character")]).unwrap();
        assert_eq!(mark["message"], format!("Unusual here: {covered}"));
    }
}
