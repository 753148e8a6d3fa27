//! The options of `check` and `audit` that say how findings are shown and which of them fail a run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use byline_engine::{
    baseline::{self, Baseline},
    finding::Rule,
};
use clap::{ValueEnum, builder::PossibleValuesParser};

use crate::{
    exit::Exit,
    render::{Format, message, review::Review, words::count},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// How to write the report
    #[arg(long, default_value = "text")]
    format: Format,
    /// Write the report to FILE, not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write another report as well, as in sarif=byline.sarif. May be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    also: Vec<(Format, PathBuf)>,
    /// The rules whose findings give exit status 1. The others are still shown
    #[arg(long, value_name = "RULES", value_delimiter = ',', default_value = "all", value_parser = rule_names())]
    fail_on: Vec<String>,
    /// Add the findings to .byline-baseline, so that they are not reported again
    #[arg(long)]
    update_baseline: bool,
}

/// The formats of the subcommands that report no findings.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TextOrJson {
    Text,
    Json,
}

impl Output {
    pub fn fails_on(&self, rule: Rule) -> bool {
        !self.update_baseline && self.fail_on.iter().any(|name| name == "all" || name == rule.code())
    }

    pub fn wants(&self, format: Format) -> bool {
        self.format == format || self.also.iter().any(|also| also.0 == format)
    }

    pub fn deliver(&self, review: &Review, root: &Path) -> Result<Exit> {
        for (format, path) in self.also.iter().cloned().chain(self.output.clone().map(|path| (self.format, path))) {
            refuse_links(&path, root)?;
            let report = anstream::adapter::strip_str(&format.render(review)).to_string();
            fs::write(&path, report).with_context(|| format!("cannot write {}", path.display()))?;
        }
        if self.output.is_none() {
            super::print(&self.format.render(review))?;
        }
        if self.update_baseline && !review.entries.is_empty() {
            Baseline::accept(root, review.entries.iter().map(|entry| &entry.finding))?;
            message::note(&format!("added {} to {}", count(review.entries.len(), "finding"), baseline::FILE_NAME));
        }
        if review.entries.iter().any(|entry| entry.fails) {
            return Ok(Exit::Findings);
        }
        if let Some(cause) = &review.failure {
            message::error(cause);
            return Ok(Exit::CouldNotCheck);
        }
        Ok(Exit::Success)
    }
}

/// A CI job writes its reports into the checkout, where the change under review may have put a link.
fn refuse_links(path: &Path, root: &Path) -> Result<()> {
    let in_project =
        |link: &&Path| link.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it.starts_with(root));
    if let Some(link) = std::path::absolute(path)?.ancestors().filter(|part| part.is_symlink()).find(in_project) {
        bail!("will not write {} through {}, a symbolic link in the project", path.display(), link.display());
    }
    Ok(())
}

fn rule_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Rule::ALL.map(Rule::code).into_iter().chain(["all", "none"]))
}

fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let (format, file) = text.split_once('=').ok_or("expected FORMAT=FILE")?;
    Ok((Format::from_str(format, true)?, file.into()))
}
