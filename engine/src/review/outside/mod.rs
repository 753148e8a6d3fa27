//! The rules that need galleries: `copied-code` and `known-author`.

mod copied;
mod known;

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use self::{copied::Copied, known::Hearing};
use super::{FileReview, Reviewer, Window};
use crate::{
    finding::{Finding, Report, Rule, Source, fingerprint},
    gallery::{Galleries, format},
    history::identity::People,
    memo::Memo,
    syntax::Syntax,
    unit::Unit,
    voice,
};

/// The units of a few dozen open files.
const REMEMBERED: usize = 4_096;

pub(super) struct Outside {
    galleries: Arc<Galleries>,
    /// The `format::alias` of every name and address that commits here.
    insiders: FxHashSet<String>,
    copies: Memo<Option<Arc<Copied>>>,
    hearings: Memo<Arc<Hearing>>,
}

/// What the galleries say of one file.
#[derive(Clone, Default)]
pub(super) struct Found {
    findings: Vec<Finding>,
    /// What a voice reads of the file, if all of it is under review.
    opening: Option<String>,
}

impl Found {
    /// Keeps what was found outside a window, or of the file as a whole.
    pub(super) fn carry_over(&mut self, earlier: &Self, window: &Window) {
        self.opening.clone_from(&earlier.opening);
        self.findings.extend(earlier.findings.iter().filter_map(|finding| {
            let lines = window.shift(finding.start_line, finding.end_line).or(finding.whole_file.then_some(0))?;
            let [start_line, end_line, signature_line] = [finding.start_line, finding.end_line, finding.signature_line]
                .map(|line| line.saturating_add_signed(lines));
            Some(Finding { start_line, end_line, signature_line, ..finding.clone() })
        }));
    }
}

impl Reviewer {
    /// Adds the rules that need galleries. `people` are those who commit here, and so are no outsiders.
    pub fn with_galleries(self, galleries: Arc<Galleries>, people: &People) -> Self {
        let aliases = people.all().iter().filter(|_| !galleries.is_empty()).flat_map(|person| &person.aliases);
        let insiders = aliases.chain(&self.settings.exclude_authors).map(|alias| format::alias(alias)).collect();
        let outside = Outside { galleries, insiders, copies: Memo::new(REMEMBERED), hearings: Memo::new(REMEMBERED) };
        Self { outside: Some(outside), ..self }
    }

    pub fn galleries(&self) -> Option<&Arc<Galleries>> {
        self.outside.as_ref().map(|outside| &outside.galleries)
    }

    fn outside(&self) -> Option<&Outside> {
        self.outside.as_ref().filter(|outside| !outside.galleries.is_empty())
    }

    /// `pieces` gives the units under review before short ones are joined or dropped.
    pub(super) fn look_outside(
        &self,
        file: &mut FileReview,
        syntax: &Syntax,
        pieces: impl FnOnce() -> Vec<Unit>,
    ) -> Result<()> {
        let Some(outside) = self.outside() else { return Ok(()) };
        let pieces = pieces();
        file.outside.findings = outside.copy_findings(file, syntax, &pieces);
        file.outside.opening = file.whole.then(|| voice::opening(voice::file_lines(syntax, &pieces)));
        if !file.units.is_empty() {
            file.outside.findings.extend(self.known_authors(outside, file)?);
        }
        Ok(())
    }

    pub(super) fn conclude_outside(&self, files: &[FileReview], report: &mut Report) {
        let Some(galleries) = self.galleries() else { return };
        galleries.notes().into_iter().for_each(|note| report.note(note));
        let before = report.findings.len();
        report.findings.extend(files.iter().flat_map(|file| file.outside.findings.iter().cloned()));
        if report.findings.len() > before {
            report.findings.sort_by(|a, b| (&a.path, a.start_line).cmp(&(&b.path, b.start_line)));
        }
    }
}

impl Outside {
    fn source(&self, gallery: &str) -> Source {
        let header = self.galleries.header(gallery);
        Source {
            gallery: gallery.to_owned(),
            license: header.and_then(|header| header.license.clone()),
            revision: header.and_then(|header| header.revision.clone()),
            origin: header.map(|header| header.origin.clone()),
            ..Source::default()
        }
    }
}

/// A finding about a whole unit, yet to be worded.
fn finding(rule: Rule, file: &FileReview, unit: &Unit, text: &str, source: Source) -> Finding {
    Finding {
        rule,
        path: file.path.clone(),
        start_line: unit.start_line(),
        end_line: unit.end_line(),
        signature_line: unit.signature_line,
        whole_file: false,
        message: String::new(),
        p_value: None,
        reasons: Vec::new(),
        spans: Vec::new(),
        source: Some(source),
        commit: None,
        fingerprint: fingerprint(rule, text),
    }
}
