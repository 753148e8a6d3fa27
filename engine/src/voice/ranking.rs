//! Finds the people in a crowd who sound most like a voice, and describes each likeness for `calibration`.
//!
//! In a large crowd someone is always close by chance. So each similarity is also given relative to the runners-up,
//! who show how close chance comes in this crowd, for this code, with this model.

use super::{
    Crowd, Person, Place, Voice, cosine, cosines,
    grams::{COUNTS, RATIOS, Tally, Weighted, split},
};

/// The people compared in full, out of those whose means are nearest.
const SHORTLIST: usize = 40;

/// FDR is the weaker guide to the shortlist.
const STRUCTURE_WEIGHT: f32 = 0.4;

/// With fewer people, the spread of their similarities says too little to measure by.
const MIN_FOR_SPREAD: usize = 8;

/// The largest crowds that the calibration was fitted to, and that its false alarms were measured on. In a larger one,
/// each person is less likely beforehand in proportion.
const MAX_FITTED: usize = 600;
const MAX_TRIED: f32 = 1_000.0;

/// Most crowds in the fit were no larger than this, and past it the calibration grows too cautious. Python and Java
/// validation authors were told best with the log-odds raised by about 0.35 among 600 people, and 0.8 among 1,000.
const USUAL_FITTED: f32 = 350.0;
const OVERCAUTION: f32 = 0.75;

/// Cosines of embeddings, then ratios of grams.
const COSINES: usize = 3;
const SIMILARITIES: usize = COSINES + RATIOS;
const CONTEXT: usize = 7;

/// The first this many features are on one model's scale. The rest hold for any.
pub const MODEL_SCALED: usize = 3 * COSINES + 2;
pub const FEATURES: usize = MODEL_SCALED + 3 * RATIOS + SIMILARITIES + 2 * COUNTS + CONTEXT;

#[derive(Clone, Debug)]
pub struct Ranked {
    pub author: Option<u32>,
    /// Their sample that is most alike, and its cosine.
    pub example: Place,
    pub nearest: f32,
    pub features: [f32; FEATURES],
    /// To add to the log-odds from `features`.
    pub prior: f32,
}

/// One of the shortlist, compared with the voice.
struct Compared<'a> {
    person: &'a Person,
    /// Of their `characters`.
    mean: &'a [i8],
    example: Place,
    similarities: [f32; SIMILARITIES],
    counts: [f32; COUNTS],
}

impl Crowd<'_> {
    /// The shortlist, nearest mean first. Empty if the voice comes from a model of other dimensions.
    pub fn rank(&self, voice: &Voice) -> Vec<Ranked> {
        self.describe(voice, false)
    }

    /// For a crowd of thinned voices.
    pub fn rank_thinned(&self, voice: &Voice) -> Vec<Ranked> {
        self.describe(&voice.clone().thinned(), true)
    }

    fn describe(&self, voice: &Voice, thinned: bool) -> Vec<Ranked> {
        let users: Vec<u16> = voice.grams.iter().map(|&gram| self.users_of(gram)).collect();
        let known = users.iter().filter(|&&users| users > 0).count() as f32 / users.len().max(1) as f32;
        let shortlist = self.compare(voice, &users);
        let mean_count = |at: usize| shortlist.iter().map(|one| one.counts[at]).sum::<f32>() / shortlist.len() as f32;
        let mean_counts: [f32; COUNTS] = std::array::from_fn(mean_count);

        let everyone = self.people.len() as f32;
        let prior = OVERCAUTION * (everyone.clamp(USUAL_FITTED, MAX_TRIED) / USUAL_FITTED).ln()
            - (everyone / MAX_TRIED).max(1.0).ln();

        let describe = |one: &Compared| {
            let others = || shortlist.iter().filter(|other| !std::ptr::eq(*other, one));
            let standing = |at: usize| standing(one.similarities[at], others().map(|other| other.similarities[at]));
            let standings: [_; SIMILARITIES] = std::array::from_fn(standing);
            let (embeddings, ratios) = standings.split_at(COSINES);
            // Someone who sounds like everyone else here is close to any voice.
            let typicality = others().map(|other| cosine(one.mean, other.mean)).sum::<f32>() / shortlist.len() as f32;
            let context: [f32; CONTEXT] = [
                (voice.bytes.max(1) as f32).ln(),
                (one.person.samples().len() as f32).ln(),
                (self.people.len().min(MAX_FITTED) as f32).ln(),
                1.0 / self.people.len() as f32,
                known,
                one.person.shared,
                f32::from(thinned),
            ];
            let mut features = (embeddings.iter().flat_map(|it| [it.own, it.over_best, it.over_mean]))
                .chain([one.person.cohesion, typicality])
                .chain(ratios.iter().flat_map(|it| [it.own, it.over_best, it.over_mean]))
                .chain(standings.iter().map(|it| it.deviations))
                .chain(one.counts.iter().zip(mean_counts).flat_map(|(count, mean)| [*count, count - mean]))
                .chain(context);
            let features = std::array::from_fn(|_| features.next().expect("FEATURES counts them"));
            Ranked { author: one.person.author(), example: one.example, nearest: one.similarities[1], features, prior }
        };
        shortlist.iter().map(describe).collect()
    }

    /// `users` is how many people use each of the voice's grams.
    fn compare(&self, voice: &Voice, users: &[u16]) -> Vec<Compared<'_>> {
        let weigh = |(&gram, &users): (&u32, &u16)| Weighted::new(gram, users, self.people.len());
        let (grams, mut own): (Vec<Weighted>, _) =
            (voice.grams.iter().zip(users).map(weigh).collect(), Tally::default());
        grams.iter().for_each(|&gram| own.add(gram, 1));
        let compare = |(index, characters, structure): (usize, f32, f32)| {
            let person = &self.people[index];
            let (example, sample) = self.nearest_sample(person, voice);
            let ([whole, opening, covered, habits], counts) = self.shared(person, &grams).overlap(&own, &person.tally);
            let mean = &self.means[index * voice.characters.len()..][..voice.characters.len()];
            let similarities = [characters, sample, structure, whole, opening, covered, habits];
            Compared { person, mean, example, similarities, counts }
        };
        self.nearest(voice).into_iter().map(compare).collect()
    }

    /// The people whose means are nearest, with both cosines.
    fn nearest(&self, voice: &Voice) -> Vec<(usize, f32, f32)> {
        let (everyone, width) = (self.people.len(), voice.characters.len() + voice.structure.len());
        let fits =
            self.means.len() == everyone * width && self.samples.len() == self.places.len() * voice.characters.len();
        if everyone == 0 || !fits {
            return Vec::new();
        }
        let (characters, structures) = self.means.split_at(everyone * voice.characters.len());
        let both = cosines(&voice.characters, characters).zip(cosines(&voice.structure, structures));
        let mut nearest: Vec<_> = both.enumerate().map(|(index, both)| (index, both.0, both.1)).collect();
        let closeness = |&(_, characters, structure): &(usize, f32, f32)| characters + STRUCTURE_WEIGHT * structure;
        let closer = |a: &_, b: &_| closeness(b).total_cmp(&closeness(a));
        nearest.select_nth_unstable_by(SHORTLIST.min(everyone - 1), closer);
        nearest.truncate(SHORTLIST);
        nearest.sort_by(closer);
        nearest
    }

    fn nearest_sample(&self, person: &Person, voice: &Voice) -> (Place, f32) {
        let width = voice.characters.len();
        let to_sample = |at: usize| (self.places[at], cosine(&self.samples[at * width..][..width], &voice.characters));
        person.samples().map(to_sample).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default()
    }

    fn shared(&self, person: &Person, grams: &[Weighted]) -> Tally {
        let mut theirs = self.grams[person.grams()].iter().map(|&gram| split(gram)).peekable();
        let mut shared = Tally::default();
        for &weighted in grams {
            while theirs.next_if(|(other, _)| *other < weighted.gram).is_some() {}
            if let Some((_, count)) = theirs.next_if(|(other, _)| *other == weighted.gram) {
                shared.add_shared(weighted, count);
            }
        }
        shared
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
