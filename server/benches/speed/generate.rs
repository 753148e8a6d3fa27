//! Repositories of any size, dealt from a real one's functions. Each copy has a name of its own, so no cache knows it.

use std::{
    io::{BufWriter, Write},
    process::{Command, Stdio},
};

use byline_engine::{
    language::Language,
    scope,
    syntax::Syntax,
    text,
    unit::{self, Kind, Unit},
};
use rand::{Rng, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use tempfile::TempDir;

use crate::checkout::Checkout;

/// At scale 1: a small project, with a long file of about a thousand lines and commits of a function each.
const FILES: usize = 200;
const FUNCTIONS_PER_FILE: usize = 8;
const FUNCTIONS_IN_LONG_FILE: usize = 40;
const COMMITS: usize = 500;
const AUTHORS: usize = 10;

/// The newest commits, which are the ones replayed and checked, grow with the scale too.
const GROWING_COMMITS: usize = 11;

/// Longer ones would make the sizes depend on the draw.
const MAX_FUNCTION_BYTES: usize = 2_000;

pub struct Functions {
    language: Language,
    units: Vec<Unit>,
}

impl Functions {
    pub fn of(checkout: &Checkout) -> Self {
        let (language, mut units) = (checkout.language(), Vec::new());
        for (path, _) in checkout.sources.iter().filter(|(path, _)| Language::of_path(path) == Some(language)) {
            let syntax = text::read(&checkout.root().join(path)).and_then(|text| Syntax::parse(language, text));
            units.extend(syntax.iter().flat_map(unit::of_file));
        }
        units.retain(|unit| {
            let is_named = unit.kind == Kind::Function && unit.name.is_some();
            is_named && unit.text.len() <= MAX_FUNCTION_BYTES && !scope::generated(&unit.text)
        });
        Self { language, units }
    }

    /// It must outlast its clones, which borrow its objects.
    pub fn repository(&self, scale: usize) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        let git =
            |args: &[&str]| Command::new("git").args(args).current_dir(&folder).stdin(Stdio::piped()).spawn().unwrap();
        assert!(git(&["init", "--quiet", "--bare", "--initial-branch=main"]).wait().unwrap().success());
        let mut import = git(&["fast-import", "--quiet"]);
        self.write_history(scale, BufWriter::new(import.stdin.take().unwrap())).unwrap();
        assert!(import.wait().unwrap().success());
        folder
    }

    /// In the format of `git fast-import`.
    fn write_history(&self, scale: usize, mut stream: impl Write) -> std::io::Result<()> {
        let mut random = StdRng::seed_from_u64(0);
        let lengths =
            (0..FILES * scale).map(|at| if at == 0 { FUNCTIONS_IN_LONG_FILE * scale } else { FUNCTIONS_PER_FILE });
        let mut files: Vec<String> =
            lengths.map(|length| (0..length).map(|_| self.deal(&mut random)).collect()).collect();
        for commit in 0..COMMITS * scale {
            let (author, time) = (random.random_range(0..AUTHORS * scale), 1_600_000_000 + 3_600 * commit);
            writeln!(
                stream,
                "commit refs/heads/main\ncommitter Author {author} <{author}@example.invalid> {time} +0000"
            )?;
            writeln!(stream, "data 4\nWork")?;
            let count = if commit + GROWING_COMMITS < COMMITS * scale { 1 } else { scale };
            let mut changed: Vec<usize> = (0..count).map(|_| random.random_range(1..files.len())).collect();
            changed.iter().for_each(|&at| files[at] += &self.deal(&mut random));
            if commit == 0 {
                changed = (0..files.len()).collect();
            }
            for at in changed {
                let path = format!("part{}/file{at}.{}", at / 50, self.language.table().extensions[0]);
                writeln!(stream, "M 100644 inline {path}\ndata {}\n{}", files[at].len(), files[at])?;
            }
        }
        stream.flush()
    }

    fn deal(&self, random: &mut StdRng) -> String {
        let unit = self.units.choose(random).expect("a function");
        let name = unit.name.as_deref().unwrap_or_default();
        unit.text.replace(&format!("{name}("), &format!("{name}{}(", random.random::<u32>())) + "\n"
    }
}
