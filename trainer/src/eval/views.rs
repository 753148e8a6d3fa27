//! The engine's views of a pool's files, and the ways they score a draw's authors.

use std::cell::OnceCell;

use byline_engine::language::Language;
use byline_engine::model::{Embedding, Models};
use byline_engine::syntax::Syntax;
use byline_engine::unit;
use ndarray::{Array1, Array2};

use super::dense::{self, Metric};
use super::draw::Draw;
use super::pool::{Embeddings, Pool, View};
use super::sparse::{self, Rarity, Sparse};

/// How many neighbours say how crowded a part of the space is.
pub const NEIGHBOURS: usize = 10;

pub struct Views<'a> {
    pub pool: &'a Pool,
    /// The char-CNN on a file's first 7,200 characters, unmasked.
    pub characters: Embeddings<'a>,
    /// The same before normalisation.
    pub outputs: Embeddings<'a>,
    pub structure: Embeddings<'a>,
    /// The char-CNN as the product runs it: on a file's cleaned units, pooled.
    pub units: Embeddings<'a>,
    pub grams: View<'a, Sparse>,
}

impl<'a> Views<'a> {
    pub fn new(pool: &'a Pool, models: &'a Models) -> Views<'a> {
        Views {
            pool,
            characters: View::new(pool, |_, text| vector(models.embed_characters(text).ok())),
            outputs: View::new(pool, |_, text| models.char_cnn().outputs(text).unwrap_or_default()),
            structure: View::new(pool, |language, text| {
                vector(Syntax::parse(language, text).ok().and_then(|syntax| models.embed_structure(&syntax).ok()))
            }),
            units: View::new(pool, |language, text| vector(pooled_units(models, language, text))),
            grams: View::new(pool, |_, text| sparse::grams(text)),
        }
    }
}

pub fn vector(embedding: Option<Embedding>) -> Vec<f32> {
    embedding.map_or_else(Vec::new, |embedding| embedding.to_vec())
}

/// The mean of the units' embeddings, weighted by their lengths.
fn pooled_units(models: &Models, language: Language, text: &str) -> Option<Embedding> {
    let units = unit::of_file(&Syntax::parse(language, text).ok()?);
    let weighted = units.iter().filter_map(|unit| {
        Some(Array1::from(models.embed_characters(&unit.text).ok()?.to_vec()) * unit.text.len() as f32)
    });
    weighted.reduce(|sum, next| sum + next).map(|sum| Embedding::new(sum.to_vec()))
}

/// A score for each query and enrolled author.
pub fn nearest(view: &Embeddings, metric: Metric, draw: &Draw) -> Array2<f32> {
    dense::nearest(metric, &view.matrix(&draw.queries), &view.matrix(&draw.gallery), &draw.authors)
}

pub fn centroids(view: &Embeddings, draw: &Draw) -> Array2<f32> {
    dense::normalised(dense::means(&view.matrix(&draw.gallery), &draw.authors))
}

pub fn gram_centroids(view: &View<Sparse>, draw: &Draw) -> Array2<f32> {
    let gallery = view.of(&draw.gallery);
    let rarity = Rarity::learn(&gallery);
    sparse::products(&rarity.weigh(&view.of(&draw.queries)), &rarity.centroids(&gallery, &draw.authors))
}

/// The scores of one draw that both stand alone and go into fusion, each computed once.
pub struct Scores<'a> {
    pub views: &'a Views<'a>,
    pub draw: &'a Draw,
    characters: OnceCell<Array2<f32>>,
    structure: OnceCell<Array2<f32>>,
    grams: OnceCell<Array2<f32>>,
}

impl<'a> Scores<'a> {
    pub fn new(views: &'a Views<'a>, draw: &'a Draw) -> Scores<'a> {
        Scores { views, draw, characters: OnceCell::new(), structure: OnceCell::new(), grams: OnceCell::new() }
    }

    pub fn characters(&self) -> &Array2<f32> {
        self.characters.get_or_init(|| nearest(&self.views.characters, Metric::Cosine, self.draw))
    }

    pub fn structure(&self) -> &Array2<f32> {
        self.structure.get_or_init(|| nearest(&self.views.structure, Metric::Cosine, self.draw))
    }

    pub fn grams(&self) -> &Array2<f32> {
        self.grams.get_or_init(|| gram_centroids(&self.views.grams, self.draw))
    }

    /// What fusion weighs: the n-gram centroid and, for each network, the author's nearest file, their centroid,
    /// and how near that lies to other authors'. An author in a crowd is near many queries by chance.
    pub fn evidence(&self) -> Vec<Array2<f32>> {
        let mut evidence = vec![self.grams().clone()];
        for (view, nearest) in [(&self.views.characters, self.characters()), (&self.views.structure, self.structure())]
        {
            let centroids = centroids(view, self.draw);
            let neighbours = dense::cosines(&centroids, &centroids);
            let crowding: Vec<f32> = (neighbours.rows().into_iter())
                .map(|row| dense::mean(&dense::highest(row.iter().copied(), NEIGHBOURS + 1)[1..]))
                .collect();
            evidence.push(nearest.clone());
            evidence.push(dense::cosines(&view.matrix(&self.draw.queries), &centroids));
            evidence.push(Array2::from_shape_fn(nearest.dim(), |(_, author)| crowding[author]));
        }
        evidence
    }
}
