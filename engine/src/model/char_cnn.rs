//! The character-level convolutional network of Zafar et al. (2020).

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use fearless_simd::Level;
use ndarray::{Array2, Array3, ArrayView3, Axis, linalg::general_mat_mul, s};
use ort::session::Session;
use prost::bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::embedding::{Embedding, dot};
use super::head::Head;
use super::scan::{ALPHABET, LANES, MIN_CHARACTERS, OFFSETS, Tables, WIDTHS, banks};
use super::{onnx, runtime};

/// The network reads no further than this: the 95th percentile of the paper's files.
pub const MAX_CHARACTERS: usize = 7_200;

/// What the network reads of a text: one code per character, padded with zeros to fill the widest window.
pub fn characters(text: &str) -> Vec<u8> {
    let head = &text.as_bytes()[..text.len().min(MAX_CHARACTERS)];
    let mut codes = if head.is_ascii() {
        head.to_vec()
    } else {
        text.chars().take(MAX_CHARACTERS).map(|character| u32::from(character).min(ALPHABET as u32 - 1) as u8).collect()
    };
    codes.resize(codes.len().max(MIN_CHARACTERS), 0);
    codes
}

pub struct CharCnn {
    file: Bytes,
    alphabet: onnx::Tensor,
    /// One convolution per width.
    convolutions: Vec<onnx::Tensor>,
    dimensions: usize,
    filters: usize,
    /// Folded on first use, so that a run with nothing to embed does not pay for it.
    tables: OnceLock<Tables>,
    head: Head,
}

/// The whole graph run through `ort`, as any ONNX runtime would: what tests and benchmarks compare the scan with.
pub struct DenseCharCnn(RefCell<Session>);

impl DenseCharCnn {
    pub fn embed(&self, text: &str) -> Result<Embedding> {
        let codes: Vec<i64> = characters(text).into_iter().map(i64::from).collect();
        runtime::run(&mut self.0.borrow_mut(), &codes).map(Embedding::new)
    }
}

impl CharCnn {
    /// Reads a model file and tries it, so that a damaged one is reported here and by name.
    pub fn load(path: &Path) -> Result<CharCnn> {
        onnx::load(path, |file| CharCnn::decode(file).and_then(|network| network.outputs("").map(|_| network)))
    }

    /// From the contents of a model file.
    pub fn decode(file: Bytes) -> Result<CharCnn> {
        let model = onnx::Model::parse(file.clone())?;
        let alphabet = model.weights(onnx::ALPHABET_WEIGHTS)?;
        let [codes, dimensions] = alphabet.shape()?;
        ensure!(codes == ALPHABET, "the alphabet has {codes} characters, not {ALPHABET}");
        let convolutions = WIDTHS.iter().map(|&width| model.weights(&onnx::filter_weights(width)));
        let convolutions = convolutions.collect::<Result<Vec<_>>>()?;
        let [filters, _, _] = convolutions[0].shape()?;
        ensure!(filters.is_multiple_of(LANES), "{filters} filters are not a multiple of {LANES}");
        for (convolution, width) in convolutions.iter().zip(WIDTHS) {
            let (found, expected) = (convolution.shape()?, [filters, dimensions, width]);
            ensure!(found == expected, "`{}` has the shape {found:?}, not {expected:?}", convolution.name);
        }
        let head = Head::new(&model, WIDTHS.len() * filters)?;
        Ok(CharCnn { file, alphabet, convolutions, dimensions, filters, tables: OnceLock::new(), head })
    }

    /// The same network with nothing folded.
    pub fn dense(&self) -> Result<DenseCharCnn> {
        Ok(DenseCharCnn(runtime::session(&self.file)?.into()))
    }

    pub(super) fn hash(&self) -> u64 {
        xxh3_64(&self.file)
    }

    /// Scans with these instructions, not the best that the processor has.
    pub fn with_level(mut self, level: Level) -> CharCnn {
        let mut tables = self.fold();
        tables.use_level(level);
        self.tables = tables.into();
        self
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| self.fold())
    }

    fn fold(&self) -> Tables {
        const CHECKED: &str = "shapes are checked when decoding";
        let alphabet = Array2::from_shape_vec([ALPHABET, self.dimensions], self.alphabet.values()).expect(CHECKED);
        let mut table = Array3::<f32>::zeros([OFFSETS, ALPHABET, self.filters]);
        for ((width, first), convolution) in banks().zip(&self.convolutions) {
            let weights = convolution.values();
            let weights = ArrayView3::from_shape([self.filters, self.dimensions, width], &weights).expect(CHECKED);
            for (offset, weights) in weights.axis_iter(Axis(2)).enumerate() {
                general_mat_mul(1.0, &alphabet, &weights.t(), 0.0, &mut table.slice_mut(s![first + offset, .., ..]));
            }
        }
        Tables::new(table.as_slice().expect("a new array is contiguous"))
    }

    /// The last layer's values as they are, between which the paper measures Manhattan distances.
    pub fn outputs(&self, text: &str) -> Result<Vec<f32>> {
        self.head.run(&self.tables().maxima(&characters(text)))
    }

    pub fn embed(&self, text: &str) -> Result<Embedding> {
        self.outputs(text).map(Embedding::new)
    }

    /// The byte ranges where filters found their best windows, in order, and how far each one pushes the embedding
    /// along `direction`.
    ///
    /// A filter's push is its share of the embedding's dot product with `direction`, counted from the filter's mean
    /// response in training. With a linear head, as in the shipped network, the pushes add up to that dot product.
    pub fn salience(&self, text: &str, direction: &[f32]) -> Result<Vec<(Range<usize>, f32)>> {
        let layer = self.head.weights(onnx::PROJECTION)?;
        let [_, outputs] = layer.shape()?;
        ensure!(direction.len() == outputs, "a direction needs {outputs} values, not {}", direction.len());
        let peaks = self.tables().peaks(&characters(text));
        let embedding = self.head.run(&peaks.values)?;
        let length = dot(&embedding, &embedding).sqrt().max(f32::MIN_POSITIVE);
        let means = self.head.weights(onnx::FEATURE_MEANS)?.values();

        let boundaries: Vec<usize> = text.char_indices().map(|(byte, _)| byte).take(MAX_CHARACTERS + 1).collect();
        let byte = |character: usize| boundaries.get(character).copied().unwrap_or(text.len());
        let mut pushes: BTreeMap<(usize, usize), f32> = BTreeMap::new();
        let mut row = vec![0.0; outputs];
        for (feature, ((value, mean), start)) in peaks.values.iter().zip(means).zip(peaks.starts).enumerate() {
            layer.read(feature * outputs, &mut row);
            let (start, width) = (usize::from(start), WIDTHS[feature / self.filters]);
            *pushes.entry((byte(start), byte(start + width))).or_default() +=
                (value - mean) * dot(&row, direction) / length;
        }
        let windows = pushes.into_iter().map(|((start, end), push)| (start..end, push));
        Ok(windows.filter(|(range, _)| !range.is_empty()).collect())
    }
}
