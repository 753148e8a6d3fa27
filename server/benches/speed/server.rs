//! A language server, timed over standard input and output.

use std::{
    process::Command,
    thread,
    time::{Duration, Instant},
};

use byline_engine::{syntax::Syntax, text, unit};
use byline_tests::{Editor, initialize_params, position, uri};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use crate::{
    checkout::Checkout,
    cost::{self, Cost, Running},
    sheet::{FIRST_VERDICT, JSCPD_START, Sheet},
};

const STARTS: usize = 5;
const REQUESTS: usize = 50;
/// Far less than a pointer takes, but git has time to fetch the code that the last answer linked to.
const BETWEEN_REQUESTS: Duration = Duration::from_millis(30);
/// Long enough for the work that follows an edit to end.
const REST: Duration = Duration::from_secs(2);

/// One server with one file open.
struct Trial {
    editor: Editor,
    process: Running,
    started: Instant,
    uri: String,
    functions: Vec<unit::Unit>,
    random: StdRng,
}

pub fn cold_start(checkout: &Checkout, sheet: &mut Sheet) {
    checkout.remove_index();
    let mut trial = Trial::start(checkout, &mut checkout.byline(&["lsp"]));
    // Diagnostics come sooner, but are empty until there is a style to judge by.
    trial.editor.status_when(&trial.uri, |status| status["message"].as_str().unwrap().starts_with("Judging"));
    trial.diagnostics();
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
    let start = || {
        let mut trial = Trial::start(checkout, &mut checkout.byline(&["lsp"]));
        trial.wait_until_ready();
        trial
    };
    sheet.add("Server: start, to first diagnostics", (0..STARTS).map(|_| start().cost()));

    let (mut trial, mut memory) = (start(), Vec::new());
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
}

impl Trial {
    fn start(checkout: &Checkout, server: &mut Command) -> Self {
        let (root, language) = (checkout.root(), checkout.language());
        let text = text::read(&root.join(&checkout.file)).expect("the file");
        let mut functions = unit::of_file(&Syntax::parse(language, text.as_str()).unwrap());
        functions.retain(|unit| unit.kind == unit::Kind::Function && unit.end_line() > unit.signature_line + 2);

        let (started, uri) = (Instant::now(), uri(root.join(&checkout.file)));
        let mut editor = Editor::start(server.current_dir(&root), initialize_params(&[&root]));
        editor.open(&uri, language.table().id, &text);
        Self {
            process: Running(editor.process_id()),
            editor,
            started,
            uri,
            functions,
            random: StdRng::seed_from_u64(0),
        }
    }

    /// An answer from a part of the index does not count.
    fn wait_until_ready(&mut self) {
        assert_eq!(self.editor.indexed(&self.uri)["state"], "ready");
        self.diagnostics();
    }

    /// Since the start.
    fn cost(&self) -> Cost {
        Cost { wall: self.started.elapsed(), cpu: self.process.cpu(), peak_bytes: self.process.peak_bytes() }
    }

    /// CPU time is counted too coarsely for one request, so each gets the mean.
    fn costs(&mut self, requests: impl FnOnce(&mut Self) -> Vec<Duration>) -> Vec<Cost> {
        let (before, times, after) = (self.cost(), requests(self), self.cost());
        let cpu = (after.cpu - before.cpu) / times.len() as u32;
        times.into_iter().map(|wall| Cost { wall, cpu, ..after }).collect()
    }

    fn diagnostics(&mut self) {
        if self.editor.capabilities["diagnosticProvider"].is_null() {
            while self.editor.receive("textDocument/publishDiagnostics")["uri"] != self.uri {}
        } else {
            self.editor.pull(&self.uri);
        }
    }

    /// Types a new statement into a random function a key at a time, with the syntax broken for most of
    /// them, and then deletes it. No cache has seen these texts.
    fn type_a_line(&mut self, most_edits: usize) -> Vec<Duration> {
        let line = self.functions.choose(&mut self.random).expect("a function").end_line() as usize - 2;
        let statement = format!("\n    count_{} = measure(items, \"limit\") + 1;", self.random.random::<u32>());
        let keys = &statement[..statement.len().min(most_edits.max(2) - 1)];
        let (end, next_end) = ((line, u16::MAX.into()), (line + 1, u16::MAX.into()));
        let typing =
            (0..keys.len()).map(|at| if at == 0 { (end, end, "\n") } else { (next_end, next_end, &keys[at..=at]) });
        let timed = |(start, end, text)| {
            let started = Instant::now();
            self.editor.edit(&self.uri, start, end, text);
            self.diagnostics();
            started.elapsed()
        };
        typing.chain([(end, next_end, "")]).map(timed).collect()
    }

    /// `params` makes the request's from the position of a random function's name.
    fn ask(&mut self, method: &str, params: fn(Value) -> Value) -> Duration {
        let function = self.functions.choose(&mut self.random).unwrap();
        let signature = function.numbered_lines().position(|(line, _)| line == function.signature_line).unwrap_or(0);
        let skipped: usize = function.numbered_lines().take(signature).map(|(_, text)| text.len()).sum();
        let name = function
            .position(skipped + function.text[skipped..].find(function.name.as_deref().unwrap_or("")).unwrap_or(0));
        let place = position((name.line as usize - 1, name.column as usize));
        let params = params(json!({"textDocument": {"uri": self.uri}, "position": place}));
        thread::sleep(BETWEEN_REQUESTS);
        let started = Instant::now();
        let answer = self.editor.request(method, params);
        assert!(!answer.is_null() || method == "workspace/executeCommand", "no {method} on {:?}", function.name);
        started.elapsed()
    }
}
