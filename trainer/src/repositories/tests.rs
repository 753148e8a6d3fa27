//! The commands that read a list of repositories, on small generated histories.

use std::fs;

use byline_engine::{
    language::Language,
    model::Models,
    view::ngrams::{self, Family},
};
use byline_tests::{Repo, terse};
use clap::{Args, Command, FromArgMatches};

use super::{ListArgs, counts, mine};
use crate::{corpus, fuse, replay};

/// Thirty commits by Authors A and B in turn, each with a word of their own, in a style that `restyle` sets.
fn history(restyle: impl Fn(String) -> String) -> Repo {
    let repo = Repo::init();
    for commit in 0..30 {
        let (author, word) = [("A", "bestSum"), ("B", "top_score")][commit % 2];
        repo.write(&format!("part{commit}.py"), restyle(terse(commit, 3).replace("bestSum", word)))
            .commit(author, "Add");
    }
    repo
}

fn two_histories() -> [Repo; 2] {
    let spaced = |text: String| {
        text.replace('\t', "    ").replace('=', " = ").replace("rowData", "shelves").replace("tmpVal", "weight_")
    };
    [history(|text| text), history(spaced)]
}

/// A command's arguments for a list of `rows`. `OUT` in `more` stands for the folder `out` in `home`.
fn args<A: Args + FromArgMatches>(home: &Repo, rows: &[(&str, &Repo)], more: &[&str]) -> A {
    let rows: String =
        rows.iter().map(|(role, repo)| format!("{role}\tpython\t{}\r\n", repo.root().display())).collect();
    home.write("list.tsv", format!("\u{feff}role\tlang\tpath\r\n{rows}"));
    let more = more.iter().map(|&arg| if arg == "OUT" { home.path("out") } else { arg.into() });
    let all = ["test".into(), "--repositories".into(), home.path("list.tsv")].into_iter().chain(more);
    A::from_arg_matches(&A::augment_args(Command::new("test")).get_matches_from(all)).unwrap()
}

#[test]
fn mining_leaves_out_whoever_commits_to_a_benchmark_repository() {
    let (home, train, benchmark) = (Repo::folder(), history(|text| text), Repo::init());
    benchmark.commit("B", "Start");
    mine::run(args(&home, &[("train", &train), ("benchmark", &benchmark)], &["--out", "OUT"])).unwrap();
    let records = corpus::read(&[home.path("out")]).unwrap();
    assert_eq!(records.len(), 28);
    assert!(records.iter().all(|record| record.text.contains("bestSum")));
}

#[test]
fn a_plain_folder_is_not_taken_for_the_repository_around_it() {
    let home = Repo::init();
    home.write("list.tsv", "path\n.\nclones/failed\n").write("clones/failed/notes.txt", "").commit("A", "Start");
    let list = ListArgs { repositories: home.path("list.tsv"), clones: None }.read().unwrap();
    assert!(list[0].open().is_ok());
    assert_eq!(list[1].open().unwrap_err().to_string(), "not a git repository");
}

#[test]
fn counts_and_a_fusion_are_learnt_and_then_used_in_a_replay() {
    let (home, [a, b]) = (Repo::folder(), two_histories());
    counts::run(args(&home, &[("train", &a), ("train", &b)], &["--out", "OUT"])).unwrap();
    fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/char-cnn.onnx"), home.path("out/char-cnn.onnx")).unwrap();
    fuse::run(args(&home, &[("fusion", &a), ("fusion", &b)], &["--model", "OUT"])).unwrap();

    let models = Models::load(&home.path("out")).unwrap();
    let is_public = |name| {
        let mut share = 0.0;
        ngrams::scan(Language::Python, name, |gram| {
            if gram.family == Family::Names {
                share = models.fusion().public.share(Language::Python, gram.bucket());
            }
        });
        share > 0.0
    };
    assert!(is_public("range") && !is_public("shelves"));

    let rows = [("validation", &a), ("validation", &b)];
    let tables = replay::tables(&args(&home, &rows, &["--model", "OUT", "--refresh=3"])).unwrap();
    let mean = |table: usize, column: &str| {
        let at = tables[table].header.iter().position(|name| name == column).unwrap();
        tables[table].rows[2][at].trim_end_matches('%').parse::<f64>().unwrap()
    };
    assert_eq!((mean(0, "Commits"), mean(0, "Units")), (6.0, 18.0));
    assert!(mean(1, "ROC AUC") > 0.95);
    assert_eq!(mean(2, "Top-1"), 100.0);
}
