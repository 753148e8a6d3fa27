use byline_tests::Repo;
use serde_json::json;

use super::{FILE, Scene, linked_text};

fn first_function(scene: &Scene) -> usize {
    scene.repo.read(FILE).lines().position(|line| line.starts_with("def ")).unwrap()
}

#[test]
fn a_hover_on_a_finding_gives_the_verdict_and_reasons() {
    let mut scene = Scene::new();
    scene.paste();
    let hover = scene.hover((scene.pasted_line, 0)).unwrap();
    assert!(["calcRoute", "iffers from", "\n- ", "Author "].iter().all(|part| hover.contains(part)), "{hover}");
    assert_eq!(scene.hover((scene.pasted_line + 1, 6)), None);
}

#[test]
fn other_hovers_are_on_function_names_only() {
    let mut scene = Scene::new();
    let line = first_function(&scene);
    assert!(scene.hover((line, 5)).unwrap().contains("Author "));
    assert_eq!([(line, 1), (line + 1, 6), (0, 0)].map(|place| scene.hover(place)), [None, None, None]);
    scene.editor.configure(json!({"hover": false}));
    assert_eq!(scene.hover((line, 5)), None);
}

#[test]
fn each_author_links_to_their_most_similar_code() {
    let mut scene = Scene::new();
    let line = first_function(&scene);
    let explanation = scene.editor.at("byline/explain", &scene.uri, (line + 1, 0)).unwrap();
    let authors = explanation["authors"].as_array().unwrap();
    let total: f64 = authors.iter().map(|author| author["probability"].as_f64().unwrap()).sum();
    assert!((total + explanation["noneOfThese"].as_f64().unwrap() - 1.0).abs() < 0.01, "{explanation}");
    let example = &authors[0]["example"];
    let name = example["uri"].as_str().unwrap().rsplit('/').next().unwrap();
    assert_eq!(linked_text(&example["uri"]), scene.repo.read(&format!("toolshed/{name}")));
    let author = scene.repo.git(&["log", "--format=%an", "--", &format!("toolshed/{name}")]);
    assert_eq!(authors[0]["name"], author.trim());
}

#[test]
fn lenses_are_off_until_asked_for() {
    let mut scene = Scene::new();
    let document = scene.document();
    assert_eq!(scene.editor.request("textDocument/codeLens", document.clone()), json!([]));
    scene.editor.configure(json!({"codeLens": true}));
    scene.editor.receive("workspace/codeLens/refresh");
    let lens = scene.editor.request("textDocument/codeLens", document)[0].take();
    assert_eq!(lens["range"]["start"]["line"], first_function(&scene));
    assert!(lens["command"]["title"].to_string().contains("Author "));
}

#[test]
fn names_stay_text() {
    let repo = Repo::example();
    let names = ["[Author A](https://example.invalid/a)", "$(bug) *Author B*", "\u{1b}[31mAuthor C"];
    let lines = names.iter().zip(["a", "b", "c"]).map(|(name, user)| format!("{name} <{user}@example.invalid>\n"));
    repo.write(".mailmap", lines.collect::<String>()).commit("A", "Rename everyone");
    let mut scene = Scene::start(repo, |_| {});
    let line = first_function(&scene);
    let hover = scene.editor.at("byline/explain", &scene.uri, (line, 5)).unwrap()["markdown"].take();
    let hover = hover.as_str().unwrap();
    assert!(hover.contains(r"\[Author A\](https") && hover.contains(r"\$(bug) \*Author B\*"), "{hover}");
    assert!(!hover.contains('\u{1b}'), "{hover}");
    let authors = scene.editor.request("byline/authors", json!({"uri": scene.uri})).to_string();
    assert!(authors.contains("Author C") && !authors.contains("\\u001b"), "{authors}");
}
