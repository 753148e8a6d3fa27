//! Settings, baselines and patches as people save them: the same result, or a message that names the cause.

use std::fs;

use byline_tests::{Repo, foreign};

use super::{FILE, latin1, savings};

const SETTINGS: &str = "# Réglages\nexclude = ['été.py']\n\n[rules]\nstyle-divergence = 'error'\n";

fn unmarked_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn settings() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write("été.py", foreign());
    for (_, bytes) in savings(SETTINGS) {
        let run = repo.write("byline.toml", bytes).byline(&["check"]).exits(1);
        run.says("error[style-divergence]").says("été.py: excluded");
    }
    repo.write("byline.toml", latin1(&SETTINGS.replace("été", "summer"))).byline(&["check"]).exits(1).says("error[");
    for (bytes, cause) in [
        (latin1(SETTINGS), "byline.toml:2: this holds bytes that are not UTF-8"),
        (unmarked_utf16(SETTINGS), "byline.toml: binary"),
        (SETTINGS.replace("'error'", "“error”").into(), "byline.toml:5: "),
    ] {
        repo.write("byline.toml", bytes).byline(&["check"]).exits(2).says(cause);
    }
}

#[test]
fn baselines() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).byline(&["check", "--update-baseline"]).exits(0);
    let baseline = format!("# Décidé\n{}", repo.read(".byline-baseline"));
    let spaced = baseline.replace(' ', " \t").replace('\n', "  \n\n");
    for bytes in savings(&baseline).into_iter().map(|it| it.1).chain([spaced.into(), latin1(&baseline)]) {
        repo.write(".byline-baseline", bytes).byline(&["check"]).exits(0).says("The baseline set aside 1 finding");
    }

    let update = |bytes: &[u8]| repo.write(".byline-baseline", bytes).byline(&["check", "--update-baseline"]);
    for (name, bytes) in savings("# Décidé\n") {
        update(&bytes).exits(0);
        assert!(repo.read(".byline-baseline").starts_with("# Décidé\nstyle-divergence "), "{name}");
    }
    for (bytes, cause) in [(latin1("# Décidé\n"), "not UTF-8"), ("#\n".repeat(1 << 20).into(), "larger than the limit")]
    {
        update(&bytes).exits(2).says(cause);
        assert!(fs::read(repo.path(".byline-baseline")).unwrap() == bytes);
    }
}

#[test]
fn patches() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).commit("É", "Plan the route");
    let patch = repo.git(&["format-patch", "--stdout", "-1"]);
    let check = |bytes| repo.byline_with_input(&["check", "--base=HEAD^", "--patch=-", "--format=json"], bytes);
    let reports: Vec<_> = savings(&patch).into_iter().map(|(_, bytes)| check(bytes).exits(1).json()).collect();
    assert!(reports[0]["committed_by"][0] == "Author É" && reports.iter().all(|report| *report == reports[0]));
    check(unmarked_utf16(&patch)).exits(2).says("UTF-16 with no byte-order mark");
    check(repo.git(&["show", "--color=always"]).into()).exits(2).says("--no-color");
}
