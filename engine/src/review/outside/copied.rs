//! `copied-code`: a unit that matches enrolled code, with where that is and whose.

use std::{convert::Infallible, ops::RangeInclusive, sync::Arc};

use rayon::prelude::*;

use super::{Outside, finding};
use crate::{
    copy::{Suspect, Tokens},
    finding::{Finding, Rule, Source},
    gallery::{self, Match},
    review::{FileReview, describe},
    syntax::Syntax,
    unit::Unit,
    view,
};

const OTHERS_SHOWN: usize = 3;

pub struct Copied {
    /// Which of the unit's lines, counted from 0, so that it holds wherever the unit moves.
    lines: RangeInclusive<usize>,
    matches: Vec<Match>,
}

impl Outside {
    pub(super) fn copy_findings(&self, file: &FileReview, syntax: &Syntax, units: &[Unit]) -> Vec<Finding> {
        // After a keystroke, only the edited unit is new.
        let remembered: Vec<_> = units.iter().map(|unit| self.copies.get_or(key(unit), || Err(())).ok()).collect();
        let new = units.iter().zip(&remembered).filter(|(_, remembered)| remembered.is_none());
        let tokens = Tokens::around(syntax, new.map(|(unit, _)| unit));
        let finding = |(unit, remembered): (&Unit, Option<_>)| {
            let copied = remembered.unwrap_or_else(|| self.copied(&tokens, unit))?;
            Some(self.copy_finding(file, unit, &copied))
        };
        units.par_iter().zip(remembered).filter_map(finding).collect()
    }

    fn copied(&self, tokens: &Tokens, unit: &Unit) -> Option<Arc<Copied>> {
        let search = || {
            let suspect = Suspect::new(tokens, unit);
            let matches = self.galleries.copies(&suspect);
            let here = &matches.first()?.evidence.here;
            let index = |symbol: usize| unit.numbered_lines().position(|(line, _)| line == suspect.code.lines[symbol]);
            let whole = *here == (0..suspect.code.symbols.len());
            let lines =
                if whole { 0..=unit.text.lines().count() - 1 } else { index(here.start)?..=index(here.end - 1)? };
            Some(Arc::new(Copied { lines, matches }))
        };
        let Ok(copied) = self.copies.get_or::<Infallible>(key(unit), || Ok(search()));
        copied
    }

    fn copy_finding(&self, file: &FileReview, unit: &Unit, copied: &Copied) -> Finding {
        let (found, others) = (&copied.matches[0], &copied.matches[1..]);
        let lines: Vec<_> = unit.numbered_lines().collect();
        let lines = &lines[copied.lines.clone()];
        let (start_line, end_line) = (lines[0].0, lines[lines.len() - 1].0);
        let source = Source {
            author: found.author.clone(),
            path: Some(found.path.clone()),
            start_line: Some(*found.lines.start()),
            end_line: Some(*found.lines.end()),
            license: found.license.clone(),
            written: found
                .commit
                .as_ref()
                .map(|commit| gallery::Written { commit: commit.id.clone(), time: commit.time }),
            ..self.source(&found.gallery)
        };

        let mut reasons = vec![match found.evidence.renamed {
            Some(0) => format!("{:.0}% of its tokens match in order", 100.0 * found.evidence.share),
            Some(names) => {
                format!("{:.0}% of its tokens match in order, with {names} renamed", 100.0 * found.evidence.share)
            }
            None => "Matched by fingerprints, as this gallery does not hold its source text".into(),
        }];
        let revision = source.revision.as_ref().map(|id| format!(" at {id:.10}")).unwrap_or_default();
        reasons.push(format!("Enrolled from {}{revision}", source.origin.as_deref().unwrap_or_default()));
        reasons.extend(source.written.as_ref().map(|written| format!("Committed there on {written}")));
        let place =
            |it: &Match| format!("{}:{}-{} in the gallery {}", it.path, it.lines.start(), it.lines.end(), it.gallery);
        reasons.extend(others.iter().take(OTHERS_SHOWN).map(|other| format!("Also matches {}", place(other))));

        let by = source.author.as_ref().map(|author| format!("by {author}, ")).unwrap_or_default();
        let license = source.license.as_deref().unwrap_or("unknown");
        let text: String = lines.iter().map(|line| line.1).collect();
        Finding {
            start_line,
            end_line,
            signature_line: unit.signature_line.clamp(start_line, end_line),
            message: format!("{} matches {} ({by}licence {license})", describe(unit), place(found)),
            reasons,
            ..finding(Rule::CopiedCode, file, unit, &text, source)
        }
    }
}

fn key(unit: &Unit) -> u64 {
    view::key(unit.language, &unit.text) ^ unit.kind as u64
}
