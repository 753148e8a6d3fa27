//! Weighs a match: the bits saved by describing code as an edited copy of a source instead of as new code.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    Code, Print, Reading, Symbol, Tile, Tokens, prints,
    rarity::{self, Cost},
    tiles,
};
use crate::unit::{Kind, Unit};

/// Saying where a tile lies, when it carries on from the last one and when it does not.
const NEXT_TILE_BITS: f32 = 6.0;
const MOVED_TILE_BITS: f32 = 14.0;
/// A tile carries on if it starts within about two statements of the last one's end.
const MAX_NEXT_GAP: usize = 30;
/// For each symbol between tiles, so that scattered scraps do not add up.
const GAP_BITS: f32 = 0.4;

/// Copiers rename variables freely, but rarely change what is called or with which constants.
const RENAMED_BITS: f32 = 1.0;
const CHANGED_BITS: f32 = 3.0;
/// A name that stands for one thing here and another there is the mark of coincidence.
const INCONSISTENT_BITS: f32 = 4.0;

/// For a print of prose, which stands for four or five words.
const PROSE_BITS: f32 = 12.0;

/// Without the source, shapes cannot be checked for consistent naming, so they count for less.
const UNCHECKED_SHARE: f32 = 0.7;

/// The least evidence for a copy of a whole unit. More is needed as less of it matches, up to that for any part of one.
/// Chosen on the validation repositories, where unrelated functions passed these about once in 5,000.
const WHOLE_BITS: f32 = 62.0;
const UNMATCHED_BITS: f32 = 240.0;
const PART_BITS: f32 = 200.0;
/// There are few ways to write a few lines, so a unit this short needs this much more.
const SHORT_LINES: usize = 7;
const SHORT_BITS: f32 = 50.0;
/// Code with less than this outside stock phrases is an idiom, however exactly it matches. A generated `equals` or a
/// test for primes has under 50, and about one validation function of ten lines in 300 has under this.
const OWN_BITS: f32 = 65.0;
/// The bits needed hold for this many symbols enrolled. Each doubling gives coincidence twice the chances.
const REFERENCE_SYMBOLS: f32 = 1e6;
const BITS_PER_DOUBLING: f32 = 3.0;

/// Code that may be a copy.
pub struct Suspect {
    pub code: Code,
    pub prints: Vec<Print>,
    costs: Vec<Cost>,
    is_short: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub bits: f32,
    /// The symbols that the match spans, in the suspect and in the source.
    pub here: Range<usize>,
    pub there: Range<usize>,
    /// The part of the suspect's symbols that match.
    pub share: f32,
    /// How many names differ. Unknown without the source.
    pub renamed: Option<usize>,
}

impl Suspect {
    pub fn new(tokens: &Tokens, unit: &Unit) -> Self {
        let code = Code::without_accessors(tokens, std::slice::from_ref(unit));
        let (mut prints, mut costs) = (prints(&code), rarity::costs(&code));
        prints.retain(|print| print.reading != Reading::Prose || !rarity::is_common_prose(print.hash));
        // Outside functions, code that mostly repeats its shape is a table of data, whatever its entries spell.
        if unit.kind == Kind::Statements && 2 * costs.iter().filter(|cost| cost.repeated).count() > costs.len() {
            prints.clear();
            costs.iter_mut().for_each(|cost| (cost.shape, cost.spelling) = (0.0, 0.0));
        }
        Self { code, prints, costs, is_short: unit.text.lines().count() <= SHORT_LINES }
    }

    /// Whether a match is enough for a finding, when coincidence had so many symbols to choose from.
    pub fn is_copy(&self, evidence: &Evidence, symbols_enrolled: u64) -> bool {
        let chances = BITS_PER_DOUBLING * (symbols_enrolled as f32 / REFERENCE_SYMBOLS).max(1.0).log2();
        let needed =
            WHOLE_BITS + UNMATCHED_BITS * (1.0 - evidence.share) + if self.is_short { SHORT_BITS } else { 0.0 };
        evidence.bits >= needed.min(PART_BITS) + chances && self.own_bits(&evidence.here) >= OWN_BITS
    }

    /// What some symbols hold besides stock phrases.
    fn own_bits(&self, symbols: &Range<usize>) -> f32 {
        let stock = rarity::stock(&self.code);
        let own = symbols.clone().filter(|&at| !stock[at]).map(|at| self.costs[at].shape + self.costs[at].spelling);
        let is_prose = |print: &&Print| print.reading == Reading::Prose && symbols.contains(&(print.at as usize));
        own.sum::<f32>() + PROSE_BITS * self.prints.iter().filter(is_prose).count() as f32
    }

    /// What finding one print says.
    pub fn bits(&self, print: &Print) -> f32 {
        match print.reading {
            Reading::Prose => PROSE_BITS,
            reading => print.symbols().map(|at| self.covered_bits(at, reading)).sum(),
        }
    }

    fn covered_bits(&self, at: usize, reading: Reading) -> f32 {
        let Cost { shape, spelling, .. } = self.costs[at];
        if reading == Reading::Calls && self.code.is_fixed(at) { shape + spelling } else { shape * UNCHECKED_SHARE }
    }

    /// Aligns with `source[window]`. `hits` are the prints found there, each with its place in the source.
    pub fn align(&self, source: &[Symbol], window: Range<usize>, hits: &[(Print, usize)]) -> Option<Evidence> {
        let mut tiles = tiles(&self.code.symbols, source.get(window.clone())?);
        tiles.iter_mut().for_each(|tile| tile.b += window.start);
        let names = Renaming::of(&self.code.symbols, source, &tiles);
        let pair_bits = |(here, there): (usize, usize)| self.pair_bits(here, source[there], &names);
        let worth = tiles.iter().map(|tile| (*tile, tile.in_a().zip(tile.in_b()).map(pair_bits).sum()));
        let renamed = names.forward.iter().filter(|(here, there)| here != there).count();
        Some(Evidence { renamed: Some(renamed), ..self.best_stretch(worth.collect(), hits)? })
    }

    /// Aligns the prints alone, for a source whose text was left out.
    pub fn align_prints(&self, hits: &[(Print, usize)]) -> Option<Evidence> {
        // For each symbol, the most that a print says of it and where that print puts it.
        let mut covered: Vec<Option<(f32, usize)>> = vec![None; self.code.symbols.len()];
        for (print, place) in hits {
            for (here, there) in print.symbols().zip(*place..) {
                let bits = self.covered_bits(here, print.reading);
                let follows = here > 0 && covered[here - 1].is_some_and(|(_, last)| last + 1 == there);
                if covered[here].is_none_or(|(best, _)| bits > best || (bits == best && follows)) {
                    covered[here] = Some((bits, there));
                }
            }
        }
        let mut worth: Vec<(Tile, f32)> = Vec::new();
        for (here, (bits, there)) in covered.into_iter().enumerate().filter_map(|(here, it)| Some((here, it?))) {
            match worth.last_mut() {
                Some((tile, sum)) if (tile.in_a().end, tile.in_b().end) == (here, there) => {
                    tile.length += 1;
                    *sum += bits;
                }
                _ => worth.push((Tile { a: here, b: there, length: 1 }, bits)),
            }
        }
        // Winnowing leaves symbols at either end under no print, even in an exact copy.
        let ends = prints::WINDOW as f32 / self.code.symbols.len() as f32;
        self.best_stretch(worth, hits).map(|found| Evidence { share: (found.share + ends).min(1.0), ..found })
    }

    fn pair_bits(&self, at: usize, there: Symbol, names: &Renaming) -> f32 {
        let (here, Cost { shape, spelling, .. }) = (self.code.symbols[at], self.costs[at]);
        let first_use = names.first_uses.get(&here) == Some(&at);
        shape
            + match here.is_name() {
                true if names.forward.get(&here) != Some(&there) => -INCONSISTENT_BITS,
                _ if here == there => spelling,
                true if !first_use => spelling,
                _ if self.code.is_fixed(at) => -CHANGED_BITS,
                _ => -RENAMED_BITS,
            }
    }

    /// The run of tiles that is worth most once their places and the gaps between them are paid for.
    fn best_stretch(&self, worth: Vec<(Tile, f32)>, hits: &[(Print, usize)]) -> Option<Evidence> {
        let (mut best, mut current): (Option<Evidence>, Option<(Evidence, Tile)>) = (None, None);
        for (tile, bits) in worth {
            let share = tile.length as f32 / self.code.symbols.len() as f32;
            let alone = Evidence { bits, here: tile.in_a(), there: tile.in_b(), share, renamed: None };
            let next = match &current {
                Some((so_far, last)) => {
                    let follows = tile.b.checked_sub(last.in_b().end).is_some_and(|gap| gap <= MAX_NEXT_GAP);
                    let place = if follows { NEXT_TILE_BITS } else { MOVED_TILE_BITS };
                    if !follows && bits <= place {
                        continue;
                    }
                    let carried = so_far.bits - place - GAP_BITS * (tile.a - so_far.here.end) as f32;
                    let here = so_far.here.start..alone.here.end;
                    let there = so_far.there.start.min(tile.b)..so_far.there.end.max(alone.there.end);
                    let joined = Evidence { bits: carried + bits, here, there, share: so_far.share + share, ..alone };
                    if carried > 0.0 { joined } else { alone }
                }
                None => alone,
            };
            if best.as_ref().is_none_or(|best| next.bits > best.bits) {
                best = Some(next.clone());
            }
            current = Some((next, tile));
        }
        let mut best = best?;
        let mut prose: Vec<u32> =
            hits.iter().filter(|hit| hit.0.reading == Reading::Prose).map(|hit| hit.0.hash).collect();
        prose.sort_unstable();
        prose.dedup();
        best.bits += PROSE_BITS * prose.len() as f32 * best.share;
        Some(best)
    }
}

/// The one-to-one renaming that explains most of the aligned names.
struct Renaming {
    forward: FxHashMap<Symbol, Symbol>,
    first_uses: FxHashMap<Symbol, usize>,
}

impl Renaming {
    fn of(here: &[Symbol], there: &[Symbol], tiles: &[Tile]) -> Self {
        let mut counts: FxHashMap<(Symbol, Symbol), usize> = FxHashMap::default();
        for (a, b) in tiles.iter().flat_map(|tile| tile.in_a().zip(tile.in_b())).filter(|&(a, _)| here[a].is_name()) {
            *counts.entry((here[a], there[b])).or_default() += 1;
        }
        let mut pairs: Vec<_> = counts.into_iter().collect();
        pairs.sort_unstable_by_key(|&((a, b), count)| (std::cmp::Reverse(count), a != b, a.spelled(), b.spelled()));
        let (mut forward, mut backward) = (FxHashMap::default(), FxHashMap::default());
        for ((a, b), _) in pairs {
            if !forward.contains_key(&a) && !backward.contains_key(&b) {
                forward.insert(a, b);
                backward.insert(b, a);
            }
        }
        let first_uses = here.iter().enumerate().rev().map(|(at, symbol)| (*symbol, at)).collect();
        Self { forward, first_uses }
    }
}
