use byline_tests::{NATIVE, Repo, foreign, uri};
use serde_json::json;

use super::{END, FILE, Scene, enrol_foreign, linked_text, rules};

#[test]
fn pasted_code_is_marked_until_it_is_undone() {
    let mut scene = Scene::new();
    assert!(scene.pull().is_empty());
    scene.paste();
    let [found] = &scene.pull()[..] else { panic!("expected one diagnostic") };
    assert_eq!(
        (&found["code"], &found["source"], &found["severity"]),
        (&json!("style-divergence"), &json!("byline"), &json!(3))
    );
    assert_eq!(found["range"]["start"], json!({"line": scene.pasted_line, "character": 0}));
    assert_eq!(found["range"]["end"]["line"], scene.pasted_line, "only the signature is underlined");
    assert!(linked_text(&found["codeDescription"]["href"]).starts_with("# style-divergence"));
    assert_eq!(found["relatedInformation"][0]["location"]["uri"], scene.uri);
    scene.undo();
    assert!(scene.pull().is_empty());
}

#[test]
fn code_in_the_house_style_is_left_alone() {
    let mut scene = Scene::new();
    scene.editor.edit(&scene.uri, END, END, NATIVE);
    assert!(scene.pull().is_empty());
}

#[test]
fn an_editor_that_cannot_pull_is_pushed_to() {
    let mut scene = Scene::start(Repo::example(), |params| params["capabilities"] = json!({}));
    assert!(scene.editor.capabilities["diagnosticProvider"].is_null());
    let version = scene.paste();
    let mut published = std::iter::repeat_with(|| scene.editor.receive("textDocument/publishDiagnostics"));
    let pasted = published.find(|params| params["version"] == version).unwrap();
    assert_eq!(rules(pasted["diagnostics"].as_array().unwrap()), ["style-divergence"]);
    scene.editor.close(&scene.uri);
    while scene.editor.receive("textDocument/publishDiagnostics")["diagnostics"] != json!([]) {}
}

#[test]
fn an_editor_that_pulls_is_never_pushed_to() {
    let mut scene = Scene::new();
    scene.paste();
    scene.editor.status_when(&scene.uri, |status| status["findings"] == 1);
    assert!(scene.editor.unread.iter().all(|message| message["method"] != "textDocument/publishDiagnostics"));
}

#[test]
fn committed_code_is_marked_only_when_the_scope_is_all() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).commit("A", "Paste");
    let mut scene = Scene::start(repo, |_| {});
    assert!(scene.pull().is_empty());
    scene.editor.configure(json!({"scope": "all"}));
    scene.comes_to_show(&["style-divergence"]);
    scene.editor.configure(json!({"base": "HEAD~"}));
    scene.editor.status_when(&scene.uri, |status| {
        status["state"] == "ready" && status["message"].to_string().contains("HEAD~")
    });
    assert_eq!(scene.rules(), ["style-divergence"]);
}

#[test]
fn a_committed_file_that_diverges_as_a_whole_gets_one_finding() {
    let repo = Repo::example();
    let text = foreign().repeat(2).replacen("calcRoute", "calcPath", 1);
    repo.write("toolshed/routes.py", &text).commit("A", "Paste");
    let mut scene = Scene::start(repo, |_| {});
    let routes = uri(scene.repo.path("toolshed/routes.py"));
    scene.editor.open(&routes, "python", &text);
    assert_eq!(rules(&scene.editor.pull(&routes)), ["style-divergence"]);
}

#[test]
fn severities_are_settings() {
    let mut scene = Scene::start(Repo::example(), |params| {
        params["initializationOptions"]["settings"] = json!({"styleSeverity": "hint"});
    });
    scene.paste();
    assert_eq!(scene.pull()[0]["severity"], 4);
    scene.editor.configure(json!({"styleSeverity": "off"}));
    scene.comes_to_show(&[]);
    scene.editor.configure(json!({"styleSeverity": "loud"}));
    assert!(scene.editor.receive("window/showMessage")["message"].to_string().contains("byline.styleSeverity"));
    assert!(scene.pull().is_empty(), "the last good settings stay");
}

#[test]
fn a_copy_is_a_warning_even_when_it_was_committed_long_ago() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).commit("A", "Paste");
    let mut scene = Scene::start(repo, |_| {});
    enrol_foreign(&scene.repo);
    let found = scene.copy();
    assert_eq!(found["severity"], 2);
    let related = found["relatedInformation"].as_array().unwrap();
    assert!(linked_text(&related.last().unwrap()["location"]["uri"]).starts_with("import sys\n"));
}

#[test]
fn columns_follow_the_editors_encoding() {
    for (encoding, width) in [("utf-8", 4), ("utf-16", 2), ("utf-32", 1)] {
        let mut scene = Scene::start(Repo::example(), |params| {
            params["capabilities"]["general"] = json!({"positionEncodings": ["other", encoding]});
        });
        assert_eq!(scene.editor.capabilities["positionEncoding"], encoding);
        scene.paste();
        let (line, end) = (scene.pasted_line, foreign().lines().nth(2).unwrap().len());
        scene.editor.edit(&scene.uri, (line, end), (line, end), " #👩 gone");
        scene.editor.edit(&scene.uri, (line, end + 2 + width), (line, end + 7 + width), "");
        assert_eq!(scene.pull()[0]["range"]["end"], json!({"line": line, "character": end + 2 + width}));
    }
}

#[test]
fn every_way_of_saving_gives_the_same_diagnostics() {
    let mut scene = Scene::new();
    scene.paste();
    let (expected, clean) = (scene.pull(), scene.repo.read(FILE) + foreign());
    for text in [clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), format!("\u{feff}{}", clean.trim_end())] {
        scene.editor.close(&scene.uri);
        scene.editor.open(&scene.uri, "python", &text);
        assert_eq!(scene.pull(), expected);
    }
}

#[test]
fn a_file_that_is_not_judged_says_why() {
    let mut scene = Scene::new();
    scene.repo.write(".git/info/exclude", "build/\n").write("build/made.py", foreign());
    for (path, text, reason) in [
        ("nul.py", "x = \0".into(), "binary"),
        ("huge.py", "x = 1\n".repeat(1 << 20), "limit"),
        ("made.py", format!("# @generated\n{}", foreign()), "generated"),
        ("third_party/theirs.py", foreign().into(), "vendored"),
        ("build/made.py", foreign().into(), "git ignores"),
    ] {
        let uri = uri(scene.repo.path(path));
        scene.editor.open(&uri, "python", &text);
        let status = scene.editor.indexed(&uri);
        assert!(status["state"] == "noVerdict" && status["message"].to_string().contains(reason), "{status}");
        assert!(scene.editor.pull(&uri).is_empty());
    }
}
