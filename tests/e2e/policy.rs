//! Settings, ignore comments and the baseline, and who gets a say in them.

use byline_tests::{NATIVE, Repo, foreign};

const FILE: &str = "toolshed/reports.py";

type Step = fn(&Repo);

fn ignored(rule: &str) -> String {
    foreign().replace("def ", &format!("# byline: ignore[{rule}] It is ours.\ndef "))
}

#[test]
fn a_change_cannot_silence_its_own_review() {
    let silencers: [(&str, Step); 5] = [
        ("edits byline.toml", |repo| _ = repo.write("byline.toml", "exclude = ['reports.py']\n")),
        ("edits byline.toml", |repo| _ = repo.write("byline.toml", "rules.style-divergence = 'off'\n")),
        ("edits .gitattributes", |repo| _ = repo.write(".gitattributes", "reports.py linguist-generated\n")),
        ("edits .byline-baseline", |repo| _ = repo.byline(&["check", "--update-baseline"]).exits(0)),
        ("adds an ignore comment", |repo| {
            repo.write(FILE, repo.read(FILE).replace(foreign(), &ignored("style-divergence")));
        }),
    ];
    for (note, silence) in silencers {
        let repo = Repo::example();
        repo.git(&["switch", "--create", "topic"]);
        silence(repo.append(FILE, foreign()));
        repo.commit("B", "Plan the route");
        repo.byline(&["check"]).exits(0);
        repo.byline(&["check", "--base=main"]).exits(1).says(note);
        repo.byline(&["check", "--range=main..topic"]).exits(1).says(note);
        let patch = repo.git(&["diff", "main..topic"]);
        repo.byline_with_input(&["check", "--patch=-", "--base=main"], patch).exits(1).says(note);
    }
}

#[test]
fn neither_a_generators_notice_nor_a_move_from_vendored_code_hides_a_file() {
    let repo = Repo::example();
    repo.write("third_party/route.py", foreign()).commit("A", "Vendor a planner");
    repo.git(&["switch", "--create", "notice"]);
    repo.write("route.py", format!("# @generated\n{}", foreign())).commit("B", "Plan the route");
    repo.byline(&["check"]).exits(0).says("route.py: generated");
    repo.byline(&["check", "--base=main"]).exits(1).says("say they are generated").says("Author B in");

    repo.git(&["switch", "--create", "move", "main"]);
    repo.git(&["mv", "third_party/route.py", "route.py"]);
    repo.commit("B", "Adopt the planner");
    repo.byline(&["check", "--range=main..move"]).exits(1);
}

#[test]
fn an_old_branch_gets_the_bases_current_settings() {
    let repo = Repo::example();
    repo.write("byline.toml", "exclude = ['reports.py']\n").commit("A", "Be lax");
    repo.git(&["switch", "--create", "topic"]);
    repo.append(FILE, foreign()).commit("B", "Plan the route");
    repo.byline(&["check", "--range=main..topic"]).exits(0).says("excluded in byline.toml");
    repo.git(&["switch", "main"]);
    repo.write("byline.toml", "").commit("A", "Be strict");
    repo.byline(&["check", "--range=main..topic"]).exits(1);
}

#[test]
fn an_ignore_comment_covers_only_the_rules_it_names() {
    let check = |rule| Repo::example().append(FILE, &ignored(rule)).byline(&["check"]);
    check("style-divergence").exits(0).says("Ignore comments set aside 1 finding");
    check("copied-code").exits(1);
    check("style").exits(1).says("\"style\" is not a rule");
}

#[test]
fn the_baseline_follows_code_that_moves_but_not_code_that_changes() {
    let repo = Repo::example();
    let clean = repo.read(FILE);
    repo.append(FILE, foreign()).byline(&["audit"]).exits(1);
    repo.byline(&["audit", "--update-baseline"]).exits(0).says("added 1 finding");
    repo.write(FILE, [&clean, NATIVE, foreign()].concat()).byline(&["audit"]).exits(0).says("The baseline set aside 1");
    repo.write(FILE, clean).append("toolshed/fees.py", foreign()).byline(&["check"]).exits(0);
    repo.write("toolshed/fees.py", repo.read("toolshed/fees.py").replace("10**18", "10**9"))
        .byline(&["check"])
        .exits(1);
}

#[test]
fn a_damaged_baseline_is_named_and_left_alone() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write(".byline-baseline", "# Ours.\n<<<<<<< ours\n");
    repo.byline(&["check", "--update-baseline"]).exits(2).says(".byline-baseline:2");
    assert_eq!(repo.read(".byline-baseline"), "# Ours.\n<<<<<<< ours\n");
}

#[test]
fn severity_is_shown_and_fail_on_decides_the_status() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write("byline.toml", "\u{feff}[rules]\r\nstyle-divergence = 'note'");
    repo.byline(&["check"]).exits(1).says("note[style-divergence]");
    repo.byline(&["check", "--fail-on=copied-code"]).exits(0).says("note[style-divergence]");
    repo.byline(&["check", "--fail-on=copied-code,style-divergence"]).exits(1);
    repo.byline(&["check", "--fail-on=style"]).exits(2);
    repo.write("byline.toml", "\nfalse_alarm_rate = 5\n").byline(&["check"]).exits(2).says("byline.toml:2: ");
}

#[test]
fn the_committed_schema_is_current() {
    let printed = Repo::folder().byline(&["schema"]).exits(0).stdout;
    assert_eq!(printed, include_str!("../../byline.schema.json"), "run `byline schema > byline.schema.json`");
}
