//! `byline check` on each thing that a reviewer may have.

use byline_tests::{NATIVE, Repo, foreign};
use serde_json::json;

const FILE: &str = "toolshed/reports.py";
const FLAGGED: [&str; 1] = ["style-divergence toolshed/reports.py"];

#[track_caller]
fn findings(repo: &Repo, args: &[&str]) -> Vec<String> {
    let run = repo.byline(&[&["check", "--format=json"], args].concat());
    let findings = run.findings();
    run.exits(i32::from(!findings.is_empty()));
    findings
}

/// On `main`, with a branch `topic` where B pasted foreign code and C then added native code.
fn with_topic() -> Repo {
    let repo = Repo::example();
    repo.git(&["switch", "--create", "topic"]);
    repo.append(FILE, foreign()).commit("B", "Plan the route");
    repo.append("toolshed/loans.py", NATIVE).commit("C", "Find the latest loan");
    repo.git(&["switch", "main"]);
    repo
}

#[test]
fn a_clean_checkout_reports_nothing() {
    let run = Repo::example().byline(&["check", "--format=json"]).exits(0);
    assert_eq!((&run.json()["findings"], &run.json()["units"]), (&json!([]), &json!([])));
}

#[test]
fn only_added_code_is_judged() {
    let repo = Repo::example();
    let first_new_line = repo.read(FILE).lines().count() + 3;
    let report = repo.append(FILE, NATIVE).byline(&["check", "--format=json"]).exits(0).json();
    assert_eq!(report["units"].as_array().unwrap().len(), 1);
    assert_eq!(report["units"][0]["start_line"], first_new_line);
    assert_eq!(findings(repo.append(FILE, foreign()), &[]), FLAGGED);
}

#[test]
fn untracked_files_count_and_ignored_ones_do_not() {
    let repo = Repo::example();
    repo.write(".gitignore", "build/\n").write("build/route.py", foreign()).write("route.py", foreign());
    assert_eq!(findings(&repo, &[]), ["style-divergence route.py"]);
    let from_below = repo.command().current_dir(repo.path("toolshed")).args(["check", "--format=json"]).output();
    assert_eq!(byline_tests::Run::from(from_below.unwrap()).findings(), ["style-divergence route.py"]);
}

#[test]
fn moved_and_resaved_files_add_nothing() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).commit("A", "Plan the route");
    repo.git(&["mv", FILE, "toolshed/figures.py"]);
    repo.write("toolshed/fees.py", format!("\u{feff}{}", repo.read("toolshed/fees.py").replace('\n', "\r\n")));
    assert_eq!(repo.byline(&["check", "--format=json"]).exits(0).json()["units"], json!([]));
}

#[test]
fn staged_means_the_index_and_not_the_disk() {
    let repo = Repo::example();
    let clean = repo.read(FILE);
    assert!(findings(repo.append(FILE, foreign()), &["--staged"]).is_empty());
    repo.git(&["add", FILE]);
    repo.write(FILE, clean);
    assert_eq!(findings(&repo, &["--staged"]), FLAGGED);
    assert!(findings(&repo, &[]).is_empty());
}

#[test]
fn a_branch_needs_no_checkout_and_its_committer_is_named() {
    let repo = with_topic();
    repo.append("toolshed/fees.py", "\nROUNDING = 2\n").commit("A", "Move on");
    for range in ["main..topic", "main...topic", "topic", "topic~^!"] {
        assert_eq!(findings(&repo, &["--range", range]), FLAGGED, "{range}");
    }
    let report = repo.byline(&["check", "--range=main..topic", "--format=json"]).json();
    assert_eq!(report["findings"][0]["committed_by"]["name"], "Author B");
    assert_eq!(report["commits"][0]["subject"], "Plan the route");
    assert_eq!(report["verdict"], "diverges");
    assert!(findings(&repo, &["--range=topic^!"]).is_empty());
    assert_eq!(findings(&repo.cloned(&["--bare"]), &["--range=main..topic"]), FLAGGED);
}

#[test]
fn indexing_a_change_first_does_not_alter_its_verdict() {
    let (indexed, fresh) = (with_topic(), with_topic());
    indexed.git(&["switch", "topic"]);
    indexed.byline(&["index"]).exits(0);
    indexed.byline(&["audit"]);
    let report = |repo: &Repo| repo.byline(&["check", "--range=main..topic", "--format=json"]).exits(1).json();
    assert_eq!(report(&indexed), report(&fresh));
}

#[test]
fn every_kind_of_patch_gives_what_the_range_gives() {
    let repo = with_topic();
    let expected = repo.byline(&["check", "--range=main..topic", "--format=json"]).json();
    let diff = repo.git(&["diff", "main..topic"]);
    let plain: String =
        diff.split_inclusive('\n').filter(|l| !l.starts_with("diff ") && !l.starts_with("index ")).collect();
    let series = repo.git(&["format-patch", "--stdout", "main..topic"]);
    for patch in [&diff, &diff.replace('\n', "\r\n"), &plain, &series, &repo.git(&["log", "-p", "main..topic"])] {
        let report = repo.byline_with_input(&["check", "--patch=-", "--format=json"], patch).exits(1).json();
        assert_eq!(report["units"], expected["units"], "{patch}");
    }
    std::fs::write(repo.outside("series.patch"), series).unwrap();
    repo.byline(&["check", "--patch=../series.patch"]).exits(1).says("Committed by Author B");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_patch_that_does_not_apply_names_its_file_and_hunk() {
    let repo = with_topic();
    let patch = repo.git(&["diff", "main..topic", "--", FILE]);
    repo.git(&["switch", "topic"]);
    repo.byline_with_input(&["check", "--patch=-"], &patch)
        .exits(2)
        .says("toolshed/reports.py: hunk 1 (@@ -")
        .says("--base");
    repo.byline_with_input(&["check", "--patch=-", "--base=main"], &patch).exits(1);
    repo.byline(&["check", "--patch=absent.patch"]).exits(2).says("absent.patch");
}

#[test]
fn a_shallow_merge_checkout_says_what_to_fetch_and_then_works() {
    let origin = with_topic();
    origin.git(&["switch", "--detach"]);
    origin.git(&["merge", "--no-ff", "--message=Merge", "topic"]);
    origin.git(&["update-ref", "refs/pull/1/merge", "HEAD"]);
    let job = || {
        let job = Repo::init();
        job.git(&["remote", "add", "origin", &format!("file://{}", origin.root().display())]);
        job.git(&["fetch", "--depth=1", "origin", "refs/pull/1/merge"]);
        job.git(&["switch", "--detach", "FETCH_HEAD"]);
        job
    };
    origin.cloned(&["--depth=1", "--branch=topic"]).byline(&["check"]).exits(2).says("no default branch");
    let deepened = job();
    deepened.byline(&["check"]).exits(2).says("git fetch --deepen=1");
    deepened.git(&["fetch", "--deepen=1", "origin", "refs/pull/1/merge"]);
    assert_eq!(findings(&deepened, &[]), FLAGGED);

    let named = job();
    named.byline(&["check", "--base=origin/main"]).exits(2).says("git fetch origin main:refs/remotes/origin/main");
    named.git(&["fetch", "--depth=1", "origin", "main:refs/remotes/origin/main"]);
    assert_eq!(findings(&named, &["--base=origin/main"]), FLAGGED);
}

#[test]
fn what_cannot_be_checked_exits_2() {
    Repo::folder().byline(&["check"]).exits(2).says("not in a git repository");
    Repo::init().write("a.py", foreign()).byline(&["check"]).exits(2).says("no history");
    let repo = Repo::example();
    repo.byline(&["check", "--range=main..absent"]).exits(2).says("absent is not a commit");
    repo.byline(&["check", "--model=absent"]).exits(2).says("absent");
    repo.write("nul.py", "x = '\0'\n").byline(&["check"]).exits(2).says("nul.py: binary");
    repo.append(FILE, foreign()).byline(&["check"]).exits(1).says("nul.py: binary");
}

#[test]
fn the_first_commit_can_pass_the_hook() {
    let repo = Repo::init();
    repo.write("a.py", foreign()).git(&["add", "a.py"]);
    repo.byline(&["check", "--staged", "--fail-on=copied-code"]).exits(0).says("too little evidence");
}
