//! One language server with one file open, driven over standard input and output.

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
    cost::{Cost, Running},
};

/// Far less than a pointer takes, but git has time to fetch the code that the last answer linked to.
const BETWEEN_REQUESTS: Duration = Duration::from_millis(30);

pub struct Trial {
    pub editor: Editor,
    pub process: Running,
    started: Instant,
    pub uri: String,
    functions: Vec<unit::Unit>,
    random: StdRng,
}

impl Trial {
    pub fn start(checkout: &Checkout, server: &mut Command) -> Self {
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

    /// Of byline, once it has read the index.
    pub fn ready(checkout: &Checkout) -> Self {
        let mut trial = Self::start(checkout, &mut checkout.byline(&["lsp"]));
        trial.wait_until_ready();
        trial
    }

    /// An answer from a part of the index does not count.
    pub fn wait_until_ready(&mut self) {
        assert_eq!(self.editor.indexed(&self.uri)["state"], "ready");
        self.diagnostics();
    }

    /// Since the start.
    pub fn cost(&self) -> Cost {
        Cost { wall: self.started.elapsed(), cpu: self.process.cpu(), peak_bytes: self.process.peak_bytes() }
    }

    pub fn cost_of(&mut self, work: impl FnOnce(&mut Self)) -> Cost {
        let (before, (), after) = (self.cost(), work(self), self.cost());
        Cost { wall: after.wall - before.wall, cpu: after.cpu - before.cpu, ..after }
    }

    /// CPU time is counted too coarsely for one request, so each gets the mean.
    pub fn costs(&mut self, requests: impl FnOnce(&mut Self) -> Vec<Duration>) -> Vec<Cost> {
        let (before, times, after) = (self.cost(), requests(self), self.cost());
        let cpu = (after.cpu - before.cpu) / times.len() as u32;
        times.into_iter().map(|wall| Cost { wall, cpu, ..after }).collect()
    }

    /// Waits for a status, and then for the diagnostics that go with it.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let status = self.editor.status_when(&self.uri, wanted);
        self.diagnostics();
        status
    }

    pub fn diagnostics(&mut self) {
        if self.editor.capabilities["diagnosticProvider"].is_null() {
            while self.editor.receive("textDocument/publishDiagnostics")["uri"] != self.uri {}
        } else {
            self.editor.pull(&self.uri);
        }
    }

    /// Types a new statement into a random function a key at a time, with the syntax broken for most of
    /// them, and then deletes it. No cache has seen these texts.
    pub fn type_a_line(&mut self, most_edits: usize) -> Vec<Duration> {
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
    pub fn ask(&mut self, method: &str, params: fn(Value) -> Value) -> Duration {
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
