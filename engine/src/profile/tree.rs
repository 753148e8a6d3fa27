//! The house style from a snapshot's files: n-gram counts of all, and the views of a sample of their units.

use std::sync::Mutex;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{Builder, Counted, House, Profile, Trial, calibration::Calibration, counts::Counts};
use crate::{
    language::Language,
    scope,
    skip::Skip,
    snapshot::File,
    syntax::Syntax,
    unit::{self, Unit},
    view::{self, Views},
};

/// Enough for some fifteen units beyond the 1% point, and few enough to embed in a second.
const SAMPLE_UNITS: usize = 1_500;

/// In a large repository, so that the sample spans many files.
const UNITS_PER_FILE: usize = 8;

/// Files parsed side by side before the size of the sample is looked at again.
const BATCH: usize = 32;

/// A file's place in `House::files`, its text, and its units in the sample.
type Sampled = (usize, String, Vec<Unit>);

impl Builder<'_> {
    pub(super) fn learn_tree(&self, profile: &mut Profile, earlier: Option<&Profile>) -> Result<()> {
        let admitted: Vec<_> =
            self.files.list().iter().filter_map(|file| Some((self.scope.admits(&file.path).ok()?, file))).collect();
        for language in Language::ALL {
            let files: Vec<&File> = admitted.iter().filter(|(of, _)| *of == language).map(|(_, file)| *file).collect();
            if files.is_empty() {
                continue;
            }
            self.progress.stage(&format!("Reading {language} files"), files.len());
            let earlier = earlier.and_then(|profile| profile.house(language));
            let (counts, known) = earlier.and_then(|house| self.carry_over(house)).unwrap_or_default();
            let (counts, files) = self.count(language, &files, counts, &known, &mut profile.missing)?;
            if !files.is_empty() {
                let (sample, lineup) = Default::default();
                let mut house = House { language, counts, files, sample, held_out: None, lineup, recent: None };
                self.sample(&mut house)?;
                profile.houses.push(house);
            }
        }
        Ok(())
    }

    /// An earlier house's counts without the files that have changed since, and the files that have not.
    /// `None` if an old version can no longer be read.
    fn carry_over(&self, house: &House) -> Option<(Counts, FxHashMap<String, Counted>)> {
        let blobs = self.base?.0.blobs();
        let (mut counts, mut known) = (house.counts.clone(), FxHashMap::default());
        for file in house.files.iter().cloned() {
            if self.files.find(&file.path).is_some_and(|now| now.id == file.id) {
                known.insert(file.path.clone(), Counted { rows: 0..0, ..file });
            } else {
                counts.subtract(house.language, &blobs.text(&file.id?).ok()?.ok()?);
            }
        }
        Some((counts, known))
    }

    fn count(
        &self,
        language: Language,
        files: &[&File],
        counts: Counts,
        known: &FxHashMap<String, Counted>,
        missing: &mut Vec<String>,
    ) -> Result<(Counts, Vec<Counted>)> {
        // A table takes megabytes, so there are only as many as there are threads counting at once.
        let tables = Mutex::new(vec![counts]);
        let lock = || tables.lock().expect("no panic while locked");
        let count = |file: &&File| {
            self.progress.step(1)?;
            if let Some(counted) = known.get(&file.path) {
                return Ok(Ok(counted.clone()));
            }
            Ok(match self.files.read(&file.path)?.unwrap_or(Err(Skip::Excluded)) {
                Ok(text) if scope::generated(&text) => Err(Skip::Generated),
                Ok(text) => {
                    let spare = lock().pop();
                    let mut table = spare.unwrap_or_default();
                    table.add(language, &text);
                    lock().push(table);
                    let (key, lines) =
                        (view::key(language, &text), memchr::memchr_iter(b'\n', text.as_bytes()).count());
                    Ok(Counted { path: file.path.clone(), id: file.id.clone(), key, lines, rows: 0..0 })
                }
                Err(skip) => Err(skip),
            })
        };
        let results: Vec<Result<Counted, Skip>> = files.par_iter().map(count).collect::<Result<_>>()?;
        let lacking = files.iter().zip(&results).filter(|(_, result)| matches!(result, Err(Skip::MissingObject)));
        missing.extend(lacking.map(|(file, _)| file.path.clone()));
        let mut tables = std::mem::take(&mut *lock());
        let mut counts = tables.pop().expect("every table is put back");
        tables.iter().for_each(|table| counts.merge(table));
        Ok((counts, results.into_iter().flatten().collect()))
    }

    fn sample(&self, house: &mut House) -> Result<()> {
        let sampled = self.draw(house)?;
        let units: Vec<&Unit> = sampled.iter().flat_map(|(.., units)| units).collect();
        self.progress.stage(&format!("Learning the {} house style", house.language), units.len());
        let mut views = Views::of_all(self.models, self.index, &units, self.progress)?.into_iter();
        let mut trials = Vec::new();
        for (at, text, units) in &sampled {
            let coded: Vec<_> = units.iter().zip(views.by_ref()).filter(|(_, views)| views.has_code()).collect();
            let start = house.sample.size();
            coded.iter().for_each(|(_, views)| house.sample.push(views));
            house.files[*at].rows = start..house.sample.size();
            trials.push((*at, text, coded));
        }
        let natives = trials.par_iter().flat_map_iter(|(at, text, coded)| {
            let (house, path) = (&*house, house.files[*at].path.as_str());
            let left_out = house.leave_out(path, text);
            let style = house.without(&left_out, &self.models.fusion().public);
            let evidence = |(unit, views): &(&Unit, Views)| {
                let evidence = style.evidence(&unit.text, views);
                (self.observer)(Trial { style: &style, house, path, unit, views, evidence: &evidence, past: None });
                evidence
            };
            coded.iter().map(evidence).collect::<Vec<_>>()
        });
        // One file alone has nothing to be compared with.
        let natives: Vec<_> = if trials.len() > 2 { natives.collect() } else { Vec::new() };
        house.held_out = Calibration::fit(&natives, &self.models.fusion().fitted.detector);
        Ok(())
    }

    /// Files and units are drawn by hash, so that a commit changes little of the sample.
    fn draw(&self, house: &House) -> Result<Vec<Sampled>> {
        let mut order: Vec<usize> = (0..house.files.len()).collect();
        order.sort_by_cached_key(|&at| xxh3_64(house.files[at].path.as_bytes()));
        let per_file = UNITS_PER_FILE.max((SAMPLE_UNITS / order.len()).next_power_of_two());
        let key = |at: usize| format!("{per_file} {:x}", house.files[at].key);
        let read = |&at: &usize| {
            let text = self.files.read(&house.files[at].path)?.and_then(Result::ok).unwrap_or_default();
            let stored = self.index.get("units", &key(at));
            let new = stored.is_none();
            let units = stored.unwrap_or_else(|| {
                let mut units = Syntax::parse(house.language, text.as_str())
                    .map(|syntax| unit::of_file(&syntax))
                    .unwrap_or_default();
                units.sort_by_cached_key(|unit| xxh3_64(unit.text.as_bytes()));
                units.truncate(per_file);
                units
            });
            // A file in the work tree may have been saved again since it was counted.
            let keep = new && view::key(house.language, &text) == house.files[at].key;
            Ok(((at, text, units), keep))
        };
        let (mut sampled, mut total) = (Vec::new(), 0);
        for batch in order.chunks(BATCH) {
            let batch: Vec<(Sampled, bool)> = batch.par_iter().map(read).collect::<Result<_>>()?;
            self.index
                .put("units", batch.iter().filter(|(_, keep)| *keep).map(|((at, _, units), _)| (key(*at), units)));
            for (file, _) in batch.into_iter().filter(|((.., units), _)| !units.is_empty()) {
                total += file.2.len();
                sampled.push(file);
                if total >= SAMPLE_UNITS {
                    return Ok(sampled);
                }
            }
            self.progress.step(0)?;
        }
        Ok(sampled)
    }
}
