//! Measures `copied-code` and `known-author` in real repositories, through the code that `byline check` runs.
//!
//! Each repository in turn is the host. The others of its role and language are enrolled, with a contest's authors.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    change::Change,
    finding::{Finding, Rule},
    gallery::{Clash, Enrolment, Galleries, Request, Shelf},
    language::Language,
    model::Models,
    profile::Depth,
    progress::Silent,
    review::Reviewer,
    snapshot::Snapshot,
};
use rayon::prelude::*;

use super::{
    contest::{self, Contest, sources},
    pasting,
};
use crate::{
    corpus::{Record, Split},
    eval::{metrics::share, table::Table},
    replay::order::Timeline,
    repositories::{ListArgs, Listed, Role, each, foreign::Donor},
};

/// Measures the copied-code and known-author rules in real repositories.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// Which repositories to use. With `benchmark`, the contest authors are `test` ones
    #[arg(long, value_enum, default_value = "validation")]
    role: Role,
    /// The folder of corpora
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Where to keep galleries and indexes between runs
    #[arg(long, value_name = "DIR")]
    cache: PathBuf,
    /// How many later commits of each repository to judge, in a row, against the profile from before them
    #[arg(long, default_value_t = 100)]
    commits: usize,
    /// Print each false finding
    #[arg(long)]
    verbose: bool,
}

/// The outcomes of each measure, by language.
#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, BTreeMap<Language, Vec<bool>>>);

impl Tally {
    pub fn count(&mut self, measure: &'static str, language: Language, outcome: bool) {
        self.0.entry(measure).or_default().entry(language).or_default().push(outcome);
    }

    fn table(&self) -> Table {
        let mut table = Table::new("Copies and known authors", &["Measure", "C++", "Java", "Python", "All"]);
        let cell = |outcomes: Vec<bool>| match outcomes.len() {
            0 => String::new(),
            count => format!("{:.2}% of {count}", 100.0 * share(outcomes)),
        };
        for (measure, languages) in &self.0 {
            let each = Language::ALL.map(|language| languages.get(&language).cloned().unwrap_or_default());
            table.push(*measure, each.iter().cloned().chain([each.concat()]).map(cell));
        }
        table
    }
}

pub fn run(args: Args, models: &Arc<Models>) -> Result<()> {
    let (list, shelf, mut tally) = (args.list.read()?, Shelf::at(args.cache.join("enrolled")), Tally::default());
    for language in Language::ALL {
        let hosts: Vec<&Listed> =
            list.iter().filter(|it| it.role == args.role && it.language == Some(language)).collect();
        if hosts.is_empty() {
            continue;
        }
        let split = if args.role == Role::Benchmark { Split::Test } else { Split::Validation };
        let (contest, name) =
            (Contest::draw(&args.data, language, split)?, format!("{}-{split:?}", language.table().id));
        if shelf.existing(&name)?.is_none() {
            contest::enrol(&shelf, &name, contest.enrolled.iter().cloned())?;
        }
        let donors = each(hosts.iter().copied(), |listed| enrol(&shelf, listed).and_then(|()| Donor::of(listed)))?;
        ensure!(donors.len() == hosts.len(), "every {language} repository is needed");

        for (turn, (host, donor)) in hosts.iter().zip(&donors).enumerate() {
            let names = hosts.iter().filter(|other| other.name != host.name).map(|other| other.file_stem());
            let files = names.chain([name.clone()]).map(|name| Ok(shelf.folder().join(format!("{name}.gallery"))));
            let galleries = Galleries::open(Shelf::at(&args.cache), files.collect(), models.clone(), &Silent);
            ensure!(galleries.problems().is_empty(), "{}", galleries.problems().join("\n"));

            let reviewer = natives(&args, host, Arc::new(galleries), models, &mut tally)?;
            pasting::measure(&reviewer, donor, &donor.others(&donors)?, args.verbose, &mut tally)?;
            let [unseen, strangers] = [&contest.unseen, &contest.strangers]
                .map(|all| all.iter().skip(turn).step_by(hosts.len()).collect::<Vec<_>>());
            // AI-SOCO's authors are those that the networks were trained on.
            if language != Language::Cpp {
                authors(&reviewer, &unseen, &strangers, &mut tally)?;
            }
        }
    }
    println!("{}", tally.table());
    Ok(())
}

fn enrol(shelf: &Shelf, listed: &Listed) -> Result<()> {
    let request =
        Request { name: listed.file_stem(), source: listed.folder.display().to_string(), ..Request::default() };
    let tip = listed.open()?.1.to_string();
    if shelf.existing(&request.name)?.is_none_or(|header| header.revision != Some(tip)) {
        shelf.add(Enrolment::read(&request, &Silent)?, Clash::Replace)?;
    }
    Ok(())
}

/// Judges a stretch from the middle of the later commits, and returns the reviewer that did.
fn natives(
    args: &Args,
    host: &Listed,
    galleries: Arc<Galleries>,
    models: &Arc<Models>,
    tally: &mut Tally,
) -> Result<Reviewer> {
    let (project, tip) = host.project(Some(&args.cache), models)?;
    let (language, timeline) = (host.language.context("no language")?, Timeline::new(&project, &tip, args.commits)?);
    let (base, stretch) =
        timeline.stretches.get(timeline.stretches.len().saturating_sub(1) / 2).context("too few commits")?;
    let snapshot = Snapshot::Commit(base.clone());
    let scope = project.scope(&snapshot)?;
    let profile = project.profile(&snapshot, &scope, Depth::History, &Silent)?;
    let reviewer = Reviewer::new(profile.clone(), models.clone(), scope.settings.clone());
    let reviewer = reviewer.with_galleries(galleries, &profile.roster.people);

    let blobs = project.repository().context("not a repository")?.blobs();
    for (commit, edits) in timeline.commits[stretch.clone()].iter().take(args.commits) {
        let change = Change::from_edits(&blobs, edits, &scope)?;
        let mut report = reviewer.change(&change, &Silent)?;
        reviewer.commit(commit, &change, &mut report)?;
        let outside: Vec<&Finding> = report.findings.iter().filter(|finding| finding.source.is_some()).collect();
        for unit in &report.units {
            let on_it = |it: &&Finding| {
                it.path == unit.path && it.start_line <= unit.end_line && it.end_line >= unit.start_line
            };
            tally.count("Native units with either finding", language, outside.iter().any(on_it));
        }
        tally.count("Native commits with either finding", language, !outside.is_empty());
        tally.count("Native commits with any finding", language, !report.findings.is_empty());
        for finding in outside.iter().filter(|_| args.verbose) {
            eprintln!(
                "{} {} {}:{}: {} {:?}",
                host.name,
                commit.id.short(),
                finding.path,
                finding.start_line,
                finding.message,
                finding.reasons
            );
        }
    }
    Ok(reviewer)
}

fn authors(reviewer: &Reviewer, unseen: &[&Record], strangers: &[&Record], tally: &mut Tally) -> Result<()> {
    let check = |records: &[&Record]| -> Result<Vec<_>> {
        records.par_iter().map(|record| contest::check(reviewer, record.language, None, &record.text)).collect()
    };
    let named =
        |findings: &[Finding], rule| sources(findings, rule).filter_map(|it| it.author.clone()).collect::<Vec<_>>();
    for (record, findings) in unseen.iter().zip(check(unseen)?) {
        let (names, copied) = (named(&findings, Rule::KnownAuthor), named(&findings, Rule::CopiedCode));
        tally.count("Enrolled author: named", record.language, names.contains(&record.author));
        tally.count(
            "Enrolled author: named, by either rule",
            record.language,
            names.contains(&record.author) || copied.contains(&record.author),
        );
        tally.count("Enrolled author: another named", record.language, names.iter().any(|name| *name != record.author));
    }
    for (record, findings) in strangers.iter().zip(check(strangers)?) {
        let (names, copied) = (named(&findings, Rule::KnownAuthor), named(&findings, Rule::CopiedCode));
        tally.count("Stranger: someone named", record.language, !names.is_empty());
        tally.count(
            "Stranger: someone named, by either rule",
            record.language,
            !names.is_empty() || !copied.is_empty(),
        );
        tally.count(
            "Stranger: the gallery named",
            record.language,
            sources(&findings, Rule::KnownAuthor).next().is_some(),
        );
    }
    Ok(())
}
