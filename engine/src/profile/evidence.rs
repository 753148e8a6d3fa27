//! Measures a unit against a repository's style, view by view. The fusion turns the measures into one score.

use std::ops::Range;

use super::{
    bank::{Bank, mean_of_largest},
    counts::{Counts, Public, Tally},
};
use crate::{
    language::Language,
    view::{
        Region, Rows, Vector, Views,
        habits::{Topic, Totals},
        ngrams::{self, Family},
    },
};

/// The n-grams are measured in these groups, since a new local name means less than an unknown function.
const GROUPS: [(Family, Option<Region>); 9] = [
    (Family::Characters, None),
    (Family::Names, Some(Region::Code)),
    (Family::Names, Some(Region::Local)),
    (Family::Names, Some(Region::Prose)),
    (Family::Parts, Some(Region::Code)),
    (Family::Parts, Some(Region::Local)),
    (Family::Parts, Some(Region::Prose)),
    (Family::Phrases, None),
    (Family::Shapes, None),
];
const PER_GROUP: usize = 8;
const PER_EMBEDDING: usize = 4;

/// The newest units stand for the house style. The cap bounds the cost of judging one unit.
const MAX_NEIGHBOURS: usize = 2_500;

/// Where each view's measures lie in `Evidence`.
pub const CONTEXT: Range<usize> = 0..6;
pub const NGRAMS: Range<usize> = CONTEXT.end..CONTEXT.end + GROUPS.len() * PER_GROUP;
pub const CHAR_CNN: Range<usize> = NGRAMS.end..NGRAMS.end + PER_EMBEDDING;
pub const FDR: Range<usize> = CHAR_CNN.end..CHAR_CNN.end + PER_EMBEDDING;
pub const HABITS: Range<usize> = FDR.end..FDR.end + Topic::ALL.len() + 1;
pub const MEASURES: usize = HABITS.end;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Evidence(pub Vec<f32>);

impl Evidence {
    pub fn log_length(&self) -> f32 {
        self.0[0]
    }
}

/// A repository's style in one language, with whatever must not vouch for the unit hidden.
pub struct Style<'a> {
    pub language: Language,
    pub public: &'a Public,
    pub counts: &'a Counts,
    pub left_out: &'a Tally,
    pub bank: &'a Bank,
    pub hidden: Range<usize>,
    /// Of the part of `bank` that is not hidden.
    pub habits: Totals,
}

impl Style<'_> {
    pub fn evidence(&self, text: &str, views: &Views) -> Evidence {
        let regions = views.regions(text);
        let prose = regions.iter().filter(|&&region| region == Region::Prose).count() as f32 / regions.len() as f32;
        let size = self.counts.total(Family::Names, self.left_out) as f32;
        let mut measures = vec![(text.len() as f32).ln(), size.ln_1p(), prose];
        measures.extend(Language::ALL.map(|language| f32::from(language == self.language)));

        let mut groups: [Vec<u32>; GROUPS.len()] = Default::default();
        ngrams::scan(self.language, text, |gram| {
            let fits = |&(family, region): &(Family, Option<Region>)| {
                family == gram.family && region.is_none_or(|r| r == regions[gram.offset])
            };
            groups[GROUPS.iter().position(fits).expect("every n-gram has a group")].push(gram.bucket());
        });
        for ((family, _), mut buckets) in GROUPS.into_iter().zip(groups) {
            buckets.sort_unstable();
            buckets.dedup();
            measures.extend(self.vocabulary(family, &buckets));
        }
        measures.extend(self.nearness(&self.bank.characters, &views.characters));
        measures.extend(self.nearness(&self.bank.structure, &views.structure));

        let mut surprises = [0.0f32; Topic::ALL.len() + 1];
        for contrast in views.habits.against(&self.habits) {
            surprises[contrast.form.choice().topic() as usize] += contrast.surprise();
            surprises[Topic::ALL.len()] = surprises[Topic::ALL.len()].max(contrast.surprise());
        }
        measures.extend(surprises.map(f32::ln_1p));
        Evidence(measures)
    }

    /// The count ratio of one n-gram: how often public code of this repository's size would have it, over how
    /// often this repository does, as a logarithm. It is zero for an n-gram that neither has.
    pub fn ratio(&self, family: Family, bucket: u32) -> (f32, u32, f32) {
        let (count, share) = (self.counts.count(bucket, self.left_out), self.public.share(self.language, bucket));
        let expected = share * self.counts.total(family, self.left_out) as f32;
        (((expected + 0.5) / (count as f32 + 0.5)).ln(), count, share)
    }

    /// The rows of the bank that count as neighbours.
    pub fn neighbours(&self) -> impl Iterator<Item = usize> + use<> {
        (0..self.hidden.start).chain(self.hidden.end..self.bank.size()).take(MAX_NEIGHBOURS)
    }

    fn vocabulary(&self, family: Family, buckets: &[u32]) -> [f32; PER_GROUP] {
        let [mut foreign, mut native, mut most_native, mut absent, mut unknown, mut own] = [0.0f32; 6];
        for &bucket in buckets {
            let (ratio, count, share) = self.ratio(family, bucket);
            foreign += ratio.max(0.0);
            native += (-ratio).max(0.0);
            most_native = most_native.max(-ratio);
            absent += f32::from(count == 0 && share > 0.0);
            unknown += f32::from(count == 0 && share == 0.0);
            own += f32::from(count > 0 && share == 0.0);
        }
        let size = buckets.len() as f32;
        // Square roots, because the first few of each say the most.
        let share = |sum: f32| (sum / (size + 1.0)).sqrt();
        [
            share(foreign),
            share(native),
            share(absent),
            share(unknown),
            share(own),
            native.ln_1p(),
            most_native,
            size.ln_1p(),
        ]
    }

    fn nearness(&self, rows: &Rows, query: &Vector) -> [f32; PER_EMBEDDING] {
        let mut cosines = rows.cosines(query, self.neighbours());
        let mut within = cosines.len();
        [usize::MAX, 100, 10, 1].map(|count| {
            let mean = mean_of_largest(&mut cosines[..within], count);
            within = within.min(count);
            mean
        })
    }
}
