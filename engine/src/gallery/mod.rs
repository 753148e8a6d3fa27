//! Known outside code: enrolling it, storing it, and searching it for copies and for authors.
//!
//! A gallery's file is the user's data and holds the source (`format`). All that is derived from it, and so depends on
//! a release or a model, is in an `index` that can be thrown away.

mod credit;
mod dating;
mod durable;
mod enrol;
pub mod format;
mod index;
mod license;
mod outline;
mod project;
mod search;
mod shelf;
#[cfg(test)]
mod tests;

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

pub use self::{
    dating::Written,
    enrol::{Authorship, Enrolment, Request},
    search::Match,
    shelf::{Clash, Shelf, check_name},
};
use self::{
    format::{Author, Header},
    index::{Index, Stamp},
};
use crate::{
    copy::Suspect,
    language::Language,
    model::Models,
    progress::Progress,
    voice::{self, Voice, calibration::Calibration, network},
};

/// The galleries in force for one project, open for searching from any thread.
pub struct Galleries {
    models: Arc<Models>,
    open: Vec<Gallery>,
    problems: Vec<String>,
    shelf: Option<Shelf>,
    team: Vec<PathBuf>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
}

struct Gallery {
    name: String,
    index: Index,
}

/// How much some code reads like one gallery and its people.
pub struct Likeness {
    pub gallery: String,
    /// The probability that the code is from this gallery's project or field.
    pub kinship: f32,
    /// The char-CNN's cosine with the nearest sample.
    pub nearest: f32,
    /// Likeliest first.
    pub candidates: Vec<Candidate>,
}

pub struct Candidate {
    pub author: Author,
    /// That this is the author, and not anyone else in any gallery or outside them.
    pub probability: f32,
    /// The path and line of their most similar code.
    pub example: (String, u32),
}

impl Galleries {
    /// The user's galleries, and the exported ones of a `team`. One that cannot be opened becomes one of the
    /// `problems`, and the rest still serve.
    pub fn open(shelf: Shelf, team: Vec<Result<PathBuf>>, models: Arc<Models>, progress: &dyn Progress) -> Self {
        let mut problems = Vec::new();
        let mut note = |error: anyhow::Error| problems.push(format!("{error:#}"));
        let team: Vec<_> = team.into_iter().filter_map(|path| path.map_err(&mut note).ok()).collect();
        let own = shelf.galleries().map_err(&mut note).unwrap_or_default();
        let stamps = stamps(&shelf, &team);

        let mut open: Vec<Gallery> = Vec::new();
        let named = own.into_iter().map(|(name, path)| (Some(name), path));
        for (name, path) in named.chain(team.iter().map(|path| (None, path.clone()))) {
            let Ok(index) = shelf.index(&path, &models, progress).map_err(&mut note) else { continue };
            // Whoever exported the team's gallery still has it.
            if name.is_none() && open.iter().any(|other| other.header().is_same_enrolment(index.header())) {
                continue;
            }
            let mut name = name.unwrap_or_else(|| index.header().name.clone());
            while open.iter().any(|other| other.name == name) {
                name.push_str(" (team)");
            }
            open.push(Gallery { name, index });
        }
        Self { models, open, problems, shelf: Some(shelf), team, stamps }
    }

    fn unavailable(models: Arc<Models>, problem: Option<anyhow::Error>) -> Self {
        let problems = problem.iter().map(|error| format!("{error:#}")).collect();
        Self { models, open: Vec::new(), problems, shelf: None, team: Vec::new(), stamps: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Each gallery's name, which is unique here, and its header.
    pub fn all(&self) -> impl Iterator<Item = (&str, &Header)> {
        self.open.iter().map(|gallery| (gallery.name.as_str(), gallery.header()))
    }

    pub fn header(&self, gallery: &str) -> Option<&Header> {
        self.all().find(|(name, _)| *name == gallery).map(|(_, header)| header)
    }

    /// Why each gallery that should be in force is not.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    /// What was not checked, for a report's summary.
    pub fn notes(&self) -> Vec<String> {
        if self.is_empty() && self.problems.is_empty() {
            return vec!["Copies were not checked, as no gallery is enrolled: see `byline gallery add`.".into()];
        }
        let mute = self.open.iter().filter(|gallery| !gallery.header().has_voices_for(&self.models));
        let note = |gallery: &Gallery| {
            format!(
                "The gallery {} was exported without its text under another model, so it finds copies but no authors. Export it again.",
                gallery.name
            )
        };
        let unopened = self.problems.iter().map(|problem| format!("A gallery was not checked: {problem}."));
        unopened.chain(mute.map(note)).collect()
    }

    /// Whether a gallery has been added, changed or removed since these were opened. It reads no file.
    pub fn is_stale(&self) -> bool {
        self.shelf.as_ref().is_some_and(|shelf| stamps(shelf, &self.team) != self.stamps)
    }

    pub fn source_text(&self, gallery: &str, path: &str) -> Option<String> {
        self.open.iter().find(|open| open.name == gallery)?.index.text(path)
    }

    /// What the suspect was copied from: the best match, then any that are about as good. Empty if it is no copy.
    pub fn copies(&self, suspect: &Suspect) -> Vec<Match> {
        let symbols = self.open.iter().map(|gallery| gallery.index.symbols()).sum();
        let mut matches: Vec<_> = self.open.iter().flat_map(|gallery| search::matches(gallery, suspect)).collect();
        matches.retain(|found| suspect.is_copy(&found.evidence, symbols));
        search::keep_best(&mut matches);
        matches
    }

    /// One for each gallery that has samples in the language.
    pub fn likenesses(&self, language: Language, voice: &Voice) -> Vec<Likeness> {
        let networks = Calibration::shipped().networks(&self.models);
        let rankings = self.open.iter().map(|gallery| (gallery, gallery.rank(language, voice)));
        let rankings: Vec<_> = rankings.filter(|(_, ranked)| !ranked.is_empty()).collect();
        // The galleries share one chance of holding the author, so adding more does not add false alarms. Each gets a
        // part of it by how much the code is its kind.
        let kin: Vec<f32> = rankings.iter().map(|(_, ranked)| networks.kinship.log_odds(&ranked[0].features)).collect();
        let total: f32 = kin.iter().map(|&kin| network::probability(kin)).sum::<f32>().max(f32::MIN_POSITIVE);
        let mut log_odds = Vec::new();
        for ((_, ranked), &kin) in rankings.iter().zip(&kin) {
            let part = (network::probability(kin) / total).ln();
            log_odds.extend(ranked.iter().map(|one| networks.person.log_odds(&one.features) + one.prior + part));
        }
        let (mut probabilities, kinships) = (network::shares(&log_odds).into_iter(), network::shares(&kin));

        let mut likenesses = Vec::new();
        for ((gallery, ranked), kinship) in rankings.into_iter().zip(kinships) {
            let candidate = |(one, probability): (&voice::Ranked, f32)| {
                let example = (gallery.index.path(one.example.file)?.to_owned(), one.example.line);
                Some(Candidate { author: gallery.index.author(one.author?)?, probability, example })
            };
            let mut candidates: Vec<_> = ranked.iter().zip(&mut probabilities).filter_map(candidate).collect();
            candidates.sort_by(|a, b| b.probability.total_cmp(&a.probability));
            let nearest = ranked.iter().map(|one| one.nearest).fold(f32::MIN, f32::max);
            likenesses.push(Likeness { gallery: gallery.name.clone(), kinship, nearest, candidates });
        }
        likenesses
    }
}

impl Gallery {
    fn header(&self) -> &Header {
        self.index.header()
    }

    fn rank(&self, language: Language, voice: &Voice) -> Vec<voice::Ranked> {
        let crowd = self.index.crowd(language);
        if self.header().outlines.is_some() { crowd.rank_thinned(voice) } else { crowd.rank(voice) }
    }
}

impl Header {
    fn has_voices_for(&self, models: &Models) -> bool {
        self.outlines.as_ref().is_none_or(|makers| makers.voices == voice::maker(models))
    }

    fn is_same_enrolment(&self, other: &Self) -> bool {
        (&self.origin, &self.revision, self.enrolled, self.files, self.authors)
            == (&other.origin, &other.revision, other.enrolled, other.files, other.authors)
    }
}

fn stamps(shelf: &Shelf, team: &[PathBuf]) -> Vec<(PathBuf, Option<Stamp>)> {
    let own = shelf.galleries().unwrap_or_default().into_iter().map(|(_, path)| path);
    own.chain(team.iter().cloned()).map(|path| (path.clone(), Stamp::of(&path))).collect()
}
