use std::io::Write;

use tempfile::TempDir;

use super::*;

const CODE_JAM: &str = "file,flines,full_path,round,solution,task,username,year\n\
    0,\"x = 1\r\nprint(\"\"a\"\")\r\n\",r/0.PYTHON3,r,0,t1,a,2020\n\
    1,puts 1,r/1.RUBY,r,0,t1,b,2020\n\
    2,too few\n\
    3,int x;,r/3.CPP,r,0,t2,b,2020\n";

fn write(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path
}

fn line(author: &str, split: &str) -> String {
    format!(r#"{{"author": "{author}", "lang": "java", "split": "{split}", "text": "int a;\r\n"}}"#) + "\n"
}

fn summary(corpus: &Corpus) -> Vec<(&str, Language, &str, &str)> {
    corpus.records.iter().map(|r| (r.author.as_str(), r.language, r.task.as_str(), r.text.as_str())).collect()
}

fn problem_lines(corpus: &Corpus) -> Vec<Option<u64>> {
    corpus.problems.iter().map(|problem| problem.line).collect()
}

#[test]
fn malformed_json_lines_are_reported_and_the_rest_read() {
    let folder = TempDir::new().unwrap();
    let other_language = line("c", "test").replace("java", "ruby");
    let content = format!("\u{feff}{}\n{{\"author\": \n{other_language}{}", line("a", "test"), line("b", "test"));
    for (name, bytes) in [
        ("set.jsonl", content.clone().into_bytes()),
        ("set.jsonl.zst", zstd::encode_all(content.as_bytes(), 0).unwrap()),
    ] {
        let corpus = load(&write(&folder, name, bytes)).unwrap();
        assert_eq!(summary(&corpus), [("a", Language::Java, "", "int a;\n"), ("b", Language::Java, "", "int a;\n")]);
        assert_eq!(corpus.records[0].group, "set");
        assert_eq!(problem_lines(&corpus), [Some(3), Some(4)]);
        assert!(corpus.problems[1].to_string().contains(&format!("{name}:4: `lang`")), "{}", corpus.problems[1]);
    }
}

#[test]
fn written_records_read_back() {
    let folder = TempDir::new().unwrap();
    let records = load(&write(&folder, "set.jsonl", line("a", "validation"))).unwrap().records;
    let copy = write(&folder, "copy.jsonl", serde_json::to_string(&records[0]).unwrap());
    assert_eq!(load(&copy).unwrap().records, records);
}

#[test]
fn code_jam_dumps_read_plain_and_archived() {
    let folder = TempDir::new().unwrap();
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(CODE_JAM.len() as u64);
    archive.append_data(&mut header, "gcj2020.csv", CODE_JAM.as_bytes()).unwrap();
    let mut packed = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    packed.write_all(&archive.into_inner().unwrap()).unwrap();
    for path in [write(&folder, "a.csv", CODE_JAM), write(&folder, "a.csv.tar.bz2", packed.finish().unwrap())] {
        let corpus = load(&path).unwrap();
        let expected = [("a", Language::Python, "t1", "x = 1\nprint(\"a\")\n"), ("b", Language::Cpp, "t2", "int x;\n")];
        assert_eq!(summary(&corpus), expected);
        assert_eq!(problem_lines(&corpus), [Some(6)]);
    }
}

#[test]
fn a_csv_of_something_else_is_refused_by_name() {
    let folder = TempDir::new().unwrap();
    let error = format!("{:#}", load(&write(&folder, "marks.csv", "name,mark\n")).unwrap_err());
    assert!(error.contains("marks.csv") && error.contains("`username`"), "{error}");
}

#[test]
fn trees_take_authors_from_folders() {
    let folder = TempDir::new().unwrap();
    for name in ["a/week1/sort.py", "b/Sort.java", "b/notes.txt", "b/.venv/lib.py", "stray.py", "marks.csv"] {
        write(&folder, name, "x\r\n");
    }
    let corpus = load(folder.path()).unwrap();
    let expected = [("a", Language::Python, "week1/sort.py", "x\n"), ("b", Language::Java, "Sort.java", "x\n")];
    assert_eq!(summary(&corpus), expected);
    assert_eq!(corpus.problems.len(), 1);
    assert_eq!(read(&[folder.path().to_owned()]).unwrap(), corpus.records);
}

#[test]
fn folders_of_corpora_leave_rewrites_out() {
    let folder = TempDir::new().unwrap();
    write(&folder, "own.jsonl", line("a", "test"));
    let rewrites = write(&folder, "rewrites.jsonl", line("b", "test").replace('{', r#"{"transform": "format", "#));
    let authors = |path: PathBuf| read(&[path]).unwrap().into_iter().map(|r| r.author).collect::<Vec<_>>();
    assert_eq!(authors(folder.path().to_owned()), ["a"]);
    assert_eq!(authors(rewrites), ["b"]);
}

#[test]
fn validation_takes_whole_authors_from_train_only() {
    let folder = TempDir::new().unwrap();
    let content: String =
        (0..400).map(|n| line(&n.to_string(), "train").repeat(2) + &line(&n.to_string(), "test")).collect();
    let records = load(&write(&folder, "set.jsonl", &content)).unwrap().records;
    assert!(records.chunks(3).all(|files| files[0].split == files[1].split && files[2].split == Split::Test));
    let held_out = records.chunks(3).filter(|files| files[0].split == Split::Validation).count();
    assert!((30..70).contains(&held_out), "{held_out}");

    for own_tuning_data in [content.clone() + &line("0", "dev"), content.replace('{', r#"{"group": "repository", "#)] {
        let records = load(&write(&folder, "set.jsonl", own_tuning_data)).unwrap().records;
        assert!(records.iter().all(|record| record.split != Split::Validation));
    }
}
