//! Past a limit a file is skipped with the reason, within a cap on memory and time, and every report says so.

use std::os::unix::fs::symlink;

use byline_tests::{NATIVE, Repo, Run, foreign};

use super::{FILE, column, editor, opened, scripted};

/// Parsing the densest file below would take several times this memory.
fn capped(repo: &Repo, args: &[&str]) -> Run {
    scripted(repo, &["sh"], r#"ulimit -v 700000 && ulimit -t 30 && RAYON_NUM_THREADS=2 exec "$@""#, args)
}

#[test]
fn a_file_past_a_limit_is_skipped_and_the_others_are_judged() {
    let mut files = Vec::new();
    for extension in ["cpp", "java", "py"] {
        files.extend([
            (format!("deep.{extension}"), "[\n".repeat(10_001), "brackets nest deeper than the limit of 10000"),
            (format!("dense.{extension}"), "1+1+1+1\n".repeat(250_000), "more than the limit of 600000 tokens"),
            (format!("large.{extension}"), "\n".repeat(3 << 20), "larger than the limit of 2 MiB"),
            (format!("wide.{extension}"), "1,".repeat(900_000), "a line is longer than the limit of 512 KiB"),
        ]);
    }
    files.sort();
    let repo = Repo::example();
    files.iter().for_each(|(path, text, _)| _ = repo.write(path, text));
    repo.append(FILE, foreign()).commit("A", "Add data");
    for args in [&["audit"][..], &["check", "--range=HEAD^!"]] {
        let run = capped(&repo, &[args, &["--format=json"]].concat()).exits(1);
        assert_eq!(run.findings(), [format!("style-divergence {FILE}")]);
        let report = run.json();
        let mut skipped: Vec<_> =
            column(&report["skipped"], "path").into_iter().zip(column(&report["skipped"], "reason")).collect();
        skipped.sort();
        assert_eq!(skipped, files.iter().map(|(path, _, reason)| (path.as_str(), *reason)).collect::<Vec<_>>());
    }
    capped(&repo, &["index"]).exits(0);
    capped(&repo, &["gallery", "add", "data", "."]).exits(0).says("dense.py: more than the limit");

    let mut editor = editor(&repo);
    for (path, text, reason) in files.iter().filter(|file| file.0.ends_with(".py")) {
        assert!(opened(&mut editor, &repo, path, text).0.contains(reason), "{path}");
        capped(&repo, &["who", path]).exits(2).says(reason);
    }
}

/// Python's parser looks past all the comments that follow from each of them, so this would take it many minutes.
#[test]
fn a_slow_parse_is_given_up() {
    let folder = Repo::folder();
    folder.write("a.py", NATIVE).write("slow.py", format!("if a:\n  b\n{}  c\n", "  #\n".repeat(200_000)));
    capped(&folder, &["audit"]).exits(0).says("slow.py: not parsed within the limit of 5 s");
}

#[test]
fn a_small_patch_cannot_grow_without_end() {
    let repo = Repo::init();
    repo.write("a.txt", "a".repeat(2_000_000)).commit("A", "Start");
    for hunk in ["", "@@ -1 +1 @@\n-absent\n+b\n"] {
        let names = |n| format!("diff --git a/a.txt b/{n}.txt\ncopy from a.txt\ncopy to {n}.txt\n");
        let hunks = |n| if hunk.is_empty() { String::new() } else { format!("--- a/a.txt\n+++ b/{n}.txt\n{hunk}") };
        repo.write("../copies.patch", (0..5_000).map(|n| names(n) + &hunks(n)).collect::<String>());
        capped(&repo, &["check", "--patch=../copies.patch"]).exits(2).says("the limit of 256 MiB");
    }
}

#[test]
fn every_format_names_the_files_that_a_change_keeps_from_review() {
    let repo = Repo::example();
    repo.write(FILE, repo.read(FILE) + foreign() + "#\0\n").write("third_party/theirs.py", foreign());
    repo.write("padded.py", foreign().to_owned() + &" ".repeat(3 << 20)).write("route.txt", foreign());
    symlink("route.txt", repo.path("linked.py")).unwrap();
    repo.append("toolshed/fees.py", NATIVE).git(&["add", "--all"]);
    let hidden = [("reports.py", "binary"), ("theirs.py", "vendored"), ("padded.py", "larger"), ("linked.py", "link")];
    let shows_all = |args: &[&str]| {
        hidden.iter().fold(repo.byline(args).exits(0), |run, (name, reason)| run.says(name).says(reason));
    };
    shows_all(&["check"]);
    shows_all(&["check", "--staged"]);
    repo.commit("A", "Hide code");
    for format in ["text", "json", "html", "markdown", "sarif", "github", "gitlab"] {
        shows_all(&["check", "--range=HEAD^!", "--format", format]);
    }
    repo.write("third_party/more.py", NATIVE).byline(&["check"]).exits(0).says("every file was skipped");
}
