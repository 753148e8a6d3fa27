//! A sample of a tree's units, and their calibration, each scored with its own file left out.

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Builder, House, LeftOut, Trial, calibration::Calibration, evidence::Evidence, wording::Wording};
use crate::{
    progress::Silent,
    syntax::Syntax,
    unit::{self, Unit},
    view::{self, Views},
};

/// Enough for some fifteen units beyond the 1% point, and few enough to embed in a second.
const SAMPLE_UNITS: usize = 1_500;

/// In a large repository, so that the sample spans many files.
const UNITS_PER_FILE: usize = 8;

/// The most files read between writes to the index.
const BATCH: usize = 64;

/// What one file gives the sample. It depends on no other file, so it is stored.
#[derive(Serialize, Deserialize)]
struct Draw {
    /// With those that turned out to hold no code.
    drawn: usize,
    units: Vec<(Unit, Views, Wording)>,
}

impl Builder<'_> {
    pub(super) fn sample(&self, house: &mut House) -> Result<()> {
        // A house whose files are as they were still has its sample.
        if house.held_out.is_some() && !house.borrowed && self.observer.is_none() {
            return Ok(());
        }
        house.files.iter_mut().for_each(|file| file.rows = 0..0);
        (house.sample, house.held_out, house.borrowed) = Default::default();
        self.progress.stage(&format!("Learning the {} house style", house.language), SAMPLE_UNITS);
        let draws = self.draw(house)?;
        for (at, draw) in &draws {
            let start = house.sample.size();
            draw.units.iter().for_each(|(_, views, _)| house.sample.push(views));
            house.files[*at].rows = start..house.sample.size();
        }
        // One file alone has nothing to be compared with.
        if draws.len() > 2 {
            let natives: Vec<_> =
                draws.par_iter().map(|(at, draw)| self.hold_out(house, *at, draw)).collect::<Result<_>>()?;
            house.held_out = Calibration::fit(&natives.concat(), &self.models.fusion().fitted.detector);
        }
        Ok(())
    }

    fn hold_out(&self, house: &House, at: usize, draw: &Draw) -> Result<Vec<Evidence>> {
        let path = house.files[at].path.as_str();
        // A wording has its file's counts with it. Only an observer needs the others, to score more units.
        let left_out = match self.observer {
            Some(_) => house.leave_out(path, &self.text(path)?),
            None => LeftOut { rows: house.files[at].rows.clone(), ..LeftOut::default() },
        };
        let style = house.without(&left_out, &self.models.fusion().public);
        let evidence = |(unit, views, wording): &(Unit, Views, Wording)| {
            let evidence = style.measure(wording, views);
            if let Some(observer) = self.observer {
                observer(Trial { style: &style, house, path, unit, views, evidence: &evidence, past: None });
            }
            evidence
        };
        Ok(draw.units.iter().map(evidence).collect())
    }

    /// Gives each file's place in `House::files` with its draw. Files and units are drawn by hash, so that a commit
    /// changes little of the sample.
    fn draw(&self, house: &House) -> Result<Vec<(usize, Draw)>> {
        let mut order: Vec<usize> = (0..house.files.len()).collect();
        order.sort_by_cached_key(|&at| xxh3_64(house.files[at].path.as_bytes()));
        let per_file = UNITS_PER_FILE.max((SAMPLE_UNITS / order.len()).next_power_of_two());
        let (mut draws, mut total, mut rest) = (Vec::new(), 0, &order[..]);
        while total < SAMPLE_UNITS && !rest.is_empty() {
            // No more files than are sure to be needed.
            let batch;
            (batch, rest) = rest.split_at((SAMPLE_UNITS - total).div_ceil(per_file).min(BATCH).min(rest.len()));
            for (&at, draw) in batch.iter().zip(self.draw_from(house, batch, per_file)?) {
                self.progress.step(draw.drawn.min(SAMPLE_UNITS.saturating_sub(total)))?;
                total += draw.drawn;
                draws.extend((draw.drawn > 0).then_some((at, draw)));
            }
        }
        // A sample takes some 20 MB, and each edit of a file adds a draw. As many again serve for other branches.
        let used = &order[..order.len() - rest.len()];
        self.index.keep(&kind(house), &used.iter().map(|&at| self.key(house, at, per_file)).collect(), used.len());
        Ok(draws)
    }

    fn key(&self, house: &House, at: usize, per_file: usize) -> String {
        format!("{:x} {per_file} {:x}", self.models.hash(), house.files[at].key)
    }

    /// Takes what the index has, and reads only the other files.
    fn draw_from(&self, house: &House, batch: &[usize], per_file: usize) -> Result<Vec<Draw>> {
        let key = |at: usize| self.key(house, at, per_file);
        let stored: Vec<Option<Draw>> = self.index.get_all(&kind(house), batch.iter().map(|&at| key(at)));
        let unread: Vec<usize> =
            batch.iter().zip(&stored).filter(|(_, draw)| draw.is_none()).map(|(&at, _)| at).collect();
        let read = |&at: &usize| {
            self.progress.step(0)?;
            let text = self.text(&house.files[at].path)?;
            let syntax = Syntax::parse(house.language, text.as_str());
            let mut units = syntax.map(|syntax| unit::of_file(&syntax)).unwrap_or_default();
            units.sort_by_cached_key(|unit| xxh3_64(unit.text.as_bytes()));
            units.truncate(per_file);
            Ok((at, text, units))
        };
        let read: Vec<(usize, String, Vec<Unit>)> =
            unread.par_iter().with_max_len(1).map(read).collect::<Result<_>>()?;
        let units: Vec<&Unit> = read.iter().flat_map(|(.., units)| units).collect();
        let mut views = Views::of_all(self.models, self.index, &units, &Silent)?.into_iter();
        let views: Vec<Vec<Views>> =
            read.iter().map(|(.., units)| views.by_ref().take(units.len()).collect()).collect();
        let complete = |((at, text, units), views): (&(usize, String, Vec<Unit>), Vec<Views>)| {
            let tally = house.leave_out(&house.files[*at].path, text).tally;
            let coded = units.iter().zip(views).filter(|(_, views)| views.has_code());
            let worded = coded.map(|(unit, views)| {
                let wording = Wording::new(house.language, &unit.text, &views, &tally);
                (unit.clone(), views, wording)
            });
            Draw { drawn: units.len(), units: worded.collect() }
        };
        let new: Vec<Draw> = read.par_iter().zip(views).map(complete).collect();
        // A file in the work tree may have been saved again since it was counted.
        let sound =
            read.iter().zip(&new).filter(|((at, text, _), _)| view::key(house.language, text) == house.files[*at].key);
        self.index.put(&kind(house), sound.map(|((at, ..), draw)| (key(*at), draw)));
        let mut new = new.into_iter();
        Ok(stored.into_iter().filter_map(|draw| draw.or_else(|| new.next())).collect())
    }

    fn text(&self, path: &str) -> Result<String> {
        Ok(self.files.read(path)?.and_then(Result::ok).unwrap_or_default())
    }
}

/// A language's draws are kept and dropped together.
fn kind(house: &House) -> String {
    format!("{}-draw", house.language.table().id)
}
