//! The part of the ONNX file format that byline reads and writes. Field numbers are those of `onnx.proto`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use half::f16;
use half::slice::HalfFloatSliceExt;
use prost::Message;
use prost::bytes::Bytes;

/// The tensor between a network's first layer and its head.
pub const FEATURES: &str = "features";
/// What the head subtracts from the features: their means in training, less any learnt bias.
pub const FEATURE_MEANS: &str = "means";
/// The head's `[features, outputs]` dense layer.
pub const PROJECTION: &str = "projection";
/// A network's output, before it is scaled to unit length.
pub const EMBEDDING: &str = "embedding";
/// The char-CNN's input: `[1, length]` character codes.
pub const CHARACTERS: &str = "characters";
/// The char-CNN's `[alphabet, dimensions]` character embedding.
pub const ALPHABET_WEIGHTS: &str = "alphabet";
/// FDR's input: `[1, vocabulary]` bigram weights.
pub const BIGRAMS: &str = "bigrams";
/// FDR's first layer, `[vocabulary, features]`.
pub const BIGRAM_WEIGHTS: &str = "rows";
/// The metadata key for FDR's vocabulary: the hash of each column's bigram, in hexadecimal, with spaces between.
pub const VOCABULARY: &str = "vocabulary";
/// The metadata key for the kind of bigrams that FDR was trained on.
pub const BIGRAM_KIND: &str = "bigrams";

/// Operator set 13 and its file version are from 2020, so every runtime reads them.
pub const OPERATOR_SET: i64 = 13;
pub const IR_VERSION: i64 = 7;
/// `AttributeProto.AttributeType` values.
pub const INT: i32 = 2;
pub const INTS: i32 = 7;

/// `TensorProto.DataType` values.
pub const FLOAT: i32 = 1;
pub const INT64: i32 = 7;
pub const FLOAT16: i32 = 10;

/// The char-CNN's `[filters, dimensions, width]` convolution of one width.
pub fn filter_weights(width: usize) -> String {
    format!("filters{width}")
}

#[derive(Clone, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(message, required, tag = "7")]
    pub graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata: Vec<Entry>,
}

#[derive(Clone, Message)]
pub struct OperatorSet {
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Clone, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializers: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub inputs: Vec<Value>,
    #[prost(message, repeated, tag = "12")]
    pub outputs: Vec<Value>,
}

#[derive(Clone, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub outputs: Vec<String>,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, optional, tag = "3")]
    pub int: Option<i64>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    pub ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Clone, Message)]
pub struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "bytes", tag = "9")]
    pub raw_data: Bytes,
}

#[derive(Clone, Message)]
pub struct Value {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub of_type: Type,
}

#[derive(Clone, Message)]
pub struct Type {
    #[prost(message, required, tag = "1")]
    pub tensor: TensorType,
}

#[derive(Clone, Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, required, tag = "2")]
    pub shape: Shape,
}

#[derive(Clone, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dims: Vec<Dimension>,
}

#[derive(Clone, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub size: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub symbol: Option<String>,
}

impl Value {
    /// A tensor of one row. With no `length`, any length will do.
    pub fn row(name: &str, element: i32, length: Option<usize>) -> Value {
        let dimension = |size: Option<usize>| Dimension {
            size: size.map(|size| size as i64),
            symbol: size.is_none().then(|| "length".to_owned()),
        };
        let shape = Shape { dims: vec![dimension(Some(1)), dimension(length)] };
        Value { name: name.to_owned(), of_type: Type { tensor: TensorType { element, shape } } }
    }
}

impl Tensor {
    /// Stores weights in 16 bits, which halves a model and moves its embeddings by less than 0.1%.
    pub fn new(name: &str, dims: &[usize], values: &[f32]) -> Tensor {
        Tensor {
            dims: dims.iter().map(|&size| size as i64).collect(),
            data_type: FLOAT16,
            name: name.to_owned(),
            raw_data: values.iter().flat_map(|&value| f16::from_f32(value).to_le_bytes()).collect::<Vec<u8>>().into(),
        }
    }

    /// The shape, once it is known to have `RANK` dimensions and to match the data.
    pub(super) fn shape<const RANK: usize>(&self) -> Result<[usize; RANK]> {
        let name = &self.name;
        ensure!(self.data_type == FLOAT16, "the weights `{name}` are not 16-bit floats");
        let dims: Vec<usize> = self.dims.iter().map(|&size| usize::try_from(size).unwrap_or(0)).collect();
        let bytes = dims.iter().try_fold(size_of::<f16>(), |bytes, &size| bytes.checked_mul(size));
        match <[usize; RANK]>::try_from(dims) {
            Ok(shape) if bytes == Some(self.raw_data.len()) && !self.raw_data.is_empty() => Ok(shape),
            _ => bail!("the weights `{name}` do not fit their shape {:?}", self.dims),
        }
    }

    /// Fills `values` from the weights, starting at the one with index `first`.
    pub(super) fn read(&self, first: usize, values: &mut [f32]) {
        // The bytes may lie at an odd address in the file, so they pass through an aligned buffer.
        const BUFFERED: usize = 256;
        let mut buffer = [f16::ZERO; BUFFERED];
        let bytes = &self.raw_data[first * size_of::<f16>()..][..values.len() * size_of::<f16>()];
        for (values, bytes) in values.chunks_mut(BUFFERED).zip(bytes.chunks(size_of_val(&buffer))) {
            let halves = &mut buffer[..values.len()];
            bytemuck::cast_slice_mut(halves).copy_from_slice(bytes);
            halves.convert_to_f32_slice(values);
        }
    }

    pub(super) fn values(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.raw_data.len() / size_of::<f16>()];
        self.read(0, &mut values);
        values
    }
}

impl Model {
    /// The weights keep pointing into `bytes`, so this copies next to nothing.
    pub fn parse(bytes: Bytes) -> Result<Model> {
        Model::decode(bytes).context("not an ONNX file, or cut short")
    }

    pub(super) fn weights(&self, name: &str) -> Result<Tensor> {
        let found = self.graph.initializers.iter().find(|tensor| tensor.name == name);
        found.cloned().with_context(|| format!("the graph has no weights named `{name}`"))
    }

    pub(super) fn metadata(&self, key: &str) -> Result<&str> {
        let found = self.metadata.iter().find(|entry| entry.key == key);
        found.map(|entry| entry.value.as_str()).with_context(|| format!("the metadata has no `{key}`"))
    }

    /// The model made of the nodes after [`FEATURES`], a row of `width` values that becomes its input.
    pub(super) fn head(&self, width: usize) -> Result<Model> {
        let graph = &self.graph;
        let cut = graph.nodes.iter().position(|node| node.outputs.iter().any(|output| output == FEATURES));
        let nodes = &graph.nodes[cut.with_context(|| format!("the graph has no tensor named `{FEATURES}`"))? + 1..];
        let used = |tensor: &&Tensor| nodes.iter().any(|node| node.inputs.contains(&tensor.name));
        let mut graph = Graph {
            nodes: nodes.to_vec(),
            name: "head".to_owned(),
            initializers: graph.initializers.iter().filter(used).cloned().collect(),
            inputs: vec![Value::row(FEATURES, FLOAT, Some(width))],
            outputs: Vec::new(),
        };
        graph.outputs.push(Value::row(EMBEDDING, FLOAT, Some(super::vet::head(&graph, width)?)));
        let opset_import = vec![OperatorSet { version: OPERATOR_SET }];
        Ok(Model { ir_version: IR_VERSION, opset_import, graph, ..Model::default() })
    }
}

/// Reads a model file and hands it to `open`, naming the file in any error.
pub(super) fn load<T>(path: &Path, open: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
    let opened = std::fs::read(path).map_err(anyhow::Error::from).and_then(|bytes| open(bytes.into()));
    opened.with_context(|| format!("cannot load the model {}", path.display()))
}
