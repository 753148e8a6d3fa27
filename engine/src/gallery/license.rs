//! Which licence a source's files are under, as an SPDX expression.

use std::{collections::BTreeMap, sync::LazyLock};

use spdx::detection::{Store, TextData, scan::Scanner};

/// How alike a text must be to a licence's. Below this, relatives such as the BSD licences get mixed up.
const CONFIDENCE: f32 = 0.85;

/// The longest licences have about 700 lines. Searching a longer bundle of notices takes minutes.
const MAX_LICENSE_LINES: usize = 800;

/// A file's own tag is in its opening comment.
const TAG_LINES: usize = 30;
const TAG: &str = "SPDX-License-Identifier:";

/// As in `LICENSE`, `COPYING.LESSER` and `LICENSE-APACHE-2.0.txt`.
const PROSE_EXTENSIONS: [&str; 12] =
    ["", "txt", "md", "rst", "lesser", "lib", "mit", "bsd", "gpl", "lgpl", "apache", "mpl"];
const MAX_NAME_WORDS: usize = 5;

/// For a licence file whose text is none that the SPDX list has.
const UNRECOGNISED: &str = "NOASSERTION";

/// The licences that a source's folders declare.
#[derive(Default)]
pub struct Licenses(BTreeMap<String, Vec<String>>);

pub fn is_license_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    let mut words = name.split(['.', '-', '_']);
    let is_title = |word: &str| ["license", "licence", "copying", "unlicense"].contains(&word);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_prose = PROSE_EXTENSIONS.contains(&extension) || extension.starts_with(char::is_numeric);
    is_prose && words.clone().count() <= MAX_NAME_WORDS && words.any(is_title)
}

impl Licenses {
    pub fn add(&mut self, path: &str, text: &str) {
        let found = self.0.entry(path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned()).or_default();
        found.extend(tag(text).or_else(|| detect(text)));
        found.sort();
        found.dedup();
    }

    /// That of the top folder.
    pub fn overall(&self) -> Option<String> {
        self.of_folder("")
    }

    /// The file's own tag, or else the licence of the nearest folder above it that has one.
    pub fn of_file(&self, path: &str, text: &str) -> Option<String> {
        let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
        tag(text).or_else(|| folders.find_map(|folder| self.of_folder(folder))).or_else(|| self.overall())
    }

    /// Files side by side do not say whether they offer a choice, so all are named.
    fn of_folder(&self, folder: &str) -> Option<String> {
        self.0.get(folder).map(|found| if found.is_empty() { UNRECOGNISED.to_owned() } else { found.join(" AND ") })
    }
}

fn tag(text: &str) -> Option<String> {
    let (_, rest) = text.lines().take(TAG_LINES).find_map(|line| line.split_once(TAG))?;
    let expression = rest.trim().trim_end_matches(['*', '/', '"']).trim();
    spdx::Expression::parse_mode(expression, spdx::ParseMode::LAX).is_ok().then(|| expression.to_owned())
}

fn detect(text: &str) -> Option<String> {
    static STORE: LazyLock<Store> = LazyLock::new(|| Store::load_inline().expect("compiled into the spdx crate"));
    let text = TextData::new(&text.split_inclusive('\n').take(MAX_LICENSE_LINES).collect::<String>());
    let scanner = Scanner::new(&STORE).confidence_threshold(CONFIDENCE).optimize(true).max_passes(1);
    let found = scanner.scan(&text);
    let within = found.containing.first().map(|contained| contained.license.name);
    found.license.map(|license| license.name).or(within).map(str::to_owned)
}
