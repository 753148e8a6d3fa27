//! Draws batches: two samples from each of a number of different authors.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::dataset::{Group, Reading, Sample, Source};
use super::recipe::Recipe;

/// The lengths of most units that the product judges.
const CROP_CHARACTERS: RangeInclusive<usize> = 300..=3_000;
/// About a line and a half, so that most windows survive the cuts.
const GAP_CHARACTERS: usize = 48;
/// Draws before giving up on a new author or another task. Some groups and authors have no more to give.
const TRIES: usize = 8;

/// Each author's first sample, then each author's second one in the same order.
pub struct Batch<T> {
    pub samples: Vec<Vec<T>>,
    /// Each sample's author, from 0 up to [`Sampler::classes`].
    pub classes: Vec<u32>,
}

struct Author<'a, T> {
    class: u32,
    samples: Vec<&'a Sample<T>>,
}

/// The authors of one group who have a pair to give.
struct Pool<'a, T> {
    source: Source,
    size: usize,
    authors: Vec<Author<'a, T>>,
    by_size: WeightedIndex<f64>,
    /// For each task, the indices of its samples' authors, and those samples.
    tasks: FxHashMap<u64, Vec<(usize, &'a Sample<T>)>>,
}

pub struct Sampler<'a, T> {
    recipe: &'a Recipe,
    pools: Vec<Pool<'a, T>>,
    by_share: WeightedIndex<f64>,
    classes: usize,
}

impl<'a, T: Copy> Sampler<'a, T> {
    pub fn new(groups: &'a [Group<T>], recipe: &'a Recipe) -> Result<Self> {
        // Ordering by hash makes each smaller set of repositories a fair part of every larger one.
        let hash = |group: &Group<T>| xxh3_64(group.name.as_bytes());
        let mut kept: Vec<u64> = groups.iter().filter(|group| group.source == Source::Repository).map(hash).collect();
        kept.sort_unstable();
        kept.dedup();
        kept.truncate(recipe.max_repositories);
        let wanted = |group: &&Group<T>| match group.source {
            Source::Contest => recipe.contest_share > 0.0,
            Source::Repository => recipe.contest_share < 1.0 && kept.contains(&hash(group)),
        };
        let mut classes = FxHashMap::default();
        let pools: Vec<_> =
            groups.iter().filter(wanted).filter_map(|group| Pool::new(group, recipe, &mut classes)).collect();
        ensure!(
            classes.len() >= 2,
            "training needs two or more authors with two samples of {} characters each, and found {}",
            recipe.min_characters,
            classes.len()
        );

        let weight = |pool: &Pool<T>| (pool.size as f64).powf(recipe.size_power);
        let shares = pools.iter().map(|pool| {
            let total: f64 = pools.iter().filter(|other| other.source == pool.source).map(weight).sum();
            let share = if pool.source == Source::Contest { recipe.contest_share } else { 1.0 - recipe.contest_share };
            share * weight(pool) / total
        });
        let by_share = WeightedIndex::new(shares).context("no corpus can be drawn")?;
        Ok(Sampler { recipe, pools, by_share, classes: classes.len() })
    }

    /// The authors that can be drawn.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The authors in every batch. A small corpus gives half of its authors, so that drawing new ones stays quick.
    pub fn pairs(&self) -> usize {
        self.recipe.authors.min(self.classes.div_ceil(2).max(2))
    }

    pub fn draw(&self, random: &mut SmallRng) -> Batch<T> {
        let mut pairs: Vec<(u32, [&Sample<T>; 2])> = Vec::new();
        let mut taken = FxHashSet::default();
        while pairs.len() < self.pairs() {
            let pool = &self.pools[self.by_share.sample(random)];
            let task = random.random_bool(self.recipe.same_task).then(|| pool.draw(random).1.task);
            let full = (pairs.len() + self.recipe.neighbours).min(self.pairs());
            for attempt in 0..self.recipe.neighbours * TRIES {
                // A task with few authors is soon used up, and the rest of the run comes from its whole group.
                let on_task = task.filter(|_| attempt < 2 * self.recipe.neighbours);
                let on_task = on_task.and_then(|task| pool.tasks[&task].choose(random).copied());
                let (author, first) = on_task.unwrap_or_else(|| pool.draw(random));
                let author = &pool.authors[author];
                if taken.insert(author.class) {
                    pairs.push((author.class, [first, author.partner(first, random)]));
                }
                if pairs.len() == full {
                    break;
                }
            }
        }
        let sides = [0, 1].into_iter().flat_map(|side| pairs.iter().map(move |(class, pair)| (*class, pair[side])));
        let (classes, samples) = sides.map(|(class, sample)| (class, self.augment(sample, random))).unzip();
        Batch { samples, classes }
    }

    fn augment(&self, sample: &Sample<T>, random: &mut SmallRng) -> Vec<T> {
        let twin = sample.twins.choose(random).filter(|_| random.random_bool(self.recipe.obfuscate));
        let Reading { items, characters } = twin.unwrap_or(&sample.plain);
        let in_items = |length: usize| (length * items.len() / (*characters).max(1)).max(1);
        let mut items = &items[..];
        if random.random_bool(self.recipe.crop) {
            let length = in_items(random.random_range(CROP_CHARACTERS)).min(items.len());
            items = &items[random.random_range(0..=items.len() - length)..][..length];
        }
        let piece = in_items(GAP_CHARACTERS);
        let (first, rest) = items.split_at(random.random_range(0..piece).min(items.len()));
        let mut kept = Vec::with_capacity(items.len());
        kept.extend_from_slice(first);
        for piece in rest.chunks(piece).filter(|_| !random.random_bool(self.recipe.gaps)) {
            kept.extend_from_slice(piece);
        }
        kept
    }
}

impl<'a, T> Pool<'a, T> {
    /// Gives each new author the next of the `classes`.
    fn new(group: &'a Group<T>, recipe: &Recipe, classes: &mut FxHashMap<u32, u32>) -> Option<Self> {
        let mut by_author: BTreeMap<u32, Vec<&Sample<T>>> = BTreeMap::new();
        for sample in group.samples.iter().filter(|sample| sample.plain.characters >= recipe.min_characters) {
            by_author.entry(sample.author).or_default().push(sample);
        }
        let (mut authors, mut tasks) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (author, samples) in by_author.into_iter().filter(|(_, samples)| samples.len() >= 2) {
            samples.iter().for_each(|&sample| tasks.entry(sample.task).or_default().push((authors.len(), sample)));
            let next = classes.len() as u32;
            authors.push(Author { class: *classes.entry(author).or_insert(next), samples });
        }
        let sizes = authors.iter().map(|author| author.samples.len());
        let by_size = WeightedIndex::new(sizes.clone().map(|size| (size as f64).powf(recipe.size_power))).ok()?;
        Some(Pool { source: group.source, size: sizes.sum(), authors, by_size, tasks })
    }

    /// An author's index, and one of their samples.
    fn draw(&self, random: &mut SmallRng) -> (usize, &'a Sample<T>) {
        let author = self.by_size.sample(random);
        (author, self.authors[author].draw(random))
    }
}

impl<'a, T> Author<'a, T> {
    fn draw(&self, random: &mut SmallRng) -> &'a Sample<T> {
        self.samples[random.random_range(0..self.samples.len())]
    }

    /// Another sample, from another task if one turns up: what two tasks share is style, not subject.
    fn partner(&self, first: &Sample<T>, random: &mut SmallRng) -> &'a Sample<T> {
        let others = std::iter::repeat_with(|| self.draw(random)).filter(|&other| !std::ptr::eq(other, first));
        let found = others.enumerate().find(|(tried, other)| other.task != first.task || *tried == TRIES);
        found.expect("the draws never end").1
    }
}
