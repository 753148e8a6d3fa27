//! Times a language server over standard input and output. `docs/figures/editor.md` has the method.
//!
//! `cargo bench --bench lsp -- REPOSITORY FILE... [--edits N] [--peer 'jscpd --lsp']`

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use byline_engine::{language::Language, syntax::Syntax, unit};
use byline_tests::{Editor, initialize_params, uri};
use clap::Parser;
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

const STARTS: usize = 5;
const HOVERS: usize = 100;
/// Far less than a pointer takes, but git has time to fetch the code that the last hover linked to.
const BETWEEN_HOVERS: Duration = Duration::from_millis(30);
/// Long enough for the work that follows an edit to end.
const REST: Duration = Duration::from_secs(2);

#[derive(Parser)]
struct Args {
    repository: PathBuf,
    /// Relative to the repository
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Keystrokes in each file. Memory is printed after each tenth of them.
    #[arg(long, default_value_t = 2_000)]
    edits: usize,
    /// Another server whose start to time in the same run
    #[arg(long)]
    peer: Option<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// One server with one file open.
struct Trial {
    editor: Editor,
    uri: String,
    functions: Vec<unit::Unit>,
    random: StdRng,
}

fn main() {
    let args = Args::parse();
    let root = args.repository.canonicalize().expect("the repository");
    let byline = [env!("CARGO_BIN_EXE_byline"), "lsp"];
    assert!(Command::new(byline[0]).arg("index").current_dir(&root).status().unwrap().success());
    for file in &args.files {
        println!("\n{}", file.display());
        measure(&byline, &root, file, args.edits);
        if let Some(peer) = &args.peer {
            // Not its edits: a server that only pushes need not answer one that changes no diagnostic.
            let (trial, time) = Trial::start(&peer.split_whitespace().collect::<Vec<_>>(), &root, file);
            println!("{peer}");
            report("start to first diagnostics", vec![time], trial.cpu());
            println!("  {:28} peak {} MiB", "memory", trial.mebibytes("VmHWM:"));
        }
    }
}

fn measure(server: &[&str], root: &Path, file: &Path, edits: usize) {
    let mut times: Vec<_> = (1..STARTS).map(|_| Trial::start(server, root, file).1).collect();
    let (mut trial, last) = Trial::start(server, root, file);
    times.push(last);
    report("start to first diagnostics", times, trial.cpu());

    let (mut times, mut memory, cpu) = (Vec::new(), Vec::new(), trial.cpu());
    for tenth in 1..=10 {
        while times.len() < edits * tenth / 10 {
            times.extend(trial.type_a_line(edits * tenth / 10 - times.len()));
        }
        memory.push(trial.mebibytes("VmRSS:"));
    }
    let each = (trial.cpu() - cpu) / times.len() as u32;
    report("edit to fresh diagnostics", times, each);
    let cpu = trial.cpu();
    let times = (0..HOVERS).map(|_| trial.hover()).collect();
    report("hover", times, (trial.cpu() - cpu) / HOVERS as u32);
    println!("  {:28} peak {} MiB; while editing {memory:?}", "memory", trial.mebibytes("VmHWM:"));

    thread::sleep(REST);
    let cpu = trial.cpu();
    thread::sleep(REST);
    println!("  {:28} {:?} in {REST:?}", "CPU time when idle", trial.cpu() - cpu);
}

/// `cpu` is the server's for one, which a busy machine disturbs less than it does the clock.
fn report(name: &str, mut times: Vec<Duration>, cpu: Duration) {
    times.sort();
    let [median, high] = [50, 95].map(|percentile| times[times.len() * percentile / 100]);
    println!("  {name:28} median {median:.2?}, 95th percentile {high:.2?}, CPU {cpu:.2?}, of {}", times.len());
}

impl Trial {
    fn start(server: &[&str], root: &Path, file: &Path) -> (Self, Duration) {
        let (path, language) = (root.join(file), Language::of_path(file).expect("a C++, Java or Python file"));
        let text = byline_engine::text::read(&path).expect("the file");
        let mut functions = unit::of_file(&Syntax::parse(language, text.as_str()).unwrap());
        functions.retain(|unit| unit.kind == unit::Kind::Function && unit.end_line() > unit.signature_line + 2);

        let started = Instant::now();
        let editor =
            Editor::start(Command::new(server[0]).args(&server[1..]).current_dir(root), initialize_params(&[root]));
        let mut trial = Self { editor, uri: uri(path), functions, random: StdRng::seed_from_u64(0) };
        trial.editor.open(&trial.uri, language.table().id, &text);
        if server[0] == env!("CARGO_BIN_EXE_byline") {
            // An answer from a part of the index does not count.
            assert_eq!(trial.editor.indexed(&trial.uri)["state"], "ready");
        }
        trial.diagnostics();
        (trial, started.elapsed())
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

    fn hover(&mut self) -> Duration {
        let function = self.functions.choose(&mut self.random).unwrap();
        let signature = function.numbered_lines().position(|(line, _)| line == function.signature_line).unwrap_or(0);
        let skipped: usize = function.numbered_lines().take(signature).map(|(_, text)| text.len()).sum();
        let name = function
            .position(skipped + function.text[skipped..].find(function.name.as_deref().unwrap_or("")).unwrap_or(0));
        thread::sleep(BETWEEN_HOVERS);
        let started = Instant::now();
        let hover = self.editor.at("textDocument/hover", &self.uri, (name.line as usize - 1, name.column as usize));
        assert_ne!(hover, Ok(json!(null)), "no hover on {:?}", function.name);
        started.elapsed()
    }

    /// The server and what it has started, since a peer may run behind a launcher. Linux only.
    fn processes(&self) -> Vec<String> {
        let id = self.editor.process_id().to_string();
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap_or_default();
        children.split_whitespace().map(Into::into).chain([id]).collect()
    }

    fn mebibytes(&self, field: &str) -> u64 {
        let kibibytes = |id: &String| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            status.split_once(field)?.1.split_whitespace().next()?.parse::<u64>().ok()
        };
        self.processes().iter().filter_map(kibibytes).sum::<u64>() / 1024
    }

    fn cpu(&self) -> Duration {
        let hundredths = |id: &String| {
            let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
            let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
            user_and_system.map(|ticks| ticks.parse::<u64>().ok()).sum::<Option<u64>>()
        };
        Duration::from_millis(10 * self.processes().iter().filter_map(hundredths).sum::<u64>())
    }
}
