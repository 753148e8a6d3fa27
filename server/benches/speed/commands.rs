//! The subcommands, each timed as a whole process.

use std::fs;

use byline_engine::language::Language;

use crate::{
    checkout::{CHANGES, Checkout},
    cost::{self, Cost},
    sheet::{COLD_INDEX, MEAN_UPDATE, Sheet, UPDATE},
};

const RUNS: usize = 5;

/// Enough to pass a few checkpoints, which cost more than other updates.
const UPDATES: usize = 49;

/// `compare` scores every pair, so it gets one file in this many.
const COMPARED_SHARE: usize = 10;

/// Indexes an older commit from nothing, and then each one after it.
pub fn index(checkout: &Checkout, sheet: &mut Sheet) {
    let commits = checkout.newest_commits(UPDATES);
    checkout.git(&["checkout", &format!("{}^", commits[0].0)]);
    checkout.remove_index();
    let index = checkout.byline(&["index"]);
    sheet.add(COLD_INDEX, [cost::of(&index)]);
    let mut updates = [Vec::new(), Vec::new()];
    for (commit, changes_source) in &commits {
        checkout.git(&["checkout", commit]);
        updates[usize::from(*changes_source)].push(cost::of(&index));
    }
    let [other, source] = updates;
    sheet.add(UPDATE, source.iter().copied());
    sheet.add(MEAN_UPDATE, [Cost::mean(&source)]);
    if !other.is_empty() {
        sheet.add("`index`, after one that does not", other);
    }
}

pub fn others(checkout: &Checkout, sheet: &mut Sheet) {
    let mut time = |name: &str, runs: usize, args: &[&str]| {
        sheet.add(name, (0..runs).map(|_| cost::of(&checkout.byline(args))));
    };
    let beside = |name| checkout.beside(name).display().to_string();
    let (head, file) = (checkout.git(&["rev-parse", "HEAD"]), checkout.file.as_str());

    // The change is several commits together.
    let (head, base, patch) =
        (head.trim(), format!("{}^", checkout.newest_commits(CHANGES)[0].0), beside("change.patch"));
    let changed = checkout.git(&["diff-tree", "-r", "-z", "--name-only", &base, head]);
    let sources: Vec<&str> = changed.split('\0').filter(|path| Language::of_path(path).is_some()).collect();
    let diff = checkout.git(&[&["diff", &base, head, "--"], &sources[..]].concat());
    let added = diff.lines().filter(|line| line.starts_with('+') && !line.starts_with("+++")).count();
    fs::write(&patch, diff).unwrap();
    checkout.git(&["checkout", &base]);
    cost::of(&checkout.byline(&["index"]));
    time("`check`, nothing changed", RUNS, &["check"]);
    time("`check --patch`", RUNS, &["check", "--patch", &patch]);
    time("`check --range`", RUNS, &["check", "--range", &format!("HEAD..{head}")]);
    checkout.git(&["apply", "--index", &patch]);
    time("`check`", RUNS, &["check"]);
    time("`check --staged`", RUNS, &["check", "--staged"]);
    time("`check --format html`", RUNS, &["check", "--format=html"]);
    checkout.git(&["checkout", "--force", head]);

    cost::of(&checkout.byline(&["index"]));
    time("`index`, up to date", RUNS, &["index"]);
    time("`status`", RUNS, &["status"]);
    time("`authors`", RUNS, &["authors"]);
    time("`who FILE`", RUNS, &["who", file]);
    time("`audit FILE`", RUNS, &["audit", file]);
    time("`audit`", 1, &["audit"]);
    time("`embed FILE`", RUNS, &["embed", file]);
    let compared = checkout.sources.iter().step_by(COMPARED_SHARE).map(|source| source.0.as_str());
    time("`compare`, a tenth of the files", 1, &["compare"].into_iter().chain(compared).collect::<Vec<_>>());

    let exported = beside("itself.gallery");
    time("`gallery add`, the repository", 1, &["gallery", "add", "itself", "."]);
    time("`gallery list`", RUNS, &["gallery", "list"]);
    time("`gallery export`", 1, &["gallery", "export", "itself", &exported]);
    time("`gallery remove`", 1, &["gallery", "remove", "itself"]);
    time("`gallery import`", 1, &["gallery", "import", &exported]);
    time("`who FILE`, with that gallery", RUNS, &["who", file]);
    cost::of(&checkout.byline(&["gallery", "remove", "itself"]));

    time("`schema`", RUNS, &["schema"]);
    time("`completions`", RUNS, &["completions", "bash"]);
    time("`manual`", RUNS, &["manual", &beside("manual")]);
    sheet.note(format!("The change that is checked adds {added} lines to {} files.", sources.len()));
}
