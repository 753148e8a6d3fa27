//! From the engine's report to the review that is shown: what is set aside, the order, and quoted source.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use anyhow::Result;
use byline_engine::{
    finding::{Finding, PValue, Report, Rule},
    git::ObjectId,
    ignore_comment::IgnoreComment,
    policy::Policy,
    project::Project,
    review::Reviewer,
    skip::Skip,
};

use super::output::Output;
use crate::render::{
    excerpt::Listing,
    review::{Entry, Review},
    words::count,
};

/// Saying which copy is older takes a `git log` of its file, and a fork has thousands of copies.
const MAX_DATED: usize = 50;

pub struct Draft {
    /// The commit that the code is from or builds on, by whose history a copy is dated.
    pub tip: Option<ObjectId>,
    pub title: String,
    pub report: Report,
    pub files_read: usize,
    pub skipped: Vec<(String, Skip)>,
    /// The ignore comments that count, by path.
    pub comments: BTreeMap<String, Vec<IgnoreComment>>,
}

impl Draft {
    pub fn new(title: String, report: Report, tip: Option<ObjectId>) -> Self {
        Self { tip, title, report, files_read: 0, skipped: Vec::new(), comments: BTreeMap::new() }
    }

    /// `text_of` gives the file that a finding's lines refer to.
    pub fn finish(
        self,
        project: &Project,
        policy: Policy,
        output: &Output,
        reviewer: &Reviewer,
        text_of: impl Fn(&Finding) -> Result<Option<String>>,
    ) -> Result<Review> {
        let problem = || Some(format!("could not use a gallery: {}", reviewer.galleries()?.problems().first()?));
        let failure = self.failure().or_else(problem);
        let Self { tip, title, mut report, files_read, skipped, comments } = self;
        skipped.iter().for_each(|(path, skip)| report.skip(path, skip));
        for (path, comment) in comments.iter().flat_map(|(path, all)| all.iter().map(move |one| (path, one))) {
            for name in &comment.unknown_rules {
                report.note(format!("{path}:{}: {name:?} is not a rule, so it ignores nothing.", comment.line));
            }
        }

        let (mut entries, mut set_aside) = (Vec::new(), Vec::new());
        let (mut listings, mut dated) = (HashMap::new(), 0);
        for mut finding in std::mem::take(&mut report.findings) {
            if let Some(why) = policy.sets_aside(&finding, comments.get(&finding.path).map_or(&[], Vec::as_slice)) {
                set_aside.push(why);
                continue;
            }
            let key = (finding.path.clone(), finding.commit.clone());
            if !listings.contains_key(&key) {
                listings
                    .insert(key.clone(), text_of(&finding)?.map(|text| Arc::new(Listing::new(&finding.path, text))));
            }
            if let (Some(listing), Some(tip)) = (&listings[&key], &tip)
                && finding.rule == Rule::CopiedCode
                && dated < MAX_DATED
            {
                dated += 1;
                project.date_copy(&mut finding, listing.text(), tip);
            }
            entries.push(Entry {
                severity: policy.settings.severity(finding.rule),
                fails: output.fails_on(finding.rule),
                commit: None,
                listing: listings[&key].clone(),
                source_listing: source_listing(reviewer, &finding),
                finding,
            });
        }
        let p_value = |entry: &Entry| entry.finding.p_value.map_or(0.0, PValue::get);
        entries.sort_by(|a, b| b.severity.cmp(&a.severity).then(p_value(a).total_cmp(&p_value(b))));
        Ok(Review { title, files_read, report, entries, set_aside, failure, ..Review::default() })
    }

    /// A file past a stated limit is an ordinary skip, unless nothing else was read. One that this
    /// machine could not read may hold anything.
    fn failure(&self) -> Option<String> {
        let fails = |skip: &Skip| match skip {
            Skip::MissingObject | Skip::Unreadable(_) => true,
            Skip::Generated | Skip::Vendored | Skip::Excluded | Skip::SymbolicLink => false,
            _ => self.files_read == 0,
        };
        let mut failed = self.skipped.iter().filter(|(_, skip)| fails(skip));
        let (path, skip) = failed.next()?;
        Some(match failed.count() {
            0 => format!("could not check {path}: {skip}"),
            others => format!("could not check {path} ({skip}) and {}", count(others, "other file")),
        })
    }
}

fn source_listing(reviewer: &Reviewer, finding: &Finding) -> Option<Arc<Listing>> {
    let source = finding.source.as_ref()?;
    let path = source.path.as_ref()?;
    Some(Arc::new(Listing::new(path, reviewer.galleries()?.source_text(&source.gallery, path)?)))
}
