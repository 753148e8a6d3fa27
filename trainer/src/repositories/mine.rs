//! `byline-trainer mine`: author-labelled units from git histories, as a corpus.

use std::{fs, io::Write, path::PathBuf};

use anyhow::{Context, Result};
use byline_engine::{
    history::{Budget, Effort, History},
    index::Index,
    progress::Silent,
    snapshot::Files,
};

use super::{ListArgs, Listed, Reserved, Role, each};
use crate::corpus::{Record, Split};

/// Mines author-labelled units from the `train` and `validation` repositories of a list
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// Where to write one corpus file a repository. Those already there are kept, so a stopped run resumes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The most units from one repository
    #[arg(long, default_value_t = 1_100)]
    units: usize,
    /// The most units from one author, newest first
    #[arg(long, default_value_t = 28)]
    units_per_author: usize,
}

/// A few units from each of many commits teach more than many from one.
const EFFORT: Effort = Effort::Quick(5);

/// With fewer commits, an author's units are all about one piece of work.
const MIN_COMMITS: usize = 4;

pub fn run(args: Args) -> Result<()> {
    let list = args.list.read()?;
    let reserved = Reserved::of(&list)?;
    fs::create_dir_all(&args.out).with_context(|| args.out.display().to_string())?;
    let learnt = list.iter().filter(|listed| matches!(listed.role, Role::Train | Role::Validation));
    let mined = each(learnt, |listed| {
        let path = args.out.join(format!("{}.jsonl.zst", listed.file_stem()));
        if path.exists() {
            return Ok(0);
        }
        let records = mine(listed, &reserved, &args)?;
        let mut writer = zstd::Encoder::new(tempfile::NamedTempFile::new_in(&args.out)?, 0)?;
        for record in &records {
            serde_json::to_writer(&mut writer, record)?;
            writer.write_all(b"\n")?;
        }
        writer.finish()?.persist(path)?;
        Ok(records.len())
    })?;
    println!(
        "{} repositories are in {}, with {} new units",
        mined.len(),
        args.out.display(),
        mined.iter().sum::<usize>()
    );
    Ok(())
}

/// Oldest first.
fn mine(listed: &Listed, reserved: &Reserved, args: &Args) -> Result<Vec<Record>> {
    let (repository, tip) = listed.open()?;
    let files = Files::of_commit(&repository, &tip)?;
    let (scope, index) = (files.scope()?, Index::in_memory());
    let mut history = History::open(&repository, &tip, &files, &scope, &index)?;
    let theirs = reserved.among(&history.commits, &history.people);
    history.credits.iter_mut().zip(theirs).filter(|(_, theirs)| *theirs).for_each(|(credit, _)| *credit = None);

    let budget =
        Budget { effort: EFFORT, units_per_author: args.units_per_author, units: args.units, min_commits: MIN_COMMITS };
    let split = if listed.role == Role::Validation { Split::Validation } else { Split::Train };
    let mut records = Vec::new();
    for contribution in history.by_author(0, budget, &Silent)?.into_iter().rev() {
        let author = history.credits[contribution.commit].expect("only credited commits are read");
        for added in contribution.addition.units.into_iter().filter(|added| listed.covers(added.unit.language)) {
            records.push(Record {
                id: format!(
                    "{}:{}:{}",
                    history.commits[contribution.commit].id.short(),
                    added.path,
                    added.unit.start_line()
                ),
                author: format!("{}#{}", listed.name, author.0),
                language: added.unit.language,
                task: added.path,
                group: listed.name.clone(),
                split,
                text: added.unit.text,
            });
        }
    }
    Ok(records)
}
