//! A text's words and spellings as hashes, and how they overlap with a person's.
//!
//! What a shared gram means depends on how many people use it. One that a few use is a signature, one that some dozens
//! use is often just the task's, and one that most use says nothing. So overlaps are counted in bands of popularity.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    copy::mix,
    language::Language,
    view::ngrams::{is_keyword, is_word_byte},
};

/// A stored gram has, in this many low bits, how many of a person's samples it is in.
const COUNT_BITS: u32 = 4;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

/// Marks the grams of a text's opening, where templates and habits outweigh the task, and says how long that is.
const OPENING: u32 = 1 << (u32::BITS - COUNT_BITS - 1);
const OPENING_PIECES: usize = 120;

/// A layout is a run of this many pieces, in which names and numbers keep only their kind. So it outlasts the task.
const LAYOUT_PIECES: usize = 7;

/// A band's grams have at most this many users, or else one user for this many people. The last band has the rest.
const LIMITS: [(usize, usize); 4] = [(1, usize::MAX), (3, 100), (6, 20), (10, 4)];
const BANDS: usize = LIMITS.len() + 1;

/// How many ratios and counts `Tally::overlap` gives.
pub const RATIOS: usize = 4;
pub const COUNTS: usize = 5 * BANDS;

/// Of its words, its lines, its runs of three words, spaces or signs, and its layouts. Sorted and distinct.
pub fn of(language: Language, text: &str) -> Vec<u32> {
    let hash = |bytes: &[u8]| xxh3_64_with_seed(bytes, language as u64);
    let in_word = |byte: &u8| is_word_byte(*byte);
    let blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let pieces: Vec<&[u8]> =
        text.as_bytes().chunk_by(|a, b| (in_word(a) && in_word(b)) || (blank(a) && blank(b))).collect();
    let hashes: Vec<u32> = pieces.iter().map(|piece| hash(piece) as u32).collect();

    let words = pieces.iter().filter(|piece| in_word(&piece[0])).map(|word| hash(word));
    let runs = || hashes.windows(3).map(|run| run.iter().fold(0, |hash, &piece| mix(hash, piece)));
    let lines = text.lines().map(|line| !hash(line.trim_start().as_bytes()));
    let shorten = |hash: u64| (hash >> 32) as u32 % OPENING;
    let outline = |(piece, &hash): (&&[u8], &u32)| match piece[0] {
        first if !in_word(&first) || is_keyword(language, piece) => hash,
        first => u32::from(first.is_ascii_digit()) + 2 * u32::from(first.is_ascii_uppercase()),
    };
    let outlines: Vec<u32> = pieces.iter().zip(&hashes).map(outline).collect();
    let layouts = outlines.windows(LAYOUT_PIECES).map(|run| run.iter().fold(2, |hash, &piece| mix(hash, piece)));
    let mut grams: Vec<u32> = words.chain(runs()).chain(lines).chain(layouts).map(shorten).collect();
    grams.extend(runs().take(OPENING_PIECES).map(|hash| shorten(hash) | OPENING));
    grams.sort_unstable();
    grams.dedup();
    grams
}

/// A stored gram's hash and count.
pub fn split(stored: u32) -> (u32, u32) {
    (stored >> COUNT_BITS, stored & MAX_COUNT)
}

/// A person's stored grams with one more sample's. Those they have already count again only if `is_new_work`.
pub fn merged(stored: &[u32], sample: &[u32], is_new_work: bool) -> Vec<u32> {
    let mut all: Vec<u32> = stored.iter().copied().chain(sample.iter().map(|gram| gram << COUNT_BITS | 1)).collect();
    all.sort();
    let counted = |same: &[u32]| {
        let most = same[same.len() - 1];
        most + u32::from(same.len() > 1 && is_new_work && split(most).1 < MAX_COUNT)
    };
    let mut merged: Vec<u32> = all.chunk_by(|a, b| split(*a).0 == split(*b).0).map(counted).collect();
    merged.shrink_to_fit();
    merged
}

/// A gram with what one crowd makes of it.
#[derive(Clone, Copy)]
pub struct Weighted {
    pub gram: u32,
    /// Inverse document frequency over people, never quite zero, so that a crowd of one still has weights.
    weight: f32,
    band: usize,
}

impl Weighted {
    pub fn new(gram: u32, users: u16, everyone: usize) -> Self {
        let users = usize::from(users.max(1));
        let band = LIMITS.iter().take_while(|(most, one_in)| users > (everyone / one_in).max(*most)).count();
        Self { gram, weight: ((everyone + 1) as f32 / users as f32).ln(), band }
    }
}

/// Sums over a voice's grams, a person's, or those that both have.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Tally {
    weight: f32,
    /// Of the grams that recur in a person's samples.
    habit_weight: f32,
    /// Of the weights as a vector: over the whole text, and over its opening.
    squares: [f32; 2],
    grams: [f32; BANDS],
    habits: [f32; BANDS],
}

impl Tally {
    /// `count` is how many of the person's samples have it, or 1 for a voice's own.
    pub fn add(&mut self, gram: Weighted, count: u32) {
        self.add_product(gram, count, count as f32);
    }

    /// For a gram that a voice has too.
    pub fn add_shared(&mut self, gram: Weighted, count: u32) {
        self.add_product(gram, count, (count as f32).sqrt());
    }

    fn add_product(&mut self, Weighted { gram, weight, band }: Weighted, count: u32, strengths: f32) {
        let in_opening = gram & OPENING != 0;
        self.squares[usize::from(in_opening)] += weight * weight * strengths;
        if !in_opening {
            self.weight += weight;
            self.grams[band] += 1.0;
            self.habit_weight += f32::from(count > 1) * weight;
            self.habits[band] += f32::from(count > 1);
        }
    }

    /// For shared grams. The ratios are the two cosines, how much of the voice the person covers, and how many of their
    /// habits it has. The counts are of what both have and what each lacks, in each band.
    pub fn overlap(&self, voice: &Self, person: &Self) -> ([f32; RATIOS], [f32; COUNTS]) {
        let ratio = |part: f32, whole: f32| (part / whole.max(1.0)).sqrt();
        let [whole, opening] =
            [0, 1].map(|at| ratio(self.squares[at], (voice.squares[at] * person.squares[at]).sqrt()));
        let counts = std::array::from_fn(|at| {
            let (grams, habits, band) = (self.grams[at % BANDS], self.habits[at % BANDS], at % BANDS);
            let lacking = [voice.grams[band] - grams, person.grams[band] - grams, person.habits[band] - habits];
            [grams, habits, lacking[0], lacking[1], lacking[2]][at / BANDS].max(0.0).ln_1p()
        });
        ([whole, opening, ratio(self.weight, voice.weight), ratio(self.habit_weight, person.habit_weight)], counts)
    }
}
