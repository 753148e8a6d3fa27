//! The two networks that turn code into style embeddings: a char-CNN over its text and FDR over its syntax tree.
//!
//! Each is one standard ONNX graph. Its first layer is evaluated here, in a way that a dense runtime cannot match
//! (folded tables for the convolutions, sparse rows for FDR), and the rest runs through `ort`.

mod bigrams;
mod char_cnn;
mod embedding;
mod fdr;
mod head;
pub mod onnx;
pub mod runtime;
pub mod scan;
#[cfg(test)]
mod tests;
mod vet;
mod windows;

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use bigrams::Bigrams;
pub use char_cnn::{CharCnn, DenseCharCnn, MAX_CHARACTERS, characters};
pub use embedding::Embedding;
pub use fdr::{Fdr, Layers, Vocabulary, weigh};

use crate::{fusion::Fusion, syntax::Syntax};

/// The char-CNN's file in a model folder.
pub const CHAR_CNN_FILE: &str = "char-cnn.onnx";
/// FDR's file in a model folder.
pub const FDR_FILE: &str = "fdr.onnx";

static SHIPPED_CHAR_CNN: &[u8] = include_bytes!("../../../models/char-cnn.onnx");
static SHIPPED_FDR: &[u8] = include_bytes!("../../../models/fdr.onnx");

/// Both networks. Any number of threads may embed at once.
pub struct Models {
    char_cnn: CharCnn,
    fdr: Fdr,
    fusion: Fusion,
    hash: OnceLock<u64>,
}

impl Models {
    /// The networks compiled into the binary. The costly part of loading waits for the first embedding.
    pub fn shipped() -> Result<Models> {
        Ok(Models {
            char_cnn: CharCnn::decode(SHIPPED_CHAR_CNN.into())?,
            fdr: Fdr::decode(SHIPPED_FDR.into())?,
            fusion: Fusion::shipped()?,
            hash: OnceLock::new(),
        })
    }

    /// The networks in a folder that `byline-trainer train` wrote. If it holds just one, the other is the shipped one.
    pub fn load(dir: &Path) -> Result<Models> {
        let (char_cnn, fdr) = (dir.join(CHAR_CNN_FILE), dir.join(FDR_FILE));
        anyhow::ensure!(dir.is_dir(), "{}: no such folder", dir.display());
        anyhow::ensure!(
            char_cnn.exists() || fdr.exists(),
            "{}: holds neither {CHAR_CNN_FILE} nor {FDR_FILE}",
            dir.display()
        );
        Ok(Models {
            char_cnn: if char_cnn.exists() {
                CharCnn::load(&char_cnn)?
            } else {
                CharCnn::decode(SHIPPED_CHAR_CNN.into())?
            },
            fdr: if fdr.exists() { Fdr::load(&fdr)? } else { Fdr::decode(SHIPPED_FDR.into())? },
            fusion: Fusion::load(dir)?,
            hash: OnceLock::new(),
        })
    }

    /// Those in a folder, if one is given.
    pub fn open(dir: Option<&Path>) -> Result<Models> {
        dir.map_or_else(Models::shipped, Models::load)
    }

    /// The char-CNN readies itself on first use, which another core can do while this one waits for git or the index.
    pub fn ready_in_background(self: &Arc<Self>) {
        let models = self.clone();
        rayon::spawn(move || drop(models.embed_characters("")));
    }

    /// Changes with either network, so it can key cached embeddings.
    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| xxh3_64_with_seed(&self.char_cnn.hash().to_le_bytes(), self.fdr.hash()))
    }

    pub fn char_cnn(&self) -> &CharCnn {
        &self.char_cnn
    }

    pub fn fusion(&self) -> &Fusion {
        &self.fusion
    }

    pub fn fdr(&self) -> &Fdr {
        &self.fdr
    }

    /// The char-CNN embedding of the first [`MAX_CHARACTERS`] characters.
    pub fn embed_characters(&self, text: &str) -> Result<Embedding> {
        self.char_cnn.embed(text)
    }

    /// The FDR embedding of the tree's nested bigrams.
    pub fn embed_structure(&self, syntax: &Syntax) -> Result<Embedding> {
        self.fdr.embed(syntax)
    }

    /// See [`CharCnn::salience`].
    pub fn salience(&self, text: &str, direction: &[f32]) -> Result<Vec<(Range<usize>, f32)>> {
        self.char_cnn.salience(text, direction)
    }
}
