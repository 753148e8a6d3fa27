//! A repository cannot make byline run a command, use the network, or read or write outside it.

use std::{
    env, fs,
    net::TcpListener,
    os::unix::fs::{PermissionsExt, symlink},
    sync::mpsc,
    thread,
};

use byline_tests::{NATIVE, Repo, foreign, uri};

use super::{FILE, editor, opened, run};

/// Runs all that reads a repository, whatever it answers.
fn use_everything(repo: &Repo) {
    for args in [
        &["check"][..],
        &["check", "--staged"],
        &["check", "--range=HEAD~2..HEAD", "--format=html"],
        &["audit"],
        &["who", FILE],
        &["index"],
        &["gallery", "add", "theirs", "."],
        &["check", "--base=HEAD~2"],
    ] {
        let run = repo.byline(args);
        assert!(matches!(run.status, Some(0..=2)) && !run.stderr.contains("panicked"), "{run:?}");
    }
    let mut editor = editor(repo);
    let text = repo.read(FILE) + foreign();
    opened(&mut editor, repo, FILE, &text);
    let _ = editor.at("byline/explain", &uri(repo.path(FILE)), (text.lines().count() - 1, 0));
}

/// A program that leaves a file beside the work tree, named `ran`.
fn write_marking_program(repo: &Repo, path: &str) {
    repo.write(path, format!("#!/bin/sh\n: > '{}'\nexit 1\n", repo.outside("ran").display()));
    fs::set_permissions(repo.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn no_configured_command_or_hook_runs() {
    let repo = Repo::example();
    repo.write(".gitattributes", "* filter=x diff=x merge=x\n").append("toolshed/fees.py", NATIVE);
    repo.commit("A", "Filter\n\nCo-authored-by: Author B <b@example.invalid>");
    let signature = "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n";
    repo.write("../commit", repo.git(&["cat-file", "commit", "HEAD"]).replacen("\n\n", signature, 1));
    repo.git(&["reset", "--soft", repo.git(&["hash-object", "-w", "-t", "commit", "../commit"]).trim()]);
    repo.append(FILE, foreign()).git(&["add", FILE]);
    repo.append(FILE, NATIVE);

    for hook in ["post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc"] {
        write_marking_program(&repo, &format!(".git/hooks/{hook}"));
    }
    let keys = "filter.x.clean filter.x.smudge filter.x.process diff.x.textconv diff.x.command diff.external \
        merge.x.driver core.fsmonitor core.pager pager.log core.editor core.alternateRefsCommand gpg.program \
        trailer.Co-authored-by.cmd";
    let program = repo.path(".git/hooks/pre-auto-gc");
    keys.split(' ').for_each(|key| _ = repo.git(&["config", key, program.to_str().unwrap()]));
    repo.git(&["config", "log.showSignature", "true"]);
    use_everything(&repo);
    repo.byline(&["check"]).exits(1).says("calcRoute");
    assert!(!repo.outside("ran").exists());
    run(repo.program("git").args(["log", "-1"]));
    assert!(repo.outside("ran").exists(), "git itself must fall for this");
}

#[test]
fn a_git_among_its_files_does_not_run() {
    let repo = Repo::example();
    write_marking_program(repo.append(FILE, foreign()), "git");
    run(repo.command().env("PATH", format!(".::{}", env::var("PATH").unwrap())).arg("check")).exits(1);
    assert!(!repo.outside("ran").exists());
}

#[test]
fn missing_objects_are_never_fetched() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("git://{}/theirs", listener.local_addr().unwrap());
    let (sender, calls) = mpsc::channel();
    thread::spawn(move || listener.incoming().try_for_each(|_call| sender.send(())));

    let origin = Repo::example();
    origin.write("byline.toml", format!("galleries = ['{}']", url.replace("//", "/")));
    origin.write(".gitmodules", format!("[submodule \"a\"]\npath = a\nurl = {url}\n"));
    origin.append(FILE, NATIVE).commit("A", "Report more");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let repo = origin.cloned(&[filter]);
        repo.git(&["config", "remote.origin.url", &url]);
        repo.git(&["config", "protocol.git.allow", "always"]);
        use_everything(&repo);
        assert!(calls.try_recv().is_err(), "{filter}");
        run(repo.program("git").arg("show"));
        assert!(calls.try_iter().count() > 0, "git itself must fall for this");
    }
}

#[test]
fn no_link_is_read_through() {
    let repo = Repo::example();
    repo.write("../private/secret.py", foreign()).write("../private/all", "*\n").write("../private/none", "");
    for (link, target) in [("a.py", "../private/secret.py"), ("private", "../private"), ("b.py", "b.py"), ("up", ".")] {
        symlink(target, repo.path(link)).unwrap();
    }
    let reads_nothing = |args: &[&str]| {
        let run = repo.byline(args).exits(0).says("a.py: a symbolic link");
        assert!(!run.stdout.contains("secret") && !run.stdout.contains("calcRoute"), "{run:?}");
    };
    reads_nothing(&["check"]);
    repo.commit("A", "Link");
    reads_nothing(&["audit"]);
    reads_nothing(&["gallery", "add", "theirs", "."]);
    repo.byline(&["gallery", "export", "theirs", "../private/theirs.gallery"]).exits(0);
    repo.byline(&["gallery", "remove", "theirs"]).exits(0);
    repo.byline(&["who", "a.py"]).exits(2).says("symbolic link");

    for (gallery, cause) in
        [("private/theirs.gallery", "symbolic link"), ("../private/theirs.gallery", "not a path inside")]
    {
        repo.write("byline.toml", format!("galleries = ['{gallery}']")).byline(&["audit"]).exits(2).says(cause);
    }
    fs::remove_file(repo.path("byline.toml")).unwrap();
    for name in ["byline.toml", ".byline-baseline"] {
        symlink("../private/none", repo.path(name)).unwrap();
        repo.byline(&["audit", "--update-baseline"]).exits(2).says(&format!("{name}: a symbolic link"));
        fs::remove_file(repo.path(name)).unwrap();
    }

    fs::remove_dir_all(repo.path(".git")).unwrap();
    symlink("../private/all", repo.path(".gitignore")).unwrap();
    reads_nothing(&["audit"]);
}

#[test]
fn no_link_is_written_through() {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write("../private/mine", "Mine.\n");
    let untouched =
        || fs::read_dir(repo.outside("private")).unwrap().count() == 1 && repo.read("../private/mine") == "Mine.\n";
    symlink("../private/mine", repo.path("report.json")).unwrap();
    symlink("../private", repo.path("reports")).unwrap();
    for option in ["--output=report.json", "--also=gitlab=reports/new.json"] {
        repo.byline(&["check", option]).exits(2).says("a symbolic link in the project");
    }

    let index = repo.path(".git/byline");
    let kept: Vec<_> = fs::read_dir(&index).unwrap().map(|entry| entry.unwrap().path()).collect();
    for path in kept.iter().chain([&index.join("index.sqlite-wal"), &index]) {
        let was_folder = fs::remove_dir_all(path).is_ok();
        let _ = fs::remove_file(path);
        symlink(repo.outside(if was_folder { "private" } else { "private/mine" }), path).unwrap();
        repo.byline(&["check"]).exits(1);
        repo.byline(&["index", "--rebuild"]);
        assert!(untouched(), "{path:?}");
        let _ = fs::remove_file(path);
    }
}

#[test]
fn the_configuration_cannot_move_the_work_tree_outside() {
    let repo = Repo::example();
    repo.write("../private/secret.py", foreign());
    for (tree, cause) in [("../..", "core.worktree"), ("../../private", "holds no C++")] {
        repo.git(&["config", "--file=.git/config", "core.worktree", tree]);
        let run = repo.byline(&["audit", "--update-baseline"]).exits(2);
        assert!(run.stderr.contains(cause) || run.stderr.contains("outside the project"), "{run:?}");
    }
    assert!(!repo.outside(".byline-baseline").exists() && !repo.outside("private/.byline-baseline").exists());
}

/// A clone does not bring `.git/config`, but it does bring any other folder that looks like a git directory.
#[test]
fn a_committed_git_directory_is_only_files() {
    let repo = Repo::example();
    for folder in ["inner", "inner/again"] {
        repo.write(&format!("{folder}/HEAD"), "ref: refs/heads/main\n");
        repo.write(&format!("{folder}/objects/kept"), "").write(&format!("{folder}/refs/kept"), "");
    }
    repo.write("inner/config", "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = ../..\n");
    repo.commit("A", "Add a folder");
    for folder in ["inner", "inner/again"] {
        let status =
            run(repo.command().current_dir(repo.path(folder)).args(["status", "--format=json"])).exits(0).json();
        assert_eq!(status["root"], repo.root().to_str().unwrap());
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.write("inner/a.py", NATIVE).byline(&["gallery", "add", "inner", "inner"]).exits(0).says(": 1 file");
}

#[test]
fn a_patch_reaches_only_the_bases_files() {
    let repo = Repo::example();
    let outside = repo.write("../secret.py", "key = 1\n").outside("secret.py").display().to_string();
    for path in ["../secret.py", "a/../../secret.py", "..\\secret.py", &outside] {
        for patch in [
            format!("--- {path}\n+++ {path}\n@@ -1 +1 @@\n-key = 1\n+key = 2\n"),
            format!("--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+key = 2\n"),
            format!("diff --git a/x.py b/y.py\ncopy from {path}\ncopy to y.py\n"),
        ] {
            repo.byline_with_input(&["check", "--patch=-"], patch).exits(2).says("secret.py");
        }
    }
    assert_eq!(repo.read("../secret.py"), "key = 1\n");
}
