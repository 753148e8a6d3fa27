//! The distinct windows of a text. A maximum ignores repeats, and in source code most windows are repeats.

use super::scan::{ALPHABET, LANES};

/// Two slots a window keep evictions rare. An eviction only means that a window is scanned twice.
const SLOTS_PER_WINDOW: usize = 2;
/// 2^64 divided by the golden ratio, which spreads neighbouring keys over the slots.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

/// Windows of `WIDTH` characters, in the order they first appear.
pub(super) struct Windows<const WIDTH: usize> {
    /// For each window, where each of its characters' rows begins in a tile of the table.
    pub rows: Vec<[u16; WIDTH]>,
    pub starts: Vec<u16>,
}

impl<const WIDTH: usize> Windows<WIDTH> {
    /// `text` holds at least `WIDTH` and at most `u16::MAX` characters.
    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        let count = text.len() + 1 - WIDTH;
        let slots = (count * SLOTS_PER_WINDOW).next_power_of_two();
        let shift = u64::BITS - slots.trailing_zeros();
        let mut seen = vec![u64::MAX; slots];
        let mut starts = vec![0; count];
        let mut distinct = 0;
        let mut key = text[..WIDTH - 1].iter().fold(0, |key, &character| key << 8 | u64::from(character));
        for (start, &last) in text[WIDTH - 1..].iter().enumerate() {
            key = (key << 8 | u64::from(last)) & ((1 << (8 * WIDTH)) - 1);
            let slot = &mut seen[(key.wrapping_mul(SPREAD) >> shift) as usize];
            // Written without a branch, because whether a window is new cannot be predicted.
            starts[distinct] = start as u16;
            distinct += usize::from(*slot != key);
            *slot = key;
        }
        starts.truncate(distinct);
        let rows = starts.iter().map(|&start| {
            let window = &text[usize::from(start)..][..WIDTH];
            std::array::from_fn(|offset| (usize::from(window[offset]) % ALPHABET * LANES) as u16)
        });
        Windows { rows: rows.collect(), starts }
    }
}
