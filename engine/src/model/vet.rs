//! Checks a network's head before a runtime sees it. Given a damaged graph, tract ends the whole process.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;

use super::onnx::{Attribute, EMBEDDING, FEATURES, FLOAT, Graph, INT, Node};

#[derive(Clone, Copy)]
enum Shape {
    /// Made from the features.
    Row(usize),
    Vector(usize),
    Matrix(usize, usize),
}

/// The width of the embedding, if the graph is dense layers over a row of `width` features.
pub(super) fn head(graph: &Graph, width: usize) -> Result<usize> {
    let mut stored = FxHashMap::default();
    for tensor in &graph.initializers {
        let vector = tensor.shape().map(|[length]| Shape::Vector(length));
        let shape = vector.or_else(|_| tensor.shape().map(|[rows, columns]| Shape::Matrix(rows, columns)))?;
        let is_new = !["", FEATURES].contains(&&*tensor.name) && stored.insert(&*tensor.name, shape).is_none();
        ensure!(is_new, "the weights `{}` have no name of their own", tensor.name);
    }
    let mut made = FxHashMap::from_iter([(FEATURES, Shape::Row(width))]);
    for node in &graph.nodes {
        // Weights are stored in 16 bits, so each is cast before it is used.
        let known = if node.op_type == "Cast" { &stored } else { &made };
        let shape = |name: &String| known.get(&**name).copied().with_context(|| format!("nothing makes `{name}`"));
        let output = apply(node, &node.inputs.iter().map(shape).collect::<Result<Vec<_>>>()?)?;
        let [name] = &node.outputs[..] else { bail!("a {} operator must have one output", node.op_type) };
        let is_new = !name.is_empty() && !stored.contains_key(&**name) && made.insert(name, output).is_none();
        ensure!(is_new, "the tensor `{name}` has no name of its own");
    }
    match made.get(EMBEDDING) {
        Some(&Shape::Row(width)) => Ok(width),
        _ => bail!("the graph has no output named `{EMBEDDING}`"),
    }
}

fn apply(node: &Node, inputs: &[Shape]) -> Result<Shape> {
    use Shape::{Matrix, Row, Vector};
    let widens = |to: &Attribute| to.name == "to" && to.kind == INT && to.int == Some(FLOAT.into());
    Ok(match (node.op_type.as_str(), &node.attributes[..], inputs) {
        ("Cast", [to], &[weights]) if widens(to) => weights,
        ("Relu" | "Tanh", [], &[Row(width)]) => Row(width),
        ("Add" | "Sub", [], &[Row(width), Vector(other) | Matrix(1, other)]) if width == other => Row(width),
        ("MatMul", [], &[Row(width), Matrix(rows, columns)]) if width == rows => Row(columns),
        (operator, ..) => bail!("its {operator:?} operator is not part of a dense layer, or does not fit its inputs"),
    })
}
