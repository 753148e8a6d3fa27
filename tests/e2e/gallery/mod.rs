mod findings;
mod store;

use byline_tests::Repo;

pub const PRUNING: &str = include_str!("../../fixtures/orchard/pruning.py");
pub const PRESS: &str = include_str!("../../fixtures/orchard/Press.java");
pub const FROST: &str = include_str!("../../fixtures/orchard/frost.cpp");
const LICENSE: &str = include_str!("../../../LICENSE");

/// The two functions of `PRUNING`, each ready to append to a file.
fn pruning() -> (&'static str, &'static str) {
    let functions = &PRUNING[PRUNING.find("\n\ndef plan").unwrap()..];
    functions.split_at(functions.find("\n\ndef estimate").unwrap())
}

/// An outside project under the MIT licence. X wrote the first function of `pruning.py` and Y the second, with the
/// other files. Then Z moved and re-indented it.
fn orchard() -> Repo {
    let orchard = Repo::init();
    orchard.write("LICENSE", LICENSE).write("old.py", PRUNING.replace(pruning().1, "").replace("    ", "\t"));
    orchard.commit("X", "Plan the pruning");
    orchard.write("old.py", PRUNING.replace("    ", "\t")).write("Press.java", PRESS);
    orchard
        .write("frost.cpp", format!("// SPDX-License-Identifier: GPL-3.0-only\n{FROST}"))
        .commit("Y", "Add the rest");
    orchard.git(&["rm", "old.py"]);
    orchard.write("trees/pruning.py", PRUNING).commit("Z", "Tidy up");
    orchard
}

fn root(repo: &Repo) -> String {
    repo.root().display().to_string()
}
