//! Cosines between sparse vectors: n-gram TF-IDF, and counts of nested bigrams.

use std::borrow::Borrow;
use std::ops::Range;

use byline_engine::syntax::Syntax;
use byline_engine::token::{self, Class, Token};
use ndarray::Array2;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::dense::{best_of_each, by_blocks};

/// Columns are hashed into this many buckets. A file has some thousands, so few of them collide.
pub const BUCKETS: usize = 1 << 20;
/// A matrix product does a multiply-add about 30 times faster than a posting list. A column that one row in six
/// has is in about as many queries, so that is where they break even.
const ROWS_PER_DENSE_HIT: usize = 6;
/// A column that more authors use says next to nothing about any, and takes the longest to score.
const MAX_OWNERS: u32 = 300;
/// One use of a column is mostly the task's doing, and a second makes it a habit. Chosen on AI-SOCO's `dev` split.
const CHANCE_USES: f32 = 0.8;
const GRAM_LENGTHS: [usize; 2] = [3, 6];
const PHRASE_LENGTHS: [usize; 3] = [2, 4, 8];

/// Distinct columns below [`BUCKETS`], with their values.
pub type Sparse = Vec<(u32, f32)>;

/// Each distinct column that the hashes fall in, with a value made from how many do.
fn by_column(hashes: impl IntoIterator<Item = u64>, value: impl Fn(usize) -> f32) -> Sparse {
    let mut columns: Vec<u32> = hashes.into_iter().map(|hash| (hash >> (u64::BITS - BUCKETS.ilog2())) as u32).collect();
    columns.sort_unstable();
    let mut vector: Sparse = columns.chunk_by(|a, b| a == b).map(|run| (run[0], value(run.len()))).collect();
    vector.shrink_to_fit();
    vector
}

/// `1 + ln(count)` for each hash.
pub fn damped_counts(hashes: impl IntoIterator<Item = u64>) -> Sparse {
    by_column(hashes, |count| 1.0 + (count as f32).ln())
}

/// 1 for each hash. How often a file repeats something is mostly its task's doing: counts cost five points of top-1.
fn presence(hashes: impl IntoIterator<Item = u64>) -> Sparse {
    by_column(hashes, |_| 1.0)
}

/// A text's byte 3- and 6-grams.
pub fn grams(text: &str) -> Sparse {
    presence(GRAM_LENGTHS.iter().flat_map(|&length| text.as_bytes().windows(length)).map(xxh3_64))
}

/// Runs of tokens, without what anyone can change in a minute: layout, comments, literals and declared names.
pub fn phrases(syntax: &Syntax) -> Sparse {
    let tokens = token::tokens(syntax);
    let declared: FxHashSet<&str> = tokens.iter().filter(|it| it.declares.is_some()).map(|it| it.text).collect();
    let word = |token: &Token| match token.class {
        Class::Comment => None,
        Class::Name if declared.contains(token.text) => Some(token.class as u64),
        Class::Number | Class::String => Some(token.class as u64),
        _ => Some(xxh3_64(token.text.as_bytes())),
    };
    let words: Vec<[u8; 8]> = tokens.iter().filter_map(word).map(u64::to_le_bytes).collect();
    presence(PHRASE_LENGTHS.iter().flat_map(|&length| words.windows(length)).map(|run| xxh3_64(run.as_flattened())))
}

pub fn normalised(mut vector: Sparse) -> Sparse {
    let length = vector.iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
    vector.iter_mut().for_each(|(_, value)| *value /= length.max(f32::MIN_POSITIVE));
    vector
}

fn rows_per_column(rows: &[impl Borrow<Sparse>]) -> Vec<u32> {
    let mut counts = vec![0; BUCKETS];
    rows.iter().flat_map(Borrow::borrow).for_each(|(column, _)| counts[*column as usize] += 1);
    counts
}

/// Inverse document frequencies.
pub struct Rarity(Vec<f32>);

impl Rarity {
    pub fn learn(documents: &[&Sparse]) -> Rarity {
        let total = documents.len() as f32 + 1.0;
        Rarity(rows_per_column(documents).into_iter().map(|count| (total / (count as f32 + 1.0)).ln() + 1.0).collect())
    }

    fn weigh_one(&self, document: &Sparse) -> Sparse {
        normalised(document.iter().map(|&(column, value)| (column, value * self.0[column as usize])).collect())
    }

    /// TF-IDF vectors of unit length.
    pub fn weigh(&self, documents: &[&Sparse]) -> Vec<Sparse> {
        documents.par_iter().map(|document| self.weigh_one(document)).collect()
    }

    /// Each author's mean TF-IDF vector, at unit length.
    pub fn centroids(&self, documents: &[&Sparse], authors: &[Range<usize>]) -> Vec<Sparse> {
        sums_by_author(documents, authors, |document| self.weigh_one(document)).into_iter().map(normalised).collect()
    }
}

/// For each author, the sum of their documents' weighted vectors, whose values must be positive.
fn sums_by_author(
    documents: &[&Sparse],
    authors: &[Range<usize>],
    weigh: impl Fn(&Sparse) -> Sparse + Sync,
) -> Vec<Sparse> {
    let sum = |sums: &mut Vec<f32>, files: &Range<usize>| {
        let mut columns = Vec::new();
        for (column, value) in documents[files.clone()].iter().flat_map(|document| weigh(document)) {
            if sums[column as usize] == 0.0 {
                columns.push(column);
            }
            sums[column as usize] += value;
        }
        columns.into_iter().map(|column| (column, std::mem::take(&mut sums[column as usize]))).collect()
    };
    authors.par_iter().with_min_len(128).map_init(|| vec![0.0; BUCKETS], sum).collect()
}

/// For each query and author, how far the query's columns belong to that author: the sum, over its columns, of the
/// root of the author's share of the enrolled files that have the column.
///
/// Alone it is weaker than TF-IDF, but it errs elsewhere than the networks do, so it adds more to them.
pub fn ownership(queries: &[&Sparse], documents: &[&Sparse], authors: &[Range<usize>]) -> Array2<f32> {
    let present = |document: &Sparse| -> Sparse { document.iter().map(|&(column, _)| (column, 1.0)).collect() };
    let mut shares = sums_by_author(documents, authors, present);
    let (files, users) = (rows_per_column(documents), rows_per_column(&shares));
    for row in &mut shares {
        row.retain(|&(column, _)| users[column as usize] <= MAX_OWNERS);
        row.iter_mut()
            .for_each(|(column, count)| *count = ((*count - CHANCE_USES) / files[*column as usize] as f32).sqrt());
    }
    let mut scores = products(&queries.iter().map(|query| present(query)).collect::<Vec<_>>(), &shares);
    // The logarithm makes long and short queries comparable, and a tenth of it varies about as much as a cosine.
    for mut row in scores.rows_mut() {
        let typical = row.mean().unwrap_or_default() + f32::EPSILON;
        row.mapv_inplace(|score| (score / typical).ln_1p() / 10.0);
    }
    scores
}

/// Rows arranged for dot products: common columns in a matrix, and the others in posting lists.
struct Index {
    places: Vec<Place>,
    dense: Array2<f32>,
    postings: Vec<(u32, f32)>,
}

#[derive(Clone, Copy)]
enum Place {
    Dense(u32),
    Postings { start: u32, end: u32 },
}

impl Index {
    fn new(rows: &[impl Borrow<Sparse>]) -> Index {
        let (mut dense_columns, mut posted) = (0, 0);
        let place = |count: u32| {
            if count > 1 && count as usize * ROWS_PER_DENSE_HIT > rows.len() {
                dense_columns += 1;
                Place::Dense(dense_columns - 1)
            } else {
                posted += count;
                Place::Postings { start: posted - count, end: posted - count }
            }
        };
        let mut places: Vec<Place> = rows_per_column(rows).into_iter().map(place).collect();
        let mut dense = Array2::zeros((rows.len(), dense_columns as usize));
        let mut postings = vec![(0, 0.0); posted as usize];
        for (row, vector) in rows.iter().enumerate() {
            for &(column, value) in vector.borrow() {
                match &mut places[column as usize] {
                    Place::Dense(column) => dense[(row, *column as usize)] = value,
                    Place::Postings { end, .. } => {
                        postings[*end as usize] = (row as u32, value);
                        *end += 1;
                    }
                }
            }
        }
        Index { places, dense, postings }
    }

    fn products(&self, queries: &[impl Borrow<Sparse>]) -> Array2<f32> {
        let mut common = Array2::zeros((queries.len(), self.dense.ncols()));
        let mut products = Array2::zeros((queries.len(), self.dense.nrows()));
        for (query, vector) in queries.iter().enumerate() {
            let mut sums = products.row_mut(query);
            for &(column, value) in vector.borrow() {
                match self.places[column as usize] {
                    Place::Dense(column) => common[(query, column as usize)] = value,
                    Place::Postings { start, end } => {
                        for &(row, other) in &self.postings[start as usize..end as usize] {
                            sums[row as usize] += value * other;
                        }
                    }
                }
            }
        }
        products + common.dot(&self.dense.t())
    }
}

/// The dot product of every query with every row.
pub fn products(queries: &[impl Borrow<Sparse> + Sync], rows: &[impl Borrow<Sparse>]) -> Array2<f32> {
    let index = Index::new(rows);
    by_blocks(queries.len(), rows.len(), |block| index.products(&queries[block]))
}

/// For each query and author, the highest dot product with one of the author's documents.
pub fn nearest(queries: &[Sparse], documents: &[Sparse], authors: &[Range<usize>]) -> Array2<f32> {
    let index = Index::new(documents);
    by_blocks(queries.len(), authors.len(), |block| best_of_each(&index.products(&queries[block]), authors))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn products_equal_plain_dot_products() {
        let mut rng = StdRng::seed_from_u64(0);
        // Column `n` is in one row out of `n + 1`, so some are dense and most are posted.
        let mut vector = |_| -> Sparse {
            (0..60).filter_map(|column| rng.random_ratio(1, column + 1).then_some((column, rng.random()))).collect()
        };
        let rows: Vec<Sparse> = (0..50).map(&mut vector).collect();
        let queries: Vec<Sparse> = (0..300).map(&mut vector).collect();
        for ((query, row), product) in products(&queries, &rows).indexed_iter() {
            let shared = |&(column, value): &(u32, f32)| Some(value * rows[row].iter().find(|x| x.0 == column)?.1);
            assert!((product - queries[query].iter().filter_map(shared).sum::<f32>()).abs() < 1e-4);
        }
    }

    #[test]
    fn phrases_see_through_a_disguise_but_not_past_a_library_call() {
        let of = |text: &str| phrases(&Syntax::parse(byline_engine::language::Language::Java, text).unwrap());
        let plain = of("int twice(int size) { return Math.abs(size) * 2; } // Doubles it.");
        assert_eq!(plain, of("int qQ(int zZ){return Math.abs(zZ)*0x02;}"));
        assert_ne!(plain, of("int twice(int size) { return Math.round(size) * 2; }"));
    }

    #[test]
    fn a_repeated_habit_outweighs_a_shared_task() {
        let files: [Sparse; 4] = [vec![(1, 1.0)], vec![(1, 1.0)], vec![(2, 1.0), (3, 1.0)], vec![(4, 1.0)]];
        let scores = ownership(&[&vec![(1, 1.0), (2, 1.0)]], &files.each_ref(), &[0..2, 2..4]);
        assert!(scores[(0, 0)] > scores[(0, 1)] && scores[(0, 1)] > 0.0, "{scores}");
    }

    #[test]
    fn a_rare_habit_outweighs_shared_boilerplate() {
        let texts = ["import sys; qzx_count", "import sys; qzx_total", "import sys, os", "import sys, re"].map(grams);
        let documents: Vec<&Sparse> = texts.iter().collect();
        let rarity = Rarity::learn(&documents);
        let scores =
            products(&rarity.weigh(&[&grams("import sys, qzx_count")]), &rarity.centroids(&documents, &[0..2, 2..4]));
        assert!(scores[(0, 0)] > scores[(0, 1)] && scores[(0, 0)] < 1.0, "{scores}");
    }
}
