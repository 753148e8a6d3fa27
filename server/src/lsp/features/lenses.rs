//! Each function's nearest author, above it.

use anyhow::Result;
use tower_lsp_server::ls_types::CodeLens;

use super::commands;
use crate::{
    lsp::analysis::{Analysis, Reviewed},
    render::{style::visible, words::percent},
};

pub fn list(analysis: &Analysis) -> Result<Vec<CodeLens>> {
    let (Ok(judgement), mut lenses) = (&analysis.judgement, Vec::new()) else { return Ok(Vec::new()) };
    for line in judgement.functions().map(|review| review.unit.signature_line) {
        let Some(Reviewed { file, review, era }) = judgement.unit_at(line) else { continue };
        let attribution = judgement.knowledge.who(file, review, era)?;
        let Some(nearest) = attribution.authors.first() else { continue };
        // VS Code would draw `$(name)` as an icon.
        let name = visible(&nearest.name).replace("$(", "$\u{200b}(");
        let title = format!("Nearest author: {name} ({})", percent(nearest.probability.into()));
        let command = Some(commands::explain(title, &analysis.uri, line));
        lenses.push(CodeLens { range: analysis.buffer.trimmed(line), command, data: None });
    }
    Ok(lenses)
}
