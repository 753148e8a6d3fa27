//! How each author words the subject lines of their commits.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::RECENCY;
use crate::{git::Commit, history::identity::AuthorId};

/// Older ones would weigh under a seventh of the newest.
const PER_AUTHOR: usize = 100;

/// Only the start is read, as some tools put a whole description on the first line.
const MAX_BYTES: usize = 200;

/// How many of an author's own subjects everyone's rate is worth. The first trusts a few, and the second many.
const SMOOTHINGS: [f32; 2] = [2.0, 20.0];

/// Words, and forms: capitals, punctuation, tense and length.
const KINDS: usize = 2;
pub const WORDINGS: usize = KINDS * SMOOTHINGS.len();

#[derive(Default, Serialize, Deserialize)]
pub struct Subjects {
    /// Newest first.
    lines: FxHashMap<AuthorId, Vec<String>>,
    /// Only a review of commits needs it.
    #[serde(skip)]
    usage: OnceLock<[Usage; KINDS]>,
}

/// For each trait, who has it and with what weight.
type Usage = FxHashMap<String, FxHashMap<AuthorId, f32>>;

impl Subjects {
    /// From commits, newest first, and who is credited with each.
    pub fn new<'a>(commits: impl Iterator<Item = (&'a Commit, AuthorId)>) -> Self {
        let mut subjects = Self::default();
        for (commit, author) in commits {
            let theirs = subjects.lines.entry(author).or_default();
            if theirs.len() < PER_AUTHOR {
                theirs.push(opening(&commit.subject).into());
            }
        }
        subjects
    }

    pub fn count(&self, author: AuthorId) -> usize {
        self.lines.get(&author).map_or(0, Vec::len)
    }

    /// For each author, the mean log of how much likelier the subject's traits are from them than from everyone.
    pub fn likenesses(&self, subject: &str, authors: &[AuthorId]) -> Vec<[f32; WORDINGS]> {
        let weight = |count: usize| (1.0 - RECENCY.powi(count as i32)) / (1.0 - RECENCY);
        let everyone: f32 = self.lines.values().map(|lines| weight(lines.len())).sum();
        let mut likenesses = vec![[0.0; WORDINGS]; authors.len()];
        for (kind, (traits, usage)) in traits(subject).iter().zip(self.usage()).enumerate() {
            let known: Vec<_> = traits.iter().filter_map(|one| usage.get(one)).collect();
            for users in &known {
                let rate = users.values().sum::<f32>() / everyone;
                for (likeness, author) in likenesses.iter_mut().zip(authors) {
                    let (uses, chances) = (users.get(author).copied().unwrap_or(0.0), weight(self.count(*author)));
                    for (sum, smoothing) in likeness[kind * SMOOTHINGS.len()..].iter_mut().zip(SMOOTHINGS) {
                        *sum += ((uses / rate + smoothing) / (chances + smoothing)).ln() / (known.len() + 3) as f32;
                    }
                }
            }
        }
        likenesses
    }

    fn usage(&self) -> &[Usage; KINDS] {
        self.usage.get_or_init(|| {
            let mut kinds: [Usage; KINDS] = Default::default();
            let mut authors: Vec<_> = self.lines.iter().collect();
            // A map's order depends on how it was filled, and sums of floats on their order.
            authors.sort_by_key(|(author, _)| **author);
            for (&author, lines) in authors {
                for (age, line) in (0..).zip(lines) {
                    for (usage, traits) in kinds.iter_mut().zip(traits(line)) {
                        for one in traits {
                            *usage.entry(one).or_default().entry(author).or_default() += RECENCY.powi(age);
                        }
                    }
                }
            }
            kinds
        })
    }
}

fn opening(subject: &str) -> &str {
    &subject[..subject.floor_char_boundary(MAX_BYTES)]
}

/// Of each kind, sorted and distinct.
fn traits(subject: &str) -> [Vec<String>; KINDS] {
    let subject = opening(subject);
    let mut pieces = Vec::new();
    for piece in subject.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let (word, sign) = piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
        pieces.extend([word, sign.trim()].into_iter().filter(|piece| !piece.is_empty()));
    }
    let lower: Vec<String> = pieces.iter().map(|piece| piece.to_lowercase()).collect();
    let words = lower.iter().cloned().chain(lower.windows(2).map(|pair| pair.join(" "))).collect();

    let shapes: Vec<&str> = pieces.iter().map(|piece| shape(piece)).collect();
    let mut forms: Vec<String> = shapes.windows(2).map(|pair| pair.join(" ")).collect();
    forms.extend((1..=shapes.len().min(3)).map(|count| format!("opens {}", shapes[..count].join(" "))));
    forms.extend(shapes.last().map(|last| format!("ends {last}")));
    if let Some(first) = pieces.first() {
        let ending = &first[first.floor_char_boundary(first.len().saturating_sub(2))..];
        forms.extend([format!("first {first}"), format!("tense {ending}")]);
    }
    forms.push(format!("length {}", (subject.len() / 15).min(6)));
    [words, forms].map(|mut traits: Vec<String>| {
        traits.sort_unstable();
        traits.dedup();
        traits
    })
}

/// A word's pattern of case, or a sign itself.
fn shape(piece: &str) -> &str {
    match (piece.chars().next(), piece.contains(char::is_uppercase), piece.contains(char::is_lowercase)) {
        (Some(first), ..) if !first.is_alphanumeric() => piece,
        (_, true, false) => "A",
        (Some(first), true, _) if first.is_uppercase() => "Aa",
        (Some(first), ..) if first.is_numeric() => "0",
        (_, true, _) => "aA",
        _ => "a",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_is_likelier_from_whoever_words_theirs_that_way() {
        let lines = [
            ["parser: fix the overflow", "lexer: drop a copy", "parser: add the flag"],
            ["Fixed crash in Reader.", "Added Writer tests.", "Renamed the Buffer."],
        ];
        let lines = (0..).map(AuthorId).zip(lines.map(|theirs| theirs.map(String::from).to_vec())).collect();
        let subjects = Subjects { lines, ..Subjects::default() };
        for (subject, author) in [("store: fix a leak", 0), ("Moved the Reader.", 1)] {
            let likenesses = subjects.likenesses(subject, &[AuthorId(author), AuthorId(1 - author)]);
            assert!(likenesses[0].iter().zip(likenesses[1]).all(|(own, other)| *own > other), "{likenesses:?}");
        }
        for odd in ["", "é", "— 修正 —", &"ß".repeat(500)] {
            assert!(subjects.likenesses(odd, &[AuthorId(0), AuthorId(7)]).as_flattened().iter().all(|x| x.is_finite()));
        }
    }
}
