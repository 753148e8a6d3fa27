//! File contents by object id, from `git cat-file --batch`, which carries on past a missing object.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
    sync::Mutex,
};

use anyhow::{Context, Result, bail};

use super::{ObjectId, Repository};
use crate::{skip::Skip, text};

/// Starts one git process for each thread that reads at once. They end when this is dropped.
pub struct Blobs<'a> {
    repository: &'a Repository,
    idle: Mutex<Vec<Reader>>,
}

struct Reader {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Repository {
    pub fn blobs(&self) -> Blobs<'_> {
        Blobs { repository: self, idle: Mutex::default() }
    }
}

impl Blobs<'_> {
    /// The outer error is git's failure; the inner one concerns this file alone.
    pub fn text(&self, id: &ObjectId) -> Result<Result<String, Skip>> {
        let idle = self.idle.lock().expect("no panic while locked").pop();
        let mut reader = idle.map_or_else(|| Reader::start(self.repository), Ok)?;
        let bytes = reader.read(id).with_context(|| format!("could not read object {id} from git"))?;
        // Another git starts sooner than this one would unpack the rest of an oversized file.
        if bytes != Err(Skip::TooLarge) {
            self.idle.lock().expect("no panic while locked").push(reader);
        }
        Ok(bytes.and_then(|bytes| text::decode(&bytes)))
    }
}

impl Reader {
    fn start(repository: &Repository) -> Result<Self> {
        let mut command = repository.command();
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().context("could not run git")?;
        let output = BufReader::with_capacity(1 << 16, child.stdout.take().expect("piped"));
        Ok(Self { child, output })
    }

    fn read(&mut self, id: &ObjectId) -> Result<Result<Vec<u8>, Skip>> {
        self.child.stdin.as_mut().expect("piped").write_all(format!("{id}\n").as_bytes())?;
        reply(&mut self.output)
    }
}

/// Reads git's answer for one object. The content of one that is too large is left unread.
pub(super) fn reply(output: &mut impl BufRead) -> Result<Result<Vec<u8>, Skip>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size: usize = match header.split_ascii_whitespace().collect::<Vec<_>>()[..] {
        [_, "missing"] => return Ok(Err(Skip::MissingObject)),
        [_, _, size] => size.parse()?,
        _ => bail!("git cat-file stopped; the object may be corrupt"),
    };
    if size > text::MAX_FILE_BYTES {
        return Ok(Err(Skip::TooLarge));
    }
    // A newline follows the content.
    let mut bytes = vec![0; size + 1];
    output.read_exact(&mut bytes)?;
    bytes.pop();
    Ok(Ok(bytes))
}

impl Drop for Reader {
    fn drop(&mut self) {
        // Either call fails only if git has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
