//! Every layout of repository credits the same people with the same lines, on the command line and in the editor.

use std::{ffi::OsStr, fs, os::unix::ffi::OsStrExt};

use byline_tests::{NATIVE, Repo, foreign, uri};
use serde_json::json;

use super::{FILE, column, editor, opened, run};
use crate::gallery::{FROST, PRESS, PRUNING};

/// Each author's letter, and how many of their lines are not blank.
const USUAL: [&str; 3] = ["A 31", "B 26", "C 17"];

const LINE: &str = "picked = weigh(crates)\n";

fn orchard(options: &[&str]) -> Repo {
    let repo = Repo::folder();
    repo.git(&[&["init", "--initial-branch=main"], options].concat());
    for (author, path, text) in [("A", "pruning.py", PRUNING), ("B", "Press.java", PRESS), ("C", "frost.cpp", FROST)] {
        repo.write(path, text).commit(author, "Add a file");
    }
    repo
}

/// Asserts who is credited, that the editor knows the same people, and that the work tree is left alone.
#[track_caller]
fn credits(repo: &Repo, expected: &[&str], note: &str) {
    let status = || repo.git(&["status", "--porcelain", "--ignored", "--no-renames"]);
    let before = status();
    let answer = repo.byline(&["authors", "--all", "--format=json"]).exits(0).says(note).json();
    let authors = answer["authors"].as_array().unwrap().iter();
    let mut found: Vec<_> =
        authors.map(|it| format!("{} {}", &it["name"].as_str().unwrap()[7..], it["lines"])).collect();
    found.sort();
    assert_eq!(found, expected);

    let mut editor = editor(repo);
    assert!(opened(&mut editor, repo, "new.py", LINE).0.contains(note));
    let listed = editor.request("byline/authors", json!({"uri": uri(repo.path("new.py"))}));
    assert_eq!(column(&listed, "name"), column(&answer["authors"], "name"));
    assert_eq!(status(), before);
}

#[test]
fn storage_and_checkout_change_nothing() {
    for option in ["--quiet", "--ref-format=reftable", "--object-format=sha256", "--separate-git-dir=../elsewhere"] {
        credits(&orchard(&[option]), &USUAL, "");
    }
    let (repo, linked) = (orchard(&[]), Repo::folder());
    repo.git(&["config", "blame.ignoreRevsFile", "absent"]);
    repo.git(&["switch", "--detach"]);
    credits(&repo, &USUAL, "");
    repo.git(&["worktree", "add", "--detach", linked.root().to_str().unwrap()]);
    credits(&linked, &USUAL, "");
}

#[test]
fn a_root_commit_counts_and_a_shallow_boundary_does_not() {
    let repo = Repo::init();
    let status = opened(&mut editor(repo.write("pruning.py", PRUNING)), &repo, "pruning.py", PRUNING).0;
    assert!(status.contains("no history"), "{status}");
    repo.commit("A", "Start");
    credits(&repo, &USUAL[..1], "");
    repo.write("Press.java", PRESS).commit("B", "Press");
    credits(&repo.cloned(&["--depth=2"]), &USUAL[1..2], "git fetch --unshallow");
}

#[test]
fn a_missing_version_is_named_and_the_rest_is_learnt() {
    let repo = orchard(&[]);
    let old = repo.git(&["rev-parse", "HEAD:pruning.py"]);
    repo.append("pruning.py", LINE).commit("B", "Weigh");
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    credits(&repo.cloned(&["--filter=blob:none"]), &USUAL[1..], "lacks a version of pruning.py");
    fs::remove_file(repo.path(format!(".git/objects/{}/{}", &old[..2], old[2..].trim()))).unwrap();
    credits(&repo, &USUAL[1..], "lacks a version of pruning.py");
}

#[test]
fn a_submodule_is_a_project_of_its_own() {
    let (outer, inner) = (Repo::init(), orchard(&[]));
    outer.git(&["-c", "protocol.file.allow=always", "submodule", "add", inner.root().to_str().unwrap(), "inner"]);
    outer.write("top.py", LINE).commit("D", "Start");
    credits(&outer, &["D 1"], "");
    outer.append("inner/pruning.py", LINE).byline(&["check"]).exits(0).says("in 0 files");
    let inside = |args: &[&str]| run(outer.command().current_dir(outer.path("inner")).args(args)).exits(0);
    inside(&["check"]).says("in 1 file");
    assert_eq!(column(&inside(&["authors", "--format=json"]).json()["authors"], "name").len(), 3);

    let (mut editor, address) = (editor(&outer), uri(outer.path("inner/pruning.py")));
    editor.open(&address, "python", PRUNING);
    assert_eq!(editor.indexed(&address)["root"], json!(outer.path("inner")));
}

#[test]
fn a_stopped_rebase_lists_its_file_once_and_can_go_on() {
    let repo = orchard(&[]);
    repo.append("pruning.py", LINE).commit("A", "Weigh");
    repo.git(&["switch", "--create", "topic", "HEAD^"]);
    repo.append("pruning.py", "picked = None\n").commit("B", "Skip");
    run(repo.program("git").args(["rebase", "main"])).says("CONFLICT");
    credits(&repo, &["A 32", USUAL[1], USUAL[2]], "");
    repo.byline(&["check"]).exits(0).says("in 1 file.");
    repo.byline(&["audit"]).exits(0).says("in 3 files.");
    repo.git(&["rebase", "--skip"]);
}

#[test]
fn reformatting_moving_and_marked_files_earn_nothing() {
    let repo = orchard(&[]);
    for path in ["pruning.py", "Press.java", "frost.cpp"] {
        repo.write(path, repo.read(path).replace("    ", "  ").replace('\n', "\r\n"));
    }
    repo.commit("B", "Reformat");
    repo.write(".gitattributes", "lib/* linguist-vendored\nout.py linguist-generated\n");
    repo.write("lib/theirs.py", foreign()).write("out.py", NATIVE).commit("B", "Bring in");
    repo.git(&["mv", "pruning.py", "trees.py"]);
    repo.append("trees.py", LINE).commit("C", "Move");
    credits(&repo, &[USUAL[0], USUAL[1], "C 18"], "");
    let skipped = &repo.byline(&["audit", "--format=json"]).json()["skipped"];
    assert_eq!(column(skipped, "reason"), ["vendored", "generated"]);
}

#[test]
fn any_file_name_is_credited_and_judged() {
    let repo = orchard(&[]);
    let names =
        ["a b.py", "\"a'.py", "林檎.py", "--all.py", "a\nb\t.py", "[a]*.py", ":(top).py", "a\\b.py", "%41#?.py"];
    let mut paths = Vec::from(names.map(|name| repo.path(name)));
    // Only Linux takes a name that is not UTF-8.
    paths.extend(cfg!(target_os = "linux").then(|| repo.path(OsStr::from_bytes(b"r\xe9colte.py"))));
    paths.iter().enumerate().for_each(|(at, path)| fs::write(path, format!("crop_{at} = row_{at}\n")).unwrap());
    let all = format!("in {} files.", paths.len());
    repo.byline(&["check"]).exits(0).says(&all);
    repo.commit("D", "Add odd names");
    repo.byline(&["check", "--range=HEAD^!"]).exits(0).says(&all);
    repo.byline_with_input(&["check", "--base=HEAD^", "--patch=-"], repo.git(&["show"])).exits(0).says(&all);
    credits(&repo, &[&USUAL[..], &[&format!("D {}", paths.len())]].concat(), "");
}

#[cfg(target_os = "linux")]
#[test]
fn the_folders_above_a_repository_may_have_any_name() {
    let repo = Repo::example();
    let moved = repo.outside("").join(OsStr::from_bytes(b"\xe9\nt\xe9"));
    fs::rename(repo.append(FILE, foreign()).root(), &moved).unwrap();
    run(repo.command().current_dir(moved).arg("check")).exits(1).says("calcRoute");
}

#[test]
fn the_users_git_configuration_changes_nothing() {
    let repo = Repo::example();
    repo.write("../known/a.py", foreign()).git(&["-C", "../known", "init"]);
    repo.git(&["-C", "../known", "add", "a.py"]);
    repo.git(&["-C", "../known", "commit", "--message=Start"]);
    repo.write("林檎.py", NATIVE).commit("D", "Share\n\nCo-authored-by: Author B <b@example.invalid>");
    repo.git(&["switch", "--create", "topic"]);
    repo.write("梨.py", foreign()).commit("É", "Plan the route");
    repo.byline(&["gallery", "add", "known", "../known"]).exits(0);
    let answers = || {
        repo.byline(&["index", "--rebuild"]).exits(0);
        [&["authors", "--all"][..], &["check"], &["check", "--range=HEAD^!"]].map(|args| repo.byline(args).stdout)
    };
    let expected = answers();
    assert!(expected[1].contains("older"), "{expected:?}");
    repo.write(
        "../gitconfig",
        "[color]\nui = always\n[core]\nquotepath = true\nabbrev = 5\n[format]\npretty = oneline\n\
         [diff]\nnoprefix = true\nmnemonicPrefix = true\nrenames = copies\norderFile = absent\n\
         [log]\nshowSignature = true\nshowRoot = false\ndecorate = full\nfollow = true\ndate = relative\n\
         [i18n]\nlogOutputEncoding = UTF-16\n[trailer]\nseparators = \"#\"\n",
    );
    assert_eq!(answers(), expected);
}

#[test]
fn a_running_server_follows_the_mailmap_and_a_rewritten_history() {
    let repo = orchard(&[]);
    let (mut editor, document) = (editor(&repo), json!({"uri": uri(repo.path("pruning.py"))}));
    opened(&mut editor, &repo, "pruning.py", PRUNING);
    let mut comes_to_list = |expected: &[&str]| loop {
        let listed = editor.request("byline/authors", document.clone());
        let mut names = column(&listed, "name");
        names.sort_unstable();
        if names == expected {
            break;
        }
        editor.receive("workspace/diagnostic/refresh");
    };
    repo.git(&["commit", "--amend", "--no-edit", "--author=Author D <d@example.invalid>"]);
    comes_to_list(&["Author A", "Author B", "Author D"]);
    repo.write(".mailmap", "Author A <a@example.invalid> <d@example.invalid>\n").commit("A", "Join addresses");
    comes_to_list(&["Author A", "Author B"]);
    credits(&repo, &["A 48", USUAL[1]], "");
}
