//! Whether real files still parse after each rewrite, and how fast the rewrites are.

use std::time::Instant;

use byline_engine::language::Language;
use byline_engine::syntax::Syntax;
use byline_engine::token::{self, Class};
use rand::prelude::*;

use super::pool::Pool;
use super::table::Table;
use crate::obfuscate::{Layout, obfuscate, rename_locals};

const FILES: usize = 3000;
/// The first few of the sample stand in for a host repository.
const HOST_FILES: usize = 30;

pub fn measure(pool: &Pool) -> Table {
    let header = ["Files that parse", "As written", "Obfuscated", "Locals renamed", "Reformatted", "Obfuscation, MB/s"];
    let mut table = Table::new("Rewrites of files that parse without error", &header);
    for language in Language::ALL {
        let parse = |text: &str| Syntax::parse(language, text).ok().filter(|syntax| !syntax.root().has_error());
        let records = pool.records.iter().filter(|record| record.language == language);
        let sample = records.choose_multiple(&mut StdRng::seed_from_u64(0), FILES);
        let files: Vec<Syntax> = sample.iter().filter_map(|record| parse(&record.text)).collect();
        if files.is_empty() {
            continue;
        }
        let texts = || files.iter().map(Syntax::text);
        let host_tokens = files.iter().take(HOST_FILES).flat_map(token::tokens);
        let names: Vec<String> =
            host_tokens.filter(|t| t.class == Class::Name && t.declares.is_some()).map(|t| t.text.to_owned()).collect();
        let layout = Layout::learn(language, texts().take(HOST_FILES));

        let started = Instant::now();
        let obfuscated: Vec<String> =
            texts().zip(0..).filter_map(|(text, seed)| obfuscate(language, text, seed)).collect();
        let speed = texts().map(str::len).sum::<usize>() as f64 / 1e6 / started.elapsed().as_secs_f64();
        // The other two check their own results.
        let counts = [
            files.len(),
            obfuscated.iter().filter_map(|text| parse(text)).count(),
            texts().filter_map(|text| rename_locals(language, text, &names, 0)).count(),
            texts().filter_map(|text| layout.apply(text)).count(),
        ];
        let cells = counts.iter().map(usize::to_string).chain([format!("{speed:.1}")]);
        table.push(format!("{language}, {} drawn", sample.len()), cells);
    }
    table
}
