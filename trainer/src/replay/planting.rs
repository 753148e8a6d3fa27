//! Plants other repositories' code beside each replayed commit.

use anyhow::Result;
use byline_engine::{
    change::{Change, FileChange, Removed},
    finding::Finding,
    language::Language,
    review::{Coverage, FileReview, Subject},
    syntax::Syntax,
    unit::{self, Kind, Unit},
};
use rand::prelude::*;

use super::{
    ledger::Ledger,
    session::{Judge, LONG},
};
use crate::repositories::foreign::{Disguise, Donor};

const DISGUISES: [(&str, Disguise); 3] =
    [("foreign", Disguise::None), ("reformatted", Disguise::Reformatted), ("renamed", Disguise::Renamed)];

/// The share of commits beside which a whole file is planted too.
const WHOLE_FILES: f64 = 0.25;

pub struct Planter<'a> {
    host: &'a Donor,
    donors: Vec<&'a Donor>,
    random: StdRng,
}

impl<'a> Planter<'a> {
    pub fn new(host: &'a Donor, donors: Vec<&'a Donor>) -> Self {
        Self { host, donors, random: StdRng::seed_from_u64(0) }
    }

    pub fn language(&self) -> Language {
        self.host.language
    }

    /// `files` are the reviews of the real `change`.
    pub fn plant(
        &mut self,
        judge: &Judge,
        commit: &str,
        change: &Change,
        files: Vec<FileReview>,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let donor = *self.donors.choose(&mut self.random).expect("a host has donors");
        if let Some(unit) = donor.unit(&mut self.random, |_| true) {
            self.alone(judge, commit, unit, ledger)?;
        }
        if let Some(function) =
            donor.unit(&mut self.random, |unit| unit.kind == Kind::Function && unit.text.len() >= LONG)
        {
            self.within(judge, commit, change, files, function, ledger)?;
        }
        let long =
            donor.files.iter().filter(|(_, units)| units.iter().map(|unit| unit.text.len()).sum::<usize>() >= LONG);
        if let Some((text, _)) = long.choose(&mut self.random).filter(|_| self.random.random_bool(WHOLE_FILES)) {
            let syntax = Syntax::parse(self.language(), text.as_str())?;
            let review = judge.reviewer.file(Subject {
                path: "",
                syntax: &syntax,
                base: None,
                coverage: Coverage::Added(&Removed::default()),
            })?;
            ledger.count("file", commit, !judge.reviewer.conclude(&[review])?.findings.is_empty());
        }
        Ok(())
    }

    fn alone(&mut self, judge: &Judge, commit: &str, unit: &Unit, ledger: &mut Ledger) -> Result<()> {
        for (kind, disguise) in DISGUISES {
            let Some(text) = self.host.disguise(&unit.text, disguise, self.random.random()) else { continue };
            let mut disguised = unit.clone();
            disguised.text = text;
            let review = judge.reviewer.added("", self.language(), vec![disguised])?;
            judge.record(kind, commit, review.units.first(), unit.text.len(), ledger);
        }
        Ok(())
    }

    /// Pastes a function above one of those in a file that the commit changes, and reviews the commit again.
    fn within(
        &mut self,
        judge: &Judge,
        commit: &str,
        change: &Change,
        mut files: Vec<FileReview>,
        function: &Unit,
        ledger: &mut Ledger,
    ) -> Result<()> {
        let language = self.language();
        let changed =
            change.files.iter().filter(|file| file.language == language && file.new.is_some()).choose(&mut self.random);
        let Some(FileChange { path, old, new: Some(text), .. }) = changed else { return Ok(()) };
        let Ok(mut syntax) = Syntax::parse(language, text.as_str()) else { return Ok(()) };
        let Some(below) =
            unit::units(&syntax).into_iter().filter(|unit| unit.kind == Kind::Function).choose(&mut self.random)
        else {
            return Ok(());
        };

        let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
        let at = below.start_line() as usize - 1;
        let indent = &lines[at][..lines[at].len() - lines[at].trim_start_matches([' ', '\t']).len()];
        let indented = |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("{indent}{line}\n") };
        let pasted: String = function.text.lines().chain([""]).map(indented).collect();
        lines.insert(at, &pasted);
        syntax.update(lines.concat())?;

        let removed = Removed::of(&change.comparisons());
        files.retain(|file| file.path != *path);
        files.push(judge.reviewer.file(Subject {
            path,
            syntax: &syntax,
            base: old.as_deref(),
            coverage: Coverage::Added(&removed),
        })?);
        let (first, last) = (below.start_line(), below.start_line() + function.text.lines().count() as u32 - 1);
        let on_it =
            |finding: &Finding| finding.path == *path && finding.start_line <= last && finding.end_line >= first;
        let found = judge.reviewer.conclude(&files)?.findings.iter().any(on_it);
        ledger.count("planted", commit, found);
        ledger.count(if old.is_some() { "planted, existing files" } else { "planted, new files" }, commit, found);
        Ok(())
    }
}
