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
    let repo = Repo::example();
    repo.byline(&["index"]).exits(0);
    let steps: [(&str, &dyn Fn()); 7] = [
        ("Edit one file and mark another as generated", &|| {
            repo.write("toolshed/fees.py", repo.read("toolshed/fees.py").replace("return", "yield") + NATIVE);
            repo.write("toolshed/desk.py", format!("# @generated\n{}", repo.read("toolshed/desk.py")));
        }),
        ("Change no source", &|| _ = repo.write("notes.txt", "No code.\n")),
        ("Add another language", &|| _ = repo.write("Press.java", include_str!("../fixtures/orchard/Press.java"))),
        ("Take the mark off", &|| {
            repo.write("toolshed/desk.py", repo.read("toolshed/desk.py").replace("# @generated\n", ""));
        }),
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
    let (index, aside) = (repo.path(".git/byline"), repo.outside("updated"));
    for (subject, step) in steps {
        step();
        repo.commit("D", subject);
        let updated = answers(&repo);
        // The updated index goes on to the next step, so that a fault could add up.
        std::fs::rename(&index, &aside).unwrap();
        assert_eq!(answers(&repo), updated, "{subject}");
        std::fs::remove_dir_all(&index).unwrap();
        std::fs::rename(&aside, &index).unwrap();
    }
}
