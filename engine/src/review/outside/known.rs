//! `known-author`: code that reads more like an enrolled person or project than like this repository.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::{Outside, finding};
use crate::{
    finding::{Finding, PValue, Rule},
    gallery::{self, Likeness, format},
    profile::NOTHING,
    review::{Attribution, Candidate, Example, FileReview, Reviewer, UnitReview, describe},
    view::{self, Vector},
    voice::{self, Voice},
};

/// The probability from which a person is named for a file's code. On validation authors, about 4% of strangers reach
/// it. A unit among others needs more, as each is another chance to be wrong.
const NAMED_FILE: f32 = 0.5;
const NAMED_UNIT: f32 = 0.97;

/// The probability from which a gallery is named, when no person can be.
const KIN: f32 = 0.9;

/// Fewer files say too little about a project to name it.
const KIN_FILES: u32 = 5;

/// At or below this p-value, code is unlike the repository's own. A gallery alone is named only for such code.
const ALIEN: f64 = 0.005;

/// At or below this p-value a person can be named even if some unit here is nearer, and a unit among others is heard.
const UNUSUAL: f64 = 0.05;

/// For `who`: how much less likely an outsider is for code that reads more like the repository than like them.
const NATIVE_DISCOUNT: f32 = 0.05;

const CANDIDATES_SHOWN: usize = 3;
const LEAST_SHOWN: f32 = 0.01;

/// How some code compares with the galleries, and with the repository.
pub struct Hearing {
    /// With only the candidates that reach `LEAST_SHOWN`, as thousands of hearings are remembered.
    likenesses: Vec<Likeness>,
    /// The probability that no one in any gallery is the author.
    nobody: f32,
    /// The char-CNN's cosine with the repository's nearest unit.
    nearest_here: f32,
}

impl Hearing {
    fn new(mut likenesses: Vec<Likeness>, nearest_here: f32) -> Self {
        let anyone: f32 = likenesses.iter().flat_map(|it| &it.candidates).map(|one| one.probability).sum();
        for likeness in &mut likenesses {
            likeness.candidates.retain(|one| one.probability >= LEAST_SHOWN);
            likeness.candidates.shrink_to_fit();
        }
        Self { likenesses, nobody: (1.0 - anyone).max(1e-4), nearest_here }
    }

    fn is_closer(&self, likeness: &Likeness) -> bool {
        likeness.nearest > self.nearest_here
    }
}

impl Reviewer {
    /// Hears a file's units together, then the unusual ones alone. Showing a copy's source says all that a likeness
    /// would, so copies are passed over.
    pub(super) fn known_authors(&self, outside: &Outside, file: &FileReview) -> Result<Vec<Finding>> {
        let is_copy = |review: &UnitReview| {
            let lines = review.unit.end_line() - review.unit.start_line();
            let within = file.outside.findings.iter().filter(|copy| review.unit.lines().contains(&copy.start_line));
            2 * within.map(|copy| copy.end_line - copy.start_line).sum::<u32>() > lines
        };
        let unusual = |review: &&UnitReview| review.p_value.is_none_or(|p| p.get() <= UNUSUAL) && !is_copy(review);
        // Beside native code, a copy alone would make the whole file read like its author.
        if file.units.iter().any(is_copy) && !file.units.iter().any(|review| unusual(&review)) {
            return Ok(Vec::new());
        }
        let together = self.author_finding(outside, file, &file.units, NAMED_FILE)?;
        let is_named = |finding: &Finding| finding.source.as_ref().is_some_and(|source| source.author.is_some());
        if file.units.len() == 1 || together.as_ref().is_some_and(is_named) {
            return Ok(Vec::from_iter(together));
        }
        let alone = |review| self.author_finding(outside, file, std::slice::from_ref(review), NAMED_UNIT).transpose();
        let mut findings: Vec<_> = file.units.par_iter().filter(unusual).filter_map(alone).collect::<Result<_>>()?;
        findings.retain(|finding| together.is_none() || is_named(finding));
        findings.extend(together);
        Ok(findings)
    }

    /// Adds the galleries' people, who share out the chance that the author is none of the repository's.
    pub(in crate::review) fn add_outsiders(
        &self,
        attribution: &mut Attribution,
        file: &FileReview,
        units: &[UnitReview],
    ) {
        let Some(outside) = self.outside().filter(|_| !units.is_empty()) else { return };
        let Ok(hearing) = self.hear(outside, file, units) else { return };
        for (likeness, one) in hearing.likenesses.iter().flat_map(|it| it.candidates.iter().map(move |one| (it, one))) {
            let discount =
                if hearing.is_closer(likeness) || is_under(UNUSUAL, file, units) { 1.0 } else { NATIVE_DISCOUNT };
            let probability = attribution.none_of_these * discount * one.probability / hearing.nobody;
            let person =
                self.profile.roster.people.all().iter().find(|person| {
                    person.aliases.iter().any(|alias| one.author.aliases.contains(&format::alias(alias)))
                });
            match attribution
                .authors
                .iter_mut()
                .find(|here| here.gallery.is_none() && person.is_some_and(|person| person.name == here.name))
            {
                Some(here) => here.probability += probability,
                None if self
                    .settings
                    .exclude_authors
                    .iter()
                    .any(|name| one.author.aliases.contains(&format::alias(name))) => {}
                None => attribution.authors.push(Candidate {
                    name: one.author.name.clone(),
                    gallery: Some(likeness.gallery.clone()),
                    probability,
                    example: Some(Example { path: one.example.0.clone(), line: one.example.1, commit: None }),
                }),
            }
        }
        let total = attribution.none_of_these + attribution.authors.iter().map(|it| it.probability).sum::<f32>();
        attribution.none_of_these /= total;
        attribution.authors.iter_mut().for_each(|candidate| candidate.probability /= total);
        attribution.authors.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    }

    fn hear(&self, outside: &Outside, file: &FileReview, units: &[UnitReview]) -> Result<Arc<Hearing>> {
        let opening = file.outside.opening.clone().filter(|_| units.len() == file.units.len());
        let text = opening.unwrap_or_else(|| voice::joined(units.iter().map(|review| &review.unit)));
        let key = view::key(file.language, &text) ^ file.left_out.as_ref().map_or(0, |(key, _)| *key);
        outside.hearings.get_or(key, || {
            let voice = Voice::of_text(file.language, &text, &self.models)?;
            let embedding = Vector::new(&voice.characters.iter().map(|&part| f32::from(part)).collect::<Vec<_>>());
            let cosines = self.profile.house(file.language).map(|house| {
                let style = house.without(file.left_out().unwrap_or(&NOTHING), &self.models.fusion().public);
                style.bank.characters.cosines(&embedding, style.neighbours())
            });
            let nearest_here = cosines.into_iter().flatten().fold(f32::MIN, f32::max);
            Ok(Arc::new(Hearing::new(outside.galleries.likenesses(file.language, &voice), nearest_here)))
        })
    }

    fn author_finding(
        &self,
        outside: &Outside,
        file: &FileReview,
        units: &[UnitReview],
        named: f32,
    ) -> Result<Option<Finding>> {
        let hearing = self.hear(outside, file, units)?;
        let [unusual, alien] = [UNUSUAL, ALIEN].map(|limit| is_under(limit, file, units));
        let likeliest = |likeness: &Likeness| likeness.candidates.first().map_or(0.0, |one| one.probability);
        let person = hearing.likenesses.iter().find(|it| likeliest(it) >= named && (unusual || hearing.is_closer(it)));
        let has_manner = |it: &Likeness| outside.galleries.header(&it.gallery).is_some_and(|it| it.files >= KIN_FILES);
        let is_kin = |it: &&Likeness| it.kinship >= KIN && alien && hearing.is_closer(it) && has_manner(it);
        let kin = || hearing.likenesses.iter().find(is_kin);
        let Some(likeness) = person.or_else(kin) else { return Ok(None) };
        let is_insider =
            |one: &gallery::Candidate| one.author.aliases.iter().any(|alias| outside.insiders.contains(alias));
        if likeness.candidates.first().is_some_and(is_insider) {
            return Ok(None);
        }

        let (first, last) = (&units[0].unit, &units[units.len() - 1].unit);
        let whole_file = file.whole && units.len() == file.units.len() && units.len() > 1;
        let subject = match units {
            [only] => describe(&only.unit),
            _ if whole_file => "This file".into(),
            _ => "The code added here".into(),
        };
        let mut source = outside.source(&likeness.gallery);
        let whom = match likeness.candidates.first().filter(|_| person.is_some()) {
            Some(one) => {
                (source.author, source.path) = (Some(one.author.name.clone()), Some(one.example.0.clone()));
                (source.start_line, source.end_line) = (Some(one.example.1), Some(one.example.1));
                format!("{} (gallery {})", one.author.name, likeness.gallery)
            }
            None => format!("the gallery {}", likeness.gallery),
        };
        let shown = likeness.candidates.iter().filter(|one| !is_insider(one));
        let ranked = |one: &gallery::Candidate| {
            let (path, line) = &one.example;
            format!("{}: {:.0}%, most like {path}:{line}", one.author.name, (100.0 * one.probability).min(99.0))
        };
        let unnamed = person.is_none().then(|| "No one person stands out enough to be named".to_owned());
        let text: String = units.iter().map(|review| review.unit.text.as_str()).collect();
        Ok(Some(Finding {
            start_line: first.start_line(),
            end_line: last.end_line(),
            whole_file,
            message: format!("{subject} reads more like {whom} than like this repository"),
            reasons: unnamed.into_iter().chain(shown.take(CANDIDATES_SHOWN).map(ranked)).collect(),
            ..finding(Rule::KnownAuthor, file, first, &text, source)
        }))
    }
}

/// Whether the p-value of a unit, or of all of a file's pooled, is at most `limit`.
fn is_under(limit: f64, file: &FileReview, units: &[UnitReview]) -> bool {
    let pooled: Option<PValue> = match units {
        [only] => only.p_value,
        _ => file.pooled().filter(|_| units.len() == file.units.len()),
    };
    pooled.is_some_and(|p| p.get() <= limit)
}
