//! What byline adds to the Language Server Protocol. `docs/editors.md` describes it for clients.

use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::{Location, Uri, notification::Notification};

/// A request with `TextDocumentPositionParams`, answered by an `Explanation`.
pub const EXPLAIN_REQUEST: &str = "byline/explain";
/// A request with a `TextDocumentIdentifier`, answered by a list of `Author`.
pub const AUTHORS_REQUEST: &str = "byline/authors";

/// Takes `TextDocumentPositionParams`.
pub const EXPLAIN: &str = "byline.explain";
/// Takes a `Copy`.
pub const OPEN_SOURCE: &str = "byline.openSource";
/// Takes a `FindingId`.
pub const ACCEPT: &str = "byline.accept";
/// Takes a `TextDocumentIdentifier`.
pub const EXCLUDE: &str = "byline.exclude";
pub const REBUILD_INDEX: &str = "byline.rebuildIndex";
pub const COMMANDS: [&str; 5] = [EXPLAIN, OPEN_SOURCE, ACCEPT, EXCLUDE, REBUILD_INDEX];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub uri: Uri,
    /// The repository or folder that the document is judged against.
    pub root: Option<String>,
    pub state: State,
    pub message: String,
    pub findings: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Indexing,
    Ready,
    NoVerdict,
}

impl Notification for Status {
    type Params = Self;
    const METHOD: &'static str = "byline/status";
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub title: String,
    pub markdown: String,
    pub authors: Vec<Candidate>,
    pub none_of_these: f64,
}

#[derive(Serialize)]
pub struct Candidate {
    pub name: String,
    pub gallery: Option<String>,
    pub probability: f64,
    /// Their most similar code.
    pub example: Option<Location>,
}

#[derive(Serialize)]
pub struct Author {
    pub name: String,
    pub units: usize,
    pub established: bool,
    pub habits: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Copy {
    pub title: String,
    pub copy: Location,
    pub source: Location,
}

#[derive(Serialize, Deserialize)]
pub struct FindingId {
    pub uri: Uri,
    pub fingerprint: String,
}
