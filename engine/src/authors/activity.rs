//! Who has been committing, which says who is likely to commit next.

use serde::{Deserialize, Serialize};

use crate::history::{History, identity::AuthorId};

/// Commits ago at which activity counts for about a third as much: today's, this week's, this season's, and all told.
pub const HORIZONS: [f32; 4] = [5.0, 20.0, 200.0, 4_000.0];

/// How many measures `Presence::tenure` gives.
pub const TENURE: usize = 3;

const WEEK: f32 = 7.0 * 86_400.0;

/// Dates are the authors' own and can be anything, so the present is the median of this many of the newest.
const DATING_COMMITS: usize = 5;

/// The credited commits, newest first: each one's place in the history, author and time.
#[derive(Default, Serialize, Deserialize)]
pub struct Activity(Vec<(u32, AuthorId, i64)>);

/// One person's part in the commits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Presence {
    pub shares: [f32; HORIZONS.len()],
    pub commits: u32,
    /// Since their newest commit, and since their oldest.
    pub weeks_away: f32,
    weeks_known: f32,
}

impl Activity {
    pub fn new(history: &History) -> Self {
        let credited = (0..).zip(&history.credits).zip(&history.commits);
        Self(credited.filter_map(|((at, author), commit)| Some((at, (*author)?, commit.time))).collect())
    }

    /// The place and author of each commit before the newest `undone` of the history.
    pub fn before(&self, undone: usize) -> impl Iterator<Item = (usize, AuthorId)> {
        self.older(undone).iter().map(|&(at, author, _)| (at as usize, author))
    }

    /// For each of `people` by `AuthorId`, as it stood before the newest `undone` commits.
    pub fn presences(&self, people: usize, undone: usize) -> Vec<Presence> {
        let commits = self.older(undone);
        let mut dates: Vec<i64> = commits.iter().take(DATING_COMMITS).map(|commit| commit.2).collect();
        dates.sort_unstable();
        let now = dates.get(dates.len() / 2).copied().unwrap_or_default();

        let mut presences = vec![Presence::default(); people];
        for &(_, author, time) in commits {
            let (presence, weeks) = (&mut presences[author.0 as usize], now.saturating_sub(time).max(0) as f32 / WEEK);
            presence.weeks_away = if presence.commits == 0 { weeks } else { weeks.min(presence.weeks_away) };
            presence.weeks_known = weeks;
            presence.commits += 1;
        }
        for (at, horizon) in HORIZONS.into_iter().enumerate() {
            let (mut weight, mut total) = (1.0, 0.0);
            for (_, author, _) in commits.iter().take(5 * horizon as usize) {
                presences[author.0 as usize].shares[at] += weight;
                total += weight;
                weight *= 1.0 - 1.0 / horizon;
            }
            presences.iter_mut().for_each(|presence| presence.shares[at] /= f32::max(total, 1.0));
        }
        presences
    }

    fn older(&self, undone: usize) -> &[(u32, AuthorId, i64)] {
        &self.0[self.0.partition_point(|commit| (commit.0 as usize) < undone)..]
    }
}

impl Presence {
    pub fn tenure(&self) -> [f32; TENURE] {
        [self.weeks_away, self.weeks_known / 4.0, self.commits as f32].map(f32::ln_1p)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_clock_makes_nobody_else_look_absent() {
        let (week, [a, b]) = (WEEK as i64, [AuthorId(0), AuthorId(1)]);
        let commits = [(0, a, i64::MAX), (1, a, 50 * week), (3, a, 50 * week), (4, a, 50 * week), (5, b, 10 * week)];
        let activity = Activity(commits.to_vec());
        let presences = activity.presences(2, 0);
        assert_eq!([presences[0].weeks_away, presences[1].weeks_away], [0.0, 40.0]);
        assert!(presences[0].shares[0] > presences[0].shares[3] && presences[0].shares[3] > 0.79);
        assert_eq!(activity.presences(2, 5)[1].shares, [1.0; 4]);
    }
}
