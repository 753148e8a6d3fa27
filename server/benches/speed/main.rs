//! Times every subcommand and language-server request. `docs/figures/speed.md` has the method. Linux only.
//!
//! `cargo bench --bench speed -- REPOSITORY[:FILE]... [--only PARTS] [--tenfold] [--jscpd PATH] [--blame]`

mod checkout;
mod commands;
mod cost;
mod generate;
mod server;
mod server_changes;
mod sheet;
mod trial;

use std::{path::PathBuf, process::Command};

use clap::{Parser, ValueEnum};

use crate::{checkout::Checkout, sheet::Sheet};

#[derive(Parser)]
struct Args {
    /// Each is cloned, and stays as it is. FILE is the one to edit and ask about: by default, the longest
    #[arg(required = true, value_name = "REPOSITORY[:FILE]")]
    repositories: Vec<String>,
    /// What to time
    #[arg(long, value_delimiter = ',', default_value = "index,commands,cold-start,server,server-changes")]
    only: Vec<Part>,
    /// Also time two repositories made of the first one's functions, one ten times the other in every way
    #[arg(long)]
    tenfold: bool,
    /// Keystrokes in each file. Memory is printed after each tenth of them, so a large number is a soak test
    #[arg(long, default_value_t = 400)]
    edits: usize,
    /// Enrol this folder or repository first
    #[arg(long, value_name = "PATH")]
    gallery: Option<PathBuf>,
    /// Time this jscpd in the same run
    #[arg(long, value_name = "PATH")]
    jscpd: Option<PathBuf>,
    /// Time `git blame` of every source file in the same run, which takes minutes
    #[arg(long)]
    blame: bool,
    /// Time another build of byline
    #[arg(long, value_name = "PATH", default_value = env!("CARGO_BIN_EXE_byline"))]
    program: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// A cold index and its updates
    Index,
    /// The other subcommands
    Commands,
    /// The language server's start with no index
    ColdStart,
    /// Its start with an index, and every request
    Server,
    /// Its commands on a finding, a rebuilt index and new commits
    ServerChanges,
}

fn main() {
    cost::launch_if_asked();
    let args = Args::parse();
    for (at, given) in args.repositories.iter().enumerate() {
        let (repository, file) =
            given.split_once(':').map_or((given.as_str(), None), |(path, file)| (path, Some(file)));
        let checkout = Checkout::new(repository.as_ref(), file, &args.program);
        measure(&args, &checkout, repository, true);
        if args.tenfold && at == 0 {
            let functions = generate::Functions::of(&checkout);
            let [usual, tenfold] = [1, 10].map(|scale| {
                let repository = functions.repository(scale);
                let made = Checkout::new(repository.path(), None, &args.program);
                measure(&args, &made, &format!("Generated, {scale}×"), false)
            });
            tenfold.print_growth_from(&usual);
        }
    }
}

fn measure(args: &Args, checkout: &Checkout, name: &str, with_peers: bool) -> Sheet {
    let mut sheet = Sheet::new(&format!("{name}: {}", checkout.describe()));
    let wanted = |part| args.only.contains(&part);
    let jscpd = args.jscpd.as_ref().filter(|_| with_peers).map(|path| path.canonicalize().expect("jscpd"));
    if let Some(gallery) = &args.gallery {
        cost::of(checkout.byline(&["gallery", "add", "outside"]).arg(gallery.canonicalize().expect("the gallery")));
    }
    if wanted(Part::ColdStart) {
        server::cold_start(checkout, &mut sheet);
        jscpd.iter().for_each(|jscpd| server::peer_start(checkout, Command::new(jscpd).arg("--lsp"), &mut sheet));
    }
    if wanted(Part::Index) {
        commands::index(checkout, &mut sheet);
        if let Some(jscpd) = &jscpd {
            sheet.add(
                sheet::JSCPD,
                [cost::of(Command::new(jscpd).args([".", "--silent"]).current_dir(checkout.root()))],
            );
        }
        if args.blame && with_peers {
            sheet.add(sheet::BLAME, [cost::of(&checkout.blame())]);
        }
    }
    if wanted(Part::Commands) {
        commands::others(checkout, &mut sheet);
    }
    if wanted(Part::Server) {
        server::requests(checkout, args.edits, &mut sheet);
    }
    if wanted(Part::ServerChanges) {
        server_changes::commands_on_a_finding(checkout, &mut sheet);
        server_changes::updates(checkout, &mut sheet);
    }
    sheet.finish();
    sheet
}
