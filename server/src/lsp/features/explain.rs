//! A unit's verdict, reasons and nearest authors, in Markdown and as data.

use anyhow::{Context, Result, anyhow};
use byline_engine::{
    finding::{Finding, Rule},
    review::describe,
};
use tower_lsp_server::ls_types::Location;

use super::links::{self, Written};
use crate::{
    lsp::{
        analysis::{Analysis, Judgement, Reviewed},
        protocol::{Candidate, Explanation},
        session::Session,
    },
    render::{
        markdown::escape,
        review::CAUTION,
        style::visible,
        words::{code_pieces, percent},
    },
};

pub const NOT_OPEN: &str = "the document is not open";

/// Above this, a unit's differences are what any function has, so naming them would mislead.
const UNUSUAL: f64 = 0.05;

/// A hover shares its window with those of other servers.
const AUTHORS_IN_BRIEF: usize = 3;
const REASONS_IN_BRIEF: usize = 3;
const AUTHORS_IN_FULL: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// For a hover.
    Brief,
    Full,
}

/// Of the unit that holds a line, counted from 0.
pub fn at(session: &Session, analysis: &Analysis, line: u32, length: Length) -> Result<Explanation> {
    let judgement = analysis.judgement.as_ref().map_err(|cause| anyhow!("no verdict on this file: {cause:#}"))?;
    let line = line.saturating_add(1);
    let findings: Vec<&Finding> = judgement.findings_over(line, line).collect();
    let reviewed = judgement.unit_at(line);
    let title = match (reviewed, findings.first()) {
        (Some(reviewed), _) => describe(&reviewed.review.unit),
        (None, finding) => finding.map(|_| "This code".into()).context("there is too little code here to judge")?,
    };

    let mut parts = Vec::new();
    if let Some(reviewed) = reviewed.filter(|_| findings.iter().all(|finding| finding.rule != Rule::StyleDivergence)) {
        parts.push(verdict(judgement, reviewed, &title, length)?);
    }
    for finding in findings {
        parts.push(format!("{}\n{}", prose(&finding.message), list(&finding.reasons, length)));
        parts.extend(links::source(session, analysis, finding).map(|(title, source)| link(&title, &source)));
    }
    let (authors, none_of_these) = match reviewed {
        Some(reviewed) => nearest(session, judgement, reviewed, length)?,
        None => (Vec::new(), 1.0),
    };
    parts.extend(ranking(&authors, none_of_these, length));
    let mut markdown =
        format!("**byline:** {}", parts.iter().map(|part| part.trim_end()).collect::<Vec<_>>().join("\n\n"));
    if length == Length::Full {
        markdown += &format!("\n\n*{CAUTION}*\n");
    }
    let title = visible(&title.replace('`', "").replacen("This ", "this ", 1)).into();
    Ok(Explanation { title, markdown, authors, none_of_these })
}

/// On the style of a unit that has no style finding.
fn verdict(
    judgement: &Judgement,
    Reviewed { file, review, .. }: Reviewed,
    title: &str,
    length: Length,
) -> Result<String> {
    let language = file.language;
    Ok(match review.p_value {
        None => prose(&format!("{title} has no verdict on style: there is too little {language} here to learn from")),
        Some(p) if p.get() > UNUSUAL => prose(&format!("{title} reads like this repository's {language} ({p})")),
        Some(p) => {
            let reasons = list(&judgement.knowledge.reviewer.explain(file, review)?.reasons, length);
            format!("{}\n{reasons}", prose(&format!("{title} is unusual for this repository's {language} ({p})")))
        }
    })
}

/// The likeliest authors, and the probability that it is by none of those.
fn nearest(
    session: &Session,
    judgement: &Judgement,
    reviewed: Reviewed,
    length: Length,
) -> Result<(Vec<Candidate>, f64)> {
    let (most, written) = match length {
        Length::Brief => (AUTHORS_IN_BRIEF, Written::Soon),
        Length::Full => (AUTHORS_IN_FULL, Written::Now),
    };
    let attribution = judgement.knowledge.who(reviewed.file, reviewed.review, reviewed.era)?;
    let shown = attribution.authors.iter().take(most).map(|candidate| Candidate {
        name: visible(&candidate.name).into(),
        gallery: candidate.gallery.as_deref().map(|gallery| visible(gallery).into()),
        probability: candidate.probability.into(),
        example: links::example(session, &judgement.knowledge, candidate, written),
    });
    let others: f32 = attribution.authors.iter().skip(most).map(|candidate| candidate.probability).sum();
    Ok((shown.collect(), (attribution.none_of_these + others).into()))
}

fn ranking(authors: &[Candidate], none_of_these: f64, length: Length) -> Option<String> {
    let entry = |author: &Candidate| {
        let name = author.example.as_ref().map_or_else(|| escape(&author.name), |example| link(&author.name, example));
        let gallery = author.gallery.as_ref().map(|gallery| format!(" (gallery {})", escape(gallery)));
        format!("{name}{} {}", gallery.unwrap_or_default(), percent(author.probability))
    };
    let entries: Vec<_> =
        authors.iter().map(entry).chain([format!("none of these {}", percent(none_of_these))]).collect();
    (!authors.is_empty()).then(|| match length {
        Length::Brief => format!("Nearest authors: {}", entries.join(", ")),
        Length::Full => format!("Nearest authors, each linked to their most similar code:\n- {}", entries.join("\n- ")),
    })
}

fn link(text: &str, location: &Location) -> String {
    format!("[{}]({}#L{})", escape(text), location.uri.as_str(), location.range.start.line + 1)
}

fn list(reasons: &[String], length: Length) -> String {
    let most = if length == Length::Brief { REASONS_IN_BRIEF } else { reasons.len() };
    reasons.iter().take(most).map(|item| format!("- {}\n", prose(item))).collect()
}

/// Editors show no HTML, so code goes between backticks, of which a piece holds none.
fn prose(text: &str) -> String {
    let piece = |(text, is_code): (&str, bool)| match is_code && !text.is_empty() {
        true => format!("`{}`", visible(text)),
        false => escape(text),
    };
    code_pieces(text).into_iter().map(piece).collect()
}
