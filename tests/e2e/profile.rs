//! `audit`, `who`, `authors`, `embed`, `index` and `status`.

use std::path::Path;

use byline_tests::{NATIVE, Repo, Run, foreign};
use serde_json::{Value, json};

const FILE: &str = "toolshed/reports.py";

fn names(answer: &Value) -> Vec<&str> {
    answer["authors"].as_array().unwrap().iter().map(|author| author["name"].as_str().unwrap()).collect()
}

#[test]
fn the_readmes_example_has_one_finding_without_git() {
    let folder = Repo::folder();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/toolshed").read_dir().unwrap() {
        let path = entry.unwrap().path();
        std::fs::copy(&path, folder.path(path.file_name().unwrap())).unwrap();
    }
    let without_git = folder.command().env("PATH", "").args(["audit", "--format=json"]).output().unwrap();
    assert_eq!(Run::from(without_git).exits(1).findings(), ["style-divergence deliveries.py"]);
    assert!(!folder.path(".git").exists());
}

#[test]
fn an_audit_judges_the_paths_named_against_the_whole_project() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write("toolshed/made.py", "# @generated\n").write("nul.py", "\0");
    repo.byline(&["audit", "toolshed/fees.py"]).exits(0).says("reads like this repository's");
    repo.byline(&["audit", FILE, "toolshed/fees.py"]).exits(1).says("calcRoute");
    let report = repo.byline(&["audit", "--format=json"]).exits(1).json();
    assert_eq!(report["skipped"][1], json!({"path": "toolshed/made.py", "reason": "generated"}));
    repo.byline(&["audit", "nul.py"]).exits(2).says("nul.py: binary");
    repo.byline(&["audit", "absent.py"]).exits(2).says("absent.py");
    Repo::folder().byline(&["audit"]).exits(2).says("no C++, Java or Python");
}

#[test]
fn an_audit_is_the_same_whether_or_not_the_code_is_committed_and_indexed() {
    let repo = Repo::example();
    let audit = || repo.byline(&["audit", "--format=json"]).exits(1).json();
    repo.append(FILE, foreign());
    let uncommitted = audit();
    repo.commit("B", "Plan the route");
    assert_eq!(audit(), uncommitted);
    repo.byline(&["index"]).exits(0);
    assert_eq!(audit(), uncommitted);
}

#[test]
fn who_ranks_candidates_for_a_file_or_a_line() {
    let repo = Repo::example();
    let answer = repo.byline(&["who", FILE, "--format=json"]).exits(0).json();
    let probabilities =
        answer["authors"].as_array().unwrap().iter().map(|author| author["probability"].as_f64().unwrap());
    assert_eq!(names(&answer).len(), 3);
    assert!(probabilities.clone().rev().is_sorted());
    assert!((probabilities.sum::<f64>() + answer["none_of_these"].as_f64().unwrap() - 1.0).abs() < 1e-3);

    repo.byline(&["who", "toolshed/reports.py:14:5"]).exits(0).says("reports.py:13-16").says("None of these");
    repo.byline(&["who", "toolshed/reports.py:3"]).exits(0).says("too little code");
    repo.byline(&["who", "toolshed/reports.py:999"]).exits(2).says("the file has");
    std::fs::write(repo.outside("mailed.py"), NATIVE).unwrap();
    repo.byline(&["who", "../mailed.py"]).exits(0).says("Author A");
}

#[test]
fn authors_lists_those_who_wrote_code_and_are_not_excluded() {
    let repo = Repo::example();
    repo.write("notes.txt", "No code.\n").commit("D", "Add notes");
    repo.write("byline.toml", "exclude_authors = ['c@example.invalid']\n");
    let answer = repo.byline(&["authors", "--format=json"]).exits(0).json();
    let mut names = names(&answer);
    names.sort_unstable();
    assert_eq!(names, ["Author A", "Author B"]);
    repo.byline(&["authors", "--all"]).says("2 authors with source code");
    Repo::init().byline(&["authors"]).exits(2).says("no history");
}

#[test]
fn files_without_code_change_no_verdict_and_make_no_author() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).commit("A", "Paste");
    let answers = || {
        let ask = |command: &[&str]| repo.byline(&[command, &["--format=json"]].concat()).json();
        json!([ask(&["audit", FILE])["units"], ask(&["status"])["languages"], names(&ask(&["authors"]))])
    };
    let before = answers();
    let commented: String = foreign().lines().map(|line| format!("# {line}\n")).collect();
    repo.write("notes.py", commented).write("__init__.py", "# Licence.\nimport os\n").write("Empty.java", "");
    repo.commit("N", "Add no code");
    assert_eq!(answers(), before);
}

#[test]
fn status_says_what_is_known_and_what_is_missing() {
    let repo = Repo::example();
    let status = repo.byline(&["index", "--format=json"]).exits(0).json();
    assert_eq!([&status["commits"], &status["languages"][0]["files"]], [15, 15]);
    assert_eq!(repo.byline(&["index", "--rebuild", "--format=json"]).json(), status);
    repo.cloned(&["--depth=2"]).byline(&["status"]).exits(0).says("git fetch --unshallow");
    repo.cloned(&["--bare"]).byline(&["status"]).exits(0).says("15 commits");
    Repo::init().byline(&["status"]).exits(0).says("no history");
}

#[test]
fn embeddings_do_not_depend_on_how_a_file_was_saved_and_a_bad_file_stops_no_other() {
    let folder = Repo::folder();
    folder.write("a.py", NATIVE).write("b.PY", NATIVE.replace('\n', "\r\n")).write("c.py", foreign());
    let run = folder.byline(&["embed", "a.py", "absent.py", "./b.PY", "c.py"]).exits(2).says("absent.py: unreadable");
    let rows: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows[1]["path"], "./b.PY");
    for network in ["char_cnn", "fdr"] {
        assert!(rows[0][network] == rows[1][network] && rows[0][network] != rows[2][network]);
    }
}
