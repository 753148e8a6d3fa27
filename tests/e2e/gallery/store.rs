//! Enrolling, and keeping what was enrolled safe.

use std::{fs, path::PathBuf};

use byline_tests::Repo;
use serde_json::{Value, json};

use super::{PRUNING, orchard, root};

fn listed(user: &Repo) -> Vec<Value> {
    user.byline(&["gallery", "list", "--format", "json"]).exits(0).json()["galleries"].as_array().unwrap().clone()
}

fn stored(user: &Repo, name: &str) -> PathBuf {
    user.outside("home").join(format!("galleries/{name}.gallery"))
}

fn with_orchard() -> (Repo, Repo) {
    let (user, orchard) = (Repo::folder(), orchard());
    user.byline(&["gallery", "add", "orchard", &root(&orchard)]).exits(0).says("Added orchard: 3 files");
    (user, orchard)
}

/// The stored gallery with one piece of its JSON replaced, as `crafted.gallery`.
fn craft(user: &Repo, from: &str, to: &str) -> Vec<u8> {
    let lines = String::from_utf8(zstd::decode_all(&*fs::read(stored(user, "orchard")).unwrap()).unwrap()).unwrap();
    assert!(lines.contains(from));
    let bytes = zstd::encode_all(lines.replacen(from, to, 1).as_bytes(), 1).unwrap();
    user.write("crafted.gallery", &bytes);
    bytes
}

#[test]
fn a_repository_gives_its_revision_licence_and_authors() {
    let (user, orchard) = with_orchard();
    let gallery = &listed(&user)[0];
    assert_eq!(gallery["revision"], orchard.git(&["rev-parse", "HEAD"]).trim());
    assert_eq!(
        [&gallery["origin"], &gallery["license"], &gallery["authors"]],
        [&json!(root(&orchard)), &json!("MIT"), &json!(2)]
    );
    user.byline(&["gallery", "list"]).exits(0).says("orchard").says("MIT");
    user.byline(&["gallery", "remove", "orchard"]).exits(0);
    user.byline(&["gallery", "list"]).exits(0).says("No galleries");
    user.byline(&["gallery", "remove", "orchard"]).exits(2).says("no gallery orchard");
}

#[test]
fn a_url_is_cloned() {
    let (user, orchard) = (Repo::folder(), orchard());
    let url = format!("file://{}", root(&orchard));
    user.byline(&["gallery", "add", "orchard", &url]).exits(0).says("2 known authors");
    assert_eq!(listed(&user)[0]["origin"], url);
    user.byline(&["gallery", "add", "gone", &format!("{url}/gone")]).exits(2).says("could not clone");
}

#[test]
fn adding_again_updates_in_place_and_keeps_a_given_licence() {
    let (user, orchard) = with_orchard();
    user.byline(&["gallery", "add", "orchard", &root(&orchard), "--license", "0BSD"]).exits(0);
    orchard.write("more.py", "x = 1\n").commit("X", "More");
    user.byline(&["gallery", "add", "orchard", &root(&orchard)]).exits(0).says("Updated orchard: 4 files");
    assert_eq!(listed(&user).iter().map(|gallery| &gallery["license"]).collect::<Vec<_>>(), ["0BSD"]);
}

#[test]
fn a_folder_is_credited_as_asked_and_other_authors_are_not_overwritten() {
    let user = Repo::folder();
    user.write("class/a/one.py", PRUNING).write("class/vendor/two.py", PRUNING).write("class/a/bad.py", b"\0");
    user.byline(&["gallery", "add", "class", "class", "--by-folder"])
        .exits(0)
        .says("2 known authors")
        .says("bad.py: binary");
    let add = ["gallery", "add", "class", "class/a", "--author", "Author B"];
    user.byline(&add).exits(2).says("other authors' code");
    user.byline(&[&add[..], &["--replace"]].concat()).exits(0).says("1 known author");
    user.byline(&["gallery", "add", "flat", "class/a", "--by-folder"]).exits(2).says("no subfolders");
    user.byline(&["gallery", "add", "../up", "class"]).exits(2).says("cannot name a gallery");
    user.byline(&["gallery", "add", "gone", "gone"]).exits(2).says("cannot read gone");
}

#[test]
fn an_export_imports_elsewhere_and_overwrites_nothing_else() {
    let (user, _orchard) = with_orchard();
    user.byline(&["gallery", "export", "orchard", "whole"]).exits(0);
    user.byline(&["gallery", "export", "orchard", "bare", "--no-source"]).exits(0);
    let unpacked = |name| String::from_utf8(zstd::decode_all(&*fs::read(user.path(name)).unwrap()).unwrap()).unwrap();
    assert!(unpacked("whole").contains("frostDays") && !unpacked("bare").contains("frostDays"));
    assert!(!unpacked("whole").contains("example.invalid"));

    user.byline(&["gallery", "import", "bare"]).exits(2).says("--replace");
    user.byline(&["gallery", "import", "bare", "--name", "second"]).exits(0).says("without source text");
    user.byline(&["gallery", "import", "whole"]).exits(0);
    assert_eq!(listed(&user).iter().map(|gallery| &gallery["has_source"]).collect::<Vec<_>>(), [true, false]);
    user.write("notes.txt", "mine")
        .byline(&["gallery", "export", "orchard", "notes.txt"])
        .exits(2)
        .says("will not overwrite");
    assert_eq!(user.read("notes.txt"), "mine");
}

#[test]
fn a_damaged_or_newer_gallery_is_named_and_left_untouched() {
    let (user, orchard) = with_orchard();
    let (path, good) = (stored(&user, "orchard"), fs::read(stored(&user, "orchard")).unwrap());
    let newer = craft(&user, r#""version":1"#, r#""version":2"#);
    let mut flipped = good.clone();
    flipped[good.len() * 3 / 4] ^= 4;
    let cut = good[..good.len() - 2].to_vec();
    for (bytes, cause) in [(newer, "Upgrade byline"), (flipped, "damaged"), (cut, "damaged"), (Vec::new(), "damaged")] {
        fs::write(&path, &bytes).unwrap();
        for command in [&["list"][..], &["add", "orchard", &root(&orchard)], &["export", "orchard", "out"]] {
            user.byline(&[&["gallery"], command].concat()).exits(2).says("orchard.gallery").says(cause);
        }
        assert_eq!(fs::read(&path).unwrap(), bytes);
        assert!(!user.path("out").exists());
    }
}

#[test]
fn a_crafted_import_is_refused() {
    let (user, _orchard) = with_orchard();
    for (from, to, cause) in [
        (r#""name":"orchard""#, r#""name":"../up""#, "cannot name a gallery"),
        ("trees/pruning.py", "../../pruning.py", "leaves the gallery"),
        (r#""author":0"#, r#""author":7"#, "not listed"),
        (r#""files":3"#, r#""files":4000000000"#, "cut short"),
        (r#""files":3"#, r#""files":2"#, "more than its header lists"),
        ("frostDays", &" ".repeat(40 << 20), "damaged"),
    ] {
        craft(&user, from, to);
        user.byline(&["gallery", "import", "crafted.gallery", "--replace"]).exits(2).says(cause);
    }
    assert_eq!(listed(&user)[0]["files"], 3);
}
