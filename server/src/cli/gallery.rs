//! `byline gallery add | list | remove | export | import`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use byline_engine::{
    gallery::{Authorship, Clash, Enrolment, Request, Shelf, format::Header},
    skip::Skip,
};
use serde::Serialize;

use super::{Global, output::TextOrJson, print};
use crate::{
    exit::Exit,
    render::{
        json, message,
        progress::Bar,
        style::{PLAIN, STRONG, visible},
        table::{Column, table},
        words::count,
    },
};

/// Of the files that could not be enrolled, this many are named and the rest counted.
const MAX_SKIPS_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Enrol a repository or folder, or update the gallery of that name
    Add(Add),
    /// Show your galleries
    List {
        /// How to write the list
        #[arg(long, default_value = "text")]
        format: TextOrJson,
    },
    /// Delete a gallery
    Remove { name: String },
    /// Write a gallery to a file, to import elsewhere or to name in byline.toml
    Export {
        name: String,
        file: PathBuf,
        /// Leave the source text out, for code that may not be passed on
        #[arg(long, alias = "no-text")]
        no_source: bool,
    },
    /// Add a gallery from an exported file
    Import {
        file: PathBuf,
        /// Store it under this name instead of its own
        #[arg(long)]
        name: Option<String>,
        /// Take the place of another gallery that has the name
        #[arg(long)]
        replace: bool,
    },
}

#[derive(clap::Args)]
struct Add {
    name: String,
    /// A git repository (a path, or a URL to clone), whose history gives the authors, or a folder
    source: String,
    /// Credit every file to one author: a name, or "Name <address>"
    #[arg(long, value_name = "NAME", conflicts_with = "by_folder")]
    author: Option<String>,
    /// Credit each subfolder to an author of that name
    #[arg(long)]
    by_folder: bool,
    /// Record this licence instead of detecting one
    #[arg(long, value_name = "SPDX", alias = "licence")]
    license: Option<String>,
    /// Take the place of a gallery of that name that holds other authors' code
    #[arg(long)]
    replace: bool,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    origin: String,
    revision: Option<String>,
    license: Option<String>,
    authors: u32,
    files: u32,
    has_source: bool,
    file: String,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let shelf = Shelf::of_user()?;
    let done = match args.action {
        Action::List { format } => return list(&shelf, format),
        Action::Add(args) => add(args, &shelf, global)?,
        Action::Remove { name } => shelf.remove(&name).map(|()| format!("Removed {name}."))?,
        Action::Export { name, file, no_source: false } => {
            shelf.export(&name, &file)?;
            format!("Exported {name} to {}.", file.display())
        }
        Action::Export { name, file, no_source: true } => {
            shelf.export_outlines(&name, &file, &*global.models()?, &Bar::new())?;
            format!("Exported {name} to {}, without its source text.", file.display())
        }
        Action::Import { file, name, replace } => {
            let header = shelf.import(&file, name.as_deref(), clash(replace))?;
            prepare(&shelf, &header.name, global);
            format!("Imported {}: {}.", header.name, describe(&header))
        }
    };
    print(&format!("{}\n", visible(&done)))?;
    Ok(Exit::Success)
}

fn clash(replace: bool) -> Clash {
    if replace { Clash::Replace } else { Clash::Refuse }
}

fn add(args: Add, shelf: &Shelf, global: &Global) -> Result<String> {
    let blank = [&args.author, &args.license].into_iter().flatten().any(|value| value.trim().is_empty());
    ensure!(!blank, "--author and --license cannot be empty");
    let authorship = match args.author {
        Some(author) => Authorship::One(author),
        None if args.by_folder => Authorship::ByFolder,
        None => Authorship::Recorded,
    };
    let mut request = Request { name: args.name, source: args.source, authorship, license: args.license };
    let old = shelf.existing(&request.name)?;
    if let Some(old) = old.as_ref().filter(|old| old.license_given && old.origin == request.origin()) {
        request.license = request.license.or_else(|| old.license.clone());
    }

    let mut enrolment = Enrolment::read(&request, &Bar::new())?;
    let (header, skipped) = (enrolment.front.header.clone(), std::mem::take(&mut enrolment.skipped));
    shelf.add(enrolment, clash(args.replace))?;
    prepare(shelf, &header.name, global);

    report_skipped(&skipped);
    if header.authors == 0 {
        message::note("no authors are known, so findings will name only the gallery. See --author and --by-folder");
    }
    if let Some(old) = old.as_ref().filter(|old| old.origin != header.origin) {
        message::note(&format!("this replaces what was enrolled from {}", old.origin));
    }
    Ok(format!("{} {}: {}.", if old.is_some() { "Updated" } else { "Added" }, header.name, describe(&header)))
}

/// The gallery is safely stored by now, and its index is tried again on first use.
fn prepare(shelf: &Shelf, name: &str, global: &Global) {
    let prepared = global.models().and_then(|models| shelf.prepare(name, &models, &Bar::new()));
    if let Err(error) = prepared {
        message::warning(&format!("{name} is stored, but could not be indexed: {error:#}"));
    }
}

fn report_skipped(skipped: &[(String, Skip)]) {
    let (meant, failed): (Vec<_>, Vec<_>) =
        skipped.iter().partition(|(_, skip)| matches!(skip, Skip::Generated | Skip::Vendored | Skip::Excluded));
    failed.iter().take(MAX_SKIPS_SHOWN).for_each(|(path, skip)| message::warning(&format!("{path}: {skip}")));
    if failed.len() > MAX_SKIPS_SHOWN {
        message::warning(&format!("{} more could not be read", count(failed.len() - MAX_SKIPS_SHOWN, "file")));
    }
    if let Some((path, _)) = meant.first() {
        let files = count(meant.len(), "file");
        message::note(&format!("left out {files} as generated, vendored or excluded, such as {path}"));
    }
}

fn describe(header: &Header) -> String {
    let revision = header.revision.as_ref().map(|id| format!(" at {id:.10}")).unwrap_or_default();
    format!(
        "{} by {}, licence {}, from {}{revision}{}",
        count(header.files as usize, "file"),
        count(header.authors as usize, "known author"),
        header.license.as_deref().unwrap_or("unknown"),
        header.origin,
        if header.outlines.is_some() { ", without source text" } else { "" }
    )
}

fn list(shelf: &Shelf, format: TextOrJson) -> Result<Exit> {
    let (mut exit, mut found) = (Exit::Success, Vec::new());
    for (name, path) in shelf.galleries()? {
        match shelf.existing(&name) {
            Ok(header) => found.extend(header.map(|header| (Header { name, ..header }, path))),
            Err(error) => {
                message::error(&format!("{error:#}"));
                exit = Exit::CouldNotCheck;
            }
        }
    }
    if format == TextOrJson::Json {
        let listed = |(header, path): (Header, PathBuf)| {
            let Header { name, origin, revision, license, authors, files, outlines, .. } = header;
            let file = path.display().to_string();
            Listed { name, origin, revision, license, authors, files, has_source: outlines.is_none(), file }
        };
        let galleries: Vec<_> = found.into_iter().map(listed).collect();
        print(&json::pretty(&serde_json::json!({ "galleries": galleries })))?;
    } else if !found.is_empty() {
        let (number, text) = (|title| Column::number(title, PLAIN), |title| Column::text(title, PLAIN));
        let columns = [
            Column::text("gallery", STRONG),
            number("files"),
            number("authors"),
            text("licence"),
            text("revision"),
            text("source text"),
            text("origin"),
        ];
        let row = |(header, _): (Header, _)| {
            let revision = format!("{:.10}", header.revision.unwrap_or_default());
            let text = if header.outlines.is_some() { "left out" } else { "kept" };
            let license = header.license.unwrap_or_else(|| "unknown".into());
            [
                header.name,
                header.files.to_string(),
                header.authors.to_string(),
                license,
                revision,
                text.into(),
                header.origin,
            ]
        };
        print(&table(columns, found.into_iter().map(row)))?;
    } else if exit == Exit::Success {
        print("No galleries. Enrol one with `byline gallery add NAME SOURCE`.\n")?;
    }
    Ok(exit)
}
