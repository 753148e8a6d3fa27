//! What a document is judged against, or why it is not.

use crate::{
    lsp::{
        analysis::{Analysis, Judgement},
        protocol::{State, Status},
    },
    render::{style::visible, words::count},
};

pub fn of(analysis: &Analysis) -> Status {
    let (state, message) = match &analysis.judgement {
        Ok(judgement) => judged(judgement),
        Err(cause) => (State::NoVerdict, format!("No verdict on this file: {cause:#}.")),
    };
    let indexing = analysis.standing.as_ref().is_some_and(|standing| standing.indexing);
    let root = analysis.workspace.as_ref().and_then(|workspace| workspace.root.as_ref());
    Status {
        uri: analysis.uri.clone(),
        root: root.map(|root| root.display().to_string()),
        state: if indexing { State::Indexing } else { state },
        message: message.lines().map(visible).collect::<Vec<_>>().join("\n"),
        findings: analysis.findings().len(),
    }
}

fn judged(judgement: &Judgement) -> (State, String) {
    let (inputs, profile) = (&judgement.knowledge.inputs, judgement.knowledge.reviewer.profile());
    let language = judgement.whole.language;
    if inputs.project.is_none() {
        return (
            State::NoVerdict,
            "This file is outside any repository, so it is checked against galleries only.".into(),
        );
    }
    let summary = profile.summary().into_iter().find(|summary| summary.language == language);
    let files = summary.filter(|summary| summary.calibration_units > 0).map(|summary| summary.files);
    let against = count(files.unwrap_or(0), &format!("{language} file"));
    let mut sentences = vec![match (&profile.base, &judgement.added) {
        _ if files.is_none() => format!("No verdict on style: there is too little {language} here to learn from."),
        (None, _) => format!("Judging every function against {against}."),
        (Some(base), None) => format!("Judging every function against {against} at {}.", base.short()),
        (Some(base), Some(_)) => {
            let name = if inputs.base_name.is_empty() { base.short() } else { &inputs.base_name };
            format!("Judging changes since {name} against {against}.")
        }
    }];
    sentences.extend(profile.base.is_none().then(|| "There is no history here, so no authors are known.".into()));
    sentences.extend(judgement.notes.iter().filter(|_| files.is_some()).cloned().chain(profile.gaps()));
    (if files.is_some() { State::Ready } else { State::NoVerdict }, sentences.join("\n"))
}
