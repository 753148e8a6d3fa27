//! Walks one repository's later commits, refreshing the profile between stretches.

use std::{
    collections::BTreeMap,
    rc::Rc,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use byline_engine::{
    change::Change,
    finding::{PValue, Rule},
    fusion::Detector,
    git::{Commit, ObjectId},
    language::Language,
    profile::{self, Depth, Tree, Trial, calibration::Calibration},
    progress::Silent,
    project::Project,
    review::{FileReview, Reviewer, UnitReview},
    scope::Scope,
    snapshot::Snapshot,
};

use super::{authors::Authorship, ledger::Ledger, order::Timeline, planting::Planter};

/// The length from which the headline figures count a unit.
pub const LONG: usize = 400;
pub const LENGTHS: [(&str, usize); 4] =
    [("under 400", 0), ("400 to 799", LONG), ("800 to 1,599", 800), ("1,600 or more", 1_600)];

/// The product's reviewer as of one base, and the variant detectors calibrated on the same units.
pub struct Judge<'a> {
    pub reviewer: Rc<Reviewer>,
    project: &'a Project,
    scope: Scope,
    language: Language,
    variants: Vec<(&'a str, &'a Detector, Calibration)>,
}

pub fn is_unusual(p_value: Option<PValue>) -> bool {
    p_value.is_some_and(|p| p.get() <= 0.01)
}

pub fn replay(
    project: &Project,
    timeline: &Timeline,
    stretches: Option<usize>,
    mut planter: Planter,
    variants: &BTreeMap<String, Detector>,
) -> Result<Ledger> {
    let blobs = project.repository().context("not a repository")?.blobs();
    let (mut ledger, mut authorship) = (Ledger::default(), Authorship::new(timeline));
    let (all, mut earlier) = (timeline.stretches.len(), Tree::default());
    let wanted = stretches.unwrap_or(all).min(all);
    for (base, stretch) in (0..wanted).map(|at| &timeline.stretches[(2 * at + 1) * all / (2 * wanted)]) {
        let judge = Judge::new(project, base, earlier, planter.language(), variants)?;
        for at in stretch.clone() {
            let (commit, edits) = &timeline.commits[at];
            let change = Change::from_edits(&blobs, edits, &judge.scope)?;
            let (files, _) = judge.reviewer.files(&change, &Silent)?;
            let mismatch = authorship.judge(&judge.reviewer, at, &files, &mut ledger);
            judge.natives(commit, &change, &files, mismatch, &mut ledger)?;
            planter.plant(&judge, commit.id.as_str(), &change, files, &mut ledger)?;
        }
        earlier = judge.reviewer.profile().tree();
    }
    Ok(ledger)
}

impl<'a> Judge<'a> {
    fn new(
        project: &'a Project,
        base: &ObjectId,
        earlier: Tree,
        language: Language,
        variants: &'a BTreeMap<String, Detector>,
    ) -> Result<Self> {
        let snapshot = Snapshot::Commit(base.clone());
        let files = project.files(&snapshot)?;
        let scope = files.scope()?;
        let natives = Mutex::new([Vec::new(), Vec::new()]);
        let observer = |trial: Trial| {
            if trial.style.language == language {
                natives.lock().expect("no panic while locked")[usize::from(trial.past.is_some())]
                    .push(trial.evidence.clone());
            }
        };
        let repository = project.repository().context("not a repository")?;
        let candidate = profile::candidate(repository, base)?;
        let has_checkpoint = profile::is_checkpoint(repository, &candidate)?;
        let calibrated = Snapshot::Commit(if has_checkpoint { candidate } else { base.clone() });
        let files_then = project.files(&calibrated)?;
        let mut builder = project.builder(&files_then, &calibrated, &scope, &Silent);
        builder.observer = Some(&observer);
        let mut profile = builder.build(Depth::History, earlier)?;
        if has_checkpoint {
            let tree = profile.tree();
            profile = project.builder(&files, &snapshot, &scope, &Silent).advance(profile, tree)?;
        }

        let recent = profile.summary().iter().any(|house| house.language == language && house.calibrated_on_commits);
        let natives = &natives.into_inner().expect("no panic while locked")[usize::from(recent)];
        let variants = variants
            .iter()
            .filter_map(|(name, detector)| Some((name.as_str(), detector, Calibration::fit(natives, detector)?)));
        let reviewer = Rc::new(Reviewer::new(Arc::new(profile), project.models().clone(), scope.settings.clone()));
        Ok(Self { reviewer, project, language, variants: variants.collect(), scope })
    }

    fn natives(
        &self,
        commit: &Commit,
        change: &Change,
        files: &[FileReview],
        mismatch: bool,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let (id, report) = (commit.id.as_str(), self.reviewer.conclude(files)?);
        let found = mismatch || report.findings.iter().any(|finding| finding.rule == Rule::StyleDivergence);
        ledger.count("commit", id, found);
        if !report.units.is_empty() {
            ledger.count("commit with units", id, found);
        }
        for file in files {
            let new = change.files.iter().any(|changed| changed.path == file.path && changed.old.is_none());
            let places = [
                if new { "new files" } else { "existing files" },
                if file.path.to_lowercase().contains("test") { "tests" } else { "not tests" },
            ];
            for (review, p_value) in file.judged() {
                self.record("native", id, Some(review), review.unit.text.len(), ledger);
                places.iter().for_each(|place| ledger.count(format!("native, {place}"), id, is_unusual(Some(p_value))));
            }
            let prose = file.prose.iter().map(|unit| (unit, false));
            for (unit, judged) in file.units.iter().map(|review| (&review.unit, review.p_value.is_some())).chain(prose)
            {
                if unit.text.len() >= LONG {
                    ledger.count("judged", id, judged);
                }
            }
        }
        Ok(())
    }

    /// Counts a unit of some kind in all, by length and for each variant. One that was not judged counts as passed.
    pub fn record(&self, kind: &str, commit: &str, review: Option<&UnitReview>, length: usize, ledger: &mut Ledger) {
        let p_value = review.and_then(|review| review.p_value);
        let (band, _) = LENGTHS.iter().rfind(|(_, from)| length >= *from).expect("the bands start at zero");
        ledger.count(format!("{kind}, {band}"), commit, is_unusual(p_value));
        if kind != "native" && length < LONG {
            return;
        }
        ledger.count(kind, commit, is_unusual(p_value));
        if length >= LONG && matches!(kind, "native" | "foreign") {
            ledger.score("foreign", p_value.map_or(-1.0, |p| -p.get() as f32), kind == "foreign");
        }
        if self.variants.is_empty() || review.is_some_and(|review| review.unit.language != self.language) {
            return;
        }
        let house = self.reviewer.profile().house(self.language);
        let standard = house.and_then(|house| house.standard(None, &self.project.models().fusion().public));
        let evidence =
            standard.zip(review).map(|((style, _), review)| style.evidence(&review.unit.text, &review.views));
        for (name, detector, calibration) in &self.variants {
            let p_value = evidence.as_ref().map(|evidence| calibration.p_value(evidence, detector));
            ledger.count(format!("{kind}, {name}"), commit, is_unusual(p_value));
        }
    }
}
