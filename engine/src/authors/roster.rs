//! The people behind a repository, with how much is known of each.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::{
    activity::{Activity, Presence},
    resemblance::MIN_UNITS,
    subjects::Subjects,
};
use crate::{
    git::Commit,
    history::{
        History,
        identity::{AuthorId, People},
    },
    view::habits::{Habits, Totals},
};

/// A habit is someone's own if they take it this many times as often as the others, and often enough to tell.
const HABIT_RATIO: f32 = 2.0;
const HABIT_MIN_USES: u32 = 8;
const HABITS_SHOWN: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Roster {
    pub people: People,
    /// By `AuthorId`.
    records: Vec<Record>,
    activity: Activity,
    /// Of those with enough units to be a candidate.
    pub subjects: Subjects,
    #[serde(skip)]
    presences: OnceLock<Vec<Presence>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Record {
    commits: usize,
    last_commit: i64,
    lines: usize,
    units: usize,
    commits_with_units: usize,
    habits: Habits,
}

/// One row of `byline authors`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Author {
    pub name: String,
    /// Learnt from. A prolific author's are only their newest.
    pub units: usize,
    pub established: bool,
    pub commits: usize,
    /// Newly written in the commits that were read.
    pub lines: usize,
    /// In seconds since 1970.
    pub last_commit: i64,
    /// What sets them apart from the others here.
    pub habits: Vec<String>,
}

impl Roster {
    /// An author is established with this many units, from at least this many commits.
    pub const ESTABLISHED_UNITS: usize = 15;
    pub const ESTABLISHED_COMMITS: usize = 2;

    /// `written` gives the new lines of commits, and `units` the habits of learnt units. Each is with its commit's place.
    pub fn new(history: &History, written: &[(usize, usize)], mut units: Vec<(usize, &Habits)>) -> Self {
        let mut records = vec![Record::default(); history.people.all().len()];
        let author = |commit: usize| history.credits[commit].map(|author| author.0 as usize);
        for (at, commit) in history.commits.iter().enumerate() {
            if let Some(record) = author(at).map(|author| &mut records[author]) {
                record.commits += 1;
                record.last_commit = record.last_commit.max(commit.time);
            }
        }
        for &(commit, lines) in written {
            author(commit).into_iter().for_each(|author| records[author].lines += lines);
        }
        units.sort_by_key(|unit| unit.0);
        let (mut totals, mut last) = (vec![Totals::default(); records.len()], None);
        for (commit, habits) in units {
            let Some(author) = author(commit) else { continue };
            records[author].units += 1;
            records[author].commits_with_units += usize::from(last.replace(commit) != Some(commit));
            totals[author].add(habits);
        }
        records.iter_mut().zip(totals).for_each(|(record, totals)| record.habits = totals.habits());
        let (people, activity) = (history.people.clone(), Activity::new(history));
        let roster = Self { people, records, activity, ..Self::default() };
        Self { subjects: roster.subjects_before(0, &history.commits), ..roster }
    }

    /// What `subjects` was before the newest `undone` of `commits`, which are the history's.
    pub fn subjects_before(&self, undone: usize, commits: &[Commit]) -> Subjects {
        let known =
            self.activity.before(undone).filter(|(_, author)| self.records[author.0 as usize].units >= MIN_UNITS);
        Subjects::new(known.map(|(at, author)| (&commits[at], author)))
    }

    pub fn name(&self, author: AuthorId) -> &str {
        &self.people.person(author).name
    }

    pub fn is_established(&self, author: AuthorId) -> bool {
        let record = &self.records[author.0 as usize];
        record.units >= Self::ESTABLISHED_UNITS && record.commits_with_units >= Self::ESTABLISHED_COMMITS
    }

    /// Everyone credited with source code, those with the most units first.
    pub fn authors(&self) -> Vec<Author> {
        let everyone: Totals = self.records.iter().map(|record| &record.habits).collect();
        let describe = |(id, record): (AuthorId, &Record)| Author {
            name: self.name(id).into(),
            units: record.units,
            established: self.is_established(id),
            commits: record.commits,
            lines: record.lines,
            last_commit: record.last_commit,
            habits: if self.is_established(id) { own_habits(&record.habits, everyone.clone()) } else { Vec::new() },
        };
        let credited = (0..).map(AuthorId).zip(&self.records).filter(|(_, record)| record.lines > 0);
        let mut authors: Vec<Author> = credited.map(describe).collect();
        authors.sort_by_key(|author| std::cmp::Reverse((author.units, author.lines)));
        authors
    }

    /// By `AuthorId`.
    pub fn presences(&self) -> &[Presence] {
        self.presences.get_or_init(|| self.presences_before(0))
    }

    /// What `presences` was before the newest `undone` commits.
    pub fn presences_before(&self, undone: usize) -> Vec<Presence> {
        self.activity.presences(self.records.len(), undone)
    }
}

fn own_habits(habits: &Habits, mut others: Totals) -> Vec<String> {
    others.subtract(habits);
    let telling = habits.against(&others).filter(|c| {
        c.here >= HABIT_MIN_USES
            && c.chances_there >= HABIT_MIN_USES
            && c.share_here() >= HABIT_RATIO * c.share_there()
            && !c.form.label().is_empty()
    });
    let mut telling: Vec<_> = telling.collect();
    telling.sort_by(|a, b| b.surprise().total_cmp(&a.surprise()));
    let percent = |part: u32, whole: u32| 100.0 * part as f32 / whole as f32;
    let shown = telling.iter().take(HABITS_SHOWN);
    shown
        .map(|c| {
            format!(
                "{} ({:.0}%; others {:.0}%)",
                c.form.label(),
                percent(c.here, c.chances_here),
                percent(c.there, c.chances_there)
            )
        })
        .collect()
}
