//! Each editor's own script drives it. These tests give it a repository and the built server.

use std::{fs, path::Path};

use byline_tests::{Repo, Run, foreign};

use super::FILE;

fn drive(program: &str, args: &[&str], editor: &str) {
    let repo = Repo::example();
    repo.write("../contest/route.py", format!("import sys\n{}", foreign()));
    fs::write(repo.outside("foreign.py"), foreign()).unwrap();
    let mut command = repo.program(program);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../editors").join(editor)).args(args);
    command.env("TEST_SERVER", env!("CARGO_BIN_EXE_byline")).env("TEST_FILE", repo.path(FILE));
    command.env("TEST_REPOSITORY", repo.root()).env("TEST_SCRATCH", repo.outside(""));
    for folder in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] {
        command.env(folder, repo.outside(folder));
    }
    let output = command.output().unwrap_or_else(|error| panic!("could not run {program}: {error}"));
    Run::from(output).exits(0).says("every step passed");
}

#[test]
#[ignore = "needs Neovim: .ci/editors runs it"]
fn neovim() {
    drive("nvim", &["--clean", "--headless", "-l", "test/editor.lua"], "neovim");
}

#[test]
#[ignore = "needs Node, code-server and Chromium: .ci/editors runs it"]
fn vs_code() {
    drive("npm", &["test"], "vscode");
}
