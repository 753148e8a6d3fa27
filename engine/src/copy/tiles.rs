//! Alignment by greedy string tiling (Wise, 1993), which also follows statements and functions that were reordered.

use std::{cmp::Reverse, ops::Range};

use rustc_hash::FxHashMap;

use super::Symbol;

/// Shorter runs of shapes match by chance in any two functions.
const MIN_TILE: usize = 5;

/// Repetitive code has quadratically many common runs. This many steps take about 50 ms, and two ordinary files of
/// ten thousand lines need fewer.
const MAX_STEPS: usize = 20_000_000;

/// A run of equal shapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    pub a: usize,
    pub b: usize,
    pub length: usize,
}

impl Tile {
    pub fn in_a(&self) -> Range<usize> {
        self.a..self.a + self.length
    }

    pub fn in_b(&self) -> Range<usize> {
        self.b..self.b + self.length
    }
}

/// Runs that use no symbol twice, in the order of `a`. Longer ones, and those spelled more alike, are laid first.
pub fn tiles(a: &[Symbol], b: &[Symbol]) -> Vec<Tile> {
    let mut runs = common_runs(a, b);
    runs.sort_unstable_by_key(|&(alike, run)| (Reverse(run.length + alike), run.a, run.b));
    let (mut used_a, mut used_b) = (vec![false; a.len()], vec![false; b.len()]);
    let mut tiles = Vec::new();
    for (_, run) in runs {
        let mut start = 0;
        for end in 0..=run.length {
            if end < run.length && !used_a[run.a + end] && !used_b[run.b + end] {
                continue;
            }
            let tile = Tile { a: run.a + start, b: run.b + start, length: end - start };
            if tile.length >= MIN_TILE {
                used_a[tile.in_a()].fill(true);
                used_b[tile.in_b()].fill(true);
                tiles.push(tile);
            }
            start = end + 1;
        }
    }
    tiles.sort_unstable_by_key(|tile| tile.a);
    tiles
}

/// Runs that cannot be lengthened, each with how many of its symbols are also spelled alike.
fn common_runs(a: &[Symbol], b: &[Symbol]) -> Vec<(usize, Tile)> {
    let key = |run: &[Symbol]| -> [u32; MIN_TILE] { std::array::from_fn(|index| run[index].shape()) };
    let mut places: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (place, run) in b.windows(MIN_TILE).enumerate() {
        places.entry(key(run)).or_default().push(place);
    }
    let (mut runs, mut steps) = (Vec::new(), 0);
    for (in_a, run) in a.windows(MIN_TILE).enumerate() {
        for &in_b in places.get(&key(run)).into_iter().flatten() {
            steps += 1;
            if steps > MAX_STEPS {
                return runs;
            }
            if in_a > 0 && in_b > 0 && a[in_a - 1].shape() == b[in_b - 1].shape() {
                continue;
            }
            let pairs = a[in_a..].iter().zip(&b[in_b..]).take_while(|(a, b)| a.shape() == b.shape());
            let (length, alike) =
                pairs.fold((0, 0), |(length, alike), (a, b)| (length + 1, alike + usize::from(a == b)));
            runs.push((alike, Tile { a: in_a, b: in_b, length }));
            steps += length;
        }
    }
    runs
}
