//! Hashed n-grams. None crosses a line and none needs a parse, so a tree's counts take one quick pass,
//! and a diff says exactly how they change.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::language::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Runs of 3 and 6 bytes.
    Characters,
    /// Whole words.
    Names,
    /// The parts of words, in lower case: `maxSize` and `MAX_SIZE` have the same two.
    Parts,
    /// Runs of 2 and 3 words and symbols, without the spaces between.
    Phrases,
    /// Runs of 2 and 5 with their spaces, and each word but a keyword reduced to its pattern of case.
    Shapes,
}

pub const FAMILIES: usize = 5;

/// Each family has a table of its own, sized so that a million lines leave most of it empty or nearly so.
const BITS: [u32; FAMILIES] = [20, 20, 17, 19, 18];

const STARTS: [u32; FAMILIES + 1] = {
    let mut starts = [0; FAMILIES + 1];
    let mut family = 0;
    while family < FAMILIES {
        starts[family + 1] = starts[family] + (1 << BITS[family]);
        family += 1;
    }
    starts
};

pub const BUCKETS: usize = STARTS[FAMILIES] as usize;

/// Longer lines are data.
const MAX_LINE_BYTES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Gram {
    pub family: Family,
    pub hash: u64,
    /// The byte at which its last word, symbol or byte starts.
    pub offset: usize,
}

impl Gram {
    #[inline]
    pub fn bucket(&self) -> u32 {
        let family = self.family as usize;
        STARTS[family] + (self.hash >> (64 - BITS[family])) as u32
    }
}

static KEYWORDS: LazyLock<[FxHashSet<u64>; 3]> = LazyLock::new(|| {
    Language::ALL.map(|language| {
        let parser = &language.grammar().parser;
        let unnamed = (0..parser.node_kind_count() as u16).filter(|&id| !parser.node_kind_is_named(id));
        unnamed.filter_map(|id| parser.node_kind_for_id(id)).map(|word| hash(word.as_bytes())).collect()
    })
});

/// Every n-gram of a text, repeats included. Indentation is no part of any.
pub fn scan(language: Language, text: &str, mut emit: impl FnMut(Gram)) {
    let keywords = &KEYWORDS[language as usize];
    let mut start = 0;
    for whole in text.split('\n') {
        let line = whole.trim_ascii().as_bytes();
        if !line.is_empty() && line.len() <= MAX_LINE_BYTES {
            let indent = whole.len() - whole.trim_ascii_start().len();
            let mut emit = |family, hash, offset| emit(Gram { family, hash, offset: start + indent + offset });
            characters(line, &mut emit);
            lexemes(line, keywords, &mut emit);
        }
        start += whole.len() + 1;
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

#[inline]
fn characters(line: &[u8], emit: &mut impl FnMut(Family, u64, usize)) {
    let mut window = u64::from(b'\n');
    for offset in 0..=line.len() {
        window = window << 8 | u64::from(*line.get(offset).unwrap_or(&b'\n'));
        if offset >= 1 {
            emit(Family::Characters, mix(3, window & 0xff_ffff), offset);
        }
        if offset >= 4 {
            emit(Family::Characters, mix(6, window & 0xffff_ffff_ffff), offset);
        }
    }
}

#[inline]
fn lexemes(line: &[u8], keywords: &FxHashSet<u64>, emit: &mut impl FnMut(Family, u64, usize)) {
    let (mut phrase, mut shapes) = ([0; 2], [0; 4]);
    let mut at = 0;
    while at <= line.len() {
        let spaces = line[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        at += spaces;
        let word = &line[at..at + line[at..].iter().take_while(|&&byte| is_word_byte(byte)).count()];
        let (lexeme, shape) = match word.first() {
            None => line.get(at).map_or((1, 1), |&symbol| (symbol.into(), symbol.into())),
            Some(b'0'..=b'9') => (hash(word), 2),
            Some(_) => {
                let name = hash(word);
                emit(Family::Names, name, at);
                parts(word, |part| emit(Family::Parts, part, at));
                (name, if keywords.contains(&name) { name } else { case_pattern(word) })
            }
        };
        let shape = mix(shape, spaces.min(2) as u64);
        let pair = mix(phrase[1], lexeme);
        emit(Family::Phrases, pair, at);
        emit(Family::Phrases, mix(pair, phrase[0] ^ 1), at);
        emit(Family::Shapes, mix(shapes[3], shape), at);
        emit(Family::Shapes, shapes.iter().fold(shape, |hash, &earlier| mix(hash, earlier)), at);
        phrase = [phrase[1], lexeme];
        shapes = [shapes[1], shapes[2], shapes[3], shape];
        at += word.len().max(1);
    }
}

#[inline]
fn parts(word: &[u8], mut emit: impl FnMut(u64)) {
    let hump = |a: &u8, b: &u8| a.is_ascii_lowercase() && b.is_ascii_uppercase();
    for letters in word.split(|byte| !byte.is_ascii_alphabetic()) {
        for part in letters.chunk_by(|a, b| !hump(a, b)) {
            emit(part.iter().fold(7, |hash, byte| mix(hash, byte.to_ascii_lowercase().into())));
        }
    }
}

fn case_pattern(word: &[u8]) -> u64 {
    let inner = word.get(1..word.len() - 1).unwrap_or_default();
    let traits = [
        word[0] == b'_',
        word[0].is_ascii_uppercase(),
        word.len() == 1,
        word.len() > 1 && word[word.len() - 1] == b'_',
        word.get(1) == Some(&b'_'),
        inner.contains(&b'_'),
        inner.iter().any(u8::is_ascii_uppercase),
        word.iter().any(u8::is_ascii_lowercase),
        !word.is_ascii(),
    ];
    traits.iter().fold(1, |pattern, &has| pattern << 1 | u64::from(has))
}

fn hash(word: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(word)
}

/// The shipped counts are bucketed by this, so it cannot be a library's hash that may change.
#[inline]
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x243f_6a88_85a3_08d3) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
    (product >> 64) as u64 ^ product as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grams(text: &str, family: Family) -> Vec<u32> {
        let mut buckets = Vec::new();
        scan(Language::Java, text, |gram| buckets.extend((gram.family == family).then(|| gram.bucket())));
        buckets
    }

    #[test]
    fn each_family_is_blind_to_what_it_should_be() {
        let same = |a, b, family| grams(a, family) == grams(b, family);
        assert!(same("\tif (a) {\n", "  if (a) {", Family::Characters));
        assert!(same("maxSize", "MAX_SIZE", Family::Parts) && !same("maxSize", "MAX_SIZE", Family::Names));
        assert!(same("if(ab){", "if (ab) {", Family::Phrases) && !same("if(ab){", "if (ab) {", Family::Shapes));
        assert!(same("maxSize = 1;", "minDepth = 22;", Family::Shapes) && !same("if (a)", "of (a)", Family::Shapes));
    }
}
