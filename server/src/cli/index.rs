//! `byline index`

use std::path::Path;

use anyhow::{Result, bail, ensure};
use byline_engine::{profile::Depth, project::Project, snapshot::Snapshot};

use super::{Global, history, status};
use crate::{exit::Exit, render::progress::Bar};

#[derive(clap::Args)]
pub struct Args {
    /// Discard the index first
    #[arg(long)]
    rebuild: bool,
    #[command(flatten)]
    status: status::Args,
}

pub fn run(args: Args, global: &Global) -> Result<Exit> {
    let project = Project::open(Path::new("."), global.models()?)?;
    ensure!(
        project.repository().is_some(),
        "{} is not in a git repository, so it has no index",
        project.root().display()
    );
    if args.rebuild {
        project.index().clear();
    }
    // `check` and the editor judge against the default base. The status below brings in `HEAD`.
    if let Snapshot::Commit(base) = project.default_base()?
        && Some(&base) != history::head(&project)?.as_ref()
    {
        project.profile(&Snapshot::Commit(base), &history::scope(&project)?, Depth::History, &Bar::new())?;
    }
    let exit = status::show(&project, &args.status, global)?;
    if let Some(cause) = project.index().trouble() {
        bail!("could not save the index: {cause}");
    }
    Ok(exit)
}
