//! The char-CNN's convolutions and max pooling, as table look-ups.
//!
//! The convolutions sit directly on a character embedding, so what a character adds to a filter at each offset can be
//! computed once. A window then costs one addition per offset, in 16 bits, for 32 filters at a time.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, Simd, dispatch, i16x32, prelude::*};

use super::windows::Windows;

/// Characters are ASCII codes, and all others share the last one.
pub const ALPHABET: usize = 128;
/// The window of each bank of filters, as in the paper.
pub const WIDTHS: [usize; 4] = [2, 3, 5, 7];
/// The offsets of all the windows together.
pub const OFFSETS: usize = 17;
/// A text must fill the widest window.
pub const MIN_CHARACTERS: usize = 7;
/// Filters scanned together. At 32, the rows that a text uses of the widest bank stay in a 32 KiB L1 cache.
pub const LANES: usize = 32;
/// What a filter's extreme window is scaled to: `i16::MAX`, less room for each offset to round up.
const FULL_SCALE: f32 = 32_760.0;

/// What each character adds to each of [`LANES`] filters at one offset. Aligned so that a row is one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Page([i16; ALPHABET * LANES]);

/// The folded convolutions.
pub struct Tables {
    filters: usize,
    /// By bank, then by tile of [`LANES`] filters, then by offset.
    pages: Vec<Page>,
    /// What one integer step is worth, per feature.
    steps: Vec<f32>,
    level: Level,
}

/// Each feature's highest response to a text. Features are in order of bank, then filter.
pub struct Peaks {
    pub values: Vec<f32>,
    /// Where the first window with that response starts.
    pub starts: Vec<u16>,
}

/// Each bank's width, and the index of its first offset among all [`OFFSETS`].
pub fn banks() -> impl Iterator<Item = (usize, usize)> {
    WIDTHS.into_iter().scan(0, |next, width| Some((width, std::mem::replace(next, *next + width))))
}

impl Tables {
    /// Quantises `table[offset][character][filter]`. Each bank's number of filters is a multiple of [`LANES`].
    pub fn new(table: &[f32]) -> Tables {
        let filters = table.len() / (ALPHABET * OFFSETS);
        assert!(filters.is_multiple_of(LANES), "{filters} filters do not fill whole tiles");
        let mut tables = Tables {
            filters,
            pages: bytemuck::zeroed_vec(OFFSETS * filters / LANES),
            steps: Vec::with_capacity(WIDTHS.len() * filters),
            level: Level::new(),
        };
        dispatch!(tables.level, _simd => tables.quantise(table));
        tables
    }

    #[inline(always)]
    fn quantise(&mut self, table: &[f32]) {
        let filters = self.filters;
        let row = |character: usize, offset: usize| &table[(offset * ALPHABET + character) * filters..][..filters];
        for (width, first) in banks() {
            // No window can exceed the sum of each offset's largest entry, so the integer sums cannot overflow.
            let mut bounds = vec![f32::MIN_POSITIVE * FULL_SCALE; filters];
            for offset in first..first + width {
                let mut largest = vec![0.0_f32; filters];
                for character in 0..ALPHABET {
                    largest.iter_mut().zip(row(character, offset)).for_each(|(max, entry)| *max = max.max(entry.abs()));
                }
                bounds.iter_mut().zip(largest).for_each(|(bound, max)| *bound += max);
            }
            let scales: Vec<f32> = bounds.iter().map(|bound| FULL_SCALE / bound).collect();
            self.steps.extend(bounds.iter().map(|bound| bound / FULL_SCALE));
            let pages = &mut self.pages[first * filters / LANES..];
            for (offset, character) in (0..width).flat_map(|offset| (0..ALPHABET).map(move |c| (offset, c))) {
                let tiles = row(character, first + offset).chunks_exact(LANES).zip(scales.chunks_exact(LANES));
                for (tile, (entries, scales)) in tiles.enumerate() {
                    let lanes = &mut pages[tile * width + offset].0[character * LANES..][..LANES];
                    for ((lane, entry), scale) in lanes.iter_mut().zip(entries).zip(scales) {
                        *lane = round_to_i16(entry * scale);
                    }
                }
            }
        }
    }

    /// Scans with these instructions from now on, not the best that the processor has.
    pub fn use_level(&mut self, level: Level) {
        self.level = level;
    }

    /// Filters in each bank.
    pub fn filters(&self) -> usize {
        self.filters
    }

    /// Each feature's highest response. `text` holds from [`MIN_CHARACTERS`] to `i16::MAX` character codes.
    pub fn maxima(&self, text: &[u8]) -> Vec<f32> {
        dispatch!(self.level, simd => self.scan::<_, false>(simd, text)).values
    }

    /// Like [`Tables::maxima`], and where each one is.
    pub fn peaks(&self, text: &[u8]) -> Peaks {
        dispatch!(self.level, simd => self.scan::<_, true>(simd, text))
    }

    #[inline(always)]
    fn scan<S: Simd, const LOCATE: bool>(&self, simd: S, text: &[u8]) -> Peaks {
        assert!((MIN_CHARACTERS..=i16::MAX as usize).contains(&text.len()), "cannot scan {} characters", text.len());
        let mut peaks = Peaks { values: Vec::with_capacity(self.steps.len()), starts: Vec::new() };
        let tiles = self.filters / LANES;
        let rest = scan_bank::<S, { WIDTHS[0] }, LOCATE>(simd, &self.pages, tiles, text, &mut peaks);
        let rest = scan_bank::<S, { WIDTHS[1] }, LOCATE>(simd, rest, tiles, text, &mut peaks);
        let rest = scan_bank::<S, { WIDTHS[2] }, LOCATE>(simd, rest, tiles, text, &mut peaks);
        scan_bank::<S, { WIDTHS[3] }, LOCATE>(simd, rest, tiles, text, &mut peaks);
        peaks.values.iter_mut().zip(&self.steps).for_each(|(value, step)| *value *= step);
        peaks
    }
}

/// Rounds by adding 1.5 × 2^23, which leaves the integer in the low bits. Unlike `as i16`, this vectorises.
#[inline(always)]
fn round_to_i16(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// Appends the peaks of the bank at the front of `pages`, and returns the pages of the other banks.
#[inline(always)]
fn scan_bank<'a, S: Simd, const WIDTH: usize, const LOCATE: bool>(
    simd: S,
    pages: &'a [Page],
    tiles: usize,
    text: &[u8],
    peaks: &mut Peaks,
) -> &'a [Page] {
    let windows = Windows::<WIDTH>::of(text);
    let (bank, rest) = pages.split_at(tiles * WIDTH);
    for tile in bank.as_chunks::<WIDTH>().0 {
        let mut best = i16x32::splat(simd, i16::MIN);
        if LOCATE {
            let mut best_start = i16x32::splat(simd, 0);
            for (rows, &start) in windows.rows.iter().zip(&windows.starts) {
                let sum = respond(simd, tile, rows);
                best_start = sum.simd_gt(best).select(i16x32::splat(simd, start as i16), best_start);
                best = best.max(sum);
            }
            peaks.starts.extend(best_start.as_slice().iter().map(|&start| start as u16));
        } else {
            // Two windows a turn halve the chain of maxima, each of which must wait for the one before.
            let (pairs, odd) = windows.rows.as_chunks::<2>();
            for [a, b] in pairs {
                best = best.max(respond(simd, tile, a).max(respond(simd, tile, b)));
            }
            if let [rows] = odd {
                best = best.max(respond(simd, tile, rows));
            }
        }
        peaks.values.extend(best.as_slice().iter().map(|&sum| f32::from(sum)));
    }
    rest
}

/// The response of a tile's filters to one window.
#[inline(always)]
fn respond<S: Simd, const WIDTH: usize>(simd: S, tile: &[Page; WIDTH], rows: &[u16; WIDTH]) -> i16x32<S> {
    let mut sum = i16x32::splat(simd, 0);
    for (page, &row) in tile.iter().zip(rows) {
        // The mask changes no row, and lets the compiler drop the bounds check.
        let row = usize::from(row) & ((ALPHABET - 1) * LANES);
        sum += i16x32::from_slice(simd, &page.0[row..row + LANES]);
    }
    sum
}
