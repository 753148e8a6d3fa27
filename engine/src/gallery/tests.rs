use std::{cell::Cell, fs};

use rand::prelude::*;

use super::*;
use crate::{copy::Tokens, fuzz, progress::Silent, syntax::Syntax, unit};

const FIXTURES: [&[u8]; 2] = [
    include_bytes!("../../../tests/fixtures/version-1.gallery"),
    include_bytes!("../../../tests/fixtures/version-1-no-source.gallery"),
];

/// Most rounds alter the JSON under a valid checksum, and the rest alter the packed bytes.
#[test]
fn fuzzed_galleries_are_refused_or_imported_and_searched() {
    let models = Arc::new(Models::shipped().unwrap());
    let syntax = Syntax::parse(Language::Python, include_str!("../../../tests/fixtures/orchard/pruning.py")).unwrap();
    let units = unit::units(&syntax);
    let suspect = Suspect::new(&Tokens::around(&syntax, &units), &units[0]);
    let voice = Voice::of_file(&syntax, &units, &models).unwrap();
    let unpack = |bytes| String::from_utf8(zstd::decode_all(bytes).unwrap()).unwrap();
    let fixtures = FIXTURES.map(|bytes| unpack(bytes).replace("1-0000000000000000", &voice::maker(&models)));

    let words =
        ["null", "1,1", "[]", "{}", "\"\"", "../", "/", "\\r", "\\n", "\\u0000", "é", "\n", "java", "cpp", "true"];
    let traced = Cell::new(0);
    fuzz::run(60, |rng| {
        let json = fixtures.choose(rng).unwrap().as_bytes();
        let pack = |json: &[u8]| zstd::encode_all(json, 1).unwrap();
        let packed = if rng.random_ratio(1, 8) {
            fuzz::mutate(rng, &pack(json), &[])
        } else {
            pack(&fuzz::mutate(rng, json, &words))
        };
        let home = tempfile::tempdir().unwrap();
        let (shelf, path) = (Shelf::at(home.path()), home.path().join("given.gallery"));
        fs::write(&path, packed).unwrap();
        let imported = shelf.import(&path, None, Clash::Refuse).is_ok();
        assert_eq!(shelf.galleries().unwrap().len(), usize::from(imported));

        let galleries = Galleries::open(shelf, Vec::new(), models.clone(), &Silent);
        traced.set(traced.get() + galleries.copies(&suspect).len());
        let likenesses = galleries.likenesses(Language::Python, &voice);
        assert!(likenesses.iter().flat_map(|it| &it.candidates).all(|it| (0.0..=1.0).contains(&it.probability)));
        imported
    });
    assert!(traced.get() > 0);
}

#[test]
fn a_token_in_a_url_is_not_recorded() {
    let origin = |source: &str| Request { source: source.into(), ..Request::default() }.origin();
    assert_eq!(origin("https://a:secret@example.invalid/a@b.git"), "https://example.invalid/a@b.git");
    assert_eq!(origin("git@example.invalid:a.git"), "git@example.invalid:a.git");
}
