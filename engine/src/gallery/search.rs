//! Finds the enrolled code that a suspect was copied from.

use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Gallery,
    format::{Commit, Credit, credit_on},
    index::Index,
};
use crate::copy::{Evidence, Print, Suspect};

/// A fingerprint found in more places is an idiom of the gallery, and leads nowhere in particular.
const MAX_PLACES: usize = 400;

/// The most stretches aligned with, and the least that their fingerprints must say: outright, and beside the best's.
const MAX_CANDIDATES: usize = 12;
const MIN_BITS: f32 = 30.0;
const MIN_SHARE_OF_BEST: f32 = 0.4;

/// One file can hold several near twins of a function, and the fingerprints may not tell which is the source.
const STRETCHES_PER_FILE: usize = 4;

/// Room in the source, in symbols, for what the copy left out at either end.
const SLACK: usize = 40;

/// Sources with this much of the best one's evidence match as well as it does.
const AS_GOOD: f32 = 0.9;

/// Another author whose code has this much of the best evidence has the code too.
const RIVAL: f32 = 0.6;

/// Code that this many of a folder's authors have is a template they share, and none of them is its source.
const TEMPLATE_AUTHORS: usize = 8;

/// Enrolled code that a suspect matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub evidence: Evidence,
    pub gallery: String,
    pub path: String,
    pub lines: RangeInclusive<u32>,
    pub author: Option<String>,
    /// The commit that wrote most of the lines.
    pub commit: Option<Commit>,
    pub license: Option<String>,
}

/// A print of the suspect, and the symbol of a file where it is found too.
type Hit = (Print, usize);

/// A print's say in where the suspect's first symbol would lie in a file.
struct Vote {
    shift: i64,
    print: usize,
    bits: f32,
}

/// The best match in one gallery, whether or not it is enough for a finding, then any that are as good.
pub(super) fn matches(gallery: &Gallery, suspect: &Suspect) -> Vec<Match> {
    let index = &gallery.index;
    let align = |(file, hits): (u32, Vec<Hit>)| align(gallery, suspect, file, &hits);
    let mut matches: Vec<Match> = candidates(index, suspect).into_iter().filter_map(align).collect();
    if index.header().revision.is_none() {
        let best = matches.iter().map(|found| found.evidence.bits).fold(0.0, f32::max);
        let rivals = matches.iter().filter(|found| found.evidence.bits >= RIVAL * best);
        match rivals.filter_map(|found| found.author.as_ref()).collect::<FxHashSet<_>>().len() {
            TEMPLATE_AUTHORS.. => matches.clear(),
            // With no dates to go by, any of them may have taken it from another.
            2.. => matches.iter_mut().for_each(|found| found.author = None),
            _ => {}
        }
    }
    keep_best(&mut matches);
    // Two stretches of a file can lead to the same lines.
    let mut seen = FxHashSet::default();
    matches.retain(|found| seen.insert((found.path.clone(), *found.lines.end())));
    matches
}

/// Keeps the matches that are about as good as the best, best first. Of equal ones, the oldest is the likelier source.
pub fn keep_best(matches: &mut Vec<Match>) {
    let age = |found: &Match| found.commit.as_ref().map_or(i64::MAX, |commit| commit.time);
    matches.sort_by(|a, b| b.evidence.bits.total_cmp(&a.evidence.bits).then(age(a).cmp(&age(b))));
    let best = matches.first().map_or(0.0, |found| found.evidence.bits);
    matches.retain(|found| found.evidence.bits >= AS_GOOD * best);
}

/// Stretches of files that share fingerprints with the suspect, most promising first.
fn candidates(index: &Index, suspect: &Suspect) -> Vec<(u32, Vec<Hit>)> {
    let mut by_file: FxHashMap<u32, Vec<Vote>> = FxHashMap::default();
    for (number, print) in suspect.prints.iter().enumerate() {
        let places = index.places(print.hash);
        if (1..=MAX_PLACES).contains(&places.len()) {
            let bits = suspect.bits(print);
            for (file, at) in places.filter_map(|place| index.locate(place)) {
                by_file.entry(file).or_default().push(Vote {
                    shift: at as i64 - i64::from(print.at),
                    print: number,
                    bits,
                });
            }
        }
    }
    // Insertions move the rest of a copy along, though by less than a twin next to it would.
    let tolerance = (suspect.code.symbols.len() / 2) as i64;
    let (mut stretches, mut counts) = (Vec::new(), vec![0; suspect.prints.len()]);
    for (file, mut votes) in by_file {
        votes.sort_by_key(|vote| vote.shift);
        for _ in 0..STRETCHES_PER_FILE {
            let (bits, chosen) = densest(&votes, tolerance, &mut counts);
            if bits < MIN_BITS {
                break;
            }
            stretches.push((bits, file, votes.drain(chosen).collect::<Vec<_>>()));
        }
    }
    stretches.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let least = stretches.first().map_or(0.0, |best| MIN_SHARE_OF_BEST * best.0);
    let hit =
        |vote: Vote| (suspect.prints[vote.print], (vote.shift + i64::from(suspect.prints[vote.print].at)) as usize);
    let promising = stretches.into_iter().take(MAX_CANDIDATES).take_while(|stretch| stretch.0 >= least);
    promising.map(|(_, file, votes)| (file, votes.into_iter().map(hit).collect())).collect()
}

/// The votes for about one shift that say most, with each print counted once. `counts` is zeros before and after.
fn densest(votes: &[Vote], tolerance: i64, counts: &mut [u32]) -> (f32, Range<usize>) {
    let (mut start, mut sum, mut best) = (0, 0.0, (0.0, 0..0));
    for (end, vote) in votes.iter().enumerate() {
        counts[vote.print] += 1;
        sum += if counts[vote.print] == 1 { vote.bits } else { 0.0 };
        while votes[start].shift + tolerance < vote.shift {
            counts[votes[start].print] -= 1;
            sum -= if counts[votes[start].print] == 0 { votes[start].bits } else { 0.0 };
            start += 1;
        }
        if sum > best.0 {
            best = (sum, start..end + 1);
        }
    }
    votes[start..].iter().for_each(|vote| counts[vote.print] = 0);
    best
}

fn align(Gallery { name, index }: &Gallery, suspect: &Suspect, file: u32, hits: &[Hit]) -> Option<Match> {
    let details = index.details(file)?;
    let symbols = details.symbols();
    let evidence = if symbols.is_empty() {
        suspect.align_prints(hits)?
    } else {
        let start = hits.iter().map(|(print, at)| at.saturating_sub(print.at as usize + SLACK)).min()?;
        let end = hits.iter().map(|(print, at)| at + suspect.code.symbols.len() - print.at as usize + SLACK).max()?;
        suspect.align(&symbols, start..end.min(symbols.len()), hits)?
    };
    let lines = details.line(evidence.there.start)..=details.line(evidence.there.end - 1);
    let credits: Vec<&Credit> = lines.clone().filter_map(|line| credit_on(&details.credits, line)).collect();
    let author = commonest(credits.iter().map(|credit| credit.author)).flatten();
    let commit = commonest(credits.iter().filter(|credit| credit.author == author).map(|it| it.commit)).flatten();
    Some(Match {
        evidence,
        gallery: name.clone(),
        path: index.path(file)?.to_owned(),
        lines,
        author: author.and_then(|author| index.author(author)).map(|author| author.name),
        commit: commit.and_then(|commit| index.commit(commit)),
        license: details.license.or_else(|| index.header().license.clone()),
    })
}

fn commonest<T: Ord + Copy>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0])
}
