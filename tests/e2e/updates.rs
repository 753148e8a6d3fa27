//! An update reuses counts, samples and the log. None of that may show in an answer.

use byline_tests::{NATIVE, Repo, foreign, terse};
use serde_json::Value;

/// Between them, these rest on the counts, both calibrations, the authors and the order of commits.
fn answers(repo: &Repo) -> [Value; 4] {
    let kept = repo.read("toolshed/tools.py");
    repo.append("toolshed/tools.py", foreign());
    let check = repo.byline(&["check", "--format=json"]).json();
    assert!(check["units"][0]["p_value"].is_number(), "{check}");
    repo.write("toolshed/tools.py", kept);
    let ask = |command: &[&str]| repo.byline(&[command, &["--format=json"]].concat()).json();
    [check, ask(&["status"]), ask(&["authors"]), ask(&["who", "toolshed/loans.py"])]
}

#[test]
fn every_kind_of_commit_leaves_the_index_equal_to_a_fresh_one() {
    every_kind_of_commit(Repo::example());
}

fn every_kind_of_commit(repo: Repo) {
    repo.byline(&["index"]).exits(0);
    let steps: [(&str, &dyn Fn()); 9] = [
        ("Edit one file and mark another as generated", &|| {
            repo.write("toolshed/fees.py", repo.read("toolshed/fees.py").replace("return", "yield") + NATIVE);
            repo.write("toolshed/desk.py", format!("# @generated\n{}", repo.read("toolshed/desk.py")));
        }),
        ("Change no source", &|| _ = repo.write("notes.txt", "No code.\n")),
        ("Add another language", &|| _ = repo.write("Press.java", include_str!("../fixtures/orchard/Press.java"))),
        ("Take the mark off", &|| {
            repo.write("toolshed/desk.py", repo.read("toolshed/desk.py").replace("# @generated\n", ""));
        }),
        ("Empty a file of its code", &|| _ = repo.write("toolshed/fees.py", "# Gone.\n")),
        ("Give it code again", &|| _ = repo.append("toolshed/fees.py", NATIVE)),
        ("Rename and delete", &|| {
            repo.git(&["mv", "toolshed/rota.py", "rota.py"]);
            repo.git(&["rm", "Press.java", "toolshed/rules.py"]);
        }),
        ("Merge an older line of work", &|| {
            repo.git(&["switch", "-c", "side", "HEAD~9"]);
            repo.write("side.py", terse(1, 3)).commit("E", "Work on the side");
            repo.git(&["switch", "-"]);
            repo.git(&["merge", "--no-commit", "--no-ff", "side"]);
        }),
        ("Go on after the merge", &|| _ = repo.append("side.py", &terse(2, 2))),
    ];
    for (subject, step) in steps {
        step();
        repo.commit("D", subject);
        assert_equals_fresh(&repo, subject);
    }
}

/// The updated index is put back for the next step, so that a fault could add up.
fn assert_equals_fresh(repo: &Repo, step: &str) {
    let (index, aside, updated) = (repo.path(".git/byline"), repo.outside("updated"), answers(repo));
    std::fs::rename(&index, &aside).unwrap();
    assert_eq!(answers(repo), updated, "{step}");
    std::fs::remove_dir_all(&index).unwrap();
    std::fs::rename(&aside, &index).unwrap();
}

/// The example, and then empty commits until its history has checkpoints and the next few commits keep the same one.
fn long_history() -> Repo {
    let repo = Repo::example();
    for _ in 0..256 {
        repo.git(&["commit", "--allow-empty", "--message", "Wait"]);
    }
    // Ids are hashes, so only trying finds one that stays the least.
    let head = repo.git(&["rev-parse", "HEAD"]);
    let attempts = (0..).map(|n| repo.git(&["commit-tree", "-p", head.trim(), "-m", &format!("{n}"), "HEAD^{tree}"]));
    repo.git(&["reset", attempts.into_iter().find(|id| id.starts_with("00")).unwrap().trim()]);
    repo
}

#[test]
fn past_a_checkpoint_every_kind_of_commit_leaves_the_index_equal_to_a_fresh_one() {
    every_kind_of_commit(long_history());
}

#[test]
fn a_history_that_is_cut_short_leaves_the_index_equal_to_a_fresh_one() {
    let repo = long_history();
    repo.byline(&["index"]).exits(0);
    // This is all that `git fetch --depth` changes in a clone that has the objects.
    std::fs::write(repo.path(".git/shallow"), repo.git(&["rev-parse", "HEAD~9"])).unwrap();
    assert_equals_fresh(&repo, "Cut the history short");
    std::fs::remove_file(repo.path(".git/shallow")).unwrap();
    assert_equals_fresh(&repo, "Deepen it again");
}

#[test]
fn commits_past_a_checkpoint_are_learnt_at_once_and_its_calibration_serves_until_the_code_outgrows_it() {
    let repo = long_history();
    let calibrated_on =
        || repo.byline(&["status", "--format=json"]).json()["languages"][0]["calibration_units"].clone();
    let units_of = |name: &str| {
        let authors = repo.byline(&["authors", "--format=json"]).json();
        authors["authors"].as_array().unwrap().iter().find(|it| it["name"] == name).map(|it| it["units"].clone())
    };
    let (before, known) = (calibrated_on(), units_of("Author B"));
    repo.write("new.py", terse(1, 6)).commit("N", "Add six functions");
    assert_eq!((calibrated_on(), units_of("Author N"), units_of("Author B")), (before.clone(), Some(6.into()), known));
    repo.write("other.py", terse(2, 1));
    assert_eq!(repo.byline(&["who", "other.py", "--format=json"]).json()["authors"][0]["name"], "Author N");

    repo.write("more.py", terse(3, 200)).commit("N", "Add far more");
    assert!(calibrated_on().as_u64() > before.as_u64());
}
