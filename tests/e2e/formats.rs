//! The report formats. `.ci/review` also tries them against schemas, a Markdown parser and a browser.

use byline_tests::{NATIVE, Repo, foreign};
use serde_json::{Value, json};

const FILE: &str = "toolshed/reports.py";

fn check(repo: &Repo, format: &str) -> byline_tests::Run {
    repo.byline(&["check", "--base=main", "--format", format]).exits(1)
}

#[test]
fn the_terminal_shows_the_code_and_colours_only_when_asked() {
    let repo = Repo::example();
    let line = repo.read(FILE).lines().count() + 3;
    let plain = check(repo.append(FILE, foreign()), "text").says(&format!("{line} │ def calcRoute(N,D):")).says("^^^");
    assert!(!plain.stdout.contains('\x1b') && plain.stderr.is_empty());
    repo.byline(&["check", "--color=always"]).says("\x1b[");
}

#[test]
fn fingerprints_survive_moved_lines_and_differ_between_twins() {
    let fingerprints = |repo: &Repo| {
        let sarif = check(repo, "sarif").json();
        let results = sarif["runs"][0]["results"].as_array().unwrap().iter();
        let in_sarif: Vec<_> = results.map(|result| result["partialFingerprints"]["content/v1"].clone()).collect();
        let gitlab = check(repo, "gitlab").json();
        assert!(gitlab.as_array().unwrap().iter().map(|issue| &issue["fingerprint"]).eq(&in_sarif));
        in_sarif
    };
    let before = fingerprints(Repo::example().append(FILE, foreign()));
    let after = fingerprints(
        Repo::example().append(FILE, NATIVE).append(FILE, foreign()).append("toolshed/fees.py", foreign()),
    );
    assert!(before[0].is_string() && before[0] == after[0] && after[0] != after[1], "{before:?} {after:?}");
}

#[test]
fn one_run_writes_several_reports() {
    let repo = Repo::example();
    let args = ["check", "--color=always", "--output=../report.txt", "--also=gitlab=../quality.json"];
    assert_eq!(repo.append(FILE, foreign()).byline(&args).exits(1).stdout, "");
    assert!(repo.read("../report.txt").starts_with("warning[style-divergence]: "));
    let issues: Value = serde_json::from_str(&repo.read("../quality.json")).unwrap();
    assert_eq!([&issues[0]["severity"], &issues[0]["location"]["path"]], [&json!("minor"), &json!(FILE)]);
    repo.byline(&["check", "--output=absent/report.txt"]).exits(2).says("absent/report.txt");
}

#[cfg(unix)]
#[test]
fn names_paths_and_source_stay_text() {
    let repo = Repo::example();
    repo.git(&["switch", "--create", "topic"]);
    let source = foreign().replace("#seen", "#</pre><script>a</script>```\x1b[2J\u{9b}\u{202e}");
    repo.write("<i>,%0A\n::error::a.py", source);
    repo.commit_as("\x1b[31m[Author F](https://example.invalid) @f <f@example.invalid>", "<img src=x> ::error::b");
    for format in ["text", "json", "html", "markdown", "sarif", "github", "gitlab"] {
        let output = check(&repo, format).says("Author F").stdout;
        assert!(!output.contains(['\x1b', '\u{9b}', '\u{202e}']), "{format}: {output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::error")), "{format}: {output}");
    }
    let html = check(&repo, "html").stdout;
    assert!(!html.contains("<img") && !html.contains("<script>a") && html.contains("&lt;img src=x&gt;"));
    check(&repo, "markdown").says(r"\[Author F\]").says("````python");
    check(&repo, "github").says("::warning file=<i>%2C%250A%0A%3A%3Aerror%3A%3Aa.py,line=3,");
    check(&repo, "sarif").says("%3Ci%3E%2C%250A%0A%3A%3Aerror%3A%3Aa.py");
    assert_eq!(check(&repo, "json").json()["findings"][0]["path"], "<i>,%0A\n::error::a.py");
}
