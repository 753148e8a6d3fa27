//! Addresses for what the editor cannot open by itself. A link that cannot be made is left out.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use byline_engine::{
    finding::{Finding, Rule},
    git::ObjectId,
    review::{Candidate, Example},
    text,
};
use tower_lsp_server::ls_types::{Location, Position, Range, Uri};

use crate::{
    lsp::{
        analysis::Analysis,
        session::{Session, on_worker},
        workspace::Knowledge,
    },
    render::{style::visible, words::place},
};

/// No one sees a link and reaches it this quickly.
const BEFORE_A_CLICK: Duration = Duration::from_millis(100);

/// Whether a linked file must exist on return.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Now,
    /// Before anyone could click on it.
    Soon,
}

/// The rule's page of the manual, which is compiled in so that it matches this release and needs no network.
pub fn rule(session: &Session, rule: Rule) -> Option<Uri> {
    let text = match rule {
        Rule::StyleDivergence => include_str!("../../../../docs/rules/style-divergence.md"),
        Rule::KnownAuthor => include_str!("../../../../docs/rules/known-author.md"),
        Rule::CopiedCode => include_str!("../../../../docs/rules/copied-code.md"),
        // It is about commits, which an editor does not judge.
        Rule::AuthorMismatch => return None,
    };
    session.pages.showing(&format!("{rule}.md"), text).ok()
}

/// The outside code that a finding points to, with words that name it.
pub fn source(session: &Session, analysis: &Analysis, finding: &Finding) -> Option<(String, Location)> {
    let source = finding.source.as_ref()?;
    let (path, first) = (source.path.as_ref()?, source.start_line?);
    let last = source.end_line.unwrap_or(first);
    let uri = in_gallery(session, analysis.knowledge()?, &source.gallery, path)?;
    let title = format!("{} in the gallery {}", place(path, first, last), source.gallery);
    // The protocol takes a column past the end of a line to mean its end.
    let range =
        Range::new(Position::new(first.saturating_sub(1), 0), Position::new(last.saturating_sub(1), i32::MAX as u32));
    Some((visible(&title).into(), Location { uri, range }))
}

/// A candidate's most similar code, as they wrote it.
pub fn example(
    session: &Session,
    knowledge: &Arc<Knowledge>,
    candidate: &Candidate,
    written: Written,
) -> Option<Location> {
    let Example { path, line, commit } = candidate.example.clone()?;
    let uri = match &candidate.gallery {
        Some(gallery) => in_gallery(session, knowledge, gallery, &path)?,
        None => in_commit(session, Arc::clone(knowledge), commit?, path, written)?,
    };
    let start = Position::new(line.saturating_sub(1), 0);
    Some(Location { uri, range: Range::new(start, start) })
}

fn in_gallery(session: &Session, knowledge: &Knowledge, gallery: &str, path: &str) -> Option<Uri> {
    let galleries = knowledge.reviewer.galleries()?;
    let header = galleries.header(gallery)?;
    let page = session.pages.page((gallery, &header.origin, header.enrolled, path), path).ok()?;
    page.fill(|| galleries.source_text(gallery, path).context("exported without its text")).ok()?;
    Some(page.uri)
}

fn in_commit(
    session: &Session,
    knowledge: Arc<Knowledge>,
    commit: ObjectId,
    path: String,
    written: Written,
) -> Option<Uri> {
    let page = session.pages.page((&commit, &path), &path).ok()?;
    let uri = page.uri.clone();
    let text = move || {
        let repository = knowledge.inputs.repository().context("there is no repository")?;
        Ok(text::decode(&repository.run(&["cat-file", "blob", &format!("{commit}:{path}")])?)?)
    };
    let fill = move || page.fill(text);
    match written {
        Written::Now => fill().ok()?,
        Written::Soon => session.spawn(async {
            // Git would otherwise compete with the answer that holds the link.
            tokio::time::sleep(BEFORE_A_CLICK).await;
            on_worker(fill).await
        }),
    }
    Some(uri)
}
