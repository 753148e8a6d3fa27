//! A small editor that talks to a language server over standard input and output.

use std::{
    collections::{HashMap, VecDeque},
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStdin, Command, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

/// Only a hang takes this long, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(90);

/// Enough for any test, and few enough that a long benchmark does not grow.
const REMEMBERED_MESSAGES: usize = 1_000;

pub struct Editor {
    /// The server's answer to `initialize`.
    pub capabilities: Value,
    /// What the server sent unasked and no call has taken yet, oldest first.
    pub unread: VecDeque<Value>,
    settings: Value,
    statuses: HashMap<String, Value>,
    server: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    /// Numbers both requests and document versions.
    counter: u64,
}

/// The `file:` address of an absolute path.
pub fn uri(path: impl AsRef<Path>) -> String {
    let encode = |&byte: &u8| match byte {
        b'/' | b'.' | b'_' | b'-' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file://{}", path.as_ref().as_os_str().as_encoded_bytes().iter().map(encode).collect::<String>())
}

/// What a current editor says in `initialize`. It pulls diagnostics and counts in UTF-16.
pub fn initialize_params(folders: &[&Path]) -> Value {
    json!({
        "rootUri": folders.first().map(uri),
        "workspaceFolders": folders.iter().map(|folder| json!({"uri": uri(folder), "name": ""})).collect::<Value>(),
        "initializationOptions": {"status": true},
        "capabilities": {
            "textDocument": {"diagnostic": {}},
            "window": {"workDoneProgress": true, "showDocument": {"support": true}},
            "workspace": {
                "configuration": true,
                "diagnostics": {"refreshSupport": true},
                "codeLens": {"refreshSupport": true},
            },
        },
    })
}

impl Editor {
    pub fn start(server: &mut Command, params: Value) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, output) = mpsc::channel();
        let mut stdout = BufReader::new(server.stdout.take().unwrap());
        thread::spawn(move || while read_message(&mut stdout).is_some_and(|message| sender.send(message).is_ok()) {});
        let mut editor = Self {
            capabilities: Value::Null,
            unread: VecDeque::new(),
            settings: params["initializationOptions"]["settings"].clone(),
            statuses: HashMap::new(),
            input: server.stdin.take(),
            server,
            output,
            counter: 0,
        };
        editor.capabilities = editor.request("initialize", params)["capabilities"].take();
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let frame = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat();
        self.input.as_mut().unwrap().write_all(&frame).expect("the server has stopped reading");
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Sends a request without waiting, and gives its id.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.counter += 1;
        self.send(json!({"id": self.counter, "method": method, "params": params}));
        self.counter
    }

    /// The result of a request, or its error.
    pub fn answer(&mut self, id: u64) -> Result<Value, Value> {
        let mut response = self.take(|message| message["id"] == id && message["method"].is_null());
        if response["error"].is_null() { Ok(response["result"].take()) } else { Err(response["error"].take()) }
    }

    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let id = self.ask(method, params);
        self.answer(id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).expect(method)
    }

    /// The parameters of the next message that the server sends with this method.
    pub fn receive(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].take()
    }

    pub fn configure(&mut self, settings: Value) {
        self.notify("workspace/didChangeConfiguration", json!({"settings": {"byline": settings}}));
        self.settings = settings;
    }

    pub fn open(&mut self, uri: &str, language: &str, text: &str) {
        self.statuses.remove(uri);
        let document = json!({"uri": uri, "languageId": language, "version": self.counter, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    pub fn close(&mut self, uri: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
    }

    /// Replaces the text between two `(line, character)` positions, and gives the new version.
    pub fn edit(&mut self, uri: &str, start: (usize, usize), end: (usize, usize), text: &str) -> u64 {
        self.counter += 1;
        let change = json!({"range": {"start": position(start), "end": position(end)}, "text": text});
        let params = json!({"textDocument": {"uri": uri, "version": self.counter}, "contentChanges": [change]});
        self.notify("textDocument/didChange", params);
        self.counter
    }

    /// Sends a request that takes a document and a position.
    pub fn at(&mut self, method: &str, uri: &str, place: (usize, usize)) -> Result<Value, Value> {
        self.try_request(method, json!({"textDocument": {"uri": uri}, "position": position(place)}))
    }

    pub fn pull(&mut self, uri: &str) -> Vec<Value> {
        let report = self.request("textDocument/diagnostic", json!({"textDocument": {"uri": uri}}));
        report["items"].as_array().unwrap().clone()
    }

    /// Waits until the document's latest status passes a test.
    pub fn status_when(&mut self, uri: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        while !self.statuses.get(uri).is_some_and(&wanted) {
            self.read_one();
        }
        self.statuses[uri].clone()
    }

    /// The document's status once indexing is over.
    pub fn indexed(&mut self, uri: &str) -> Value {
        self.status_when(uri, |status| status["state"] != "indexing")
    }

    /// Shuts down as the protocol asks, with the input left open, and gives the exit status.
    pub fn exit(mut self) -> Option<i32> {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.exit_status()
    }

    /// Goes away as a crashed editor does, and gives the exit status.
    pub fn vanish(mut self) -> Option<i32> {
        self.input = None;
        self.exit_status()
    }

    fn exit_status(&mut self) -> Option<i32> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            match self.server.try_wait().unwrap() {
                Some(status) => return status.code(),
                None => thread::sleep(Duration::from_millis(5)),
            }
        }
        panic!("the server did not exit");
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.send_bytes(message.to_string().as_bytes());
    }

    fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&wanted) {
            return self.unread.remove(index).unwrap();
        }
        loop {
            self.read_one();
            if let Some(message) = self.unread.pop_back_if(|message| wanted(message)) {
                return message;
            }
        }
    }

    fn read_one(&mut self) {
        let message = match self.output.recv_timeout(PATIENCE) {
            Ok(message) => message,
            Err(error) => panic!("{error}\nstatuses: {:#?}\nunread: {:#?}", self.statuses, self.unread),
        };
        if let Some(method) = message["method"].as_str() {
            let result = match method {
                "workspace/configuration" => json!([self.settings]),
                "window/showDocument" => json!({"success": true}),
                _ => Value::Null,
            };
            if method == "byline/status" {
                self.statuses.insert(message["params"]["uri"].as_str().unwrap().into(), message["params"].clone());
            } else if !message["id"].is_null() {
                self.send(json!({"id": message["id"], "result": result}));
            }
        }
        if self.unread.len() == REMEMBERED_MESSAGES {
            self.unread.pop_front();
        }
        self.unread.push_back(message);
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // Ending its input lets the server tidy up, which killing it would not.
        self.input = None;
        if thread::panicking() {
            let _ = self.server.kill();
        }
        let _ = self.server.wait();
    }
}

pub fn position((line, character): (usize, usize)) -> Value {
    json!({"line": line, "character": character})
}

fn read_message(output: &mut impl BufRead) -> Option<Value> {
    let headers = output.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    serde_json::from_reader(output.take(length)).ok()
}
