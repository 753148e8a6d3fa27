//! Small training runs on generated authors.

use std::path::Path;
use std::time::Duration;

use byline_engine::language::Language;
use byline_engine::model::{CharCnn, Embedding, Models};
use byline_engine::syntax::Syntax;
use clap::Parser;
use rand::prelude::*;

use super::char_cnn::Characters;
use super::run::Checkpoints;
use super::stem::Reader;
use super::*;
use crate::corpus::Split;

/// Each of these is a habit: an author always writes the same one of the two forms.
const HABITS: [[&str; 2]; 7] = [
    ["N += 1", "N = N + 1"],
    ["if not N: N = 2", "if N == 0: N = 2"],
    ["N = [N for _ in N]", "N = list(map(str, N))"],
    ["while True: break", "while 1: pass"],
    ["print('%d' % N)", "print('{}'.format(N))"],
    ["N = dict()", "N = {}"],
    ["N = N ** 2", "N = N * N"],
];
const TRAINING_AUTHORS: usize = 64;
const AUTHORS: usize = 80;
const FILES: usize = 3;

/// Files in which an author's habits are the only constant: names, order and length are drawn afresh.
fn records() -> Vec<Record> {
    let mut random = StdRng::seed_from_u64(1);
    let mut styles: Vec<usize> = (0..1 << HABITS.len()).collect();
    styles.shuffle(&mut random);
    let record = |index: usize| {
        let (author, mut lines) = (index / FILES, Vec::new());
        for (habit, forms) in HABITS.iter().enumerate() {
            for _ in 0..random.random_range(1..12) {
                let name: String = (0..8).map(|_| random.random_range('a'..='z')).collect();
                lines.push(forms[styles[author] >> habit & 1].replace('N', &name) + "\n");
            }
        }
        lines.shuffle(&mut random);
        Record {
            id: index.to_string(),
            author: format!("Author {author}"),
            language: Language::Python,
            task: (index % FILES).to_string(),
            group: "generated".to_owned(),
            split: if author < TRAINING_AUTHORS { Split::Train } else { Split::Validation },
            text: lines.concat(),
        }
    };
    (0..AUTHORS * FILES).map(record).collect()
}

fn small(recipe: Recipe) -> Recipe {
    Recipe { steps: 12, authors: 8, width: 64, dimensions: 16, ..recipe }
}

fn contests(records: &[Record]) -> Vec<(Source, &Record)> {
    trainable(Source::Contest, records)
}

fn dataset<R: Reader>(records: &[Record], reader: &R) -> Dataset<R::Item> {
    Dataset::new(&contests(records), reader, true, &ProgressBar::hidden())
}

/// How often an unseen author's file has another of theirs as its nearest neighbour.
fn top_one(records: &[Record], embed: impl Fn(&str) -> Embedding) -> f64 {
    let unseen = &records[TRAINING_AUTHORS * FILES..];
    let points: Vec<Embedding> = unseen.iter().map(|record| embed(&record.text)).collect();
    let nearest = |query: usize| {
        let others = (0..points.len()).filter(|&other| other != query);
        others.max_by(|&a, &b| points[query].cosine(&points[a]).total_cmp(&points[query].cosine(&points[b]))).unwrap()
    };
    (0..points.len()).filter(|&query| nearest(query) / FILES == query / FILES).count() as f64 / points.len() as f64
}

fn command(dir: &Path, options: &str) -> Result<()> {
    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        args: Args,
    }
    let corpus = dir.join("generated.jsonl");
    let lines: Vec<String> = records().iter().map(|record| serde_json::to_string(record).unwrap()).collect();
    std::fs::write(&corpus, lines.join("\n")).unwrap();
    let fixed = ["train", "--contests", corpus.to_str().unwrap(), "--out", dir.to_str().unwrap(), "--authors", "16"];
    run(Cli::try_parse_from(fixed.into_iter().chain(options.split(' ')))?.args)
}

#[test]
fn both_networks_learn_to_tell_unseen_authors_apart() {
    let (dir, records) = (tempfile::tempdir().unwrap(), records());
    let train = |schedule: &str| {
        for network in ["char-cnn", "fdr"] {
            let recipe = "--width 64 --dimensions 32 --alphabet-scale 0.05 --loss contrastive --temperature 0.07 \
                          --margin 0 --neighbours 16 --crop 0 --gaps 0 --input-dropout 0.1 --dropout 0.2";
            command(dir.path(), &format!("{network} {recipe} {schedule}")).unwrap();
        }
        let models = Models::load(dir.path()).unwrap();
        let structure = |text: &str| models.embed_structure(&Syntax::parse(Language::Python, text).unwrap()).unwrap();
        [top_one(&records, |text| models.embed_characters(text).unwrap()), top_one(&records, structure)]
    };
    let (untrained, trained) = (train("--steps 1 --rate 1e-9"), train("--steps 200 --rate 5e-3"));
    for (untrained, trained) in untrained.into_iter().zip(trained) {
        assert!(trained >= 0.9 && trained > untrained, "from {untrained} to {trained}");
    }
}

/// The engine, reading the exported file, must give the outputs that training ended with.
fn check_export<R: Reader>(reader: &R, recipe: Recipe, engine: impl Fn(Vec<u8>, &str) -> Vec<f32>) {
    let (records, recipe) = (records(), small(recipe));
    let data = dataset(&records, reader);
    let mut run = Run::new(reader, &data, &recipe, &Device::Cpu).unwrap();
    run.train(recipe.steps, None, &ProgressBar::hidden()).unwrap();
    let trained = run.finish().unwrap();
    let text = &records[0].text;
    let expected = trained.outputs(&[&reader.read(Language::Python, text).unwrap().items]).unwrap();
    let expected = Embedding::new(expected.flatten_all().unwrap().to_vec1().unwrap());
    let cosine = Embedding::new(engine(trained.export().unwrap(), text)).cosine(&expected);
    assert!(cosine > 0.9995, "{:?}: cosine {cosine}", recipe.loss);
}

#[test]
fn every_recipe_exports_what_it_trained() {
    for recipe in [Recipe::char_cnn(), Recipe::char_cnn_paper()] {
        check_export(&Characters, recipe, |file, text| CharCnn::decode(file.into()).unwrap().outputs(text).unwrap());
    }
    let reader = NestedBigrams::choose(&contests(&records()), &Recipe::fdr()).unwrap();
    for loss in [Loss::Contrastive, Loss::Classifier, Loss::CosineClassifier, Loss::Siamese] {
        check_export(&reader, Recipe { loss, ..Recipe::fdr_paper() }, |file, text| {
            Fdr::decode(file.into()).unwrap().layers(&Syntax::parse(Language::Python, text).unwrap()).unwrap().last
        });
    }
}

#[test]
fn a_resumed_run_ends_with_the_same_file_as_an_unbroken_one() {
    let (dir, progress) = (tempfile::tempdir().unwrap(), ProgressBar::hidden());
    let path = dir.path().join("checkpoint");
    let data = dataset(&records(), &Characters);
    for recipe in [Recipe::char_cnn(), Recipe::char_cnn_paper()].map(small) {
        let finish = |mut run: Run<Characters>| {
            run.train(recipe.steps, None, &progress).unwrap();
            run.finish().unwrap().export().unwrap()
        };
        let start = |recipe| Run::new(&Characters, &data, recipe, &Device::Cpu).unwrap();
        start(&recipe).train(5, Some(&Checkpoints { path: &path, interval: Duration::ZERO }), &progress).unwrap();
        let mut resumed = start(&recipe);
        resumed.resume(&path).unwrap();
        assert_eq!(resumed.steps_done(), 5);
        assert!(finish(resumed) == finish(start(&recipe)));

        let other = Recipe { seed: 2, ..recipe.clone() };
        assert!(start(&other).resume(&path).unwrap_err().to_string().contains("another recipe"));
    }
}

#[test]
fn batches_hold_two_different_samples_of_different_training_authors() {
    let records = records();
    let data = dataset(&records, &Characters);
    let recipe = Recipe { obfuscate: 0.0, same_task: 0.5, neighbours: 4, ..Recipe::char_cnn_paper() };
    let batch = batches::Sampler::new(&data.groups, &recipe).unwrap().draw(&mut SmallRng::seed_from_u64(1));
    let source = |sample: &Vec<u8>| records.iter().position(|record| record.text.as_bytes() == sample).unwrap();
    let sources: Vec<usize> = batch.samples.iter().map(source).collect();
    let (first, second) = sources.split_at(32);
    assert!(first.iter().zip(second).all(|(a, b)| a != b && a / FILES == b / FILES && a / FILES < TRAINING_AUTHORS));
    assert_eq!(first.iter().map(|index| index / FILES).collect::<std::collections::BTreeSet<_>>().len(), 32);
}

#[test]
fn a_search_trains_each_line_and_names_a_bad_one() {
    let dir = tempfile::tempdir().unwrap();
    let plan = dir.path().join("plan.txt");
    let search = |lines: &str| {
        std::fs::write(&plan, lines).unwrap();
        command(dir.path(), &format!("fdr --steps 2 --width 64 --jobs 2 --search {}", plan.display()))
    };
    search("# Seeds\r\n--seed 1\r\n--seed 2\r\n").unwrap();
    let hash = |line: &str| Models::load(&dir.path().join(line)).unwrap().hash();
    assert_ne!(hash("2"), hash("3"));
    let error = format!("{:#}", search("--seed 1\n--width 100\n").unwrap_err());
    assert!(error.ends_with("plan.txt:2: --width must be a multiple of 64"), "{error}");
}

#[test]
fn a_damaged_checkpoint_and_too_little_data_are_explained() {
    let dir = tempfile::tempdir().unwrap();
    let error = |options: &str| format!("{:#}", command(dir.path(), options).unwrap_err());
    assert!(error("char-cnn --min-characters 7000").contains("two or more authors"));
    std::fs::write(dir.path().join("char-cnn.checkpoint"), "cut short").unwrap();
    assert!(error("char-cnn").contains("char-cnn.checkpoint (delete it to start afresh): it is damaged"));
}

#[cfg(feature = "cuda")]
#[test]
fn the_gpu_gives_the_cpus_loss_and_gradients() {
    fn check<R: Reader>(reader: &R, recipe: Recipe, gpu: &Device) {
        let (data, recipe) = (dataset(&records(), reader), Recipe { authors: 20, ..recipe });
        let [on_cpu, on_gpu] = [&Device::Cpu, gpu]
            .map(|device| Run::new(reader, &data, &recipe, device).unwrap().first_loss_and_gradients().unwrap());
        let errors: Vec<f32> =
            on_gpu.iter().zip(&on_cpu).map(|(gpu, cpu)| ops::tests::relative_error(gpu, cpu)).collect();
        println!("{:?}: relative errors of the loss and each gradient: {errors:?}", recipe.loss);
        // Rounding can move a filter to an almost equal window, and with it a small part of the gradient.
        assert!(errors[0] < 1e-4 && errors.iter().all(|&error| error < 0.02));
    }
    let Ok(gpu) = ops::open_gpu() else { return eprintln!("skipped: no GPU") };
    check(&Characters, Recipe::char_cnn(), &gpu);
    check(&Characters, Recipe::char_cnn_paper(), &gpu);
    let reader = NestedBigrams::choose(&contests(&records()), &Recipe::fdr()).unwrap();
    check(&reader, Recipe::fdr(), &gpu);
}
