//! Pools a repository's attributed units into the questions that users ask.

use byline_engine::{
    authors::{Contest, Resemblance, Roster, Subjects},
    git::Commit,
    history::identity::AuthorId,
    review::MIN_COMMIT_CHARACTERS,
};
use rustc_hash::FxHashMap;

/// As `who` does for a file.
const POOLED: usize = 5;

/// One unit beside a lineup that has not seen it.
pub struct Query {
    pub resemblance: Resemblance,
    /// Its author and its commit's place in the history. `None` for planted code.
    pub by: Option<(AuthorId, usize)>,
    pub undone: usize,
}

pub struct Attributed {
    pub contest: Contest,
    /// The author's place, if they are a candidate.
    pub right: Option<usize>,
    /// Whether it is a whole commit that adds enough to be judged. Only those have their subject line.
    pub is_commit: bool,
    /// As of then, not thanks to this code.
    pub is_established: bool,
    /// How many of the repository's contests have the same answer.
    pub alike: usize,
}

/// Each commit whole, a few of its units alone, and each author's units from different commits in fives.
pub fn of(queries: &[Query], roster: &Roster, commits: &[Commit]) -> Vec<Attributed> {
    let mut subjects: Option<(usize, Subjects)> = None;
    let mut attributed = |queries: &[&Query], whole: bool| {
        let (by, undone) = (queries[0].by, queries.iter().map(|query| query.undone).max()?);
        let units: Vec<_> = queries.iter().map(|query| &query.resemblance).collect();
        let mut contest = Contest::new(&units, &roster.presences_before(undone))?;
        let is_commit = whole && units.iter().map(|unit| unit.characters).sum::<usize>() >= MIN_COMMIT_CHARACTERS;
        if let Some((_, commit)) = by.filter(|_| is_commit) {
            subjects.take_if(|(made_for, _)| *made_for != undone);
            let (_, earlier) = subjects.get_or_insert_with(|| (undone, roster.subjects_before(undone, commits)));
            contest = contest.with_subject(&commits[commit].subject, earlier);
        }
        let author = by.map(|by| by.0);
        let is_established =
            units[0].candidates.iter().any(|c| Some(c.author) == author && c.units >= Roster::ESTABLISHED_UNITS);
        let right = author.and_then(|author| contest.place(author));
        Some(Attributed { contest, right, is_commit, is_established, alike: 0 })
    };
    let (native, planted): (Vec<&Query>, Vec<&Query>) = queries.iter().partition(|query| query.by.is_some());
    let mut contests: Vec<_> = planted.chunks(1).filter_map(|query| attributed(query, false)).collect();
    let mut by_author: FxHashMap<_, Vec<&Query>> = FxHashMap::default();
    for commit in native.chunk_by(|a, b| a.by == b.by) {
        contests.extend(attributed(commit, true));
        contests.extend(commit[1..].chunks(1).take(2).filter_map(|query| attributed(query, false)));
        let waiting = by_author.entry(commit[0].by.map(|by| by.0)).or_default();
        waiting.extend(commit.iter().take(2));
        if waiting.len() >= POOLED {
            contests.extend(attributed(&std::mem::take(waiting), false));
        }
    }
    let answer = |one: &Attributed| one.right.map(|place| one.contest.authors[place]);
    let mut counts: FxHashMap<_, usize> = FxHashMap::default();
    contests.iter().for_each(|one| *counts.entry(answer(one)).or_default() += 1);
    contests.iter_mut().for_each(|one| one.alike = counts[&answer(one)]);
    contests
}
