//! The language server, over standard input and output and in real editors.

mod actions;
mod diagnostics;
mod explaining;
mod incremental;
mod lifecycle;
mod real_editors;
mod workspaces;

use byline_tests::{Editor, Repo, foreign, initialize_params, uri};
use serde_json::{Value, json};

const FILE: &str = "toolshed/deliveries.py";

/// Past the end of any document, which the server takes to mean its end.
const END: (usize, usize) = (1_000_000, 0);

/// The example repository, indexed, with `FILE` open in an editor.
struct Scene {
    editor: Editor,
    repo: Repo,
    uri: String,
    /// The line of the `def` that `paste` adds, counted from 0.
    pasted_line: usize,
}

impl Scene {
    fn new() -> Self {
        Self::start(Repo::example(), |_| {})
    }

    /// `adjust` may change what the editor says in `initialize`.
    fn start(repo: Repo, adjust: impl FnOnce(&mut Value)) -> Self {
        let mut params = initialize_params(&[&repo.root()]);
        adjust(&mut params);
        let mut editor = Editor::start(repo.command().arg("lsp"), params);
        let (uri, text) = (uri(repo.path(FILE)), repo.read(FILE));
        editor.open(&uri, "python", &text);
        editor.indexed(&uri);
        Self { editor, repo, uri, pasted_line: text.lines().count() + 2 }
    }

    /// Appends the example's foreign function.
    fn paste(&mut self) -> u64 {
        self.editor.edit(&self.uri, END, END, foreign())
    }

    fn undo(&mut self) -> u64 {
        self.editor.edit(&self.uri, (self.pasted_line - 2, 0), END, "")
    }

    fn pull(&mut self) -> Vec<Value> {
        self.editor.pull(&self.uri)
    }

    fn rules(&mut self) -> Vec<String> {
        rules(&self.pull())
    }

    /// Pulls each time that the server asks, as an editor does, until it gives these rules.
    fn comes_to_show(&mut self, expected: &[&str]) {
        while self.rules() != expected {
            self.editor.receive("workspace/diagnostic/refresh");
        }
    }

    /// Waits for a copy to be shown.
    fn copy(&mut self) -> Value {
        loop {
            match self.pull().into_iter().find(|found| found["code"] == "copied-code") {
                Some(copy) => return copy,
                None => self.editor.receive("workspace/diagnostic/refresh"),
            };
        }
    }

    fn hover(&mut self, place: (usize, usize)) -> Option<String> {
        let hover = self.editor.at("textDocument/hover", &self.uri, place).unwrap();
        hover["contents"]["value"].as_str().map(Into::into)
    }

    fn document(&self) -> Value {
        json!({"textDocument": {"uri": self.uri}})
    }
}

/// Enrols the foreign function as the work of Author Z.
fn enrol_foreign(repo: &Repo) {
    repo.write("../contest/route.py", format!("import sys\n{}", foreign()));
    repo.byline(&["gallery", "add", "contest", "../contest", "--author", "Author Z", "--license", "MIT"]).exits(0);
}

fn rules(diagnostics: &[Value]) -> Vec<String> {
    let mut rules: Vec<String> = diagnostics.iter().map(|found| found["code"].as_str().unwrap().into()).collect();
    rules.sort();
    rules
}

/// The text of a file that the server links to. Its path needs no decoding in these tests.
fn linked_text(address: &Value) -> String {
    let path = address.as_str().unwrap().strip_prefix("file://").unwrap();
    std::fs::read_to_string(path.split('#').next().unwrap()).unwrap()
}
