//! Where a document belongs, and what changes there while the server runs.

use byline_tests::{Editor, Repo, foreign, initialize_params, uri};
use serde_json::json;

use super::{FILE, Scene, enrol_foreign, rules};

#[test]
fn commits_and_branch_switches_move_the_base() {
    for options in [&[][..], &["--ref-format=reftable"]] {
        let mut scene = Scene::start(Repo::example().cloned(options), |_| {});
        scene.repo.git(&["remote", "remove", "origin"]);
        scene.repo.git(&["branch", "before"]);
        scene.paste();
        assert_eq!(scene.rules(), ["style-divergence"]);
        scene.repo.append(FILE, foreign()).commit("A", "Paste");
        scene.comes_to_show(&[]);
        scene.repo.git(&["switch", "before"]);
        scene.comes_to_show(&["style-divergence"]);
    }
}

#[test]
fn a_commit_on_a_branch_is_still_a_change() {
    let repo = Repo::example();
    repo.git(&["switch", "--create", "topic"]);
    repo.append(FILE, foreign()).commit("A", "Paste");
    assert_eq!(Scene::start(repo, |_| {}).rules(), ["style-divergence"]);
}

#[test]
fn the_settings_file_is_read_again_when_it_changes() {
    let mut scene = Scene::new();
    scene.paste();
    scene.repo.write("byline.toml", "exclude = [");
    let status = scene.editor.status_when(&scene.uri, |status| status["state"] == "noVerdict");
    assert!(status["message"].to_string().contains("byline.toml"), "{status}");
    scene.repo.write("byline.toml", "exclude = ['toolshed/deliv*']");
    scene.editor.status_when(&scene.uri, |status| status["message"].to_string().contains("excluded"));
    std::fs::remove_file(scene.repo.path("byline.toml")).unwrap();
    scene.comes_to_show(&["style-divergence"]);
}

#[test]
fn rebuilding_the_index_gives_the_same_findings() {
    let mut scene = Scene::new();
    scene.paste();
    let before = scene.pull();
    while scene.editor.receive("$/progress")["value"]["kind"] != "end" {}
    scene.editor.request("workspace/executeCommand", json!({"command": "byline.rebuildIndex"}));
    while scene.editor.receive("$/progress")["value"]["kind"] != "end" {}
    scene.editor.indexed(&scene.uri);
    assert_eq!(scene.pull(), before);
}

#[test]
fn each_folder_has_its_own_profile_and_settings() {
    let (mut scene, other) = (Scene::new(), Repo::example());
    other.write("byline.toml", "exclude = ['toolshed/']");
    let added = json!([{"uri": uri(other.root()), "name": "other"}]);
    scene.editor.notify("workspace/didChangeWorkspaceFolders", json!({"event": {"added": added, "removed": []}}));
    let there = uri(other.path(FILE));
    scene.editor.open(&there, "python", &(other.read(FILE) + foreign()));
    assert_eq!(scene.editor.indexed(&there)["root"], other.root().to_str().unwrap());
    assert!(scene.editor.pull(&there).is_empty());
    scene.paste();
    assert_eq!(scene.rules(), ["style-divergence"]);
}

#[test]
fn an_untitled_buffer_is_judged_against_the_first_folder() {
    let mut scene = Scene::new();
    // The second is Neovim's name for one.
    for untitled in ["untitled:Untitled-1", "file://"] {
        scene.editor.open(untitled, "python", foreign());
        assert_eq!(rules(&scene.editor.pull(untitled)), ["style-divergence"]);
    }
}

#[test]
fn a_file_outside_any_project_is_checked_for_copies_only() {
    let folder = Repo::folder();
    enrol_foreign(&folder);
    let mut editor = Editor::start(folder.command().arg("lsp"), initialize_params(&[]));
    let loose = uri(folder.path("loose.py"));
    editor.open(&loose, "python", foreign());
    assert!(editor.indexed(&loose)["message"].to_string().contains("outside any repository"));
    assert_eq!(rules(&editor.pull(&loose)), ["copied-code"]);
}

#[test]
fn a_folder_with_no_history_is_judged_against_its_other_files() {
    let repo = Repo::example();
    std::fs::remove_dir_all(repo.path(".git")).unwrap();
    let mut scene = Scene::start(repo, |_| {});
    scene.paste();
    assert_eq!(scene.rules(), ["style-divergence"]);
    assert!(scene.editor.indexed(&scene.uri)["message"].to_string().contains("no history"));

    scene.repo.git(&["init", "--initial-branch=main"]);
    scene.repo.append(FILE, foreign()).commit("A", "Start");
    scene.comes_to_show(&[]);
}

#[cfg(unix)]
#[test]
fn a_folder_opened_through_a_link_is_the_same_repository() {
    let mut scene = Scene::new();
    std::os::unix::fs::symlink(scene.repo.root(), scene.repo.outside("link")).unwrap();
    let linked = uri(scene.repo.outside("link").join(FILE));
    scene.editor.open(&linked, "python", &(scene.repo.read(FILE) + foreign()));
    let found = scene.editor.pull(&linked);
    assert!(found.len() == 1 && found[0]["range"]["start"]["line"] == scene.pasted_line, "{found:#?}");
}
