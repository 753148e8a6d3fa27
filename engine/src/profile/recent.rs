//! The calibration of added code, on what recent commits added.

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Builder, House, NOTHING, Past, Trial, calibration::Calibration, counts::Counts, past::Entry, undoing::Undoing,
};
use crate::{
    authors::Roster,
    history::{AddedUnit, Contribution, Delta, History},
};

/// With fewer recent units in a language, held-out files calibrate better.
const MIN_RECENT_UNITS: usize = 150;

/// Commits are undone this many at a time, since code under review is often several commits past its base.
const UNDONE_TOGETHER: usize = 8;

impl Builder<'_> {
    /// Undoes the recent commits in the counts, and measures each one's units against what was there before it.
    pub(super) fn calibrate_on(
        &self,
        recent: &[Contribution],
        house: &House,
        history: &History,
        roster: &Roster,
        entries: &[Entry],
    ) -> Result<Option<Calibration>> {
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
                let Entry { commit, added: AddedUnit { path, unit, .. }, views } = &entries[row];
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
        Ok(Calibration::fit(&natives, &self.models.fusion().fitted.detector)
            .filter(|_| natives.len() >= MIN_RECENT_UNITS))
    }
}
