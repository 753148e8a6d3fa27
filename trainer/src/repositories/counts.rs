//! `byline-trainer counts`: how common each n-gram is in public code.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use byline_engine::{
    fusion::COUNTS_FILE,
    history::{MAX_COMMITS, identity::People},
    language::Language,
    profile::counts::Public,
    snapshot::Files,
    view::ngrams::{self, BUCKETS, FAMILIES},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{ListArgs, Listed, Reserved, Role, draw_files, each};

/// Counts n-grams in the `train` repositories of a list
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    list: ListArgs,
    /// The model folder to write public-counts.bin to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// Every repository has the same say, whatever its size.
const BYTES_PER_REPOSITORY: usize = 2 << 20;

/// One n-gram's share of its family, over the repositories so far.
#[derive(Default)]
struct Shares {
    bucket: u32,
    sum: f32,
    largest: f32,
}

pub fn run(args: Args) -> Result<()> {
    let list = args.list.read()?;
    let reserved = Reserved::of(&list)?;
    let mut levels = Vec::new();
    for language in Language::ALL {
        let listed: Vec<_> =
            list.iter().filter(|listed| listed.role == Role::Train && listed.covers(language)).collect();
        let mut all = FxHashMap::default();
        let used = if listed.is_empty() {
            0
        } else {
            each(listed, |listed| count(listed, language, &reserved, &mut all))?.len()
        };
        // Leaving out the repository that uses an n-gram most drops what is particular to one project.
        let mut shares = vec![0.0; BUCKETS];
        all.values().for_each(|gram: &Shares| shares[gram.bucket as usize] += (gram.sum - gram.largest) / used as f32);
        println!(
            "{language}: {} shared n-grams in {used} repositories",
            all.values().filter(|gram| gram.sum > gram.largest).count()
        );
        levels.extend(shares.into_iter().map(Public::level));
    }
    let path = args.out.join(COUNTS_FILE);
    fs::create_dir_all(&args.out).and_then(|()| fs::write(&path, levels)).with_context(|| path.display().to_string())
}

fn count(listed: &Listed, language: Language, reserved: &Reserved, all: &mut FxHashMap<u64, Shares>) -> Result<()> {
    let (repository, tip) = listed.open()?;
    let commits = repository.log(&[tip.as_str()], MAX_COMMITS)?;
    let theirs = reserved.among(&commits, &People::new(&commits, ""));
    let theirs: Vec<_> =
        commits.iter().zip(theirs).filter(|(_, theirs)| *theirs).map(|(commit, _)| &commit.id).collect();
    // By name, so that a file is still known after it has moved.
    let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let touched: FxHashSet<String> = repository.edits(&theirs)?.iter().flatten().map(|edit| name(&edit.path)).collect();

    let files = Files::of_commit(&repository, &tip)?;
    let (mut counts, mut totals) = (FxHashMap::default(), [0u32; FAMILIES]);
    for (_, text) in draw_files(&files, language, BYTES_PER_REPOSITORY, |path| !touched.contains(&name(path)))? {
        ngrams::scan(language, &text, |gram| {
            let family = gram.family as usize;
            counts.entry(gram.hash ^ family as u64).or_insert((gram.bucket(), family as u8, 0u32)).2 += 1;
            totals[family] += 1;
        });
    }
    for (key, (bucket, family, count)) in counts {
        let (share, gram) = (count as f32 / totals[usize::from(family)] as f32, all.entry(key).or_default());
        *gram = Shares { bucket, sum: gram.sum + share, largest: gram.largest.max(share) };
    }
    Ok(())
}
