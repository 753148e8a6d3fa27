//! Hashed n-grams. None crosses a line and none needs a parse, so a tree's counts take one quick pass,
//! and a diff says exactly how they change.

use std::{cell::RefCell, ops::Range, sync::LazyLock};

use rustc_hash::FxHashSet;

use crate::{language::Language, text};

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

/// Buckets handed over at once: enough for their cache misses to overlap, and few enough to stay in the nearest cache.
const BATCH: usize = 2_048;

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const UNDERSCORE: u8 = 8;
const FOREIGN: u8 = 16;

/// What kind of word byte each byte is, or zero.
const KINDS: [u8; 256] = {
    let mut kinds = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        kinds[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b'_' => UNDERSCORE,
            128.. => FOREIGN,
            _ => 0,
        };
        byte += 1;
    }
    kinds
};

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

impl Family {
    pub const ALL: [Self; FAMILIES] = [Self::Characters, Self::Names, Self::Parts, Self::Phrases, Self::Shapes];

    pub fn buckets(self) -> Range<u32> {
        STARTS[self as usize]..STARTS[self as usize + 1]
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
    for whole in text::lines(text) {
        let line = whole.trim_ascii().as_bytes();
        if !line.is_empty() && line.len() <= MAX_LINE_BYTES {
            let indent = whole.len() - whole.trim_ascii_start().len();
            let emit = &mut |family, hash, offset| emit(Gram { family, hash, offset: start + indent + offset });
            characters(line, emit);
            lexemes(line, keywords, emit);
        }
        start += whole.len();
    }
}

/// The buckets of the same n-grams, in batches of one family each. A table too large for the processor's caches is
/// updated several times quicker from these than from inside the scan.
pub fn scan_in_batches(language: Language, text: &str, mut emit: impl FnMut(Family, &[u32])) {
    let mut batches: [Vec<u32>; FAMILIES] = std::array::from_fn(|_| Vec::with_capacity(BATCH));
    let mut rest = text;
    while !rest.is_empty() {
        let beyond = rest.as_bytes().get(BATCH / 2..).and_then(|bytes| memchr::memchr(b'\n', bytes));
        let lines;
        (lines, rest) = rest.split_at(beyond.map_or(rest.len(), |newline| BATCH / 2 + newline + 1));
        scan(
            language,
            lines,
            #[inline(always)]
            |gram| batches[gram.family as usize].push(gram.bucket()),
        );
        for (family, batch) in Family::ALL.into_iter().zip(&mut batches) {
            emit(family, batch);
            batch.clear();
        }
    }
}

/// Keeps the first of each bucket, in a fraction of the time that sorting would take.
pub fn keep_distinct(buckets: &mut Vec<u32>) {
    thread_local!(static SEEN: RefCell<Vec<u64>> = RefCell::new(vec![0; BUCKETS.div_ceil(64)]));
    SEEN.with_borrow_mut(|seen| {
        let (seen, all, mut kept) = (&mut seen[..], &mut buckets[..], 0);
        for at in 0..all.len() {
            let bucket = all[at];
            let (word, bit) = (&mut seen[bucket as usize / 64], 1 << (bucket % 64));
            // Written without a branch, because whether a bucket is new cannot be predicted.
            all[kept] = bucket;
            kept += usize::from(*word & bit == 0);
            *word |= bit;
        }
        buckets.truncate(kept);
        buckets.iter().for_each(|&bucket| seen[bucket as usize / 64] = 0);
    });
}

pub fn is_keyword(language: Language, word: &[u8]) -> bool {
    KEYWORDS[language as usize].contains(&hash(word))
}

pub fn is_word_byte(byte: u8) -> bool {
    kind(byte) != 0
}

#[inline(always)]
fn kind(byte: u8) -> u8 {
    KINDS[usize::from(byte)]
}

#[inline(always)]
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

#[inline(always)]
fn lexemes(line: &[u8], keywords: &FxHashSet<u64>, emit: &mut impl FnMut(Family, u64, usize)) {
    let (mut phrase, mut shapes) = ([0; 2], [0; 4]);
    let mut at = 0;
    while at <= line.len() {
        let spaces = line[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        at += spaces;
        let (word, inner) = word(&line[at..]);
        let (lexeme, shape) = match word.first() {
            None => line.get(at).map_or((1, 1), |&symbol| (symbol.into(), symbol.into())),
            Some(b'0'..=b'9') => (hash(word), 2),
            Some(_) => {
                let name = hash(word);
                emit(Family::Names, name, at);
                parts(word, |part| emit(Family::Parts, part, at));
                (name, if keywords.contains(&name) { name } else { case_pattern(word, inner) })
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

/// The word that `bytes` start with, if any, and the kinds of the bytes between its first and its last.
#[inline(always)]
fn word(bytes: &[u8]) -> (&[u8], u8) {
    if !bytes.first().is_some_and(|&first| is_word_byte(first)) {
        return (&[], 0);
    }
    let (mut length, mut inner, mut last) = (1, 0, 0);
    while length < bytes.len() && is_word_byte(bytes[length]) {
        inner |= last;
        last = kind(bytes[length]);
        length += 1;
    }
    (&bytes[..length], inner)
}

/// A part is a run of letters. It ends where an upper-case letter follows a lower-case one.
#[inline(always)]
fn parts(word: &[u8], mut emit: impl FnMut(u64)) {
    let mut at = 0;
    while at < word.len() {
        let (start, mut hash, mut allowed) = (at, 7, LOWER | UPPER);
        while at < word.len() && kind(word[at]) & allowed != 0 {
            allowed = LOWER | kind(word[at]);
            hash = mix(hash, u64::from(word[at] | b' '));
            at += 1;
        }
        if at > start { emit(hash) } else { at += 1 }
    }
}

#[inline(always)]
fn case_pattern(word: &[u8], inner: u8) -> u64 {
    let (first, last) = (kind(word[0]), kind(word[word.len() - 1]));
    let traits = [
        first == UNDERSCORE,
        first == UPPER,
        word.len() == 1,
        (word.len() > 1) & (last == UNDERSCORE),
        word.get(1) == Some(&b'_'),
        inner & UNDERSCORE != 0,
        inner & UPPER != 0,
        (first | inner | last) & LOWER != 0,
        (first | inner | last) & FOREIGN != 0,
    ];
    traits.iter().fold(1, |pattern, &has| pattern << 1 | u64::from(has))
}

#[inline]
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
    fn batches_hold_the_same_buckets_and_repeats_can_be_dropped() {
        let text: String = (0..300).map(|n| format!("  int größe_{} = maxSize({n});\n\n", n % 7)).collect();
        let mut batched: [Vec<u32>; FAMILIES] = Default::default();
        scan_in_batches(Language::Java, text.trim_end(), |family, batch| batched[family as usize].extend(batch));
        assert_eq!(batched, Family::ALL.map(|family| grams(&text, family)));
        for mut buckets in batched {
            let mut seen = FxHashSet::default();
            let firsts: Vec<u32> = buckets.iter().copied().filter(|&bucket| seen.insert(bucket)).collect();
            keep_distinct(&mut buckets);
            assert_eq!(buckets, firsts);
        }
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
