//! Whatever goes wrong, the next answer is a fresh run's, and no gallery loses anything.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
    time::Instant,
};

use byline_tests::{Editor, NATIVE, Repo, Run, foreign, initialize_params};
use rand::prelude::*;
use serde_json::Value;

use super::{FILE, editor, opened, run, scripted};
use crate::gallery::PRUNING;

const CHECK: [&str; 2] = ["check", "--format=json"];
const ENROL: [&str; 4] = ["gallery", "add", "known", "../known"];
const INDEX: &str = ".git/byline";
const GALLERY: &str = "../home/galleries/known.gallery";

/// The example with a pasted function, a gallery that has it too, and no index. Also a fresh run's answer.
fn scene() -> (Repo, Value) {
    let repo = Repo::example();
    repo.append(FILE, foreign()).write("../known/route.py", foreign()).byline(&ENROL).exits(0);
    let fresh = repo.byline(&CHECK).exits(1).says("copied-code").json();
    fs::remove_dir_all(repo.path(INDEX)).unwrap();
    (repo, fresh)
}

#[track_caller]
fn answers(run: Run, fresh: &Value) {
    assert_eq!(run.exits(1).json(), *fresh);
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

/// Kills a command at seeded points of the time that it takes, and calls `then` after each.
fn kill_at_random(repo: &Repo, args: &[&str], mut then: impl FnMut()) {
    let started = Instant::now();
    repo.byline(args).exits(0);
    let (whole, mut random, mut killed) = (started.elapsed(), StdRng::seed_from_u64(0), 0);
    for round in 0..8 {
        let mut child = repo.command().args(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        // The machine may have been far busier while the whole was timed.
        thread::sleep(whole.mul_f32(if round == 0 { 0.0 } else { random.random() }));
        child.kill().unwrap();
        killed += usize::from(child.wait().unwrap().code().is_none());
        then();
    }
    assert!(killed > 0);
}

#[test]
fn a_kill_while_indexing() {
    let (repo, fresh) = scene();
    kill_at_random(&repo, &["index", "--rebuild"], || answers(repo.byline(&CHECK), &fresh));
}

#[test]
fn a_kill_while_enrolling() {
    let (repo, _) = scene();
    (0..40).for_each(|n| _ = repo.write(&format!("../known/{n}.py"), PRUNING.replace("390", &n.to_string())));
    let old = fs::read(repo.path(GALLERY)).unwrap();
    let before = repo.byline(&CHECK).json();
    repo.byline(&ENROL).exits(0).says("41 files");
    let after = repo.byline(&CHECK).json();
    kill_at_random(&repo, &ENROL, || {
        let listed = repo.byline(&["gallery", "list", "--format=json"]).exits(0).json();
        let files = listed["galleries"][0]["files"].as_u64().unwrap();
        assert!(matches!(files, 1 | 41));
        answers(repo.byline(&CHECK), if files == 1 { &before } else { &after });
        repo.write(GALLERY, &old);
    });
}

/// Runs byline with `folder` on a disk that has this much room left. Where the system allows no private mount, a
/// limit on each file's size stands in.
fn with_room(repo: &Repo, folder: &str, kibibytes: usize, args: &[&str]) -> Run {
    const MOUNTING: [&str; 3] = ["unshare", "-Urm", "sh"];
    fs::create_dir_all(repo.path(folder)).unwrap();
    let mounts = repo.program(MOUNTING[0]).args([MOUNTING[1], "mount", "-ttmpfs", "tmpfs", folder]).output();
    if !mounts.is_ok_and(|output| output.status.success()) {
        return scripted(repo, &["sh"], &format!(r#"trap "" XFSZ; ulimit -f {}; exec "$@""#, 2 * kibibytes), args);
    }
    let script = format!(
        r#"set -e; cp -a {folder} ../kept; mount -t tmpfs tmpfs {folder}; cp -a ../kept/. {folder}; rm -r ../kept
        mount -o remount,size=$(($(du -sk {folder} | cut -f1) + {kibibytes}))k {folder}
        status=0; "$@" || status=$?
        cp -a {folder} ../kept; umount {folder}; rm -r {folder}; mv ../kept {folder}; exit $status"#
    );
    scripted(repo, &MOUNTING, &script, args)
}

#[test]
fn a_full_disk_under_the_index() {
    let (repo, fresh) = scene();
    with_room(&repo, INDEX, 4, &["index"]).exits(2).says("could not save the index");
    for kibibytes in [4, 80, 500, 3_000] {
        fs::remove_dir_all(repo.path(INDEX)).unwrap();
        answers(with_room(&repo, INDEX, kibibytes, &CHECK), &fresh);
        answers(repo.byline(&CHECK), &fresh);
    }
    repo.byline(&["index"]).exits(0);
}

#[test]
fn a_full_disk_under_the_galleries() {
    let (repo, fresh) = scene();
    let mut random = StdRng::seed_from_u64(1);
    repo.write("../known/keys.py", (0..4_000).map(|_| format!("k = {}\n", random.random::<u64>())).collect::<String>());
    let before = fs::read(repo.path(GALLERY)).unwrap();
    with_room(&repo, "../home", 4, &ENROL).exits(2).says("nothing was changed");
    assert_eq!(fs::read(repo.path(GALLERY)).unwrap(), before);
    assert_eq!(files_in(&repo.path("../home/galleries")).len(), 2, "the gallery and the lock");
    answers(repo.byline(&CHECK), &fresh);
}

/// Root may write anywhere, until it gives up that capability.
fn without_leave_to_write(repo: &Repo, args: &[&str]) -> Run {
    let is_root = run(repo.program("id").arg("-u")).stdout.trim() == "0";
    let shell: &[&str] = if is_root { &["setpriv", "--bounding-set=-dac_override", "sh"] } else { &["sh"] };
    let script = r#"chmod -R a-w . ../home; touch .git/probe 2>&- && exit 99
        "$@"; status=$?; chmod -R u+w . ../home; exit $status"#;
    scripted(repo, shell, script, args)
}

#[test]
fn a_read_only_repository_and_home() {
    let (repo, fresh) = scene();
    fs::remove_dir_all(repo.path("../home/cache")).unwrap();
    answers(without_leave_to_write(&repo, &CHECK), &fresh);
    without_leave_to_write(&repo, &["index"]).exits(2).says("could not save the index");
    without_leave_to_write(&repo, &["check", "--update-baseline"]).exits(2).says(".byline-baseline");
    without_leave_to_write(&repo, &ENROL).exits(2).says("cannot write");
    assert!(!repo.path(INDEX).exists());
    answers(repo.byline(&CHECK), &fresh);
    answers(without_leave_to_write(&repo, &CHECK), &fresh);
}

#[test]
fn corrupt_indexes() {
    let (repo, fresh) = scene();
    let mut random = StdRng::seed_from_u64(2);
    let damages: [fn(&mut Vec<u8>, &mut StdRng); 5] = [
        |bytes, random| random.fill(&mut bytes[..]),
        |bytes, _| bytes.truncate(bytes.len() / 2),
        |bytes, _| bytes.iter_mut().skip(200).for_each(|byte| *byte = 0),
        |bytes, random| bytes.iter_mut().for_each(|byte| *byte ^= u8::from(random.random_ratio(1, 5_000))),
        // SQLite still reads the table's definition, but it is another table.
        |bytes, _| {
            while let Some(at) = bytes.windows(8).rposition(|word| word == b"checksum") {
                bytes[at] = b'x';
            }
        },
    ];
    for damage in damages {
        repo.byline(&["index"]).exits(0);
        for path in [INDEX, "../home/cache"].iter().flat_map(|folder| files_in(&repo.path(folder))) {
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes, &mut random);
            fs::write(path, bytes).unwrap();
        }
        answers(repo.byline(&CHECK), &fresh);
    }
    repo.byline(&["index"]).exits(0);
}

#[test]
fn two_servers_and_the_command_line_at_once() {
    let (repo, fresh) = scene();
    fs::remove_dir_all(repo.path("../home/cache")).unwrap();
    let (text, address) = (repo.read(FILE), byline_tests::uri(repo.path(FILE)));
    let start =
        |args: &[&str]| repo.command().args(args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut editors = [editor(&repo), editor(&repo)];
    editors.iter_mut().for_each(|editor| editor.open(&address, "python", &text));
    let [check, index, enrol] = [&CHECK[..], &["index", "--rebuild"], &ENROL]
        .map(start)
        .map(|child| Run::from(child.wait_with_output().unwrap()));
    answers(check, &fresh);
    index.exits(0);
    enrol.exits(0);

    let said =
        |found: Vec<Value>| found.iter().map(|it| format!("{} {}", it["range"], it["message"])).collect::<Vec<_>>();
    let seen = editors.map(|mut editor| {
        editor.indexed(&address);
        said(editor.pull(&address))
    });
    answers(repo.byline(&CHECK), &fresh);
    fs::remove_dir_all(repo.path(INDEX)).unwrap();
    let alone = said(opened(&mut editor(&repo), &repo, FILE, &text).1);
    assert!(!alone.is_empty() && seen.iter().all(|seen| *seen == alone), "{seen:?} {alone:?}");
}

#[test]
fn a_rewritten_history_whose_old_objects_are_gone() {
    let repo = Repo::example();
    repo.append("toolshed/fees.py", NATIVE).commit("D", "Add a fee");
    repo.byline(&["index"]).exits(0);
    repo.git(&["reset", "--hard", "HEAD~3"]);
    repo.append("toolshed/desk.py", NATIVE).commit("E", "Add it elsewhere");
    repo.git(&["reflog", "expire", "--expire=now", "--all"]);
    repo.git(&["gc", "--prune=now"]);
    repo.append(FILE, foreign());
    let both = || [&CHECK[..], &["authors", "--all", "--format=json"]].map(|args| repo.byline(args).json());
    let updated = both();
    fs::remove_dir_all(repo.path(INDEX)).unwrap();
    assert_eq!(both(), updated);
}

#[test]
fn no_git_on_the_path() {
    let (repo, fresh) = scene();
    let without_git = || {
        let mut command = repo.command();
        command.env("PATH", repo.outside("nowhere"));
        command
    };
    for args in [&["check"][..], &["audit"], &["index"], &["who", FILE], &["gallery", "add", "known", "."]] {
        run(without_git().args(args)).exits(2).says("could not run git").says("install it");
    }
    run(without_git().args(["gallery", "list"])).exits(0).says("known");
    let mut editor = Editor::start(without_git().arg("lsp"), initialize_params(&[&repo.root()]));
    assert!(opened(&mut editor, &repo, FILE, NATIVE).0.contains("could not run git"));
    assert_eq!(editor.exit(), Some(0));
    answers(repo.byline(&CHECK), &fresh);
}
