//! What byline makes of one version of a document.

use std::{slice, sync::Arc};

use anyhow::Result;
use byline_engine::{
    authors::Era,
    change::{Comparison, Removed},
    finding::{Finding, Report, Rule},
    ignore_comment::{self, IgnoreComment},
    policy::Policy,
    review::{Coverage, FileReview, Subject, UnitReview, Window},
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
    pub judgement: Result<Arc<Judgement>>,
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
    /// Those in the text that was parsed.
    comments: Vec<IgnoreComment>,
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

    pub fn with(&self, judgement: Arc<Judgement>) -> Self {
        let (uri, buffer, options) = (self.uri.clone(), Arc::clone(&self.buffer), Arc::clone(&self.options));
        let (workspace, standing) = (self.workspace.clone(), self.standing.clone());
        Self { uri, buffer, options, workspace, standing, judgement: Ok(judgement) }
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
        refuse_generated(&origin, syntax.text())?;
        let review = |coverage: Coverage| reviewer.file(Subject { path: &origin.path, syntax, base, coverage });
        // With no commit, there is nothing to have changed from.
        let added = (options.scope == Scope::Changed && reviewer.profile().base.is_some()).then(|| {
            review(Coverage::Added(&Removed::of([&Comparison::new(base.unwrap_or_default(), syntax.text())])))
        });
        let (whole, added, comments) = (review(Coverage::Whole)?, added.transpose()?, ignore_comment::of(syntax));
        Self { knowledge, origin, whole, added, findings: Vec::new(), notes: Vec::new(), comments }.concluded(options)
    }

    /// After an edit that `window` holds, which gave `text`.
    pub fn revised(&self, window: &Window, text: &str, options: &Options) -> Result<Self> {
        let (knowledge, origin) = (Arc::clone(&self.knowledge), Arc::clone(&self.origin));
        refuse_generated(&origin, text)?;
        let added = self.added.as_ref().map(|added| {
            let comparison = Comparison::new(origin.base.as_deref().unwrap_or_default(), text);
            knowledge.reviewer.revise(added, window, Some(&comparison.fresh_lines(&Removed::of([&comparison]))))
        });
        let (whole, added) = (knowledge.reviewer.revise(&self.whole, window, None)?, added.transpose()?);
        let comments = ignore_comment::of(&window.syntax);
        let blank = Self { knowledge, origin, whole, added, findings: Vec::new(), notes: Vec::new(), comments };
        let mut revised = blank.concluded(options)?;
        revised.findings.retain(|finding| {
            let mut outside = self.comments.iter().filter(|comment| !window.held(comment.line));
            !outside.any(|comment| {
                comment.covers(&Finding { start_line: window.old_line(finding.start_line), ..finding.clone() })
            })
        });
        Ok(revised)
    }

    fn concluded(mut self, options: &Options) -> Result<Self> {
        let reviewer = &self.knowledge.reviewer;
        let Report { mut findings, notes, .. } = reviewer.conclude(slice::from_ref(&self.whole))?;
        if let Some(added) = &self.added {
            let fresh = reviewer.conclude(slice::from_ref(added))?.findings;
            findings.retain(|old| is_always_shown(old) && !fresh.iter().any(|new| repeats(old, new)));
            findings.extend(fresh);
        }
        let policy = Policy { settings: reviewer.settings(), baseline: &self.knowledge.inputs.baseline };
        findings.retain(|finding| {
            options.severity(finding.rule) != Severity::Off && policy.sets_aside(finding, &self.comments).is_none()
        });
        findings.sort_by_key(|finding| finding.signature_line);
        (self.findings, self.notes) = (findings, notes);
        Ok(self)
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
            let own = marked_lines(finding);
            own.0 <= last && first <= own.1
        })
    }
}

/// Adding a notice to a hand-written file does not take it out of review.
fn refuse_generated(origin: &Origin, text: &str) -> Result<(), Skip> {
    if scope::generated(text) && origin.base.as_deref().is_none_or(scope::generated) {
        Err(Skip::Generated)
    } else {
        Ok(())
    }
}

fn is_always_shown(finding: &Finding) -> bool {
    finding.rule == Rule::CopiedCode || finding.whole_file
}

/// A file that diverges because of its added code needs no second finding to say so.
fn repeats(old: &Finding, new: &Finding) -> bool {
    let (first, last) = marked_lines(old);
    old.rule == new.rule && first <= new.end_line && new.start_line <= last
}

/// Just one line for a whole file, which would otherwise have a light bulb on every line.
fn marked_lines(finding: &Finding) -> (u32, u32) {
    if finding.whole_file {
        (finding.signature_line, finding.signature_line)
    } else {
        (finding.start_line, finding.end_line)
    }
}
