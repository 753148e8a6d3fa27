//! `byline authors`

use std::path::Path;

use anyhow::{Context, Result};
use byline_engine::{authors::Author, project::Project, review::grouped};
use serde_json::json;

use super::{Global, history, output::TextOrJson, print};
use crate::{
    exit::Exit,
    render::{
        json,
        progress::Bar,
        style::{FAINT, PLAIN, STRONG},
        table::{Column, table},
        terminal,
        words::{count, date},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// List those with too little code to be established, too. JSON always does
    #[arg(long)]
    all: bool,
    /// How to write the list
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let project = Project::open(Path::new("."), global.models()?)?;
    let profile = history::at_head(&project, &history::scope(&project)?, &Bar::new())?;
    let profile = profile.context(history::absence(&project))?;
    let (authors, notes) = (profile.roster.authors(), profile.gaps());
    print(&match args.format {
        TextOrJson::Json => json::pretty(&json!({"authors": authors, "notes": notes})),
        TextOrJson::Text => text(&authors, args.all) + &terminal::notes(&notes),
    })?;
    Ok(Exit::Success)
}

fn text(authors: &[Author], all: bool) -> String {
    let established = authors.iter().filter(|author| author.established).count();
    let mut shown: Vec<_> = authors.iter().filter(|author| author.established || all || established == 0).collect();
    shown.sort_by_key(|author| std::cmp::Reverse((author.established, author.lines)));
    let mut rows = Vec::new();
    for author in &shown {
        let [units, commits, lines] = [author.units, author.commits, author.lines].map(|number| grouped(number as u64));
        let mut habits = author.habits.iter().cloned();
        let first = if author.established { habits.next().unwrap_or_default() } else { "not established".into() };
        rows.push([author.name.clone(), units, commits, lines, date(author.last_commit), first]);
        rows.extend(habits.map(|habit| ["", "", "", "", "", &habit].map(str::to_owned)));
    }
    let columns = [
        Column::text("Author", STRONG),
        Column::number("Units", PLAIN),
        Column::number("Commits", PLAIN),
        Column::number("Lines", PLAIN),
        Column::text("Last commit", FAINT),
        Column::text("Habits", PLAIN),
    ];
    let table = if rows.is_empty() { String::new() } else { table(columns, rows) };
    let hint = if shown.len() < authors.len() { " --all lists the others." } else { "" };
    format!(
        "{table}{} with source code, {established} with enough to be established.{hint}\n",
        count(authors.len(), "author")
    )
}
