//! Findings that have been looked at and accepted. They are known by content, so they may move.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail};

use crate::{
    finding::{Finding, Rule},
    snapshot::{Files, read_inside, replace_at_root},
};

pub const FILE_NAME: &str = ".byline-baseline";

const PREAMBLE: &str = "# Findings that byline no longer reports: rule, fingerprint, and a note for people.\n";

/// One line a finding, so that branches merge. Users' own lines and comments are kept as they are.
#[derive(Clone, Debug, Default)]
pub struct Baseline {
    text: String,
    accepted: BTreeMap<String, Vec<Rule>>,
}

impl Baseline {
    pub fn of(files: &Files) -> Result<Self> {
        Self::parse(&files.configuration(FILE_NAME)?.unwrap_or_default())
    }

    /// The work tree's baseline.
    pub fn read(root: &Path) -> Result<Self> {
        Self::parse(&read_inside(root, FILE_NAME).transpose().context(FILE_NAME)?.unwrap_or_default())
    }

    /// Adds findings to the work tree's baseline. An interrupted write leaves the old one.
    pub fn accept<'a>(root: &Path, findings: impl IntoIterator<Item = &'a Finding>) -> Result<()> {
        let mut baseline = Self::read(root)?;
        findings.into_iter().for_each(|finding| baseline.add(finding));
        replace_at_root(root, FILE_NAME, &baseline.text)
    }

    /// `text` is normalised. An empty one accepts nothing.
    pub fn parse(text: &str) -> Result<Self> {
        let mut accepted = BTreeMap::<_, Vec<_>>::new();
        for (index, line) in text.lines().enumerate() {
            let mut words = line.split_whitespace();
            let Some(first) = words.next().filter(|word| !word.starts_with('#')) else { continue };
            let (Ok(rule), Some(fingerprint)) = (first.parse(), words.next()) else {
                bail!("{FILE_NAME}:{}: expected a rule and a fingerprint\n{line}", index + 1);
            };
            accepted.entry(fingerprint.to_owned()).or_default().push(rule);
        }
        Ok(Self { text: text.to_owned(), accepted })
    }

    pub fn contains(&self, finding: &Finding) -> bool {
        self.accepted.get(&finding.fingerprint).is_some_and(|rules| rules.contains(&finding.rule))
    }

    pub fn add(&mut self, finding: &Finding) {
        if self.contains(finding) {
            return;
        }
        if self.text.is_empty() {
            self.text.push_str(PREAMBLE);
        }
        self.text += &format!("{} {} {}\n", finding.rule, finding.fingerprint, finding.path.escape_debug());
        self.accepted.entry(finding.fingerprint.clone()).or_default().push(finding.rule);
    }

    pub fn text(&self) -> &str {
        &self.text
    }
}
