use byline_tests::{Editor, Repo, initialize_params};
use serde_json::{Value, json};

use super::{END, Scene, linked_text};

#[test]
fn it_exits_when_told_and_leaves_nothing_behind() {
    let mut scene = Scene::new();
    scene.paste();
    let page = scene.pull()[0]["codeDescription"]["href"].take();
    assert!(!linked_text(&page).is_empty());
    assert_eq!(scene.editor.exit(), Some(0));
    assert!(!std::fs::exists(page.as_str().unwrap().trim_start_matches("file://")).unwrap());
    assert_eq!(scene.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn it_exits_at_the_end_of_input_even_while_indexing() {
    let repo = Repo::example();
    let editor = Editor::start(repo.command().args(["lsp", "--stdio"]), initialize_params(&[&repo.root()]));
    assert_eq!(editor.vanish(), Some(1));
}

#[test]
fn indexing_reports_progress() {
    let mut scene = Scene::new();
    let mut kind = || scene.editor.receive("$/progress")["value"]["kind"].take();
    assert_eq!(kind(), "begin");
    while kind() != "end" {}
}

#[test]
fn mistaken_messages_never_take_it_down() {
    let mut scene = Scene::new();
    let unknown = "file:///never/opened.py";
    scene.editor.edit(unknown, (0, 0), (0, 0), "x");
    scene.editor.close(unknown);
    assert!(scene.editor.pull(unknown).is_empty());
    assert_eq!(scene.editor.at("textDocument/hover", unknown, (0, 0)), Ok(Value::Null));
    assert_eq!(scene.hover((u32::MAX as usize, u32::MAX as usize)), None);
    assert!(scene.editor.at("byline/explain", &scene.uri, END).is_err());
    assert!(scene.editor.try_request("textDocument/hover", json!({"position": 7})).is_err());
    assert!(scene.editor.try_request("workspace/executeCommand", json!({"command": "byline.accept"})).is_err());
    assert!(scene.editor.try_request("no/suchMethod", json!({})).is_err());
    scene.editor.send_bytes(b"{not json");
    scene.paste();
    assert_eq!(scene.rules(), ["style-divergence"]);
}

#[test]
fn stray_bytes_and_half_characters_are_taken_as_text() {
    let mut scene = Scene::new();
    let text = format!("{}# STRAY\n{}", scene.repo.read(super::FILE), byline_tests::foreign());
    let params = json!({"textDocument": {"uri": scene.uri, "version": 99}, "contentChanges": [{"text": text}]});
    let message = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params}).to_string();
    let (before, after) = message.split_once("STRAY").unwrap();
    scene.editor.send_bytes(&[before.as_bytes(), b"z\xe9ro \\ud83d", after.as_bytes()].concat());
    assert_eq!(scene.rules(), ["style-divergence"]);
}

#[test]
fn a_cancelled_request_is_answered_as_cancelled() {
    let mut scene = Scene::new();
    // Cancelling races with the answer, and a long parse gives it the time to win.
    let cancelled = (0..20).any(|_| {
        scene.editor.edit(&scene.uri, (0, 0), END, &"x = [1, 2]\n".repeat(20_000));
        let id = scene.editor.ask("textDocument/diagnostic", scene.document());
        scene.editor.notify("$/cancelRequest", json!({"id": id}));
        let answer = scene.editor.answer(id);
        scene.editor.edit(&scene.uri, (0, 0), END, "");
        scene.pull();
        answer.is_err_and(|error| error["code"] == -32800)
    });
    assert!(cancelled);
}
