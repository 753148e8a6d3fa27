//! `byline status`

use std::path::Path;

use anyhow::Result;
use byline_engine::{
    profile::{Depth, Summary},
    project::Project,
    review::grouped,
    snapshot::Snapshot,
};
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
        words::count,
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// How to write the status
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    show(&Project::open(Path::new("."), global.models()?)?, &args, global)
}

pub fn show(project: &Project, args: &Args, global: &Global) -> Result<Exit> {
    let (scope, bar) = (history::scope(project)?, Bar::new());
    let (profile, mut notes) = match history::at_head(project, &scope, &bar)? {
        Some(profile) => (profile, Vec::new()),
        None => {
            (project.profile(&Snapshot::WorkTree, &scope, Depth::House, &bar)?, vec![history::absence(project).into()])
        }
    };
    let reviewer = project.reviewer(profile.clone(), scope.settings.clone(), &Snapshot::WorkTree, &bar);
    let galleries: Vec<&str> = reviewer.galleries().into_iter().flat_map(|it| it.all()).map(|(name, _)| name).collect();
    notes.extend(reviewer.galleries().into_iter().flat_map(|galleries| galleries.notes()));
    drop(bar);
    let (languages, authors) = (profile.summary(), profile.roster.authors());
    let established = authors.iter().filter(|author| author.established).count();
    notes.extend(profile.gaps());
    notes.extend(languages.is_empty().then(|| "There is no C++, Java or Python here to learn from.".into()));
    notes.extend(
        project
            .index()
            .trouble()
            .map(|cause| format!("The index is not being saved, so every run starts afresh: {cause}")),
    );
    let index = project.index().path().map(|path| path.display().to_string());
    let models = global.model.as_ref().map_or("built in".into(), |folder| folder.display().to_string());

    if args.format == TextOrJson::Json {
        print(&json::pretty(&json!({
            "root": project.root().display().to_string(),
            "head": profile.base,
            "commits": profile.commits,
            "authors": authors.len(),
            "established_authors": established,
            "languages": languages,
            "galleries": galleries,
            "false_alarm_rate": scope.settings.false_alarm_rate,
            "index": index,
            "models": models,
            "notes": notes,
        })))?;
        return Ok(Exit::Success);
    }
    let history =
        profile.base.as_ref().map(|head| format!("{} up to {}", count(profile.commits, "commit"), head.short()));
    let facts = [
        ("Project", project.root().display().to_string()),
        ("History", history.unwrap_or("none".into())),
        ("Authors", format!("{}, of whom {established} established", grouped(authors.len() as u64))),
        ("Galleries", if galleries.is_empty() { "none".into() } else { galleries.join(", ") }),
        ("False alarms", format!("up to {:.1}% of patches", 100.0 * scope.settings.false_alarm_rate)),
        ("Index", index.unwrap_or("in memory".into())),
        ("Models", models),
    ];
    print(&table([Column::text("", FAINT), Column::text("", PLAIN)], facts.map(|(label, fact)| [label.into(), fact])))?;
    if !languages.is_empty() {
        print(&format!("\n{}", by_language(&languages)))?;
    }
    print(&terminal::notes(&notes))?;
    Ok(Exit::Success)
}

fn by_language(languages: &[Summary]) -> String {
    let row = |summary: &Summary| {
        let [files, lines, units] = [summary.files, summary.lines, summary.history_units].map(|it| grouped(it as u64));
        let calibration = match (summary.calibration_units, summary.calibrated_on_commits) {
            (0, _) => "too little code: style is not judged".into(),
            (units, true) => format!("{} of recent commits", count(units, "unit")),
            (units, false) => format!("{} of held-out files", count(units, "unit")),
        };
        [summary.language.to_string(), files, lines, units, calibration]
    };
    let columns = [
        Column::text("Language", STRONG),
        Column::number("Files", PLAIN),
        Column::number("Lines", PLAIN),
        Column::number("Units from history", PLAIN),
        Column::text("Calibrated on", PLAIN),
    ];
    table(columns, languages.iter().map(row))
}
