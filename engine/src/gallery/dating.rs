//! When each side of a copy was written, and so which is older.

use std::fmt;

use anyhow::Result;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    finding::{Finding, Older},
    git::{ObjectId, Repository},
    project::Project,
};

/// The commit that wrote a copy's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub commit: String,
    /// Seconds since 1970.
    pub time: i64,
}

impl Project {
    /// Says which copy is older, where a finding's source has a date. `text` is the file that the finding is in, and
    /// `tip` the commit that it is from or builds on.
    pub fn date_copy(&self, finding: &mut Finding, text: &str, tip: &ObjectId) {
        let (Some(repository), Some(source)) = (self.repository(), &mut finding.source) else { return };
        let Some(there) = source.written.as_ref().map(|written| written.time) else { return };
        let lines = text.lines().take(finding.end_line as usize).skip(finding.start_line as usize - 1).map(str::trim);
        let is_unique = |line: &&str| text.matches(line).nth(1).is_none();
        let Some(probe) = lines.filter(is_unique).max_by_key(|line| line.len()) else { return };
        let Ok(here) = first_seen(repository, tip, &finding.path, probe) else { return };
        let (older, reason) = match here {
            None => (Older::Source, "The source is older: this copy is not committed yet".to_owned()),
            Some(here) if repository.shallow_boundary().iter().any(|id| id.as_str() == here.commit) => return,
            Some(here) if here.time == there => return,
            Some(here) if here.time > there => {
                (Older::Source, format!("The source is older: this copy dates from {here}"))
            }
            Some(here) => {
                (Older::Here, format!("This copy is older, from {here}: the gallery may have taken it from here"))
            }
        };
        source.older = Some(older);
        finding.reasons.push(reason);
    }
}

/// The oldest commit that added a line to a file, under any of the file's names.
fn first_seen(repository: &Repository, tip: &ObjectId, path: &str, line: &str) -> Result<Option<Written>> {
    let plain = ["--no-show-signature", "--no-textconv", "--no-ext-diff", "--no-notes", "--no-patch", "--no-color"];
    let search = format!("-S{line}");
    let log = repository.run(
        &[
            &["log", "--follow", "--root", "--encoding=UTF-8", "--format=%H %at", &search],
            &plain[..],
            &[tip.as_str(), "--", path],
        ]
        .concat(),
    )?;
    let written = |line: &str| {
        line.split_once(' ').and_then(|(id, time)| Some(Written { commit: id.into(), time: time.parse().ok()? }))
    };
    Ok(String::from_utf8_lossy(&log).lines().filter_map(written).min_by_key(|written| written.time))
}

impl Written {
    fn date(&self) -> String {
        jiff::Timestamp::from_second(self.time).map_or("an unknown day".into(), |time| time.strftime("%F").to_string())
    }
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {:.10}", self.date(), self.commit)
    }
}

impl Serialize for Written {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(2))?;
        map.serialize_entry("commit", &self.commit)?;
        map.serialize_entry("date", &self.date())?;
        map.end()
    }
}
