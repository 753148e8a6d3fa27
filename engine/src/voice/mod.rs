//! Whether two pieces of code read like one author's, with no repository to learn from.
//!
//! A `Voice` is what is kept of a piece's style. A `Crowd` holds many people's, and ranks them for a new one. Small
//! fitted networks, in `calibration`, turn the similarities into probabilities.

pub mod calibration;
mod crowd;
mod grams;
pub mod network;
mod ranking;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use crowd::{Crowd, Gathering, MAX_SAMPLES, Person, Place};
pub use ranking::{FEATURES, MODEL_SCALED, Ranked};

use crate::{
    language::Language,
    model::{MAX_CHARACTERS, Models},
    syntax::Syntax,
    unit::Unit,
    view,
};

/// Changes with how a voice is made.
const VERSION: u32 = 3;

/// A gallery without its text keeps one gram in this many.
const THINNING: u32 = 4;

/// An embedding's parts lie within this many times their typical size.
const RANGE: f32 = 5.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voice {
    /// The char-CNN's embedding and FDR's, a byte for each part.
    pub characters: Vec<i8>,
    pub structure: Vec<i8>,
    /// Hashes of its words and spellings, sorted and distinct.
    pub grams: Vec<u32>,
    pub bytes: u32,
}

/// A voice's least grams, which are a fair draw of them.
pub struct Sketch(Vec<u32>);

impl Sketch {
    const SIZE: usize = 64;
    const SHARED_BY_A_REPEAT: usize = 45;

    /// Whether it is the same work as another, give or take some edits.
    pub fn repeats(&self, other: &Self) -> bool {
        self.0.iter().filter(|gram| other.0.binary_search(gram).is_ok()).count() >= Self::SHARED_BY_A_REPEAT
    }
}

/// Voices can be compared only if this is the same for both.
pub fn maker(models: &Models) -> String {
    format!("{VERSION}-{:016x}", models.hash())
}

/// What is read of a whole file: its `units`, and the imports and layout around them, which also tell of its author.
pub fn file_lines<'a>(syntax: &'a Syntax, units: &'a [Unit]) -> impl Iterator<Item = &'a str> {
    let mut in_unit = units.iter().flat_map(Unit::numbered_lines).map(|(line, _)| line).peekable();
    let wanted = move |(number, line): &(u32, &str)| {
        let counted = std::iter::from_fn(|| in_unit.next_if(|line| line <= number)).count() > 0;
        let first_word = line.split_whitespace().next().unwrap_or_default();
        counted || ["", "}", "};", "import", "from", "using"].contains(&first_word) || line.starts_with("#include")
    };
    let lines = (1..).zip(syntax.text().split_inclusive('\n')).filter(wanted).map(|(_, line)| line);
    lines.skip_while(|line| line.trim().is_empty())
}

impl Voice {
    pub fn of_file(syntax: &Syntax, units: &[Unit], models: &Models) -> Result<Self> {
        Self::of_text(syntax.language(), &opening(file_lines(syntax, units)), models)
    }

    pub fn of_text(language: Language, text: &str, models: &Models) -> Result<Self> {
        let text = &text[..text.floor_char_boundary(MAX_CHARACTERS)];
        let syntax = Syntax::parse(language, text).or_else(|_| Syntax::parse(language, ""))?;
        Ok(Self {
            characters: quantised(&models.embed_characters(text)?),
            structure: quantised(&models.embed_structure(&syntax)?),
            grams: grams::of(language, text),
            bytes: text.len() as u32,
        })
    }

    pub fn sketch(&self) -> Sketch {
        Sketch(self.grams.iter().copied().take(Sketch::SIZE).collect())
    }

    /// With too few grams to chain back into text. It is comparable with other thinned voices.
    pub fn thinned(mut self) -> Self {
        self.grams.retain(|gram| gram % THINNING == 0);
        self
    }
}

/// As many of the pieces, joined, as a voice reads.
pub fn opening<'a>(pieces: impl Iterator<Item = &'a str>) -> String {
    let mut bytes = 0;
    let fits = |piece: &&str| {
        bytes += piece.len();
        bytes - piece.len() < MAX_CHARACTERS
    };
    pieces.take_while(fits).collect()
}

/// Units as one text.
pub fn joined<'a>(units: impl IntoIterator<Item = &'a Unit>) -> String {
    opening(units.into_iter().flat_map(|unit| ["\n", &unit.text]).skip(1))
}

/// What a part of 1 is stored as. It depends only on the dimension, so no vector needs a scale of its own.
fn scale(dimension: usize) -> f32 {
    127.0 * ((dimension as f32).sqrt() / RANGE).max(1.0)
}

fn quantised(unit_vector: &[f32]) -> Vec<i8> {
    let scale = scale(unit_vector.len());
    unit_vector.iter().map(|part| (part * scale).round() as i8).collect()
}

/// Of two quantised embeddings.
pub fn cosine(a: &[i8], b: &[i8]) -> f32 {
    view::dot(a, b) as f32 / scale(a.len()).powi(2)
}

/// The same with each of many, which lie side by side.
fn cosines(one: &[i8], many: &[i8]) -> impl Iterator<Item = f32> {
    let (mut dots, squared_scale) = (vec![0; many.len() / one.len()], scale(one.len()).powi(2));
    view::dots(one, many, &mut dots);
    dots.into_iter().map(move |dot| dot as f32 / squared_scale)
}
