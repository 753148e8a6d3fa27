//! Checks `who` and `author-mismatch` against the names on the replayed commits.

use std::{cmp::Reverse, rc::Rc};

use byline_engine::{
    authors::{Era, Resemblance},
    git::Signature,
    history::identity::AuthorId,
    review::{FileReview, Reviewer, UnitReview},
};
use rand::prelude::*;
use rustc_hash::FxHashMap;

use super::{ledger::Ledger, order::Timeline, session::LONG};

pub const ERAS: [(&str, Era); 2] = [("", Era::Now), (", style alone", Era::Any)];

/// A commit's longest units are attributed, so that large commits do not drown the rest.
const UNITS_PER_COMMIT: usize = 3;
const POOLED: usize = 5;

/// Draws of another committer's name, before giving up on finding an established one.
const SWAP_TRIES: usize = 50;

pub struct Authorship<'a> {
    timeline: &'a Timeline,
    /// For each path, the commits that touch it.
    touches: FxHashMap<&'a str, Vec<usize>>,
    /// By name: units waiting to be pooled, with the reviewer from before the first of them.
    waiting: FxHashMap<String, (Rc<Reviewer>, AuthorId, Vec<Resemblance>)>,
    random: StdRng,
}

impl<'a> Authorship<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        let mut touches: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (at, (_, edits)) in timeline.commits.iter().enumerate() {
            edits.iter().for_each(|edit| touches.entry(&edit.path).or_default().push(at));
        }
        Self { timeline, touches, waiting: FxHashMap::default(), random: StdRng::seed_from_u64(0) }
    }

    /// Records the outcomes for the commit at this place, and says whether it gets `author-mismatch`.
    pub fn judge(&mut self, reviewer: &Rc<Reviewer>, at: usize, files: &[FileReview], ledger: &mut Ledger) -> bool {
        let (commit, people) = (&self.timeline.commits[at].0, &reviewer.profile().roster.people);
        if people.is_shared(commit) {
            return false;
        }
        let author = people.identify(&commit.author);
        let mut units: Vec<_> =
            files.iter().flat_map(|file| file.units.iter().map(move |review| (file, review))).collect();
        units.sort_by_key(|(_, review)| Reverse(review.unit.text.len()));
        for (file, review) in
            units.into_iter().take(UNITS_PER_COMMIT).filter(|(_, review)| review.unit.text.len() >= LONG)
        {
            self.attribute(reviewer, at, author, file, review, ledger);
        }
        author.is_some_and(|author| self.mismatch(reviewer, at, author, files, ledger))
    }

    fn attribute(
        &mut self,
        reviewer: &Rc<Reviewer>,
        at: usize,
        author: Option<AuthorId>,
        file: &FileReview,
        review: &UnitReview,
        ledger: &mut Ledger,
    ) {
        let roster = &reviewer.profile().roster;
        let resemblance = |reviewer: &Reviewer| reviewer.resemblances(file, std::slice::from_ref(review));
        let alone = resemblance(reviewer);
        let by_them = |signature: &Signature| roster.people.identify(signature) == author;
        let mut earlier = self.touches[file.path.as_str()].iter().take_while(|&&touch| touch < at);
        let counted = author.filter(|&author| {
            roster.is_established(author) && !earlier.any(|&touch| by_them(&self.timeline.commits[touch].0.author))
        });
        for (suffix, era) in ERAS {
            let best = best(reviewer, &alone, era);
            best.into_iter().for_each(|(named, probability)| {
                ledger.score(format!("who{suffix}"), probability, Some(named) == author)
            });
            counted.into_iter().for_each(|author| {
                ledger.count(format!("who{suffix}"), roster.name(author), best.is_some_and(|best| best.0 == author))
            });
        }
        let Some(author) = counted else { return };
        let name = roster.name(author);
        let (before, author, units) =
            self.waiting.entry(name.into()).or_insert_with(|| (reviewer.clone(), author, Vec::new()));
        units.extend(if Rc::ptr_eq(before, reviewer) { alone } else { resemblance(before) });
        if units.len() >= POOLED {
            for (suffix, era) in ERAS {
                ledger.count(
                    format!("pooled{suffix}"),
                    name,
                    best(before, units, era).is_some_and(|best| best.0 == *author),
                );
            }
            self.waiting.remove(name);
        }
    }

    /// The swapped name is that of another later commit, since a hijacked account is one that is in use.
    fn mismatch(
        &mut self,
        reviewer: &Reviewer,
        at: usize,
        author: AuthorId,
        files: &[FileReview],
        ledger: &mut Ledger,
    ) -> bool {
        let Some((_, contest)) = reviewer.contest(&self.timeline.commits[at].0, files) else { return false };
        let Some(genuine) = reviewer.mismatch(&contest, author) else { return false };
        let id = self.timeline.commits[at].0.id.as_str();
        ledger.count("genuine", id, reviewer.is_mismatch(genuine));
        let later = &self.timeline.commits[self.timeline.stretches[0].1.start..];
        let others = (0..SWAP_TRIES)
            .filter_map(|_| reviewer.profile().roster.people.identify(&later.choose(&mut self.random)?.0.author));
        if let Some(swapped) =
            others.filter(|&other| other != author).find_map(|other| reviewer.mismatch(&contest, other))
        {
            ledger.count("swapped", id, reviewer.is_mismatch(swapped));
            ledger.score("swapped", -genuine.get() as f32, false);
            ledger.score("swapped", -swapped.get() as f32, true);
        }
        reviewer.is_mismatch(genuine)
    }
}

/// The likeliest named candidate.
fn best(reviewer: &Reviewer, units: &[Resemblance], era: Era) -> Option<(AuthorId, f32)> {
    let (contest, probabilities) = reviewer.pool(&units.iter().collect::<Vec<_>>(), era)?;
    contest.authors.into_iter().zip(probabilities).max_by(|a, b| a.1.total_cmp(&b.1))
}
