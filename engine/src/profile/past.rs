//! Which commits a profile learns its authors from.

use anyhow::Result;

use super::{Builder, Depth, Profile};
use crate::{
    authors::{Roster, Sample},
    git::ObjectId,
    history::{AddedUnit, Budget, Contribution, Effort, History},
    view::Views,
};

/// The recent commits end at this many units, or at this many changed files, whichever comes first.
const RECENT_UNITS: usize = 1_500;
const RECENT_FILES: usize = 10_000;

/// One large commit must not be most of the calibration.
const RECENT_EFFORT: Effort = Effort::Exact(40);

/// Before the recent commits, only authors are learnt.
const OLDER: Budget = Budget { effort: Effort::Quick(10), units_per_author: 100, units: 5_000, min_commits: 3 };

/// A unit of the lineup, while its text is still at hand.
pub(super) struct Entry<'a> {
    pub commit: usize,
    pub added: &'a AddedUnit,
    pub views: Views,
}

impl Builder<'_> {
    pub(super) fn learn_past(&self, profile: &mut Profile) -> Result<()> {
        let (Depth::History, Some((repository, tip))) = (profile.depth, self.base) else { return Ok(()) };
        let history = History::open(repository, tip, self.files, self.scope, self.index)?;
        let mut contributions = self.read_recent(&history, history.commits.len())?;
        let recent = contributions.len();
        contributions.extend(history.by_author(recent, OLDER, self.progress)?);
        let entries = self.learn_authors(profile, &history, &contributions)?;
        for (house, entries) in profile.houses.iter_mut().zip(&entries) {
            house.recent = self.calibrate_on(&contributions[..recent], house, &history, &profile.roster, entries)?;
        }
        Ok(())
    }

    /// Adds the commits since `checkpoint` to a profile that has its lineups.
    pub(super) fn learn_since(&self, profile: &mut Profile, checkpoint: Profile) -> Result<()> {
        let (Depth::History, Some((repository, tip)), Some(since)) = (profile.depth, self.base, &checkpoint.base)
        else {
            return Ok(());
        };
        let history = History::since(repository, since, tip, self.files, self.scope, self.index)?;
        profile.written = checkpoint.written;
        self.learn_authors(profile, &history, &self.read_recent(&history, history.newer)?).map(drop)
    }

    fn read_recent(&self, history: &History, count: usize) -> Result<Vec<Contribution>> {
        self.progress.stage("Reading commits", count);
        let (mut units, mut files) = (0, 0);
        history.recent(count, RECENT_EFFORT, self.progress, |addition| {
            units += addition.units.len();
            files += addition.deltas.len();
            units >= RECENT_UNITS || files >= RECENT_FILES
        })
    }

    /// Puts what commits added at the front of the lineups, and gives each house's part of it.
    fn learn_authors<'c>(
        &self,
        profile: &mut Profile,
        history: &History,
        contributions: &'c [Contribution],
    ) -> Result<Vec<Vec<Entry<'c>>>> {
        let added = || contributions.iter().flat_map(|c| c.addition.units.iter().map(|added| (c.commit, added)));
        let units: Vec<_> = added().map(|(_, added)| &added.unit).collect();
        self.progress.stage("Learning authors", units.len());
        let views = Views::of_all(self.models, self.index, &units, self.progress)?;
        let entries = added().zip(views).map(|((commit, added), views)| Entry { commit, added, views });
        let mut entries: Vec<Entry> = entries.filter(|entry| entry.views.has_code()).collect();

        let (places, mut by_house) = (history.places(), Vec::new());
        for house in &mut profile.houses {
            let entries: Vec<Entry> = entries.extract_if(.., |it| it.added.unit.language == house.language).collect();
            let samples = entries.iter().map(|it| Sample::new(&history.commits[it.commit].id, it.added)).collect();
            let units: Vec<_> = entries.iter().map(|it| (it.added.unit.text.as_str(), &it.views)).collect();
            house.lineup = std::mem::take(&mut house.lineup).with_newer(house.language, samples, &units);
            // Older rows too: a later commit can renumber people, or show two names to be one person's.
            for sample in &mut house.lineup.samples {
                sample.author = places.get(&sample.commit).and_then(|&place| history.credits[place]);
            }
            by_house.push(entries);
        }
        for Contribution { commit, addition } in contributions {
            profile.written.extend((addition.lines > 0).then(|| (history.commits[*commit].id.clone(), addition.lines)));
            profile.missing.extend(addition.missing.iter().cloned());
        }

        let place = |commit: &ObjectId| places.get(commit).copied();
        let written: Vec<_> =
            profile.written.iter().filter_map(|(commit, lines)| Some((place(commit)?, *lines))).collect();
        let rows = profile.houses.iter().flat_map(|house| house.lineup.samples.iter().zip(&house.lineup.bank.habits));
        let units = rows.filter_map(|(sample, habits)| Some((place(&sample.commit)?, habits))).collect();
        profile.roster = Roster::new(history, &written, units);
        (profile.commits, profile.shallow) = (history.commits.len(), history.shallow);
        Ok(by_house)
    }
}
