use rand::prelude::*;

use super::*;
use crate::{copy::Tokens, progress::Silent, syntax::Syntax, unit};

const FIXTURES: [&[u8]; 2] = [
    include_bytes!("../../../tests/fixtures/version-1.gallery"),
    include_bytes!("../../../tests/fixtures/version-1-no-source.gallery"),
];

/// Each round alters some numbers and cuts some bytes in a gallery's JSON, under a valid checksum. Set
/// `BYLINE_FUZZ_ROUNDS` for a long run.
#[test]
fn an_altered_gallery_is_refused_or_searched_without_a_panic() {
    let (home, models) = (tempfile::tempdir().unwrap(), Arc::new(Models::shipped().unwrap()));
    let syntax = Syntax::parse(Language::Python, include_str!("../../../tests/fixtures/orchard/pruning.py")).unwrap();
    let units = unit::units(&syntax);
    let suspect = Suspect::new(&Tokens::around(&syntax, &units), &units[0]);
    let voice = Voice::of_file(&syntax, &units, &models).unwrap();
    let unpack = |bytes| String::from_utf8(zstd::decode_all(bytes).unwrap()).unwrap();
    let fixtures = FIXTURES.map(|bytes| unpack(bytes).replace("1-0000000000000000", &voice::maker(&models)));

    let (mut rng, mut refused, mut traced) = (StdRng::seed_from_u64(0), 0, 0);
    for round in 0..std::env::var("BYLINE_FUZZ_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap()) {
        let mut json = fixtures[round % 2].clone();
        for _ in 0..rng.random_range(1..4) {
            let from = rng.random_range(0..json.len());
            let start = json[from..].find(|c: char| c.is_ascii_digit()).map_or(from, |at| from + at);
            let end = start + json[start..].find(|c: char| !c.is_ascii_digit()).unwrap_or(0);
            let with = ["0", "1", "65535", "4294967295", "null", "1,1", ""].choose(&mut rng).unwrap();
            json.replace_range(start..end, with);
        }
        let path = home.path().join(format!("{round}.gallery"));
        std::fs::write(&path, zstd::encode_all(json.as_bytes(), 1).unwrap()).unwrap();
        let galleries = Galleries::open(Shelf::at(home.path()), vec![Ok(path)], models.clone(), &Silent);
        refused += galleries.problems().len();
        traced += galleries.copies(&suspect).len();
        let likenesses = galleries.likenesses(Language::Python, &voice);
        assert!(likenesses.iter().flat_map(|it| &it.candidates).all(|it| (0.0..=1.0).contains(&it.probability)));
    }
    assert!(refused > 0 && traced > 0, "{refused} refused, {traced} traced");
}

#[test]
fn a_token_in_a_url_is_not_recorded() {
    let origin = |source: &str| Request { source: source.into(), ..Request::default() }.origin();
    assert_eq!(origin("https://a:secret@example.invalid/a@b.git"), "https://example.invalid/a@b.git");
    assert_eq!(origin("git@example.invalid:a.git"), "git@example.invalid:a.git");
}
