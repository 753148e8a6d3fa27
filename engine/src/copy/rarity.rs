//! How surprising each symbol is, going by public code. An idiom is predictable, so sharing one proves little.
//!
//! The shipped table holds, for each run of symbols that several unrelated projects use, the cost in bits of its last
//! symbol given the others. `byline-trainer galleries rarity` writes it.

use rustc_hash::FxHashSet;

use super::{Code, Symbol, mix};
use crate::language::Language;

/// The lengths of run that are counted, for shapes alone and with spellings.
pub const SHAPE_ORDERS: [usize; 7] = [1, 2, 3, 4, 6, 9, 14];
pub const SPELLED_ORDERS: [usize; 4] = [1, 2, 3, 5];

/// The table is this many buckets of `WAYS` 16-bit slots: 896 KiB.
const BUCKETS: usize = 7 << 14;
const WAYS: usize = 4;

/// A slot is a check on the hash, then the cost in half bits.
const COST_BITS: u32 = 5;
const MAX_COST: u16 = (1 << COST_BITS) - 1;

/// What a spelling costs that no several projects share.
const UNKNOWN_BITS: f32 = 14.0;

/// A name used before is one of a handful.
const REUSED_BITS: f32 = 1.0;

/// A run this long that the code already had, as in a table or a list of assertions, is its own idiom.
const REPEAT: usize = 8;
const REPEATED_SHAPE_BITS: f32 = 0.2;

static SHIPPED: &[u8] = include_bytes!("../../../models/rarity.bin");

/// What one symbol costs, in bits.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub shape: f32,
    /// On top of the shape.
    pub spelling: f32,
    /// The shapes leading up to it occur earlier in the same code.
    pub repeated: bool,
}

/// Hashes a run for the table.
pub type Key = fn(Language, &[Symbol]) -> u64;

pub fn shape_key(language: Language, run: &[Symbol]) -> u64 {
    run.iter().fold(mix(1, language as u32), |hash, symbol| mix(hash, symbol.shape()))
}

pub fn spelled_key(language: Language, run: &[Symbol]) -> u64 {
    run.iter().fold(mix(1 << 32, language as u32), |hash, symbol| mix(hash, symbol.spelled()))
}

/// For a print of prose. Only its presence in the table matters.
pub fn prose_key(print: u32) -> u64 {
    mix(mix(1 << 33, 0), print)
}

pub fn is_common_prose(print: u32) -> bool {
    look_up(prose_key(print)).is_some()
}

pub fn costs(code: &Code) -> Vec<Cost> {
    let (mut names, mut runs) = (FxHashSet::default(), FxHashSet::default());
    let cost = |end: usize| {
        let run = |order: usize| Some(&code.symbols[end.checked_sub(order)?..end]);
        let longest = |orders: &[usize], key: Key| {
            orders.iter().rev().find_map(|&order| look_up(key(code.language, run(order)?))).unwrap_or(UNKNOWN_BITS)
        };
        let whole = longest(&SPELLED_ORDERS, spelled_key);
        let repeated = run(REPEAT).is_some_and(|run| !runs.insert(shape_key(code.language, run)));
        let shape = longest(&SHAPE_ORDERS, shape_key).min(whole);
        let symbol = code.symbols[end - 1];
        let spelling = match symbol.is_name() || symbol.is_literal() {
            true if names.insert(symbol) => whole - shape,
            true => REUSED_BITS.min(whole - shape),
            false => 0.0,
        };
        Cost { shape: if repeated { shape.min(REPEATED_SHAPE_BITS) } else { shape }, spelling, repeated }
    };
    (1..=code.symbols.len()).map(cost).collect()
}

/// For each symbol, whether it lies in a run that several unrelated projects have, spelling and all.
pub fn stock(code: &Code) -> Vec<bool> {
    let (mut stock, order) = (vec![false; code.symbols.len()], SPELLED_ORDERS[SPELLED_ORDERS.len() - 1]);
    for (at, run) in code.symbols.windows(order).enumerate() {
        if look_up(spelled_key(code.language, run)).is_some() {
            stock[at..at + order].fill(true);
        }
    }
    stock
}

/// Lays out a table. Where a bucket is full, earlier entries win.
pub fn table(entries: impl IntoIterator<Item = (u64, f32)>) -> Vec<u8> {
    let mut slots = vec![0u16; BUCKETS * WAYS];
    for (key, bits) in entries {
        let (bucket, check) = place(key);
        if let Some(slot) = slots[bucket * WAYS..][..WAYS].iter_mut().find(|slot| **slot == 0) {
            *slot = check << COST_BITS | ((bits * 2.0).round() as u16).min(MAX_COST);
        }
    }
    slots.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn look_up(key: u64) -> Option<f32> {
    let (bucket, check) = place(key);
    let slots = SHIPPED.as_chunks().0[bucket * WAYS..][..WAYS].iter().map(|bytes| u16::from_le_bytes(*bytes));
    slots.into_iter().find(|slot| slot >> COST_BITS == check).map(|slot| f32::from(slot & MAX_COST) / 2.0)
}

/// A key's bucket, and a check that is never zero, which marks an empty slot.
fn place(key: u64) -> (usize, u16) {
    ((key >> 32) as usize % BUCKETS, (key as u16 >> COST_BITS).max(1))
}
