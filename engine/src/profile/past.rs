//! What history adds to a profile: authors, and calibration on recent commits.

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Builder, House, NOTHING, Profile, Trial, build::Past, calibration::Calibration, counts::Counts, evidence::Evidence,
    undoing::Undoing,
};
use crate::{
    authors::{Lineup, Roster, Sample},
    git::{ObjectId, Repository},
    history::{AddedUnit, Budget, Contribution, Delta, Effort, History},
    view::Views,
};

/// The recent commits end at this many units, or at this many changed files, whichever comes first.
const RECENT_UNITS: usize = 1_500;
const RECENT_FILES: usize = 10_000;

/// One large commit must not be most of the calibration.
const RECENT_EFFORT: Effort = Effort::Exact(40);

/// With fewer recent units in a language, held-out files calibrate better.
const MIN_RECENT_UNITS: usize = 150;

/// Commits are undone this many at a time, since code under review is often several commits past its base.
const UNDONE_TOGETHER: usize = 8;

/// Before the recent commits, only authors are learnt.
const OLDER: Budget = Budget { effort: Effort::Quick(10), units_per_author: 100, units: 5_000, min_commits: 3 };

/// A unit of the lineup, while its text is still at hand.
struct Entry<'a> {
    commit: usize,
    added: &'a AddedUnit,
    views: &'a Views,
}

impl Builder<'_> {
    pub(super) fn learn_past(&self, profile: &mut Profile, repository: &Repository, tip: &ObjectId) -> Result<()> {
        let history = History::open(repository, tip, self.files, self.scope, self.index)?;
        self.progress.stage("Reading commits", history.commits.len());
        let (mut units, mut files) = (0, 0);
        let mut contributions = history.recent(RECENT_EFFORT, self.progress, |addition| {
            units += addition.units.len();
            files += addition.deltas.len();
            units >= RECENT_UNITS || files >= RECENT_FILES
        })?;
        let recent = contributions.len();
        contributions.extend(history.by_author(recent, OLDER, self.progress)?);

        let added = || contributions.iter().flat_map(|c| c.addition.units.iter().map(|added| (c.commit, added)));
        let units: Vec<_> = added().map(|(_, added)| &added.unit).collect();
        self.progress.stage("Learning authors", units.len());
        let views = Views::of_all(self.models, self.index, &units, self.progress)?;
        let entries = added().zip(&views).map(|((commit, added), views)| Entry { commit, added, views });
        let entries: Vec<Entry> = entries.filter(|entry| entry.views.has_code()).collect();

        let roster = Roster::new(&history, &contributions, entries.iter().map(|entry| (entry.commit, entry.views)));
        let by_house: Vec<Vec<&Entry>> = profile
            .houses
            .iter()
            .map(|house| entries.iter().filter(|e| e.added.unit.language == house.language).collect())
            .collect();
        for (house, entries) in profile.houses.iter_mut().zip(&by_house) {
            let sample = |entry: &&Entry| Sample::new(&history, entry.commit, entry.added);
            let samples = entries.iter().map(sample).collect();
            house.lineup = Lineup::new(
                house.language,
                samples,
                &entries.iter().map(|e| (e.added.unit.text.as_str(), e.views)).collect::<Vec<_>>(),
            );
            let natives = self.walk_back(house, &history, &roster, &contributions[..recent], entries)?;
            house.recent = Calibration::fit(&natives, &self.models.fusion().fitted.detector)
                .filter(|_| natives.len() >= MIN_RECENT_UNITS);
        }
        profile.missing.extend(contributions.iter().flat_map(|c| c.addition.missing.iter().cloned()));
        (profile.roster, profile.commits, profile.shallow) = (roster, history.commits.len(), history.shallow);
        Ok(())
    }

    /// Undoes the recent commits in the counts, and measures each one's units against what was there before it.
    fn walk_back(
        &self,
        house: &House,
        history: &History,
        roster: &Roster,
        recent: &[Contribution],
        entries: &[&Entry],
    ) -> Result<Vec<Evidence>> {
        let in_house = |delta: &&Delta| delta.language == house.language;
        let (commits, deltas): (Vec<usize>, Vec<Vec<&Delta>>) = recent
            .iter()
            .map(|c| (c.commit, c.addition.deltas.iter().filter(in_house).collect::<Vec<_>>()))
            .filter(|(_, deltas)| !deltas.is_empty())
            .unzip();
        let undoings = self.index.get_or_make("undoing", &deltas, |it| Undoing::key(it), |it| Ok(Undoing::of(it)))?;
        let (mut counts, mut natives, mut start) = (Counts::clone(&house.counts), Vec::new(), 0);
        for (batch, undoings) in commits.chunks(UNDONE_TOGETHER).zip(undoings.chunks(UNDONE_TOGETHER)) {
            let undone = batch[batch.len() - 1] + 1;
            let end = entries.partition_point(|entry| entry.commit < undone);
            // A project's first steps say nothing about what is usual now.
            if entries.len() - end < entries.len() / 4 {
                break;
            }
            undoings.iter().for_each(|undoing| undoing.apply(&mut counts));
            let style = house.style(&self.models.fusion().public, &counts, &NOTHING.tally, &house.lineup.bank, 0..end);
            natives.par_extend((start..end).into_par_iter().map(|row| {
                let Entry { commit, added: AddedUnit { path, unit, .. }, views } = entries[row];
                let past = Some(Past { commit: &history.commits[*commit], roster, row, undone });
                let evidence = style.evidence(&unit.text, views);
                if let Some(observer) = self.observer {
                    observer(Trial { style: &style, house, path, unit, views, evidence: &evidence, past });
                }
                evidence
            }));
            start = end;
            self.progress.step(0)?;
        }
        Ok(natives)
    }
}
