//! Standard input, read a message at a time on a thread of its own.
//!
//! The protocol library stops serving at the first message that it cannot decode. Editors do send
//! such messages: Neovim passes on a buffer's stray bytes, and VS Code half of a surrogate pair.

use std::{
    borrow::Cow,
    io::{self, BufRead, Cursor, Read},
    pin::Pin,
    sync::LazyLock,
    task::{Context, Poll, ready},
    thread,
};

use regex::{Captures, Regex};
use tokio::{
    io::{AsyncRead, ReadBuf},
    sync::mpsc,
};
use tower_lsp_server::jsonrpc::{Request, Response};

use crate::render::message;

/// Enough for a burst of typing, and few enough that a flood of messages waits in the pipe.
const QUEUED_MESSAGES: usize = 64;

/// Only messages that the library can decode.
pub struct Input {
    messages: mpsc::Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
}

impl Input {
    pub fn stdin() -> Self {
        let (sender, messages) = mpsc::channel(QUEUED_MESSAGES);
        thread::spawn(move || {
            while let Ok(Some(body)) = read_body(&mut io::stdin().lock()) {
                let body = repaired(&body);
                if serde_json::from_str::<Request>(&body).is_err() && serde_json::from_str::<Response>(&body).is_err() {
                    message::error("ignored a message that is not JSON-RPC");
                } else if sender.blocking_send(format!("Content-Length: {}\r\n\r\n{body}", body.len()).into()).is_err()
                {
                    break;
                }
            }
        });
        Self { messages, current: Cursor::default() }
    }
}

impl AsyncRead for Input {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, into: &mut ReadBuf) -> Poll<io::Result<()>> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(ready!(self.messages.poll_recv(context)).unwrap_or_default());
        }
        Pin::new(&mut self.current).poll_read(context, into)
    }
}

/// `None` at the end of input.
fn read_body(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    for line in input.split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim().to_ascii_lowercase();
        if let Some((_, value)) = line.split_once("content-length:") {
            length = value.trim().parse::<u64>().ok();
        } else if let (true, Some(length)) = (line.is_empty(), length) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
    Ok(None)
}

/// Each stray byte and half pair becomes one `?`, so that the editor's columns stay right.
fn repaired(body: &[u8]) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<half>\\ud[89a-f][0-9a-f]{2})";
        Regex::new(pattern).expect("a valid pattern")
    });
    let chunks =
        body.utf8_chunks().flat_map(|chunk| [Cow::from(chunk.valid()), "?".repeat(chunk.invalid().len()).into()]);
    let whole = |escape: &Captures| if escape.name("half").is_some() { "?".into() } else { escape[0].to_owned() };
    ESCAPE.replace_all(&chunks.collect::<String>(), whole).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_be_decoded_is_replaced() {
        assert_eq!(repaired(b"z\xe9ro \\ud83d \\uDC69"), "z?ro ? ?");
        let sound = r"é \ud83d\udc69 \\ud83d \u00e9";
        assert_eq!(repaired(sound.as_bytes()), sound);
    }
}
