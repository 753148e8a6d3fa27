use fearless_simd::{Level, Simd};
use rand::prelude::*;

use super::embedding::dot;
use super::*;
use crate::language::Language;

const PYTHON: &str = "def total(prices, rate):\n    # With tax.\n    amount = 0\n    for price in prices:\n        \
                      amount += price * (1 + rate)\n    return 'sum: %d' % amount\n";

/// Every level that this processor can run.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [best.as_avx2().map(Simd::level), best.as_sse4_2().map(Simd::level), best.as_sse2().map(Simd::level)];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [Some(Level::baseline())];
    lower.into_iter().flatten().chain([best]).collect()
}

fn syntax(language: Language, text: &str) -> Syntax {
    Syntax::parse(language, text).unwrap()
}

#[test]
fn the_folded_kernel_agrees_with_the_dense_graph_at_every_level() {
    let mut random = StdRng::seed_from_u64(1);
    let noise: String = (0..900).map(|_| char::from(random.random_range(0..=255_u8))).collect();
    let texts = ["", "x", "int y=0;", PYTHON, &noise, &" ".repeat(500), &include_str!("scan.rs").repeat(2)];
    let dense = Models::shipped().unwrap().char_cnn().dense().unwrap();
    let dense = texts.map(|text| dense.embed(text).unwrap());
    for level in levels() {
        let network = CharCnn::decode(SHIPPED_CHAR_CNN.into()).unwrap().with_level(level);
        for (text, dense) in texts.iter().zip(&dense) {
            let cosine = network.embed(text).unwrap().cosine(dense);
            assert!(cosine >= 0.999, "{level:?}, {} bytes: cosine {cosine}", text.len());
        }
    }
}

#[test]
fn every_level_finds_the_same_peaks_as_plain_arithmetic() {
    let mut random = StdRng::seed_from_u64(2);
    let filters = 2 * scan::LANES;
    let table: Vec<f32> =
        (0..scan::OFFSETS * scan::ALPHABET * filters).map(|_| random.random_range(-1.0..1.0)).collect();
    let text: Vec<u8> = (0..700).map(|_| random.random_range(120..128)).collect();
    let respond = |start: usize, (width, first): (usize, usize), filter: usize| -> f32 {
        let row = |offset: usize| (first + offset) * scan::ALPHABET + usize::from(text[start + offset]);
        (0..width).map(|offset| table[row(offset) * filters + filter]).sum()
    };
    let mut tables = scan::Tables::new(&table);
    for level in levels() {
        tables.use_level(level);
        let peaks = tables.peaks(&text);
        assert_eq!(peaks.values, tables.maxima(&text));
        for (feature, (bank, filter)) in scan::banks().flat_map(|b| (0..filters).map(move |f| (b, f))).enumerate() {
            let best = (0..=text.len() - bank.0).map(|start| respond(start, bank, filter)).fold(f32::MIN, f32::max);
            assert!((peaks.values[feature] - best).abs() < 2e-3, "{level:?}: feature {feature}");
            assert!((respond(peaks.starts[feature].into(), bank, filter) - best).abs() < 2e-3);
        }
    }
}

#[test]
fn sparse_rows_agree_with_the_dense_graph() {
    let models = Models::shipped().unwrap();
    let layers = models.fdr().layers(&syntax(Language::Python, PYTHON)).unwrap();
    assert!(layers.primary.len() > 10);
    let mut input = vec![0.0; models.fdr().vocabulary().len()];
    layers.primary.iter().for_each(|&(column, weight)| input[column as usize] = weight);
    let dense = Embedding::new(runtime::run(&mut runtime::session(SHIPPED_FDR).unwrap(), &input).unwrap());
    assert!(Embedding::new(layers.last).cosine(&dense) >= 0.9999);
}

#[test]
fn only_the_first_7200_characters_count() {
    let models = Models::shipped().unwrap();
    let embed = |length: usize| models.embed_characters(&("é".repeat(length) + PYTHON)).unwrap();
    assert_eq!(embed(MAX_CHARACTERS), models.embed_characters("ééééééé").unwrap());
    assert_ne!(embed(MAX_CHARACTERS), embed(MAX_CHARACTERS - 5));
}

#[test]
fn pushes_add_up_to_the_dot_product_and_lie_on_character_boundaries() {
    let models = Models::shipped().unwrap();
    let text = PYTHON.replace("price", "prîx");
    let direction = models.embed_characters(include_str!("head.rs")).unwrap();
    let windows = models.salience(&text, &direction).unwrap();
    assert!(windows.iter().all(|(range, _)| (2..=7).contains(&text[range.clone()].chars().count())));
    let total: f32 = windows.iter().map(|(_, push)| push).sum();
    assert!((total - dot(&models.embed_characters(&text).unwrap(), &direction)).abs() < 1e-3);
}

#[test]
fn renaming_and_layout_change_nested_bigrams_only_where_they_should() {
    let cases = [
        (
            Language::Python,
            "def f(a):\n    return a + 1  # One.\n",
            "def f( a ):\n\treturn a+\\\n1\n",
            "def g(b):\n    return b + 0x2\n",
        ),
        (
            Language::Java,
            "class A { int f(int a) { return a + 1; } }\n",
            "class A{/**/int f(int a){return a+1;}}\n",
            "class B { int g(int b) { return b + 0x2; } }\n",
        ),
        (
            Language::Cpp,
            "int f(int a) { return a + 1; }\n",
            "int f(int a)\n{ // One.\n return a+1;\n}\n",
            "int g(int b) { return b + 0x2; }\n",
        ),
    ];
    for (language, text, relaid, renamed) in cases {
        let of = |bigrams: Bigrams, text: &str| bigrams.of(&syntax(language, text));
        assert_eq!(of(Bigrams::Nested, text), of(Bigrams::Nested, relaid), "{language}");
        assert_ne!(of(Bigrams::Nested, text), of(Bigrams::Nested, renamed), "{language}");
        let independent = |text: &str| of(Bigrams::VariableIndependent, text);
        assert_eq!(independent(text), independent(renamed), "{language}");
        assert_ne!(independent(text), independent(&text.replace('+', "-")), "{language}");
    }
}

#[test]
fn deep_trees_give_bigrams_in_proportion() {
    let text = format!("x = {}1{}\n", "(".repeat(20_000), ")".repeat(20_000));
    let count = Bigrams::Nested.of(&syntax(Language::Python, &text)).len();
    assert!((60_000..60_030).contains(&count), "{count}");
}

#[test]
fn damaged_model_files_are_named() {
    let dir = tempfile::tempdir().unwrap();
    let error = || format!("{:#}", Models::load(dir.path()).err().unwrap());
    assert!(error().contains("holds neither"));
    for damaged in [&SHIPPED_CHAR_CNN[..1_000_000], SHIPPED_FDR, b"", b"version https://git-lfs.github.com/spec/v1"] {
        std::fs::write(dir.path().join(CHAR_CNN_FILE), damaged).unwrap();
        assert!(error().starts_with("cannot load the model") && error().contains(CHAR_CNN_FILE), "{}", error());
    }
    std::fs::write(dir.path().join(CHAR_CNN_FILE), SHIPPED_CHAR_CNN).unwrap();
    assert_eq!(Models::load(dir.path()).unwrap().hash(), Models::shipped().unwrap().hash());
}
