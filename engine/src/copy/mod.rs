//! Whether one stretch of code was copied from another.
//!
//! Source becomes `Code`, a string of symbols that layout and comments do not change. Its fingerprints find the places
//! worth a look, `tiles` aligns them, and `evidence` counts how many bits of the match coincidence cannot explain.

mod code;
mod evidence;
mod prints;
pub mod rarity;
#[cfg(test)]
mod tests;
mod tiles;

pub use code::{Code, Symbol, Tokens};
pub use evidence::{Evidence, Suspect};
pub use prints::{Print, Reading, SCHEME, prints};
pub use tiles::{Tile, tiles};

/// Folds one more value into a hash. Text-free galleries store such hashes, so a change needs a new `SCHEME`.
pub(crate) fn mix(hash: u64, value: u32) -> u64 {
    let product = (hash ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}
