//! A unit's distinct n-grams, and how usual they are in a repository. Finding them is most of the work and
//! depends on no profile, so it can be stored and measured again as the counts change.

use serde::{Deserialize, Serialize};

use super::counts::{Counts, Public, Tally};
use crate::{
    language::Language,
    view::{
        Region, Views,
        ngrams::{self, FAMILIES, Family},
    },
};

/// The n-grams are measured in these groups, since a new local name means less than an unknown function.
/// Names and parts have one for each `Region`.
pub const GROUPS: [Family; 9] = {
    use Family::*;
    [Characters, Names, Names, Names, Parts, Parts, Parts, Phrases, Shapes]
};
pub const PER_GROUP: usize = 8;

/// Ratios multiplied before a logarithm is taken. Each is within 10^±12, so this many cannot overflow.
const FACTORS: usize = 24;

#[derive(Serialize, Deserialize)]
pub struct Wording {
    language: Language,
    length: usize,
    /// The share of the text that is comment or string.
    prose: f32,
    groups: [Group; GROUPS.len()],
    /// Those of the file that is left out.
    left_out_totals: [u64; FAMILIES],
}

#[derive(Serialize, Deserialize)]
struct Group {
    #[serde(with = "crate::index::raw")]
    buckets: Vec<u32>,
    /// The count of each in the file that is left out.
    left_out: Vec<u32>,
}

impl Wording {
    pub fn new(language: Language, text: &str, views: &Views, left_out: &Tally) -> Self {
        let regions = views.regions(text);
        let prose = regions.iter().filter(|&&region| region == Region::Prose).count() as f32 / regions.len() as f32;
        let mut groups = GROUPS.map(|family| Vec::with_capacity(most_grams(family, text)));
        ngrams::scan(
            language,
            text,
            #[inline(always)]
            |gram| {
                let group = match gram.family {
                    Family::Characters => 0,
                    Family::Names => 1 + regions[gram.offset] as usize,
                    Family::Parts => 4 + regions[gram.offset] as usize,
                    Family::Phrases => 7,
                    Family::Shapes => 8,
                };
                groups[group].push(gram.bucket());
            },
        );
        let groups = groups.map(|mut buckets| {
            ngrams::keep_distinct(&mut buckets);
            buckets.shrink_to_fit();
            Group { left_out: buckets.iter().map(|&bucket| left_out.count(bucket)).collect(), buckets }
        });
        Self { language, length: text.len(), prose, groups, left_out_totals: left_out.totals() }
    }

    /// The measures of `evidence::CONTEXT` and `evidence::NGRAMS`.
    pub fn measure(&self, counts: &Counts, public: &Public, measures: &mut Vec<f32>) {
        let total = |family| counts.total(family).saturating_sub(self.left_out_totals[family as usize]) as f32;
        measures.extend([(self.length as f32).ln(), total(Family::Names).ln_1p(), self.prose]);
        measures.extend(Language::ALL.map(|language| f32::from(language == self.language)));
        for (family, group) in GROUPS.into_iter().zip(&self.groups) {
            let shares: Vec<f32> = group.buckets.iter().map(|&bucket| public.share(self.language, bucket)).collect();
            measures.extend(group.measure(counts.get_all(&group.buckets), total(family), &shares));
        }
    }
}

/// Room enough for ordinary code.
fn most_grams(family: Family, text: &str) -> usize {
    match family {
        Family::Characters => 2 * text.len(),
        Family::Names | Family::Parts => text.len() / 8,
        Family::Phrases | Family::Shapes => text.len() * 2 / 3,
    }
}

impl Group {
    /// An n-gram's count ratio is how often public code of this repository's size would have it, over how often this
    /// repository does. The logarithms of those above one add up to `foreign`, and of the others to `native`.
    fn measure(&self, mut counts: Vec<u32>, total: f32, shares: &[f32]) -> [f32; PER_GROUP] {
        counts.iter_mut().zip(&self.left_out).for_each(|(count, &less)| *count = count.saturating_sub(less));
        let (mut foreign, mut native, mut lowest) = (0.0, 0.0, 1.0);
        let pairs = || counts.iter().copied().zip(shares.iter().copied());
        let ratios: Vec<f32> = pairs().map(|(count, share)| (share * total + 0.5) / (count as f32 + 0.5)).collect();
        for ratios in ratios.chunks(FACTORS) {
            let (mut above, mut below) = (1.0, 1.0);
            for ratio in ratios.iter().copied().map(f64::from) {
                above *= ratio.max(1.0);
                below *= ratio.min(1.0);
                lowest = if ratio < lowest { ratio } else { lowest };
            }
            foreign += f64::ln(above);
            native -= f64::ln(below);
        }
        let [mut absent, mut unknown, mut own] = [0u32; 3];
        for (count, share) in pairs() {
            absent += u32::from((count == 0) & (share > 0.0));
            unknown += u32::from((count == 0) & (share == 0.0));
            own += u32::from((count > 0) & (share == 0.0));
        }
        let size = self.buckets.len() as f32;
        // Square roots, because the first few of each say the most.
        let share = |sum: f32| (sum / (size + 1.0)).sqrt();
        [
            share(foreign as f32),
            share(native as f32),
            share(absent as f32),
            share(unknown as f32),
            share(own as f32),
            (native as f32).ln_1p(),
            f64::ln(1.0 / lowest) as f32,
            size.ln_1p(),
        ]
    }
}
