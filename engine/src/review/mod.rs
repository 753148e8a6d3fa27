//! Text in, findings out. Nothing here does I/O.

mod attribution;
mod commits;
mod conclude;
mod outside;
mod reasons;
mod window;

use std::{convert::Infallible, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub use self::{
    attribution::{Attribution, Candidate, Example, Segment},
    commits::MIN_COMMIT_CHARACTERS,
    conclude::describe,
    reasons::{Explanation, grouped},
    window::Window,
};
use crate::{
    authors::Panel,
    change::{self, Change, Comparison, FileChange, Removed},
    finding::{PValue, Report},
    language::Language,
    memo::Memo,
    model::Models,
    profile::{LeftOut, Profile},
    progress::Progress,
    settings::Settings,
    skip::Skip,
    syntax::Syntax,
    unit::{self, Unit},
    view::{self, Views},
};

/// The units of a few dozen open files.
const UNITS_REMEMBERED: usize = 2_048;
const FILES_REMEMBERED: usize = 4;

/// Less than this, without indentation, is neither a unit nor a copy, so the file is not even parsed.
const MIN_ADDED_BYTES: usize = 60;

type Unparsed = Vec<(String, Skip)>;

/// Judges code against one profile. It remembers recent units, so after an edit only the edited one costs anything.
pub struct Reviewer {
    profile: Arc<Profile>,
    models: Arc<Models>,
    settings: Settings,
    views: Memo<Arc<Views>>,
    p_values: Memo<PValue>,
    left_out: Memo<Arc<LeftOut>>,
    panels: Memo<Arc<Panel>>,
    explanations: Memo<Arc<Explanation>>,
    outside: Option<outside::Outside>,
}

#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub path: &'a str,
    pub syntax: &'a Syntax,
    /// The file as the profile's snapshot has it, if it is there.
    pub base: Option<&'a str>,
    pub coverage: Coverage<'a>,
}

#[derive(Clone, Copy)]
pub enum Coverage<'a> {
    /// What was written since `base`. `Removed` must take in this file's own comparison.
    Added(&'a Removed),
    /// Every unit, against a profile that leaves `base` out.
    Whole,
}

/// Each unit's verdict, before the test over the file or patch that makes findings of some.
#[derive(Clone)]
pub struct FileReview {
    pub path: String,
    pub language: Language,
    /// Those with enough code to judge, in order.
    pub units: Vec<UnitReview>,
    /// Those that are nearly all comment or string.
    pub prose: Vec<Unit>,
    /// Whether `units` are all that the file has.
    pub whole: bool,
    /// The file as it was taken out of the profile, with a hash of that. `None` for added code.
    left_out: Option<(u64, Arc<LeftOut>)>,
    outside: outside::Found,
}

#[derive(Clone)]
pub struct UnitReview {
    pub unit: Unit,
    pub views: Arc<Views>,
    /// `None` where the profile has too little of this language.
    pub p_value: Option<PValue>,
}

impl Reviewer {
    pub fn new(profile: Arc<Profile>, models: Arc<Models>, settings: Settings) -> Self {
        Self {
            profile,
            models,
            settings,
            views: Memo::new(UNITS_REMEMBERED),
            p_values: Memo::new(UNITS_REMEMBERED),
            left_out: Memo::new(FILES_REMEMBERED),
            panels: Memo::new(FILES_REMEMBERED),
            explanations: Memo::new(UNITS_REMEMBERED),
            outside: None,
        }
    }

    pub fn profile(&self) -> &Arc<Profile> {
        &self.profile
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn file(&self, subject: Subject) -> Result<FileReview> {
        let Subject { path, syntax, base, coverage } = subject;
        let base = base.unwrap_or_default();
        if let Coverage::Added(removed) = coverage {
            return self.cover_fresh(path, syntax, base, &Comparison::new(base, syntax.text()).fresh_lines(removed));
        }
        let left_out = self.profile.house(syntax.language()).map(|house| {
            let key = xxh3_64_with_seed(path.as_bytes(), xxh3_64(base.as_bytes()));
            let Ok(left_out) = self.left_out.get_or::<Infallible>(key, || Ok(Arc::new(house.leave_out(path, base))));
            (key, left_out)
        });
        self.cover(FileReview { whole: true, left_out, ..FileReview::empty(path, syntax.language()) }, syntax, None)
    }

    fn cover_fresh(&self, path: &str, syntax: &Syntax, base: &str, fresh: &[bool]) -> Result<FileReview> {
        let whole = base.is_empty() && fresh.iter().filter(|&&fresh| fresh).count() * 2 > fresh.len();
        self.cover(FileReview { whole, ..FileReview::empty(path, syntax.language()) }, syntax, Some(fresh))
    }

    /// Judges the units that hold `fresh` lines, or else all of them.
    fn cover(&self, review: FileReview, syntax: &Syntax, fresh: Option<&[bool]>) -> Result<FileReview> {
        let units = fresh.map_or_else(|| unit::of_file(syntax), |fresh| change::added_units(syntax, fresh));
        let mut review = self.judge(review, units)?;
        let pieces = || fresh.map_or_else(|| unit::units(syntax), |fresh| change::added_pieces(syntax, fresh));
        self.look_outside(&mut review, syntax, pieces)?;
        Ok(review)
    }

    /// Judges units as code added to the profile's base.
    pub fn added(&self, path: &str, language: Language, units: Vec<Unit>) -> Result<FileReview> {
        self.judge(FileReview::empty(path, language), units)
    }

    /// Reviews every file of a change and concludes.
    pub fn change(&self, change: &Change, progress: &dyn Progress) -> Result<Report> {
        let (reviews, skipped) = self.files(change, progress)?;
        let mut report = self.conclude(&reviews)?;
        change.skipped.iter().chain(&skipped).for_each(|(path, skip)| report.skip(path, skip));
        Ok(report)
    }

    /// What a change adds to each of its files, and the files that could not be parsed.
    pub fn files(&self, change: &Change, progress: &dyn Progress) -> Result<(Vec<FileReview>, Unparsed)> {
        let comparisons = change.comparisons();
        let removed = Removed::of(&comparisons);
        let grows = |(_, comparison): &(_, &Comparison)| {
            comparison.added_lines().map(str::len).sum::<usize>() >= MIN_ADDED_BYTES
        };
        let grown: Vec<_> = change.files.iter().zip(&comparisons).filter(grows).collect();
        progress.stage("Checking", grown.len());
        let review = |(file, comparison): (&FileChange, &Comparison)| {
            progress.step(1)?;
            let base = file.old.as_deref().unwrap_or_default();
            Ok(match Syntax::parse(file.language, file.new.as_deref().unwrap_or_default()) {
                Ok(syntax) => Ok(self.cover_fresh(&file.path, &syntax, base, &comparison.fresh_lines(&removed))?),
                Err(skip) => Err((file.path.clone(), skip)),
            })
        };
        let results: Vec<_> = grown.into_par_iter().map(review).collect::<Result<_>>()?;
        let skipped = results.iter().filter_map(|result| result.as_ref().err().cloned()).collect();
        Ok((results.into_iter().flatten().collect(), skipped))
    }

    fn judge(&self, file: FileReview, units: Vec<Unit>) -> Result<FileReview> {
        let fusion = self.models.fusion();
        let standard =
            self.profile.house(file.language).and_then(|house| house.standard(file.left_out(), &fusion.public));
        let judge = |unit: Unit| {
            let key = view::key(unit.language, &unit.text);
            let views = self.views.get_or(key, || Views::of(&self.models, unit.language, &unit.text).map(Arc::new))?;
            let p_value = standard.as_ref().map(|(style, calibration)| {
                let judge = || Ok(calibration.p_value(&style.evidence(&unit.text, &views), &fusion.fitted.detector));
                let Ok(p_value) = self.p_values.get_or::<Infallible>(file.key(&unit), judge);
                p_value
            });
            Ok(UnitReview { unit, views, p_value })
        };
        let reviews: Vec<_> = units.into_par_iter().map(judge).collect::<Result<_>>()?;
        let (units, prose): (_, Vec<_>) = reviews.into_iter().partition(|review| review.views.has_code());
        Ok(FileReview { units, prose: prose.into_iter().map(|review| review.unit).collect(), ..file })
    }
}

impl FileReview {
    fn empty(path: &str, language: Language) -> Self {
        let (units, prose, outside) = Default::default();
        Self { path: path.into(), language, units, prose, whole: false, left_out: None, outside }
    }

    fn left_out(&self) -> Option<&LeftOut> {
        self.left_out.as_ref().map(|(_, left_out)| &**left_out)
    }

    /// Stands for a unit together with what it is judged against.
    fn key(&self, unit: &Unit) -> u64 {
        view::key(unit.language, &unit.text) ^ self.left_out.as_ref().map_or(0, |(key, _)| *key)
    }

    /// The units that have a verdict.
    pub fn judged(&self) -> impl Iterator<Item = (&UnitReview, PValue)> {
        self.units.iter().filter_map(|unit| Some((unit, unit.p_value?)))
    }
}
