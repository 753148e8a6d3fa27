//! Says how code differs from a repository's, in counts that a reader can check, and where.

use std::{ops::Range, sync::Arc};

use anyhow::Result;

use super::{FileReview, Reviewer, UnitReview};
use crate::{
    finding::Span,
    profile::{NOTHING, evidence::Style},
    unit::Unit,
    view::{
        Region,
        habits::{Contrast, Totals},
        ngrams::{self, Family},
    },
};

/// A habit is a reason if it is this many times as common here as there.
const TELLING_RATIO: f32 = 5.0;

/// Below this many chances, "never" says little.
const MIN_CHANCES: u32 = 10;

const MAX_HABITS: usize = 4;
const MAX_NAMES: usize = 4;
const MAX_SPANS: usize = 6;

/// The house's units that a unit is told apart from when finding its spans.
const NEIGHBOURS: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Explanation {
    pub reasons: Vec<String>,
    /// In the unit's text, which holds wherever the unit moves.
    weighed: Vec<Range<usize>>,
}

impl Explanation {
    pub fn spans(&self, unit: &Unit) -> Vec<Span> {
        self.weighed
            .iter()
            .map(|bytes| Span { start: unit.position(bytes.start), end: unit.position(bytes.end) })
            .collect()
    }
}

impl Reviewer {
    /// For any unit, flagged or not.
    pub fn explain(&self, file: &FileReview, review: &UnitReview) -> Result<Arc<Explanation>> {
        self.explanations.get_or(file.key(&review.unit), || {
            let weighed =
                self.tree_style(file).map(|style| self.weighed(&style, review)).transpose()?.unwrap_or_default();
            Ok(Arc::new(Explanation { reasons: self.reasons(file, &[review]), weighed }))
        })
    }

    pub(super) fn reasons(&self, file: &FileReview, units: &[&UnitReview]) -> Vec<String> {
        let Some(style) = self.tree_style(file) else { return Vec::new() };
        let mut reasons = habits(units, &style.habits, "this repository");
        reasons.extend(vocabulary(&style, units));
        reasons
    }

    /// Reasons speak of the tree as it is, whatever the verdict was calibrated on.
    fn tree_style<'a>(&'a self, file: &'a FileReview) -> Option<Style<'a>> {
        Some(
            self.profile
                .house(file.language)?
                .without(file.left_out().unwrap_or(&NOTHING), &self.models.fusion().public),
        )
    }

    /// The words under the char-CNN's best windows that push the unit furthest from its neighbours here.
    fn weighed(&self, style: &Style, review: &UnitReview) -> Result<Vec<Range<usize>>> {
        let (rows, text) = (&style.bank.characters, review.unit.text.as_bytes());
        let mut nearest: Vec<_> =
            rows.cosines(&review.views.characters, style.neighbours()).into_iter().zip(style.neighbours()).collect();
        nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
        nearest.truncate(NEIGHBOURS);
        let mut away = review.views.characters.to_floats();
        for (_, row) in &nearest {
            away.iter_mut()
                .zip(rows.get(*row).to_floats())
                .for_each(|(value, theirs)| *value -= theirs / nearest.len() as f32);
        }
        let mut heat = vec![0.0; text.len()];
        for (window, push) in self.models.salience(&review.unit.text, &away)? {
            let share = push / window.len().max(1) as f32;
            heat.get_mut(window).unwrap_or_default().iter_mut().for_each(|heat| *heat += share);
        }

        let (mut words, mut start) = (Vec::new(), 0);
        for run in text.chunk_by(|a, b| a.is_ascii_whitespace() == b.is_ascii_whitespace()) {
            let bytes = start..start + run.len();
            start = bytes.end;
            let weight = heat[bytes.clone()].iter().sum::<f32>() / (run.len() as f32).sqrt();
            if weight > 0.0 && !run[0].is_ascii_whitespace() {
                words.push((weight, bytes));
            }
        }
        words.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut weighed: Vec<_> = words.into_iter().take(MAX_SPANS).map(|(_, bytes)| bytes).collect();
        weighed.sort_by_key(|bytes| bytes.start);
        Ok(weighed)
    }
}

/// The habits of `units` that are rare in `totals`, which are those of `whom`.
pub(super) fn habits(units: &[&UnitReview], totals: &Totals, whom: &str) -> Vec<String> {
    let habits = units.iter().map(|review| &review.views.habits).collect::<Totals>().habits();
    let telling = |c: &Contrast| {
        c.chances_there >= MIN_CHANCES
            && c.share_here() >= TELLING_RATIO * c.share_there()
            && !c.form.label().is_empty()
    };
    let mut contrasts: Vec<_> = habits.against(totals).filter(telling).collect();
    contrasts.sort_by(|a, b| b.surprise().total_cmp(&a.surprise()));
    let describe = |c: &Contrast| {
        let (there, chances) = (grouped(c.there.into()), grouped(c.chances_there.into()));
        format!("{}: {} here; {whom} has {there} in {chances}", c.form.label(), c.here)
    };
    contrasts.iter().take(MAX_HABITS).map(describe).collect()
}

fn vocabulary(style: &Style, units: &[&UnitReview]) -> Vec<String> {
    let (mut names, mut phrases) = (Vec::new(), Vec::new());
    for UnitReview { unit, views, .. } in units {
        let regions = views.regions(&unit.text);
        ngrams::scan(unit.language, &unit.text, |gram| match (gram.family, regions[gram.offset]) {
            (_, Region::Prose) => {}
            (Family::Names, region) => {
                let length =
                    unit.text.as_bytes()[gram.offset..].iter().take_while(|&&byte| ngrams::is_word_byte(byte)).count();
                names.push((&unit.text[gram.offset..gram.offset + length], region == Region::Local, gram.bucket()));
            }
            (Family::Phrases, _) => phrases.push(gram.bucket()),
            _ => {}
        });
    }
    // Names that it uses without declaring come first, being the ones that tie it to other code.
    names.sort_by_key(|&(name, local, _)| (local, name));
    names.dedup_by_key(|name| name.0);
    phrases.sort_unstable();
    phrases.dedup();

    let is_absent = |bucket| style.counts.count(bucket, style.left_out) == 0;
    let absent: Vec<&str> = names.iter().filter(|name| is_absent(name.2)).map(|name| name.0).collect();
    let mut reasons = Vec::new();
    if !absent.is_empty() {
        let examples = absent.iter().take(MAX_NAMES).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        reasons.push(format!(
            "{} of its {} names are not in the rest of this repository, such as {examples}",
            absent.len(),
            names.len()
        ));
    }
    let unseen = phrases.iter().filter(|&&bucket| is_absent(bucket)).count();
    let (unseen, all) = (grouped(unseen as u64), grouped(phrases.len() as u64));
    reasons.push(format!("{unseen} of its {all} runs of two or three tokens are not in the rest of this repository"));
    reasons
}

/// With commas between the thousands.
pub fn grouped(number: u64) -> String {
    if number < 1_000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1_000), number % 1_000) }
}
