//! `byline who PATH[:LINE]`

use std::{ops::RangeInclusive, path::Path};

use anyhow::{Context, Result, ensure};
use byline_engine::{
    authors::Era,
    change::{Comparison, Removed},
    language::Language,
    project::Project,
    review::{Attribution, Candidate, Coverage, Subject, UnitReview},
    skip::Skip,
    snapshot::{Snapshot, read_inside},
    syntax::Syntax,
    text,
};
use serde_json::json;

use super::{Global, history, output::TextOrJson, print};
use crate::{
    exit::Exit,
    render::{
        json,
        progress::Bar,
        review::CAUTION,
        style::{FAINT, FRAME, PLAIN, STRONG, paint},
        table::{Column, table},
        terminal,
        words::{count, percent, place},
    },
};

const BAR_WIDTH: f32 = 20.0;

#[derive(clap::Args)]
pub struct Args {
    /// A file; with :LINE, the function there; with :FIRST-LAST, the functions on those lines
    #[arg(value_name = "PATH[:LINE]")]
    place: String,
    /// How many candidates to show. JSON has them all
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
    /// How to write the ranking
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let (path, lines) = split(&args.place);
    let named = || path.display().to_string();
    let mut project =
        Project::open(path.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new(".")), global.models()?)?;
    // A file from elsewhere is set beside the authors of the repository that the user is in.
    if project.repository().is_none() {
        let here = Project::open(Path::new("."), project.models().clone())?;
        project = if here.repository().is_some() { here } else { project };
    }
    project.models().ready_in_background();
    let inside = project.relative(path);
    let is_inside = inside.is_some();
    let text = inside.as_ref().and_then(|name| read_inside(project.root(), name)).unwrap_or_else(|| text::read(path));
    let syntax = text.and_then(|text| Syntax::parse(Language::of_path(path).ok_or(Skip::UnknownLanguage)?, text));
    let (syntax, name) = (syntax.with_context(named)?, inside.unwrap_or_else(named));
    let length = syntax.text().lines().count();
    let in_file = |lines: &RangeInclusive<u32>| !lines.is_empty() && (1..=length).contains(&(*lines.start() as usize));
    ensure!(lines.as_ref().is_none_or(in_file), "{}: the file has {}", args.place, count(length, "line"));

    let (scope, bar) = (history::scope(&project)?, Bar::new());
    let profile = history::at_head(&project, &scope, &bar)?;
    let mut notes = profile.as_ref().map_or(vec![history::absence(&project).into()], |profile| profile.gaps());
    let profile = profile.unwrap_or_default();
    let committed = profile.base.clone().map(|head| project.files(&Snapshot::Commit(head))?.read(&name)).transpose()?;
    let base = committed.flatten().and_then(Result::ok);
    let reviewer = project.reviewer(profile, scope.settings, &Snapshot::WorkTree, &bar);
    notes.extend(reviewer.galleries().into_iter().flat_map(|galleries| galleries.problems()).cloned());
    drop(bar);

    let file =
        reviewer.file(Subject { path: &name, syntax: &syntax, base: base.as_deref(), coverage: Coverage::Whole })?;
    let wanted = lines.unwrap_or(1..=u32::MAX);
    let mut units = file.units.clone();
    units.retain(|review| review.unit.start_line() <= *wanted.end() && *wanted.start() <= review.unit.end_line());
    // Code from outside the repository has nothing to do with who commits here lately.
    let committed_text = if is_inside { base.as_deref().unwrap_or_default() } else { syntax.text() };
    let attribution = reviewer.who(&file, &units, era(&units, committed_text, syntax.text()));
    let judged = units.first().zip(units.last()).map(|(first, last)| (first.unit.start_line(), last.unit.end_line()));
    if judged.is_none() {
        notes.push("There is too little code here to tell: it takes about six lines, without comments.".into());
    } else if attribution.authors.is_empty() {
        notes.push(format!("Nobody here has written enough {} to be a candidate.", file.language));
    }
    match args.format {
        TextOrJson::Json => {
            let mut answer = json!(attribution);
            (answer["path"], answer["notes"]) = (json!(name), json!(notes));
            (answer["start_line"], answer["end_line"]) = (json!(judged.map(|it| it.0)), json!(judged.map(|it| it.1)));
            print(&json::pretty(&answer))?;
        }
        TextOrJson::Text => {
            if let Some((start, end)) = judged.filter(|_| !attribution.authors.is_empty()) {
                let title = paint(STRONG, place(&name, start, end));
                print(&format!("Who {title} reads like, from {}\n", count(units.len(), "unit")))?;
                print(&ranking(&attribution, args.top))?;
            }
            print(&terminal::notes(&notes))?;
        }
    }
    Ok(Exit::Success)
}

/// `Era::Now` if most of the units' lines are not committed yet.
fn era(units: &[UnitReview], committed: &str, text: &str) -> Era {
    let comparison = Comparison::new(committed, text);
    let fresh = comparison.fresh_lines(&Removed::of([&comparison]));
    let lines = || units.iter().flat_map(|review| review.unit.lines());
    if 2 * lines().filter(|&line| fresh[line as usize - 1]).count() > lines().count() { Era::Now } else { Era::Any }
}

/// A file whose own name ends in `:12` is taken for itself.
fn split(place: &str) -> (&Path, Option<RangeInclusive<u32>>) {
    let with_lines = || {
        let (path, lines) = place.rsplit_once(':')?;
        // Compilers and grep write PATH:LINE:COLUMN.
        if let (path, Some(lines)) = split(path) {
            return Some((path, Some(lines)));
        }
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        Some((Path::new(path), Some(first.parse().ok()?..=last.parse().ok()?)))
    };
    with_lines().filter(|_| !Path::new(place).exists()).unwrap_or((Path::new(place), None))
}

fn ranking(attribution: &Attribution, top: usize) -> String {
    let row = |name: String, probability: f32, remark: String| {
        [name, percent(probability.into()), "━".repeat((probability * BAR_WIDTH).round() as usize), remark]
    };
    let candidate = |candidate: &Candidate| {
        let gallery = candidate.gallery.as_ref().map(|gallery| format!(" (gallery {gallery})")).unwrap_or_default();
        let example = candidate.example.as_ref().map(|example| {
            let commit = example.commit.as_ref().map(|commit| format!(" at {}", commit.short())).unwrap_or_default();
            format!("like {}:{}{commit}", example.path, example.line)
        });
        row(format!("{}{gallery}", candidate.name), candidate.probability, example.unwrap_or_default())
    };
    let (shown, others) = attribution.authors.split_at(top.min(attribution.authors.len()));
    let mut rows: Vec<_> = shown.iter().map(candidate).collect();
    if !others.is_empty() {
        rows.push(row(
            count(others.len(), "other candidate"),
            others.iter().map(|it| it.probability).sum(),
            String::new(),
        ));
    }
    rows.push(row("None of these".into(), attribution.none_of_these, String::new()));
    let columns =
        [Column::text("", STRONG), Column::number("", PLAIN), Column::text("", FRAME), Column::text("", FAINT)];
    let mut output = table(columns, rows);

    if !attribution.segments.is_empty() {
        let rows = attribution.segments.iter().map(|segment| {
            let name = segment.name.clone().unwrap_or("None of these".into());
            [format!("Lines {}-{}", segment.start_line, segment.end_line), name, percent(segment.probability.into())]
        });
        output += "\nThe style changes within it\n";
        output += &table([Column::text("", PLAIN), Column::text("", STRONG), Column::number("", PLAIN)], rows);
    }
    output + &paint(FAINT, CAUTION) + "\n"
}
