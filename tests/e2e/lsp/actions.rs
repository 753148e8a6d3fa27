use byline_tests::position;
use serde_json::{Value, json};

use super::{FILE, Scene, enrol_foreign, linked_text};

fn actions(scene: &mut Scene, line: usize) -> Vec<Value> {
    let mut params = scene.document();
    params["range"] = json!({"start": position((line, 0)), "end": position((line, 0))});
    params["context"] = json!({"diagnostics": []});
    scene.editor.request("textDocument/codeAction", params).as_array().unwrap().clone()
}

/// The action on the pasted function whose title starts with a word.
fn action(scene: &mut Scene, word: &str) -> Value {
    let actions = actions(scene, scene.pasted_line + 1);
    let found = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with(word));
    found.unwrap_or_else(|| panic!("no {word} in {actions:#?}")).clone()
}

fn run(scene: &mut Scene, word: &str) {
    let command = action(scene, word)["command"].take();
    scene.editor.request("workspace/executeCommand", command);
}

fn pasted() -> Scene {
    let mut scene = Scene::new();
    scene.paste();
    scene
}

#[test]
fn there_are_none_away_from_a_finding() {
    assert_eq!(actions(&mut pasted(), 0).len(), 0);
}

#[test]
fn ignoring_adds_a_comment_that_clears_the_finding() {
    let mut scene = pasted();
    let edit = action(&mut scene, "Ignore")["edit"]["changes"][&scene.uri][0].take();
    assert_eq!(edit["range"]["start"], edit["range"]["end"]);
    let place = (edit["range"]["start"]["line"].as_u64().unwrap() as usize, 0);
    scene.editor.edit(&scene.uri, place, place, edit["newText"].as_str().unwrap());
    assert!(scene.pull().is_empty());
}

#[test]
fn accepting_clears_the_finding_for_the_command_line_too() {
    let mut scene = pasted();
    scene.repo.append(FILE, byline_tests::foreign()).byline(&["check"]).exits(1);
    run(&mut scene, "Accept");
    scene.comes_to_show(&[]);
    scene.repo.byline(&["check"]).exits(0);
}

#[test]
fn excluding_keeps_the_rest_of_the_settings() {
    let mut scene = pasted();
    scene.repo.write("byline.toml", "# Ours.\nexclude = [\"docs/\"]\n");
    run(&mut scene, "Exclude");
    scene.comes_to_show(&[]);
    let settings = scene.repo.read("byline.toml");
    assert!(["# Ours.", "docs/", FILE].iter().all(|kept| settings.contains(kept)), "{settings}");
}

#[test]
fn explaining_opens_a_page_of_reasons() {
    let mut scene = pasted();
    run(&mut scene, "Explain");
    let page = linked_text(&scene.editor.receive("window/showDocument")["uri"]);
    assert!(page.contains("calcRoute") && page.contains("\n- [Author A](../"), "{page}");
}

#[test]
fn the_source_of_a_copy_opens_at_the_matching_lines() {
    let mut scene = pasted();
    enrol_foreign(&scene.repo);
    scene.copy();
    run(&mut scene, "Open");
    let shown = scene.editor.receive("window/showDocument");
    let (text, first) = (linked_text(&shown["uri"]), shown["selection"]["start"]["line"].as_u64().unwrap());
    assert!(text.lines().nth(first as usize).unwrap().starts_with("def calcRoute"));

    let source = shown["uri"].as_str().unwrap();
    scene.editor.open(source, "python", &text);
    assert!(scene.editor.pull(source).is_empty(), "a source is not a copy of itself");
}
