//! Finds the people in a crowd who sound most like a voice, and describes each likeness for `calibration`.
//!
//! In a large crowd someone is always close by chance. So each similarity is also given relative to the runners-up,
//! who show how close chance comes in this crowd, for this code, with this model.

use super::{
    Crowd, Person, Place, Voice, cosine,
    crowd::{rarity, split, strength},
};

/// The people compared in full, out of those whose means are nearest.
const SHORTLIST: usize = 32;

/// FDR is the weaker guide to the shortlist.
const STRUCTURE_WEIGHT: f32 = 0.4;

/// With fewer people, the spread of their similarities says too little to measure by.
const MIN_FOR_SPREAD: usize = 8;

/// The largest crowds that the calibration was fitted to. Beyond, the runners-up alone tell of a crowd's size.
const MAX_FITTED: usize = 600;

/// A gram that at most this many people use is close to a signature.
const RARE_USERS: u16 = 2;

/// Three cosines of embeddings, then four overlaps of grams.
const SIMILARITIES: usize = 7;
const COSINES: usize = 3;

pub const FEATURES: usize = 4 * SIMILARITIES + 8;

/// The first this many features are on one model's scale. The rest hold for any.
pub const MODEL_SCALED: usize = 3 * COSINES + 1;

#[derive(Clone, Debug)]
pub struct Ranked {
    pub author: Option<u32>,
    /// Their sample that is most alike, and its cosine.
    pub example: Place,
    pub nearest: f32,
    pub features: [f32; FEATURES],
}

/// The voice's grams, weighted for one crowd.
struct Weighted {
    grams: Vec<(u32, f32, u16)>,
    sum: f32,
    norm: f32,
}

impl Crowd<'_> {
    /// The shortlist, nearest mean first. Empty if the voice comes from a model of other dimensions.
    pub fn rank(&self, voice: &Voice) -> Vec<Ranked> {
        let (everyone, width) = (self.people.len(), voice.characters.len() + voice.structure.len());
        if everyone == 0
            || self.means.len() != everyone * width
            || self.samples.len() != self.places.len() * voice.characters.len()
        {
            return Vec::new();
        }
        let to_mean = |(index, mean): (usize, &[i8])| {
            let (characters, structure) = mean.split_at(voice.characters.len());
            (index, cosine(characters, &voice.characters), cosine(structure, &voice.structure))
        };
        let mut nearest: Vec<_> = self.means.chunks_exact(width).enumerate().map(to_mean).collect();
        let closeness = |&(_, characters, structure): &(usize, f32, f32)| characters + STRUCTURE_WEIGHT * structure;
        let closer = |a: &_, b: &_| closeness(b).total_cmp(&closeness(a));
        nearest.select_nth_unstable_by(SHORTLIST.min(everyone - 1), closer);
        nearest.truncate(SHORTLIST);
        nearest.sort_by(closer);

        let weighted = self.weigh(voice);
        let compare = |&(index, characters, structure): &(usize, f32, f32)| {
            let person = &self.people[index];
            let (example, sample) = self.nearest_sample(person, voice);
            let [angle, covered, habits, rare] = self.overlaps(person, &weighted);
            (person, example, [characters, sample, structure, angle, covered, habits, rare])
        };
        let shortlist: Vec<_> = nearest.iter().map(compare).collect();

        let known = weighted.grams.iter().filter(|gram| gram.2 > 0).count() as f32 / weighted.grams.len().max(1) as f32;
        let describe = |(index, &(person, example, own)): (usize, &(&Person, Place, [f32; SIMILARITIES]))| {
            let others = || shortlist.iter().enumerate().filter(move |other| other.0 != index).map(|other| other.1.2);
            let standings: [_; SIMILARITIES] = std::array::from_fn(|at| standing(own[at], others().map(|it| it[at])));
            let (cosines, overlaps) = standings.split_at(COSINES);
            let context = [
                (voice.bytes.max(1) as f32).ln(),
                (person.samples().len() as f32).ln(),
                (person.grams().len().max(1) as f32).ln(),
                (everyone.min(MAX_FITTED) as f32).ln(),
                1.0 / everyone as f32,
                known,
                person.shared,
            ];
            let mut features = (cosines.iter().flat_map(|it| [it.own, it.over_best, it.over_mean]))
                .chain([person.cohesion])
                .chain(overlaps.iter().flat_map(|it| [it.own, it.over_best, it.over_mean]))
                .chain(standings.iter().map(|it| it.deviations))
                .chain(context);
            let features = std::array::from_fn(|_| features.next().expect("FEATURES counts them"));
            Ranked { author: person.author(), example, nearest: own[1], features }
        };
        shortlist.iter().enumerate().map(describe).collect()
    }

    fn weigh(&self, voice: &Voice) -> Weighted {
        let weigh = |&gram: &u32| {
            let users = self.users_of(gram);
            (gram, rarity(users, self.people.len()), users)
        };
        let grams: Vec<_> = voice.grams.iter().map(weigh).collect();
        let (sum, squares) = grams.iter().fold((0.0, 0.0), |(sum, squares), it| (sum + it.1, squares + it.1 * it.1));
        Weighted { grams, sum, norm: f32::sqrt(squares) }
    }

    fn nearest_sample(&self, person: &Person, voice: &Voice) -> (Place, f32) {
        let width = voice.characters.len();
        let to_sample = |at: usize| (self.places[at], cosine(&self.samples[at * width..][..width], &voice.characters));
        person.samples().map(to_sample).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    /// The cosine of the weighted grams; how much of the voice the person covers; how many of their habits it has;
    /// and how many near-signatures they share.
    fn overlaps(&self, person: &Person, voice: &Weighted) -> [f32; SIMILARITIES - COSINES] {
        let mut theirs = self.grams[person.grams()].iter().map(|&gram| split(gram)).peekable();
        let (mut dot, mut covered, mut habits, mut rare) = (0.0, 0.0, 0.0, 0.0);
        for &(gram, weight, users) in &voice.grams {
            while theirs.next_if(|(other, _)| *other < gram).is_some() {}
            if let Some((_, count)) = theirs.next_if(|(other, _)| *other == gram) {
                dot += weight * weight * strength(count);
                covered += weight;
                habits += if count > 1 { weight } else { 0.0 };
                rare += if users <= RARE_USERS { strength(count) } else { 0.0 };
            }
        }
        let ratio = |part: f32, whole: f32| (part / whole.max(1.0)).sqrt();
        [
            ratio(dot, voice.norm * person.norm),
            ratio(covered, voice.sum),
            ratio(habits, person.habits),
            f32::ln_1p(rare),
        ]
    }
}

/// One similarity beside those of the rest of the shortlist.
#[derive(Default)]
struct Standing {
    own: f32,
    over_best: f32,
    over_mean: f32,
    deviations: f32,
}

fn standing(own: f32, others: impl Iterator<Item = f32>) -> Standing {
    let (mut count, mut sum, mut squares, mut best) = (0, 0.0, 0.0, f32::MIN);
    for other in others {
        (count, sum, squares, best) = (count + 1, sum + other, squares + other * other, best.max(other));
    }
    if count == 0 {
        return Standing { own, ..Standing::default() };
    }
    let mean = sum / count as f32;
    let spread = (squares / count as f32 - mean * mean).max(1e-6).sqrt();
    let deviations = if count + 1 < MIN_FOR_SPREAD { 0.0 } else { ((own - mean) / spread).asinh() };
    Standing { own, over_best: own - best, over_mean: own - mean, deviations }
}
