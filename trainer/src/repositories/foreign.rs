//! Code from one repository to plant in another, as it is or in disguise.

use anyhow::{Context, Result};
use byline_engine::{
    language::{Declared, Language},
    snapshot::Files,
    syntax::Syntax,
    token,
    unit::{self, Unit},
};
use rand::prelude::*;
use rayon::prelude::*;

use super::{Listed, draw_files};
use crate::obfuscate::{self, Layout};

/// About a thousand units.
const DRAWN_BYTES: usize = 1_200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disguise {
    None,
    /// In the host's layout.
    Reformatted,
    /// In the host's layout, and with the host's names for whatever it declares.
    Renamed,
}

/// A draw of one repository's files, and how it lays out and names its code.
pub struct Donor {
    pub name: String,
    pub language: Language,
    /// Text and judgeable units.
    pub files: Vec<(String, Vec<Unit>)>,
    layout: Layout,
    names: Vec<String>,
}

impl Donor {
    pub fn of(listed: &Listed) -> Result<Self> {
        let language = listed.language.context("the list must give its `lang`")?;
        let (repository, tip) = listed.open()?;
        let drawn = draw_files(&Files::of_commit(&repository, &tip)?, language, DRAWN_BYTES, |_| true)?;
        Ok(Self::of_texts(&listed.name, language, drawn.iter().map(|(_, text)| text.as_str()).collect()))
    }

    pub fn of_texts(name: &str, language: Language, texts: Vec<&str>) -> Self {
        let parsed: Vec<Syntax> = texts.into_par_iter().filter_map(|text| Syntax::parse(language, text).ok()).collect();
        // A third is plenty for a layout and a stock of names.
        let some = &parsed[..parsed.len().div_ceil(3)];
        let declared = some.iter().flat_map(token::tokens).filter(|token| token.declares == Some(Declared::Variable));
        let names = declared.map(|token| token.text.to_owned()).collect();
        let files = parsed
            .iter()
            .map(|syntax| (syntax.text().to_owned(), unit::of_file(syntax)))
            .filter(|file| !file.1.is_empty());
        Self {
            name: name.into(),
            language,
            files: files.collect(),
            layout: Layout::learn(language, some.iter().map(Syntax::text)),
            names,
        }
    }

    /// The other repositories of the same language.
    pub fn others<'a>(&self, donors: &'a [Self]) -> Result<Vec<&'a Self>> {
        let others: Vec<_> = donors
            .iter()
            .filter(|d| d.language == self.language && d.name != self.name && !d.files.is_empty())
            .collect();
        anyhow::ensure!(
            !others.is_empty(),
            "no other {} repository has this role, so there is no foreign code",
            self.language
        );
        Ok(others)
    }

    /// `None` if none of its units is wanted.
    pub fn unit(&self, random: &mut StdRng, wanted: impl Fn(&Unit) -> bool) -> Option<&Unit> {
        self.files.iter().flat_map(|file| &file.1).filter(|unit| wanted(unit)).choose(random)
    }

    /// Makes foreign text look like this repository's. `None` if it does not parse well enough for that.
    pub fn disguise(&self, text: &str, disguise: Disguise, seed: u64) -> Option<String> {
        match disguise {
            Disguise::None => Some(text.to_owned()),
            Disguise::Reformatted => self.layout.apply(text),
            Disguise::Renamed => self.layout.apply(&obfuscate::rename_locals(self.language, text, &self.names, seed)?),
        }
    }
}
