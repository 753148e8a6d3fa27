use fearless_simd::{Level, Simd};
use prost::Message;
use rand::prelude::*;

use super::embedding::dot;
use super::*;
use crate::{fuzz, language::Language};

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
    let text = format!("x = {}1{}\n", "(".repeat(10_000), ")".repeat(10_000));
    let count = Bigrams::Nested.of(&syntax(Language::Python, &text)).len();
    assert!((30_000..30_030).contains(&count), "{count}");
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

/// A shipped graph with so few weights that most changes to its file fall on its structure.
fn shrunk(file: &'static [u8]) -> Vec<u8> {
    let mut model = onnx::Model::parse(file.into()).unwrap();
    let convolves = model.weights(onnx::ALPHABET_WEIGHTS).is_ok();
    let features = if convolves { scan::WIDTHS.len() * scan::LANES } else { 2 };
    for tensor in &mut model.graph.initializers {
        let mut dims = vec![2; tensor.dims.len()];
        match tensor.name.as_str() {
            onnx::ALPHABET_WEIGHTS => dims[0] = scan::ALPHABET,
            onnx::PROJECTION => dims[0] = features,
            onnx::FEATURE_MEANS => dims = tensor.dims.iter().map(|&size| features.min(size as usize)).collect(),
            name if name.starts_with("filters") => dims = vec![scan::LANES, 2, tensor.dims[2] as usize],
            _ => {}
        }
        *tensor = onnx::Tensor::new(&tensor.name, &dims, &tensor.values()[..dims.iter().product()]);
    }
    model
        .metadata
        .iter_mut()
        .filter(|entry| entry.key == onnx::VOCABULARY)
        .for_each(|entry| entry.value = "a b".into());
    model.graph.outputs = vec![onnx::Value::row(onnx::EMBEDDING, onnx::FLOAT, Some(2))];
    model.encode_to_vec()
}

#[test]
fn fuzzed_model_files_are_refused_by_name_or_embed() {
    let fitted = serde_json::to_vec(&Fusion::shipped().unwrap().fitted).unwrap();
    let samples = [
        (CHAR_CNN_FILE, shrunk(SHIPPED_CHAR_CNN)),
        (FDR_FILE, shrunk(SHIPPED_FDR)),
        (crate::fusion::FUSION_FILE, fitted),
    ];
    let words =
        ["Sub", "Add", "Mul", "Pad", "Cast", "Relu", "Conv", "Tile", "Loop", "MatMul", "Gather", "Concat", "features"];
    let syntax = syntax(Language::Python, PYTHON);
    fuzz::run(200, |rng| {
        let (name, sample) = samples.choose_weighted(rng, |(name, _)| if *name == FDR_FILE { 6 } else { 2 }).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, fuzz::mutate(rng, sample, &words)).unwrap();
        // Weights that load may still overflow on some text, which is an error too.
        let values = match *name {
            CHAR_CNN_FILE => CharCnn::load(&path).map(|network| {
                let embedding = network.embed(PYTHON).ok()?;
                network.salience(PYTHON, &embedding).ok().map(|_| embedding.to_vec())
            }),
            FDR_FILE => Fdr::load(&path).map(|network| Some(network.embed(&syntax).ok()?.to_vec())),
            _ => Fusion::load(folder.path()).map(|fusion| {
                let p = crate::finding::PValue::new(fusion.fitted.detector.tail.survival(rng.random_range(-9.0..9.0)));
                Some(vec![p.get() as f32])
            }),
        };
        match &values {
            Ok(values) => assert!(values.iter().flatten().all(|value| value.abs() <= 1.001), "{values:?}"),
            Err(error) => assert!(format!("{error:#}").contains(name), "{error:#}"),
        }
        values.is_ok()
    });
}
