//! The n-gram counts of a snapshot's files, from nothing or from those of an earlier snapshot.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use rayon::prelude::*;

use super::{Builder, Counted, Depth, House, Profile, counts::Counts};
use crate::{change::Comparison, git::ObjectId, language::Language, scope, skip::Skip, snapshot::File, view};

/// Fewer files than this are counted sooner than another thread can clear a table.
const FILES_PER_THREAD: usize = 16;

/// What another profile can reuse of one: its houses without their history.
#[derive(Default)]
pub struct Tree {
    houses: [Option<House>; Language::ALL.len()],
    uncounted: Vec<(Language, ObjectId)>,
}

impl Clone for Tree {
    fn clone(&self) -> Self {
        let houses = self.houses.each_ref().map(|house| house.as_ref().map(House::without_history));
        Self { houses, uncounted: self.uncounted.clone() }
    }
}

impl Profile {
    pub fn tree(&self) -> Tree {
        let houses = Language::ALL.map(|language| self.house(language).map(House::without_history));
        Tree { houses, uncounted: self.uncounted.clone() }
    }
}

impl Builder<'_> {
    /// Its houses are yet to be sampled.
    pub(super) fn learn_tree(&self, depth: Depth, earlier: Tree) -> Result<Profile> {
        let mut profile = Profile { base: self.base.map(|(_, id)| id.clone()), depth, ..Profile::default() };
        let admitted: Vec<_> =
            self.files.list().iter().filter_map(|file| Some((self.scope.admits(&file.path).ok()?, file))).collect();
        let Tree { houses, uncounted } = earlier;
        for (language, earlier) in Language::ALL.into_iter().zip(houses) {
            let is_uncounted =
                |file: &&File| content(language, file).is_some_and(|it| uncounted.binary_search(&it).is_ok());
            let files = admitted.iter().filter(|(of, _)| *of == language).map(|(_, file)| *file);
            let (passed_over, files): (Vec<&File>, Vec<&File>) = files.partition(is_uncounted);
            profile.uncounted.extend(passed_over.iter().filter_map(|file| content(language, file)));
            if !files.is_empty() && !matches!(profile.depth, Depth::Language(only) if only != language) {
                let house = self.learn_house(language, files, earlier, &mut profile)?;
                profile.houses.extend(house);
            }
        }
        profile.uncounted.sort();
        Ok(profile)
    }

    fn learn_house(
        &self,
        language: Language,
        mut files: Vec<&File>,
        earlier: Option<House>,
        profile: &mut Profile,
    ) -> Result<Option<House>> {
        let is_same = |(old, new): (&Counted, &&File)| old.id.is_some() && (&old.path, &old.id) == (&new.path, &new.id);
        let is_current =
            |house: &House| house.files.len() == files.len() && house.files.iter().zip(&files).all(is_same);
        if earlier.as_ref().is_some_and(is_current) {
            return Ok(earlier);
        }
        let (counts, mut counted) = earlier.and_then(|house| self.carry_over(house, &files)).unwrap_or_default();
        files.retain(|file| counted.binary_search_by(|known| known.path.cmp(&file.path)).is_err());

        self.progress.stage(&format!("Reading {language} files"), files.len());
        let (counts, results) = self.count(language, &files, counts)?;
        for (file, result) in files.iter().zip(results) {
            match result {
                Ok(file) => counted.push(file),
                Err(Skip::MissingObject) => _ = profile.missing.insert(file.path.clone()),
                // These follow from the content alone.
                Err(Skip::Generated | Skip::NoCode | Skip::Binary | Skip::TooLarge) => {
                    profile.uncounted.extend(content(language, file))
                }
                Err(_) => {}
            }
        }
        if counted.is_empty() {
            return Ok(None);
        }
        counted.sort_by(|a, b| a.path.cmp(&b.path));
        let (counts, (sample, held_out, lineup, recent)) = (Arc::new(counts), Default::default());
        Ok(Some(House { language, counts, files: counted, sample, held_out, borrowed: false, lineup, recent }))
    }

    /// An earlier house's counts and files, with what has since been edited or deleted brought up to date.
    /// `None` if an old version can no longer be read.
    fn carry_over(&self, house: House, files: &[&File]) -> Option<(Counts, Vec<Counted>)> {
        let (blobs, language) = (self.files.blobs()?, house.language);
        let (mut counts, mut counted) = (Arc::unwrap_or_clone(house.counts), Vec::new());
        for old in house.files {
            let file = files.binary_search_by(|file| file.path.cmp(&old.path)).ok().map(|at| files[at]);
            if file.is_some_and(|file| file.id == old.id) {
                counted.push(old);
                continue;
            }
            let before = blobs.text(&old.id?).ok()?.ok()?;
            let after = file.and_then(|file| Some((file, self.countable(language, file).ok()?.ok()?)));
            let comparison = Comparison::new(&before, after.as_ref().map_or("", |(_, text)| text));
            counts.subtract(language, &comparison.removed_text());
            counts.add(language, &comparison.added_text());
            counted.extend(after.map(|(file, text)| Counted::new(language, file, &text)));
        }
        Some((counts, counted))
    }

    /// Adds `files` to `counts`, and says what became of each.
    fn count(
        &self,
        language: Language,
        files: &[&File],
        counts: Counts,
    ) -> Result<(Counts, Vec<Result<Counted, Skip>>)> {
        // A table takes megabytes, so there are only as many as there are threads counting at once.
        let tables = Mutex::new(vec![counts]);
        let lock = || tables.lock().expect("no panic while locked");
        let count = |file: &&File| {
            self.progress.step(1)?;
            Ok(self.countable(language, file)?.map(|text| {
                let spare = lock().pop();
                let mut table = spare.unwrap_or_default();
                table.add(language, &text);
                lock().push(table);
                Counted::new(language, file, &text)
            }))
        };
        let results = files.par_iter().with_min_len(FILES_PER_THREAD).map(count).collect::<Result<_>>()?;
        let mut tables = std::mem::take(&mut *lock());
        let mut counts = tables.pop().expect("every table is put back");
        tables.iter().for_each(|table| counts.merge(table));
        Ok((counts, results))
    }

    fn countable(&self, language: Language, file: &File) -> Result<Result<String, Skip>> {
        let text = self.files.read(&file.path)?.unwrap_or(Err(Skip::Excluded));
        Ok(text.and_then(|text| scope::learnable(language, &text).map(|()| text)))
    }
}

/// The same bytes can be a comment in one language and code in another. `None` in the work tree.
fn content(language: Language, file: &File) -> Option<(Language, ObjectId)> {
    Some((language, file.id.clone()?))
}

impl House {
    fn without_history(&self) -> Self {
        Self {
            language: self.language,
            counts: Arc::clone(&self.counts),
            files: self.files.clone(),
            sample: self.sample.clone(),
            held_out: self.held_out.clone(),
            borrowed: self.borrowed,
            lineup: Default::default(),
            recent: None,
        }
    }
}

impl Counted {
    fn new(language: Language, file: &File, text: &str) -> Self {
        let lines = memchr::memchr_iter(b'\n', text.as_bytes()).count();
        Self { path: file.path.clone(), id: file.id.clone(), key: view::key(language, text), lines, rows: 0..0 }
    }
}
