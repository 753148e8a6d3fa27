//! What `check`, `audit` and `who` say once there are galleries.

use std::fs;

use byline_tests::{NATIVE, Repo};
use serde_json::{Value, json};

use super::{FROST, PRESS, PRUNING, orchard, pruning, root};

/// Written by the same hand as `PRUNING`, with nothing copied from it.
const GRAFTING: &str = include_str!("../../fixtures/grafting.py");

fn example_with_orchard() -> Repo {
    let repo = Repo::example();
    repo.byline(&["gallery", "add", "orchard", &root(&orchard())]).exits(0);
    repo
}

fn found(repo: &Repo, command: &str, rule: &str) -> Vec<Value> {
    let report = repo.byline(&[command, "--format", "json"]).json();
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule).cloned().collect()
}

/// Each copy's author, path, lines and licence.
fn copies(repo: &Repo) -> Vec<Value> {
    let source = |finding: &Value| {
        ["author", "path", "start_line", "end_line", "license"].map(|key| finding["source"][key].clone())
    };
    found(repo, "check", "copied-code").iter().map(|finding| json!(source(finding))).collect()
}

fn paste_disguised(repo: &Repo) {
    let disguised =
        pruning().0.replace("backlog", "waiting").replace("dayNo", "day").replace("( ", "(").replace(" )", ")");
    repo.append(
        "toolshed/rota.py",
        &disguised.replace("planPruningRounds", "plan_rounds").replace("Oldest wood", "Urgent"),
    );
}

fn the_disguised_copy() -> Value {
    json!(["Author X", "trees/pruning.py", 5, 21, "MIT"])
}

#[test]
fn with_no_gallery_the_summary_says_so() {
    let repo = Repo::example();
    repo.append("toolshed/rota.py", NATIVE).byline(&["check"]).says("Copies were not checked");
}

#[test]
fn a_disguised_copy_is_traced_to_its_writer_and_not_to_who_moved_it() {
    let repo = example_with_orchard();
    repo.append("toolshed/fees.py", NATIVE);
    assert_eq!(copies(&repo), Vec::<Value>::new());
    paste_disguised(&repo);
    assert_eq!(copies(&repo), [the_disguised_copy()]);
    let finding = &found(&repo, "check", "copied-code")[0];
    assert_eq!([&finding["start_line"], &finding["end_line"]], [48, 64]);
    assert_eq!([&finding["source"]["older"], &finding["source"]["written"]["date"]], ["source", "2020-09-14"]);
    repo.byline(&["check"]).exits(1).says("trees/pruning.py:5-21").says("Author X").says("MIT");
}

#[test]
fn every_language_is_traced_with_its_own_files_licence() {
    let repo = example_with_orchard();
    repo.write("Mill.java", PRESS.replace("Press", "Mill")).write("warm.cpp", FROST);
    assert_eq!(
        copies(&repo),
        [json!(["Author Y", "Press.java", 17, 29, "MIT"]), json!(["Author Y", "frost.cpp", 4, 18, "GPL-3.0-only"])]
    );
}

#[test]
fn an_audit_says_which_copy_is_older() {
    let older_here = Repo::init();
    older_here.write("a.py", pruning().1).commit("A", "Estimate");
    older_here.byline(&["gallery", "add", "orchard", &root(&orchard())]).exits(0);
    assert_eq!(found(&older_here, "audit", "copied-code")[0]["source"]["older"], "here");

    let newer_here = example_with_orchard();
    newer_here.append("toolshed/rota.py", pruning().1).commit("A", "Estimate");
    assert_eq!(found(&newer_here, "audit", "copied-code")[0]["source"]["older"], "source");
}

#[test]
fn an_enrolled_author_is_named_unless_they_commit_here() {
    let repo = Repo::example();
    let known = Repo::folder();
    known.write("pruning.py", PRUNING);
    repo.byline(&["gallery", "add", "known", &root(&known), "--author", "Author X <x@example.invalid>"]).exits(0);
    repo.append("toolshed/fees.py", NATIVE).write("grafting.py", GRAFTING);
    let named = found(&repo, "check", "known-author");
    assert_eq!(
        named.iter().map(|it| [&it["path"], &it["source"]["author"]]).collect::<Vec<_>>(),
        [["grafting.py", "Author X"]]
    );
    let first = &repo.byline(&["who", "grafting.py", "--format", "json"]).json()["authors"][0];
    assert_eq!([&first["name"], &first["gallery"]], ["Author X", "known"]);

    fs::remove_file(repo.path("grafting.py")).unwrap();
    repo.commit_as("xx <X@example.invalid>", "Join in");
    repo.write("grafting.py", GRAFTING);
    assert_eq!(found(&repo, "check", "known-author"), Vec::<Value>::new());
    assert_eq!(found(&repo, "audit", "known-author"), Vec::<Value>::new());
}

#[test]
fn a_teams_gallery_serves_without_its_text_and_a_change_cannot_empty_it() {
    let repo = example_with_orchard();
    repo.byline(&["gallery", "export", "orchard", "orchard.gallery", "--no-source"]).exits(0);
    repo.byline(&["gallery", "remove", "orchard"]).exits(0);
    repo.write("byline.toml", "galleries = [\"orchard.gallery\"]\n").commit("A", "Watch for the orchard's code");
    paste_disguised(&repo);
    assert_eq!(found(&repo, "check", "copied-code")[0]["source"]["author"], "Author X");
    repo.write("orchard.gallery", "").byline(&["check", "--base", "HEAD"]).exits(1).says("copied-code");
}

#[test]
fn old_versions_of_a_teams_gallery_do_not_pile_up() {
    let repo = example_with_orchard();
    repo.write("byline.toml", "galleries = [\"team.gallery\"]\n");
    let mut sizes = Vec::new();
    for version in ["a", "b", "c", "d", "e"] {
        repo.byline(&["gallery", "export", "orchard", "team.gallery"]).exits(0);
        repo.byline(&["gallery", "import", "team.gallery", "--name", version]).exits(0);
        repo.byline(&["gallery", "export", version, "team.gallery"]).exits(0);
        repo.byline(&["gallery", "remove", version]).exits(0);
        repo.commit("A", "Update the gallery");
        repo.append("toolshed/rota.py", NATIVE).byline(&["check", "--base", "HEAD"]).exits(0);
        let files = fs::read_dir(repo.outside("home/cache")).unwrap();
        sizes.push(files.filter(|file| file.as_ref().unwrap().metadata().unwrap().len() > 0).count());
    }
    assert!(sizes[0] < sizes[2] && sizes[2] == sizes[4], "{sizes:?}");
}

#[cfg(unix)]
#[test]
fn settings_cannot_name_a_gallery_outside_the_repository() {
    let repo = example_with_orchard();
    std::os::unix::fs::symlink(repo.outside("home/galleries"), repo.path("link")).unwrap();
    repo.write("byline.toml", "galleries = [\"link/orchard.gallery\"]\n").append("toolshed/rota.py", NATIVE);
    repo.byline(&["check"]).exits(2).says("outside the repository");
}

#[test]
fn a_damaged_index_is_rebuilt_and_a_damaged_gallery_fails_the_check() {
    let repo = example_with_orchard();
    let flip = |path: std::path::PathBuf| {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().skip(100).take(400).for_each(|byte| *byte ^= 1);
        fs::write(path, bytes).unwrap();
    };
    paste_disguised(&repo);
    fs::read_dir(repo.outside("home/cache")).unwrap().for_each(|entry| flip(entry.unwrap().path()));
    assert_eq!(copies(&repo), [the_disguised_copy()]);

    repo.git(&["checkout", "."]);
    flip(repo.outside("home/galleries/orchard.gallery"));
    repo.append("toolshed/rota.py", NATIVE).byline(&["check"]).exits(2).says("orchard.gallery is damaged");
}

/// These two files never change. The second has no text, and the style in it is from a model that no release has.
#[test]
fn version_1_galleries_still_find_copies() {
    let whole = &include_bytes!("../../fixtures/version-1.gallery")[..];
    for (bytes, has_text) in [(whole, true), (include_bytes!("../../fixtures/version-1-no-source.gallery"), false)] {
        let repo = Repo::example();
        repo.write("old.gallery", bytes).byline(&["gallery", "import", "old.gallery"]).exits(0);
        paste_disguised(&repo);
        let source = &found(&repo, "check", "copied-code")[0]["source"];
        assert_eq!([&source["author"], &source["path"], &source["license"]], ["Author X", "trees/pruning.py", "MIT"]);
        assert_eq!(repo.byline(&["check"]).stdout.contains("under another model"), !has_text);
    }
}
