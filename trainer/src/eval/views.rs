//! The engine's views of a pool's files, and the ways they score a draw's authors.

use std::cell::OnceCell;

use byline_engine::model::{Embedding, Models};
use byline_engine::syntax::Syntax;
use byline_engine::unit;
use ndarray::{Array1, Array2};

use super::dense::{self, Metric};
use super::draw::{Draw, Setting};
use super::pool::{Embeddings, Pool, Sample, View, stack};
use super::sparse::{self, Rarity, Sparse};

/// How many neighbours say how crowded a part of the space is.
pub const NEIGHBOURS: usize = 10;

#[derive(Clone, Copy)]
pub enum Network {
    /// The char-CNN on a file's first 7,200 characters, unmasked.
    Characters,
    /// The same before normalisation.
    Outputs,
    /// The char-CNN as the product runs it: on a file's cleaned units, pooled.
    Units,
    Structure,
}

/// Views that need no training.
#[derive(Clone, Copy)]
pub enum Counts {
    Grams,
    Phrases,
}

/// Parsing costs more than any network, so the views that need a tree share one.
#[derive(Default)]
struct Parsed {
    units: Vec<f32>,
    structure: Vec<f32>,
    phrases: Sparse,
}

pub struct Views<'a> {
    pub pool: &'a Pool,
    characters: Embeddings<'a>,
    outputs: Embeddings<'a>,
    grams: View<'a, Sparse>,
    parsed: View<'a, Parsed>,
}

impl<'a> Views<'a> {
    pub fn new(pool: &'a Pool, models: &'a Models) -> Views<'a> {
        let parsed = |syntax: Syntax| Parsed {
            units: vector(pooled_units(models, &syntax)),
            structure: vector(models.embed_structure(&syntax).ok()),
            phrases: sparse::phrases(&syntax),
        };
        Views {
            pool,
            characters: View::new(pool, |_, text| vector(models.embed_characters(text).ok())),
            outputs: View::new(pool, |_, text| models.char_cnn().outputs(text).unwrap_or_default()),
            grams: View::new(pool, |_, text| sparse::grams(text)),
            parsed: View::new(pool, move |language, text| {
                Syntax::parse(language, text).map(parsed).unwrap_or_default()
            }),
        }
    }

    pub fn matrix(&self, network: Network, samples: &[Sample]) -> Array2<f32> {
        let parsed =
            |part: fn(&Parsed) -> &Vec<f32>| stack(&self.parsed.of(samples).into_iter().map(part).collect::<Vec<_>>());
        match network {
            Network::Characters => self.characters.matrix(samples),
            Network::Outputs => self.outputs.matrix(samples),
            Network::Units => parsed(|parsed| &parsed.units),
            Network::Structure => parsed(|parsed| &parsed.structure),
        }
    }

    pub fn counts(&self, counts: Counts, samples: &[Sample]) -> Vec<&Sparse> {
        match counts {
            Counts::Grams => self.grams.of(samples),
            Counts::Phrases => self.parsed.of(samples).into_iter().map(|parsed| &parsed.phrases).collect(),
        }
    }
}

pub fn vector(embedding: Option<Embedding>) -> Vec<f32> {
    embedding.map_or_else(Vec::new, |embedding| embedding.to_vec())
}

/// The mean of the units' embeddings, weighted by their lengths.
fn pooled_units(models: &Models, syntax: &Syntax) -> Option<Embedding> {
    let weighted = unit::of_file(syntax).into_iter().filter_map(|unit| {
        Some(Array1::from(models.embed_characters(&unit.text).ok()?.to_vec()) * unit.text.len() as f32)
    });
    weighted.reduce(|sum, next| sum + next).map(|sum| Embedding::new(sum.to_vec()))
}

/// For each query and enrolled author, the cosine with the author's mean TF-IDF vector.
pub fn count_centroids<'a>(counts: impl Fn(&[Sample]) -> Vec<&'a Sparse>, draw: &Draw) -> Array2<f32> {
    let gallery = counts(&draw.gallery);
    let rarity = Rarity::learn(&gallery);
    sparse::products(&rarity.weigh(&counts(&draw.queries)), &rarity.centroids(&gallery, &draw.authors))
}

/// A score for each query and enrolled author of a draw. Those that also go into fusion are computed once.
pub struct Scores<'a> {
    views: &'a Views<'a>,
    draw: &'a Draw,
    nearest: [OnceCell<Array2<f32>>; 4],
    centroids: [OnceCell<Array2<f32>>; 2],
}

impl<'a> Scores<'a> {
    pub fn new(views: &'a Views<'a>, draw: &'a Draw) -> Scores<'a> {
        Scores { views, draw, nearest: Default::default(), centroids: Default::default() }
    }

    /// By the author's nearest file: in Manhattan distance for raw outputs, and otherwise in cosine.
    pub fn nearest(&self, network: Network) -> &Array2<f32> {
        let metric = if matches!(network, Network::Outputs) { Metric::Manhattan } else { Metric::Cosine };
        self.nearest[network as usize].get_or_init(|| {
            let [queries, gallery] = self.matrices(network);
            dense::nearest(metric, &queries, &gallery, &self.draw.authors)
        })
    }

    pub fn centroids(&self, counts: Counts) -> &Array2<f32> {
        self.centroids[counts as usize]
            .get_or_init(|| count_centroids(|samples| self.views.counts(counts, samples), self.draw))
    }

    /// What fusion weighs.
    pub fn evidence(&self) -> Vec<Array2<f32>> {
        let mut evidence = Vec::new();
        for counts in [Counts::Grams, Counts::Phrases] {
            let [queries, gallery] =
                [&self.draw.queries, &self.draw.gallery].map(|samples| self.views.counts(counts, samples));
            let rarity = Rarity::learn(&gallery);
            evidence.extend([
                sparse::nearest(&rarity.weigh(&queries), &rarity.weigh(&gallery), &self.draw.authors),
                self.centroids(counts).clone(),
                sparse::ownership(&queries, &gallery, &self.draw.authors),
            ]);
        }
        evidence.extend([Network::Characters, Network::Structure].into_iter().flat_map(|network| self.of(network)));
        // Files in different forms lie apart whoever wrote them. Obfuscating the others too makes all comparable.
        if self.draw.setting == Setting::Combined {
            evidence.extend(Scores::new(self.views, &self.draw.all_obfuscated()).of(Network::Characters));
        }
        evidence
    }

    /// The author's nearest file, their centroid, and how near that lies to other authors'. An author in a crowd is
    /// near many queries by chance.
    fn of(&self, network: Network) -> [Array2<f32>; 3] {
        let [queries, gallery] = self.matrices(network);
        let centroids = dense::centroids(&gallery, &self.draw.authors);
        let mut neighbours = dense::cosines(&centroids, &centroids);
        neighbours.diag_mut().fill(0.0);
        let crowding = dense::closeness(&neighbours, NEIGHBOURS);
        let nearest = self.nearest(network);
        let crowding = Array2::from_shape_fn(nearest.dim(), |(_, author)| crowding[author]);
        [nearest.clone(), dense::cosines(&queries, &centroids), crowding]
    }

    fn matrices(&self, network: Network) -> [Array2<f32>; 2] {
        [&self.draw.queries, &self.draw.gallery].map(|samples| self.views.matrix(network, samples))
    }
}
