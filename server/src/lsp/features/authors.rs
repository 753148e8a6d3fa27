//! The authors of a document's repository.

use crate::{
    lsp::{analysis::Analysis, protocol::Author},
    render::style::visible,
};

pub fn list(analysis: &Analysis) -> Vec<Author> {
    let authors = analysis.knowledge().map(|knowledge| knowledge.reviewer.profile().roster.authors());
    let shown = authors.into_iter().flatten().map(|author| Author {
        name: visible(&author.name).into(),
        units: author.units,
        established: author.established,
        habits: author.habits,
    });
    shown.collect()
}
