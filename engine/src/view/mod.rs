//! The ways of looking at a unit. Each is a pure function of its language and text, so it can be cached by hash.

pub mod habits;
pub mod ngrams;
mod vector;

use std::ops::Range;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::habits::Habits;
pub use self::vector::{Rows, Vector, dot, dots};
use crate::{
    index::Index,
    language::Language,
    model::Models,
    progress::Progress,
    syntax::Syntax,
    token::{self, Class, Token},
    unit::Unit,
};

/// With fewer tokens of code, a unit is only a comment or a string. The shortest declaration of a method has five.
const MIN_CODE_TOKENS: usize = 5;

/// Units embedded between writes to the index, which is the most that an interruption loses.
const BATCH: usize = 512;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Views {
    /// From the char-CNN.
    pub characters: Vector,
    /// From FDR.
    pub structure: Vector,
    pub habits: Habits,
    /// What the parser knows that n-grams need: the byte ranges, in order, that are not plain code.
    regions: Vec<(Range<u32>, Region)>,
    code_tokens: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Region {
    Code,
    /// A name that the unit itself declares.
    Local,
    /// A comment or string.
    Prose,
}

/// The hash that a unit's views and scores are cached by.
pub fn key(language: Language, text: &str) -> u64 {
    xxh3_64_with_seed(text.as_bytes(), language as u64)
}

impl Views {
    /// Parses the text alone, so that nothing round a unit changes how it is seen.
    pub fn of(models: &Models, language: Language, text: &str) -> Result<Self> {
        // Text that will not parse in time still has its characters.
        let syntax = Syntax::parse(language, text).or_else(|_| Syntax::parse(language, ""))?;
        let tokens = token::tokens(&syntax);
        Ok(Self {
            characters: Vector::new(&models.embed_characters(text)?),
            structure: Vector::new(&models.embed_structure(&syntax)?),
            habits: Habits::of(language, text, &tokens),
            regions: regions(&tokens),
            code_tokens: tokens.iter().filter(|token| token.class != Class::Comment).count(),
        })
    }

    /// The views of many units, from the index where it has them.
    pub fn of_all(models: &Models, index: &Index, units: &[&Unit], progress: &dyn Progress) -> Result<Vec<Self>> {
        let model = models.hash();
        let key = |unit: &&Unit| format!("{model:x} {:x}", key(unit.language, &unit.text));
        let mut all = Vec::with_capacity(units.len());
        for batch in units.chunks(BATCH) {
            all.extend(index.get_or_make("views", batch, key, |unit| Self::of(models, unit.language, &unit.text))?);
            progress.step(batch.len())?;
        }
        Ok(all)
    }

    pub fn has_code(&self) -> bool {
        self.code_tokens >= MIN_CODE_TOKENS
    }

    /// The region of each byte of the text that these are the views of.
    pub fn regions(&self, text: &str) -> Vec<Region> {
        let mut regions = vec![Region::Code; text.len() + 1];
        for (range, region) in &self.regions {
            regions.get_mut(range.start as usize..range.end as usize).unwrap_or_default().fill(*region);
        }
        regions
    }
}

fn regions(tokens: &[Token]) -> Vec<(Range<u32>, Region)> {
    let locals: rustc_hash::FxHashSet<&str> = tokens.iter().filter(|t| t.declares.is_some()).map(|t| t.text).collect();
    let region = |token: &Token| match token.class {
        Class::Comment | Class::String => Some(Region::Prose),
        Class::Name if locals.contains(token.text) => Some(Region::Local),
        _ => None,
    };
    tokens.iter().filter_map(|token| Some((token.start as u32..token.range().end as u32, region(token)?))).collect()
}
