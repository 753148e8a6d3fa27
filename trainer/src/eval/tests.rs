//! The whole command on generated authors, who differ in habits that any working view must find.

use clap::Parser;
use rand::distr::{Alphabetic, SampleString};
use rand::prelude::*;
use tempfile::TempDir;

use super::*;

#[derive(Parser)]
struct Command {
    #[command(flatten)]
    args: Args,
}

/// A file in the names and spacing of `style`, about a task that the seed decides.
fn source(style: u64, seed: u64) -> String {
    let mut habits = StdRng::seed_from_u64(style);
    let [total, item, solve] = [5, 7, 9].map(|length| Alphabetic.sample_string(&mut habits, length));
    let (indent, gap) = (" ".repeat(habits.random_range(1..5)), " ".repeat(habits.random_range(0..2)));
    let mut task = StdRng::seed_from_u64(seed);
    let step = |_| {
        let (operator, number) = (["+", "-", "*", "%"].choose(&mut task).unwrap(), task.random_range(2..999));
        format!(
            "{indent}for {item} in range({number}):\n{indent}{indent}{total}{gap}={gap}{total}{gap}{operator}{gap}{item}\n"
        )
    };
    format!("def {solve}({total}):\n{}{indent}return {total}\n", (0..10).map(step).collect::<String>())
}

/// Writes a corpus of `(split, authors, files each)`. `style` gives the habits of an author's file.
fn write(
    path: &Path,
    sets: &[(Split, std::ops::Range<u64>, u64)],
    style: impl Fn(u64, u64) -> u64,
    group: fn(u64) -> String,
) {
    let mut lines = String::new();
    for (split, authors, files) in sets {
        for (file, author) in (0..*files).flat_map(|file| authors.clone().map(move |author| (file, author))) {
            let seed = lines.len() as u64;
            let record = Record {
                id: seed.to_string(),
                author: author.to_string(),
                language: byline_engine::language::Language::Python,
                task: file.to_string(),
                group: group(author),
                split: *split,
                text: source(style(author, seed), seed),
            };
            lines += &(serde_json::to_string(&record).unwrap() + "\n");
        }
    }
    fs::write(path, lines).unwrap();
}

fn contest(folder: &TempDir, style: impl Fn(u64, u64) -> u64) {
    let sets = [(Split::Train, 0..6, 4), (Split::Validation, 6..16, 4), (Split::Test, 16..28, 8)];
    write(&folder.path().join("contest.jsonl"), &sets, style, |_| "contest".to_owned());
}

fn eval(folder: &TempDir, options: &str) -> Result<String> {
    let (data, out) = (folder.path().to_str().unwrap(), folder.path().join("out"));
    let fixed = ["eval", "--repeats", "2", "--data", data, "--out", out.to_str().unwrap()];
    run(Command::parse_from(fixed.into_iter().chain(options.split(' '))).args)?;
    Ok(fs::read_to_string(out.join("tables.md"))?)
}

/// The first number in a column of the first row that has this name.
fn figure(tables: &str, row: &str, column: usize) -> f64 {
    let line = tables.lines().find(|line| line.starts_with(&format!("| {row}"))).unwrap_or_else(|| panic!("{tables}"));
    line.split('|').nth(column + 1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn distinct_authors_are_told_apart() {
    let folder = TempDir::new().unwrap();
    contest(&folder, |author, _| author);
    let sets = [(Split::Train, 40..46, 3), (Split::Dev, 40..46, 2), (Split::Test, 40..46, 2)];
    write(&folder.path().join("closed.jsonl"), &sets, |author, _| author, |_| "closed".to_owned());
    let tables =
        eval(&folder, "--test --parts headline,closed-set,open-world,zero-shot,distances,obfuscation").unwrap();

    assert_eq!(figure(&tables, "Python, 5 files, original", 1), 12.0);
    assert_eq!(figure(&tables, "Python, 5 files, original", 3), 100.0);
    assert_eq!(figure(&tables, "closed, 12 queries", 6), 100.0);
    assert_eq!(figure(&tables, "Python, 5 files, original: n-gram", 4), 1.0);
    assert!(figure(&tables, "Python, 8 files, original", 2) > 0.99);
    assert_eq!(figure(&tables, "Python, 96 drawn", 2), 96.0);
    for plot in ["zero-shot.svg", "authors.svg"] {
        assert!(fs::read_to_string(folder.path().join("out").join(plot)).unwrap().ends_with("</svg>\n"));
    }
}

#[test]
fn labels_that_say_nothing_score_at_chance() {
    let folder = TempDir::new().unwrap();
    contest(&folder, |_, file| file);
    let tables = eval(&folder, "--test --parts headline,zero-shot").unwrap();
    assert!((2..=6).all(|column| figure(&tables, "Python, 5 files, original", column) < 40.0), "{tables}");
    assert!((1..=5).all(|column| (figure(&tables, "Python, 8 files, original", column) - 0.5).abs() < 0.1), "{tables}");
}

#[test]
fn repositories_with_their_own_habits_reject_foreign_code() {
    let folder = TempDir::new().unwrap();
    let units = folder.path().join("units.jsonl");
    write(&units, &[(Split::Validation, 0..6, 40)], |author, _| author, |author| (author / 3).to_string());
    let figures = Validation::read(&[], &[units]).unwrap().baseline();
    assert_eq!(figures.iter().map(|figure| figure.1).collect::<Vec<_>>(), [1.0; 3], "{figures:?}");
}

#[test]
fn a_part_without_data_is_an_error() {
    let folder = TempDir::new().unwrap();
    contest(&folder, |author, _| author);
    assert!(eval(&folder, "--parts closed-set").unwrap_err().to_string().ends_with("files for: closed-set"));
}
