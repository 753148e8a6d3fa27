//! Who gets credit for what, and what the index may and may not change.

use byline_tests::{NATIVE, Repo, foreign, terse};
use serde_json::Value;

fn authors(repo: &Repo) -> Vec<Value> {
    repo.byline(&["authors", "--format=json"]).exits(0).json()["authors"].as_array().unwrap().clone()
}

fn names(repo: &Repo) -> Vec<String> {
    let mut names: Vec<_> = authors(repo).iter().map(|author| author["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

const THREE: [&str; 3] = ["Author A", "Author B", "Author C"];

#[test]
fn the_mailmap_joins_addresses_and_takes_effect_when_it_changes() {
    let repo = Repo::example();
    repo.write("extra.py", NATIVE).commit_as("aa <a2@example.invalid>", "Add more");
    assert_eq!(names(&repo).len(), 4);
    repo.write(".mailmap", "Author A <a@example.invalid> <a2@example.invalid>\n").commit("A", "Join addresses");
    assert_eq!(names(&repo), THREE);
}

#[test]
fn bots_squashes_and_listed_commits_are_nobodys() {
    let repo = Repo::example();
    repo.write("bot.py", terse(1, 2)).commit_as("tidy[bot] <bot@example.invalid>", "Tidy");
    repo.write("squash.py", terse(2, 2)).commit("D", "Squash\n\nCo-authored-by: Author B <b@example.invalid>");
    let listed = repo.write("listed.py", terse(3, 2)).commit("E", "Reformat");
    assert_eq!(names(&repo), [&THREE[..], &["Author E"]].concat());
    repo.write(".git-blame-ignore-revs", format!("# Reformat\n{listed}\n")).commit("A", "List it");
    assert_eq!(names(&repo), THREE);
}

#[test]
fn reformatting_moving_and_importing_earn_no_units() {
    let repo = Repo::example();
    let reformatted = repo.read("toolshed/loans.py").replace("    ", "\t").replace('"', "'");
    repo.write("toolshed/loans.py", reformatted).commit("D", "Reformat");
    repo.git(&["mv", "toolshed/desk.py", "counter.py"]);
    repo.append("counter.py", "# Moved.\n").commit("D", "Move");
    for file in 0..30 {
        repo.write(&format!("library/part{file}.py"), terse(file, 1));
    }
    repo.commit("D", "Import a library");
    let mover = authors(&repo).into_iter().find(|author| author["name"] == "Author D").unwrap();
    assert_eq!((&mover["units"], &mover["lines"]), (&0.into(), &1.into()));
}

#[test]
fn an_updated_index_equals_a_fresh_one_even_after_history_is_rewritten() {
    let repo = Repo::example();
    let answers = |repo: &Repo| (repo.byline(&["check", "--format=json"]).json(), authors(repo));
    repo.byline(&["index"]).exits(0);
    repo.git(&["rm", "toolshed/rota.py"]);
    repo.append("toolshed/fees.py", NATIVE).commit("D", "Add a fee");
    repo.byline(&["index"]).exits(0);
    repo.git(&["commit", "--amend", "--no-edit", "--author=Author E <e@example.invalid>"]);
    repo.append("toolshed/tools.py", foreign());
    let updated = answers(&repo);
    assert_eq!(updated.0["findings"].as_array().unwrap().len(), 1);
    std::fs::remove_dir_all(repo.path(".git/byline")).unwrap();
    assert_eq!(answers(&repo), updated);
    assert_eq!(names(&repo), [&THREE[..], &["Author E"]].concat());
}

#[test]
fn a_units_p_value_ignores_its_neighbours_and_its_reasons_have_counts() {
    let repo = Repo::example();
    let pasted = |repo: &Repo| {
        let report = repo.byline(&["check", "--format=json"]).exits(1).json();
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .find(|finding| finding["path"] == "toolshed/tools.py")
            .unwrap()
            .clone()
    };
    let alone = pasted(repo.append("toolshed/tools.py", foreign()));
    assert_eq!(pasted(repo.append("toolshed/fees.py", NATIVE)), alone);
    let reasons = alone["reasons"].to_string();
    assert!(reasons.contains("one-letter variables") && reasons.contains("this repository has 0 in"), "{reasons}");
    assert!(!alone["spans"].as_array().unwrap().is_empty());
}

#[test]
fn a_foreign_file_is_one_finding() {
    let report = Repo::example().write("solver.py", terse(1, 5)).byline(&["check", "--format=json"]).exits(1).json();
    let findings = report["findings"].as_array().unwrap();
    assert_eq!((findings.len(), &findings[0]["whole_file"]), (1, &true.into()));
}

#[test]
fn a_tiny_repository_abstains_and_says_why() {
    let repo = Repo::init();
    repo.write("fees.py", NATIVE).commit("A", "Start");
    let report = repo.append("fees.py", foreign()).byline(&["check", "--format=json"]).says("too little Python").json();
    assert_eq!((&report["verdict"], &report["findings"]), (&"not-enough-evidence".into(), &Value::Array(Vec::new())));
}

/// Author D writes tersely, and Author A, who now has all of the example, does not.
fn two_styles() -> Repo {
    let repo = Repo::example();
    let everyone =
        "Author A <a@example.invalid> <b@example.invalid>\nAuthor A <a@example.invalid> <c@example.invalid>\n";
    repo.write(".mailmap", everyone).commit("A", "Join addresses");
    for file in 0..5 {
        repo.write(&format!("solver{file}.py"), terse(file, 4)).commit("D", "Add a solver");
    }
    repo
}

#[test]
fn a_commit_in_anothers_style_is_flagged_and_reviewed_first() {
    let repo = two_styles();
    repo.git(&["switch", "--create", "topic"]);
    let swapped = repo.write("solver8.py", terse(8, 6)).commit("A", "Add a solver");
    repo.write("solver9.py", terse(9, 6)).commit("D", "Add another");
    let report = repo.byline(&["check", "--range=main..topic", "--format=json"]).json();
    let mismatches =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "author-mismatch");
    assert_eq!(mismatches.map(|finding| finding["commit"].as_str().unwrap()).collect::<Vec<_>>(), [&swapped]);
    assert_eq!(report["commits"][0]["id"], swapped);
}

#[test]
fn a_file_by_two_authors_shows_its_segments() {
    let repo = two_styles();
    repo.write("toolshed/loans.py", repo.read("toolshed/loans.py") + "\n\n" + &terse(7, 4));
    let answer = repo.byline(&["who", "toolshed/loans.py", "--format=json"]).exits(0).json();
    let segments = answer["segments"].as_array().unwrap().iter().map(|segment| segment["name"].as_str());
    assert_eq!(segments.collect::<Vec<_>>(), [Some("Author A"), Some("Author D")]);
}
