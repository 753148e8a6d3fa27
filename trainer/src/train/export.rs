//! Writes a network as a standard ONNX graph.

use byline_engine::model::onnx::{
    self, Attribute, Entry, INT, INTS, IR_VERSION, Model, Node, OPERATOR_SET, OperatorSet, Value,
};
use candle_core::{Result, Tensor};
use prost::Message;

#[derive(Default)]
pub struct GraphWriter(Model);

pub fn int(name: &str, value: i64) -> Attribute {
    Attribute { name: name.to_owned(), int: Some(value), ints: Vec::new(), kind: INT }
}

pub fn ints(name: &str, values: &[i64]) -> Attribute {
    Attribute { name: name.to_owned(), int: None, ints: values.to_vec(), kind: INTS }
}

impl GraphWriter {
    pub fn metadata(&mut self, key: &str, value: String) {
        self.0.metadata.push(Entry { key: key.to_owned(), value });
    }

    pub fn input(&mut self, name: &str, element: i32, length: Option<usize>) {
        self.0.graph.inputs.push(Value::row(name, element, length));
    }

    /// Stores weights under `name` in 16 bits, and returns the name of their 32-bit form.
    pub fn weights(&mut self, name: &str, weights: &Tensor) -> Result<String> {
        let values = weights.flatten_all()?.to_vec1()?;
        self.0.graph.initializers.push(onnx::Tensor::new(name, weights.dims(), &values));
        Ok(self.node("Cast", &[name], [int("to", onnx::FLOAT.into())]))
    }

    /// Adds an operator, and returns the name of its output.
    pub fn node<const N: usize>(&mut self, operator: &str, inputs: &[&str], attributes: [Attribute; N]) -> String {
        let output = format!("{}{}", operator.to_lowercase(), self.0.graph.nodes.len());
        self.0.graph.nodes.push(Node {
            inputs: inputs.iter().map(|&input| input.to_owned()).collect(),
            outputs: vec![output.clone()],
            op_type: operator.to_owned(),
            attributes: attributes.into(),
        });
        output
    }

    /// Renames the output of the latest operator.
    pub fn name_output(&mut self, name: &str) {
        if let Some(node) = self.0.graph.nodes.last_mut() {
            node.outputs = vec![name.to_owned()];
        }
    }

    /// The file, whose output is the latest operator's.
    pub fn finish(mut self, dimensions: usize) -> Vec<u8> {
        self.name_output(onnx::EMBEDDING);
        let mut model = self.0;
        model.ir_version = IR_VERSION;
        model.opset_import = vec![OperatorSet { version: OPERATOR_SET }];
        model.producer_name = "byline-trainer".to_owned();
        model.graph.name = "byline".to_owned();
        model.graph.outputs = vec![Value::row(onnx::EMBEDDING, onnx::FLOAT, Some(dimensions))];
        model.encode_to_vec()
    }
}
