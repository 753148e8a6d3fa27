//! A language server's start, and its answers to edits and requests.

use std::{process::Command, thread, time::Duration};

use serde_json::{Value, json};

use crate::{
    checkout::Checkout,
    cost,
    sheet::{FIRST_VERDICT, JSCPD_START, Sheet},
    trial::Trial,
};

const STARTS: usize = 5;
const REQUESTS: usize = 50;
/// Long enough for the work that follows an edit to end.
const REST: Duration = Duration::from_secs(2);

pub fn cold_start(checkout: &Checkout, sheet: &mut Sheet) {
    checkout.remove_index();
    let mut trial = Trial::start(checkout, &mut checkout.byline(&["lsp"]));
    // Diagnostics come sooner, but are empty until there is a style to judge by.
    trial.wait_for(|status| status["message"].as_str().unwrap().starts_with("Judging"));
    sheet.add(FIRST_VERDICT, [trial.cost()]);
    trial.wait_until_ready();
    sheet.add("Server: no index, to the end of indexing", [trial.cost()]);
}

/// Not its edits: a server that only pushes need not answer one that changes no diagnostic.
pub fn peer_start(checkout: &Checkout, peer: &mut Command, sheet: &mut Sheet) {
    let mut trial = Trial::start(checkout, peer);
    trial.diagnostics();
    sheet.add(JSCPD_START, [trial.cost()]);
}

pub fn requests(checkout: &Checkout, edits: usize, sheet: &mut Sheet) {
    cost::of(&checkout.byline(&["index"]));
    sheet.add("Server: start, to first diagnostics", (0..STARTS).map(|_| Trial::ready(checkout).cost()));

    let (mut trial, mut memory) = (Trial::ready(checkout), Vec::new());
    let typing = trial.costs(|trial| {
        let mut times = Vec::new();
        for tenth in 1..=10 {
            while times.len() < edits * tenth / 10 {
                times.extend(trial.type_a_line(edits * tenth / 10 - times.len()));
            }
            memory.push(trial.process.resident_bytes() >> 20);
        }
        times
    });
    sheet.add("Server: an edit, to fresh diagnostics", typing);
    sheet.note(format!("The server's memory after each tenth of the edits, in MiB: {memory:?}."));

    trial.editor.configure(json!({"codeLens": true}));
    let mut time = |method, params: fn(Value) -> Value| {
        let costs = trial.costs(|trial| (0..REQUESTS).map(|_| trial.ask(method, params)).collect());
        sheet.add(&format!("Server: `{method}`"), costs);
    };
    time("textDocument/hover", |place| place);
    time("textDocument/codeAction", |place| {
        let range = json!({"start": place["position"], "end": place["position"]});
        json!({"textDocument": place["textDocument"], "range": range, "context": {"diagnostics": []}})
    });
    time("textDocument/codeLens", |place| json!({"textDocument": place["textDocument"]}));
    time("byline/explain", |place| place);
    time("byline/authors", |place| place["textDocument"].clone());
    time("workspace/executeCommand", |place| json!({"command": "byline.explain", "arguments": [place]}));

    thread::sleep(REST);
    let cpu = trial.process.cpu();
    thread::sleep(REST);
    sheet.note(format!("The idle server took {:?} of CPU time in {REST:?}.", trial.process.cpu() - cpu));
    sheet.add("Server: `shutdown`", [trial.cost_of(|trial| _ = trial.editor.request("shutdown", Value::Null))]);
}
