//! How much of what is unusual in a set of files each pair of them shares.

use rustc_hash::{FxHashMap, FxHashSet};

/// In a set of at least this many, what nearly all share was handed out. In a smaller one, all may be copies.
const MIN_FOR_TEMPLATE: usize = 5;

/// Weight falls to nothing as the share of files with a feature goes from this to all of them.
const TEMPLATE_SHARE: f32 = 0.75;

/// Added to a file's weight: outright, and for each of its features. So a file with little of its own, being tiny or
/// mostly template, cannot be wholly contained in another.
const FLOOR: f32 = 4.0;
const FLOOR_EACH: f32 = 0.02;

/// A file's features, each with how much it counts there, up to 1.
pub type Features = Vec<(u64, f32)>;

pub struct Overlaps {
    /// For each file, its weighted features that some other file has too, numbered as in `holders`.
    files: Vec<Vec<(u32, f32)>>,
    holders: Vec<Vec<(u32, f32)>>,
    totals: Vec<f32>,
}

/// The weight that two files share, over the lighter one's and over the geometric mean of both.
#[derive(Clone, Copy, Debug)]
pub struct Overlap {
    pub contained: f32,
    pub mutual: f32,
}

impl Overlaps {
    /// `peers` is, for each file, how many files could have its features: those of its language.
    pub fn new(files: Vec<Features>, peers: &[usize], template: &FxHashSet<u64>) -> Self {
        let mut by_feature: FxHashMap<u64, Vec<(u32, f32)>> = FxHashMap::default();
        let mut totals = vec![FLOOR; files.len()];
        for (file, features) in (0..).zip(files) {
            for (feature, weight) in features.into_iter().filter(|(feature, _)| !template.contains(feature)) {
                match by_feature.entry(feature).or_default() {
                    holders if holders.last().is_none_or(|last| last.0 != file) => holders.push((file, weight)),
                    holders => holders.last_mut().into_iter().for_each(|last| last.1 = last.1.max(weight)),
                }
            }
        }
        let (mut files, mut shared) = (vec![Vec::new(); totals.len()], Vec::new());
        for mut holders in by_feature.into_values() {
            let rarity = rarity(holders.len(), peers[holders[0].0 as usize]);
            for (file, weight) in &mut holders {
                totals[*file as usize] += *weight * (rarity + FLOOR_EACH);
                *weight *= rarity;
            }
            if holders.len() > 1 && rarity > 0.0 {
                holders.iter().for_each(|&(file, weight)| files[file as usize].push((shared.len() as u32, weight)));
                shared.push(holders);
            }
        }
        Self { files, holders: shared, totals }
    }

    /// With each file that comes after `file`.
    pub fn row(&self, file: usize) -> Vec<Overlap> {
        let mut shared = vec![0.0f32; self.totals.len() - file - 1];
        for &(feature, weight) in &self.files[file] {
            let later = self.holders[feature as usize].iter().rev().take_while(|holder| holder.0 as usize > file);
            later.for_each(|&(other, theirs)| shared[other as usize - file - 1] += weight.min(theirs));
        }
        let own = self.totals[file];
        let overlap = |(shared, &theirs): (f32, &f32)| Overlap {
            contained: shared / own.min(theirs),
            mutual: shared / (own * theirs).sqrt(),
        };
        shared.into_iter().zip(&self.totals[file + 1..]).map(overlap).collect()
    }
}

/// Inverse document frequency, scaled so that what only one pair shares counts 1.
fn rarity(holders: usize, files: usize) -> f32 {
    let (holders, count) = (holders.max(2) as f32, files.max(holders).max(2) as f32);
    let frequency = ((count + 1.0) / holders).ln() / ((count + 1.0) / 2.0).ln();
    if files < MIN_FOR_TEMPLATE {
        return frequency;
    }
    frequency * ((count - holders) / (count - 2.0) / (1.0 - TEMPLATE_SHARE)).min(1.0)
}
