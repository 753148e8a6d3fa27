//! Awkward files and repositories, limits, faults, and repositories that mean harm.

mod faults;
mod limits;
mod repositories;
mod settings;
mod sources;
mod untrusted;

use std::process::Command;

use byline_tests::{Editor, Repo, Run, initialize_params, uri};
use serde_json::Value;

/// A file of the example.
const FILE: &str = "toolshed/reports.py";

/// One text as editors and shells save it, by name.
fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        ("clean", text.into()),
        ("crlf", text.replace('\n', "\r\n").into()),
        ("cr", text.replace('\n', "\r").into()),
        ("marked", format!("\u{feff}{text}").into()),
        ("unended", text.trim_end_matches('\n').into()),
        ("little", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("big", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ]
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

fn run(command: &mut Command) -> Run {
    command.output().unwrap().into()
}

/// Byline with these arguments, which a shell script starts as `"$@"`.
fn scripted(repo: &Repo, shell: &[&str], script: &str, args: &[&str]) -> Run {
    let mut command = repo.program(shell[0]);
    run(command.args(&shell[1..]).args(["-c", script, "sh"]).arg(repo.command().get_program()).args(args))
}

fn editor(repo: &Repo) -> Editor {
    Editor::start(repo.command().arg("lsp"), initialize_params(&[&repo.root()]))
}

/// Opens a document, and gives its status and diagnostics once indexing is over.
fn opened(editor: &mut Editor, repo: &Repo, path: &str, text: &str) -> (String, Vec<Value>) {
    let uri = uri(repo.path(path));
    editor.open(&uri, "", text);
    let status = editor.indexed(&uri)["message"].as_str().unwrap().to_owned();
    (status, editor.pull(&uri))
}

/// The values of one field in a list of objects.
fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}
