//! What byline makes of one version of a document.

use std::sync::Arc;

use anyhow::{Result, bail};
use byline_engine::{
    authors::Era,
    change::{Comparison, Removed},
    finding::{Finding, Report, Rule},
    policy::Policy,
    review::{Coverage, FileReview, Subject, UnitReview},
    scope,
    skip::Skip,
    syntax::Syntax,
    unit::Kind,
};
use tower_lsp_server::ls_types::Uri;

use super::{
    buffer::Buffer,
    options::{Options, Scope, Severity},
    workspace::{Knowledge, Origin, Standing, Workspace},
};

pub struct Analysis {
    pub uri: Uri,
    pub buffer: Arc<Buffer>,
    pub options: Arc<Options>,
    pub workspace: Option<Arc<Workspace>>,
    pub standing: Option<Arc<Standing>>,
    /// An error says why there is none.
    pub judgement: Result<Judgement>,
}

pub struct Judgement {
    pub knowledge: Arc<Knowledge>,
    pub origin: Arc<Origin>,
    /// Every unit, against a profile that leaves this file out.
    pub whole: FileReview,
    /// What has been written since the base. `None` when every unit is covered.
    pub added: Option<FileReview>,
    /// Those to show, in order.
    pub findings: Vec<Finding>,
    /// What could not be judged, and why.
    pub notes: Vec<String>,
}

/// A unit, with the review that its verdict comes from.
#[derive(Clone, Copy)]
pub struct Reviewed<'a> {
    pub file: &'a FileReview,
    pub review: &'a UnitReview,
    pub era: Era,
}

impl Analysis {
    pub fn is_of(&self, buffer: &Arc<Buffer>, options: &Arc<Options>, standing: Option<&Arc<Standing>>) -> bool {
        Arc::ptr_eq(&self.buffer, buffer)
            && Arc::ptr_eq(&self.options, options)
            && self.standing.as_ref().map(Arc::as_ptr) == standing.map(Arc::as_ptr)
    }

    pub fn knowledge(&self) -> Option<&Arc<Knowledge>> {
        self.standing.as_ref()?.knowledge.as_ref()?.as_ref().ok()
    }

    /// Whether the workspace has yet to give its first verdict.
    pub fn is_early(&self) -> bool {
        self.standing.as_ref().is_some_and(|standing| standing.knowledge.is_none())
    }

    pub fn findings(&self) -> &[Finding] {
        self.judgement.as_ref().map_or(&[], |judgement| &judgement.findings)
    }
}

impl Judgement {
    pub fn new(knowledge: Arc<Knowledge>, origin: Arc<Origin>, syntax: &Syntax, options: &Options) -> Result<Self> {
        let (reviewer, base) = (&knowledge.reviewer, origin.base.as_deref());
        if base.is_none_or(scope::generated) && scope::generated(syntax.text()) {
            bail!(Skip::Generated);
        }
        let review = |coverage: Coverage| -> Result<(FileReview, Report)> {
            let review = reviewer.file(Subject { path: &origin.path, syntax, base, coverage })?;
            let report = reviewer.conclude(std::slice::from_ref(&review))?;
            Ok((review, report))
        };
        let (whole, Report { mut findings, notes, .. }) = review(Coverage::Whole)?;
        let mut added = None;
        // With no commit, there is nothing to have changed from.
        if options.scope == Scope::Changed && reviewer.profile().base.is_some() {
            let removed = Removed::of([&Comparison::new(base.unwrap_or_default(), syntax.text())]);
            let (review, report) = review(Coverage::Added(&removed))?;
            findings.retain(|old| is_always_shown(old) && !report.findings.iter().any(|new| repeats(old, new)));
            findings.extend(report.findings);
            added = Some(review);
        }
        findings.retain(|finding| options.severity(finding.rule) != Severity::Off);
        Policy { settings: reviewer.settings(), baseline: &knowledge.inputs.baseline }.retain(&mut findings, syntax);
        findings.sort_by_key(|finding| finding.signature_line);
        Ok(Self { knowledge, origin, whole, added, findings, notes })
    }

    /// The unit that holds a line. Added code is seen as its findings see it.
    pub fn unit_at(&self, line: u32) -> Option<Reviewed<'_>> {
        let added = self.added.as_ref().map(|file| (file, Era::Now));
        added.into_iter().chain([(&self.whole, Era::Any)]).find_map(|(file, era)| {
            let review = file.units.iter().find(|review| review.unit.lines().contains(&line))?;
            Some(Reviewed { file, review, era })
        })
    }

    /// The functions that are long enough to judge.
    pub fn functions(&self) -> impl Iterator<Item = &UnitReview> {
        self.whole.units.iter().filter(|review| review.unit.kind == Kind::Function)
    }

    /// The findings that touch some lines.
    pub fn findings_over(&self, first: u32, last: u32) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| {
            // Otherwise a file that diverges would have a light bulb on every line.
            let own = if finding.whole_file {
                (finding.signature_line, finding.signature_line)
            } else {
                (finding.start_line, finding.end_line)
            };
            own.0 <= last && first <= own.1
        })
    }
}

fn is_always_shown(finding: &Finding) -> bool {
    finding.rule == Rule::CopiedCode || finding.whole_file
}

fn repeats(a: &Finding, b: &Finding) -> bool {
    (a.rule, a.whole_file) == (b.rule, b.whole_file) && a.start_line <= b.end_line && b.start_line <= a.end_line
}
