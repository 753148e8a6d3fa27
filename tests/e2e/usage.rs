//! The command line itself.

use byline_tests::Repo;

#[test]
fn bad_arguments_exit_2() {
    Repo::folder().byline(&["chek"]).exits(2).says("unrecognized subcommand");
}

#[test]
fn completions_and_man_pages_cover_the_subcommands() {
    let folder = Repo::folder();
    folder.byline(&["completions", "bash"]).exits(0).says("--model");
    folder.byline(&["manual", "man"]).exits(0);
    assert!(folder.read("man/byline.1").contains("completions"));
}
