//! Pastes enrolled functions into a host's files, and sees whether they are traced.

use anyhow::{Context, Result};
use byline_engine::{
    copy::Code,
    finding::{Rule, Source},
    language::Language,
    review::Reviewer,
    syntax::Syntax,
    unit::{self, Kind, Unit},
};
use rand::prelude::*;

use super::{contest, rules::Tally};
use crate::repositories::foreign::{Disguise, Donor};

/// For each host.
const FUNCTIONS: usize = 150;

/// From the signature on, blank lines left out.
const MIN_LINES: usize = 10;

const DISGUISES: [(&str, Disguise); 2] = [
    ("Pasted function traced: verbatim", Disguise::None),
    ("Pasted function traced: renamed and reformatted", Disguise::Renamed),
];

pub fn measure(reviewer: &Reviewer, host: &Donor, donors: &[&Donor], verbose: bool, tally: &mut Tally) -> Result<()> {
    let (language, mut rng) = (host.language, StdRng::seed_from_u64(0));
    let is_long = |unit: &Unit| {
        let lines =
            unit.numbered_lines().filter(|(line, text)| *line >= unit.signature_line && !text.trim().is_empty());
        unit.kind == Kind::Function && lines.count() >= MIN_LINES
    };
    let files = donors.iter().flat_map(|donor| &donor.files);
    let functions =
        files.flat_map(|(text, units)| units.iter().filter(|unit| is_long(unit)).map(move |unit| (text, unit)));
    for (file, function) in functions.choose_multiple(&mut rng, FUNCTIONS) {
        let (base, _) = host.files.choose(&mut rng).context("the host has no files")?;
        for (measure, disguise) in DISGUISES {
            let Some(text) = host.disguise(&lift(file, function), disguise, rng.random()) else { continue };
            let (before, after) =
                base.split_at(base.rfind('}').filter(|_| language == Language::Java).unwrap_or(base.len()));
            let findings = contest::check(reviewer, language, Some(base), &format!("{before}\n{text}{after}"))?;
            let traced = contest::sources(&findings, Rule::CopiedCode)
                .any(|it| is_source(reviewer, it, file, function).unwrap_or(false));
            tally.count(measure, language, traced);
            if verbose && !traced {
                eprintln!(
                    "{measure}: missed {:?}, found {:?}",
                    function.name,
                    findings
                        .iter()
                        .filter(|it| it.source.is_some())
                        .map(|it| (&it.message, &it.reasons[0]))
                        .collect::<Vec<_>>()
                );
            }
        }
    }
    Ok(())
}

/// A function's own lines, tables and all, without its indent.
fn lift(file: &str, function: &Unit) -> String {
    let indent = function.position(0).column as usize;
    let lines = file.split_inclusive('\n').take(function.end_line() as usize).skip(function.start_line() as usize - 1);
    lines.map(|line| &line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(indent)..]).collect()
}

/// Whether a finding points at the function, or at a twin with the very same tokens, which no one could tell from it.
fn is_source(reviewer: &Reviewer, source: &Source, file: &str, function: &Unit) -> Option<bool> {
    let text = reviewer.galleries()?.source_text(&source.gallery, source.path.as_ref()?)?;
    let (start, end) = (source.start_line?, source.end_line?);
    if text == file && start <= function.end_line() && end >= function.start_line() {
        return Some(true);
    }
    let [here, there] = [file, &text].map(|text| Syntax::parse(function.language, text).ok());
    let symbols = |syntax: &Syntax, unit: &Unit| Code::of(syntax, std::slice::from_ref(unit)).symbols;
    let (wanted, there) = (symbols(&here?, function), there?);
    let found = unit::units_where(&there, |lines| *lines.start() <= end && *lines.end() >= start);
    Some(found.iter().any(|unit| symbols(&there, unit) == wanted))
}
