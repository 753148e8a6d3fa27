//! Which findings a repository wants to see: rule severities, ignore comments and the baseline.

use serde::Serialize;

use rustc_hash::FxHashMap;

use crate::{
    baseline::Baseline,
    finding::Finding,
    ignore_comment::{self, IgnoreComment},
    language::Language,
    settings::{Settings, Severity},
    skip::Skip,
    syntax::Syntax,
};

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub settings: &'a Settings,
    pub baseline: &'a Baseline,
}

/// Why a finding is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SetAside {
    RuleOff,
    IgnoreComment,
    Baseline,
}

/// A file's ignore comments, by whether its base has them too.
#[derive(Default)]
pub struct Comments {
    pub kept: Vec<IgnoreComment>,
    pub added: Vec<IgnoreComment>,
}

impl Policy<'_> {
    /// `comments` are those that count in the finding's file.
    pub fn sets_aside(&self, finding: &Finding, comments: &[IgnoreComment]) -> Option<SetAside> {
        if self.settings.severity(finding.rule) == Severity::Off {
            Some(SetAside::RuleOff)
        } else if comments.iter().any(|comment| comment.covers(finding)) {
            Some(SetAside::IgnoreComment)
        } else {
            self.baseline.contains(finding).then_some(SetAside::Baseline)
        }
    }
}

impl Comments {
    pub fn of(language: Language, old: &str, new: &str) -> Result<Self, Skip> {
        let find = |text| match ignore_comment::may_be_in(text) {
            true => Syntax::parse(language, text).map(|syntax| ignore_comment::of(&syntax)),
            false => Ok(Vec::new()),
        };
        let (mut comments, mut unclaimed) = (Self::default(), FxHashMap::<_, usize>::default());
        find(old)?.iter().for_each(|comment| *unclaimed.entry(comment.identity()).or_default() += 1);
        for comment in find(new)? {
            match unclaimed.get_mut(&comment.identity()).filter(|count| **count > 0) {
                Some(count) => {
                    *count -= 1;
                    comments.kept.push(comment);
                }
                None => comments.added.push(comment),
            }
        }
        Ok(comments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_kept_only_over_the_same_function() {
        let (comment, f, g) = ("# byline: ignore\n", "def f():\n    pass\n", "def g():\n    pass\n");
        let counts = |new: &[&str]| {
            let comments = Comments::of(Language::Python, &[comment, f].concat(), &new.concat()).unwrap();
            (comments.kept.len(), comments.added.len())
        };
        assert_eq!(counts(&[g, comment, f]), (1, 0));
        assert_eq!(counts(&[comment, g, f]), (0, 1));
        assert_eq!(counts(&[comment, f, comment, f]), (1, 1));
    }
}
