//! Random choices of enrolled files and queries, by the char-CNN paper's protocol and a stricter one.

use std::ops::Range;

use byline_engine::language::Language;
use rand::prelude::*;

use super::pool::{Pool, Sample};
use crate::corpus::{Record, Split};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Setting {
    #[default]
    Original,
    Obfuscated,
    /// Each file is drawn in one form or the other, so that a query's twin is never enrolled.
    Combined,
}

impl Setting {
    pub const ALL: [Setting; 3] = [Setting::Original, Setting::Obfuscated, Setting::Combined];

    pub fn name(self) -> &'static str {
        match self {
            Setting::Original => "original",
            Setting::Obfuscated => "obfuscated",
            Setting::Combined => "combined",
        }
    }

    pub fn sample(self, file: usize, rng: &mut StdRng) -> Sample {
        // Tossed in every setting, so that all three draw the same files.
        let heads: bool = rng.random();
        Sample { file, obfuscated: self == Setting::Obfuscated || self == Setting::Combined && heads }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Protocol {
    /// `None` mixes the languages.
    pub language: Option<Language>,
    /// Files drawn per author: one query, and the rest enrolled.
    pub files: usize,
    /// Authors with fewer files than this stay out.
    pub fewest: usize,
    pub setting: Setting,
    /// No enrolled file of the query's author solves the query's task.
    pub strict: bool,
    /// Training authors are enrolled too, but never asked about. They give a validation gallery a realistic size.
    pub padded: bool,
}

/// Validation authors have few files. With three, most of them take part and each still has a centroid.
const FEWEST_VALIDATION_FILES: usize = 3;

impl Protocol {
    pub fn new(language: Option<Language>, files: usize, setting: Setting) -> Protocol {
        Protocol { language, files, fewest: files, setting, strict: false, padded: false }
    }

    pub fn strict(self) -> Protocol {
        Protocol { strict: true, ..self }
    }

    /// The nearest protocol that validation authors have the files for.
    pub fn relaxed(self) -> Protocol {
        Protocol { fewest: self.fewest.min(FEWEST_VALIDATION_FILES), ..self }
    }

    pub fn name(self) -> String {
        let language = self.language.map_or("Mixed".to_owned(), |language| language.to_string());
        let files = if self.fewest < self.files { format!("{} to ", self.fewest) } else { String::new() };
        let strict = if self.strict { ", strict" } else { "" };
        format!("{language}, {files}{} files, {}{strict}", self.files, self.setting.name())
    }

    pub fn padded(self) -> Protocol {
        Protocol { padded: true, ..self }
    }

    pub fn draw(self, pool: &Pool, seed: u64) -> Draw {
        let mut rng = StdRng::seed_from_u64(seed);
        let mut draw = Draw { setting: self.setting, ..Draw::default() };
        let wanted = |record: &Record| {
            self.language.is_none_or(|language| record.language == language)
                && (self.padded || record.split != Split::Train)
        };
        for mut files in pool.gather(wanted, |record| &record.author) {
            files.shuffle(&mut rng);
            let query = files.swap_remove(0);
            let task = &pool.records[query].task;
            files.retain(|&file| !self.strict || task.is_empty() || pool.records[file].task != *task);
            if files.len() + 1 < self.fewest {
                continue;
            }
            let author = draw.enrol(files.iter().take(self.files - 1).map(|&file| self.setting.sample(file, &mut rng)));
            if pool.records[query].split != Split::Train {
                draw.ask(self.setting.sample(query, &mut rng), Some(author));
            }
        }
        draw
    }
}

/// Enrolled authors, and queries to attribute to them.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    pub setting: Setting,
    pub gallery: Vec<Sample>,
    /// Each enrolled author's part of `gallery`.
    pub authors: Vec<Range<usize>>,
    pub queries: Vec<Sample>,
    /// Each query's author, if enrolled.
    pub truth: Vec<Option<usize>>,
}

impl Draw {
    /// Returns the new author's index.
    pub fn enrol(&mut self, samples: impl IntoIterator<Item = Sample>) -> usize {
        let start = self.gallery.len();
        self.gallery.extend(samples);
        self.authors.push(start..self.gallery.len());
        self.authors.len() - 1
    }

    pub fn ask(&mut self, query: Sample, author: Option<usize>) {
        self.queries.push(query);
        self.truth.push(author);
    }

    pub fn all_obfuscated(&self) -> Draw {
        let mut draw = Draw { setting: Setting::Obfuscated, ..self.clone() };
        draw.gallery.iter_mut().chain(&mut draw.queries).for_each(|sample| sample.obfuscated = true);
        draw
    }

    /// The same queries, with a random half of the authors no longer enrolled.
    pub fn with_half_unknown(&self, seed: u64) -> Draw {
        let mut order: Vec<usize> = (0..self.authors.len()).collect();
        order.shuffle(&mut StdRng::seed_from_u64(seed));
        let mut open = Draw { setting: self.setting, ..Draw::default() };
        let mut known = vec![None; order.len()];
        for &author in &order[..order.len() / 2] {
            known[author] = Some(open.enrol(self.gallery[self.authors[author].clone()].iter().copied()));
        }
        for (&query, author) in self.queries.iter().zip(&self.truth) {
            open.ask(query, author.and_then(|author| known[author]));
        }
        open
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty authors, of whom author `n` has `n` files, two to a task.
    fn pool() -> Pool {
        let record = |author: usize, file: usize| Record {
            id: format!("{author}/{file}"),
            author: author.to_string(),
            language: Language::Java,
            task: (file / 2).to_string(),
            group: "contest".to_owned(),
            split: Split::Test,
            text: String::new(),
        };
        Pool::new((1..=20).flat_map(|author| (0..author).map(move |file| record(author, file))).collect())
    }

    #[test]
    fn a_query_is_never_enrolled_in_either_form() {
        let pool = pool();
        for seed in 0..20 {
            let draw = Protocol::new(None, 5, Setting::Combined).draw(&pool, seed);
            assert_eq!((draw.queries.len(), draw.gallery.len()), (16, 64));
            assert!(draw.gallery.iter().any(|s| s.obfuscated) && draw.gallery.iter().any(|s| !s.obfuscated));
            for (query, author) in draw.queries.iter().zip(&draw.truth) {
                assert!(draw.gallery.iter().all(|enrolled| enrolled.file != query.file));
                let own = &draw.gallery[draw.authors[author.unwrap()].clone()];
                assert!(own.iter().all(|s| pool.records[s.file].author == pool.records[query.file].author));
            }
        }
    }

    #[test]
    fn strict_draws_enrol_no_solution_of_the_query_task_by_its_author() {
        let pool = pool();
        let repeats_a_task = |protocol: Protocol| {
            let draw = protocol.draw(&pool, 1);
            draw.queries.iter().zip(&draw.authors).any(|(query, own)| {
                draw.gallery[own.clone()].iter().any(|s| pool.records[s.file].task == pool.records[query.file].task)
            })
        };
        let protocol = Protocol::new(None, 9, Setting::Original);
        assert!(repeats_a_task(protocol));
        assert!(!repeats_a_task(protocol.strict()));
    }

    #[test]
    fn unknown_authors_have_no_enrolled_file() {
        let pool = pool();
        let draw = Protocol::new(None, 5, Setting::Original).draw(&pool, 0).with_half_unknown(0);
        assert_eq!(draw.truth.iter().flatten().count(), 8);
        for (query, truth) in draw.queries.iter().zip(&draw.truth) {
            let author = &pool.records[query.file].author;
            let position = draw.gallery.iter().position(|s| pool.records[s.file].author == *author);
            assert_eq!(position, truth.map(|author| draw.authors[author].start));
        }
    }
}
