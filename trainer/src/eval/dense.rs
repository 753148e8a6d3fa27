//! Scores between embeddings, as matrix products.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, Zip, s};
use rand::prelude::*;
use rayon::prelude::*;

/// Enough rows for the matrix product to reach full speed, with their scores against 50,000 files in 50 MB.
const QUERIES_PER_BLOCK: usize = 256;

/// How the nearest file is found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Metric {
    #[default]
    Cosine,
    /// The char-CNN paper's, on outputs that are not normalised. About ten times slower.
    Manhattan,
}

impl Metric {
    /// Higher is nearer. For cosines the rows must have unit length.
    pub fn similarities(self, queries: ArrayView2<f32>, gallery: ArrayView2<f32>) -> Array2<f32> {
        let shape = (queries.nrows(), gallery.nrows());
        match self {
            // No sample on one side could be embedded.
            _ if queries.ncols() != gallery.ncols() => Array2::zeros(shape),
            Metric::Cosine => queries.dot(&gallery.t()),
            Metric::Manhattan => Array2::from_shape_fn(shape, |(query, file)| {
                -(&queries.row(query) - &gallery.row(file)).mapv_into(f32::abs).sum()
            }),
        }
    }
}

/// Fills one row of `columns` scores per query, a block of queries at a time, on every core.
pub fn by_blocks(queries: usize, columns: usize, score: impl Fn(Range<usize>) -> Array2<f32> + Sync) -> Array2<f32> {
    let mut scores = Array2::zeros((queries, columns));
    let blocks: Vec<_> = scores.axis_chunks_iter_mut(Axis(0), QUERIES_PER_BLOCK).collect();
    blocks.into_par_iter().enumerate().for_each(|(index, mut block)| {
        let start = index * QUERIES_PER_BLOCK;
        let end = start + block.nrows();
        block.assign(&score(start..end));
    });
    scores
}

/// For each query and author, the similarity of the author's nearest file.
pub fn nearest(metric: Metric, queries: &Array2<f32>, gallery: &Array2<f32>, authors: &[Range<usize>]) -> Array2<f32> {
    by_blocks(queries.nrows(), authors.len(), |block| {
        best_of_each(&metric.similarities(queries.slice(s![block, ..]), gallery.view()), authors)
    })
}

/// From a column for each file to a column for each author, with the highest of their files.
pub fn best_of_each(files: &Array2<f32>, authors: &[Range<usize>]) -> Array2<f32> {
    let mut best = Array2::zeros((files.nrows(), authors.len()));
    for (mut best, files) in best.rows_mut().into_iter().zip(files.as_standard_layout().rows()) {
        let files = files.as_slice().expect("rows in standard layout are contiguous");
        let highest = |own: &Range<usize>| files[own.clone()].iter().copied().fold(f32::MIN, f32::max);
        best.iter_mut().zip(authors).for_each(|(best, own)| *best = highest(own));
    }
    best
}

/// The cosine of every pair of rows, given rows of unit length.
pub fn cosines(queries: &Array2<f32>, others: &Array2<f32>) -> Array2<f32> {
    by_blocks(queries.nrows(), others.nrows(), |block| {
        Metric::Cosine.similarities(queries.slice(s![block, ..]), others.view())
    })
}

/// Each author's mean row.
pub fn means(gallery: &Array2<f32>, authors: &[Range<usize>]) -> Array2<f32> {
    let mut means = Array2::zeros((authors.len(), gallery.ncols()));
    for (mut mean, files) in means.rows_mut().into_iter().zip(authors) {
        mean.assign(&(gallery.slice(s![files.clone(), ..]).sum_axis(Axis(0)) / files.len() as f32));
    }
    means
}

/// Each author's mean direction.
pub fn centroids(gallery: &Array2<f32>, authors: &[Range<usize>]) -> Array2<f32> {
    normalised(means(gallery, authors))
}

/// The mean of each row's highest scores.
pub fn closeness(scores: &Array2<f32>, neighbours: usize) -> Vec<f32> {
    scores.rows().into_iter().map(|row| mean(&highest(row.iter().copied(), neighbours))).collect()
}

/// Scales each row to unit length. A row of zeros stays one.
pub fn normalised(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.rows_mut() {
        let length = row.dot(&row).sqrt();
        row /= length.max(f32::MIN_POSITIVE);
    }
    rows
}

/// The `count` highest scores of a row, highest first.
pub fn highest(scores: impl IntoIterator<Item = f32>, count: usize) -> Vec<f32> {
    let mut scores: Vec<f32> = scores.into_iter().collect();
    if count < scores.len() {
        scores.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
        scores.truncate(count);
    }
    scores.sort_unstable_by(|a, b| b.total_cmp(a));
    scores
}

pub fn mean(scores: &[f32]) -> f32 {
    scores.iter().sum::<f32>() / scores.len().max(1) as f32
}

/// Principal component analysis.
pub struct Components {
    mean: Array2<f32>,
    axes: Array2<f32>,
}

impl Components {
    /// Subspace iteration finds the leading directions without forming the covariance of thousands of columns.
    pub fn fit(rows: &Array2<f32>, count: usize, iterations: usize) -> Components {
        let mean = means(rows, std::slice::from_ref(&(0..rows.nrows())));
        let centred = rows - &mean;
        let mut rng = StdRng::seed_from_u64(0);
        let count = count.min(rows.ncols()).min(rows.nrows().saturating_sub(1));
        let mut axes = Array2::from_shape_simple_fn((count, rows.ncols()), || rng.random_range(-1.0..1.0));
        for _ in 0..iterations {
            axes = orthonormalised(axes.dot(&centred.t()).dot(&centred));
        }
        Components { mean, axes }
    }

    pub fn project(&self, rows: &Array2<f32>) -> Array2<f32> {
        (rows - &self.mean).dot(&self.axes.t())
    }
}

fn orthonormalised(mut rows: Array2<f32>) -> Array2<f32> {
    for index in 0..rows.nrows() {
        let (earlier, mut later) = rows.view_mut().split_at(Axis(0), index);
        let mut row = later.row_mut(0);
        for axis in earlier.rows() {
            let overlap = axis.dot(&row);
            Zip::from(&mut row).and(&axis).for_each(|value, along| *value -= overlap * along);
        }
        let length = row.dot(&row).sqrt();
        row /= length.max(f32::MIN_POSITIVE);
    }
    rows
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn nearest_takes_each_authors_best_file_in_every_block() {
        let queries = Array2::from_shape_fn((600, 2), |(row, column)| f32::from(row % 2 == column));
        let gallery = array![[1.0, 0.0], [0.6, 0.8], [0.0, 1.0]];
        let cosine = nearest(Metric::Cosine, &queries, &gallery, &[0..2, 2..3]);
        assert_eq!(cosine.slice(s![598.., ..]), array![[1.0, 0.0], [0.8, 1.0]]);
        let manhattan = nearest(Metric::Manhattan, &queries, &gallery, &[0..2, 2..3]);
        assert_eq!(manhattan.row(0), array![0.0, -2.0]);
    }

    #[test]
    fn components_follow_the_widest_directions() {
        let rows = array![[5.0, 9.0, 1.0], [5.0, -9.0, 1.0], [7.0, 0.0, 1.0], [3.0, 0.0, 1.0]];
        let map = Components::fit(&rows, 2, 20).project(&rows).mapv(|value| value.abs().round());
        assert_eq!(map, array![[9.0, 0.0], [9.0, 0.0], [0.0, 2.0], [0.0, 2.0]]);
    }
}
