use rand::prelude::*;

use super::*;
use crate::fuzz;

const BEFORE: &str = "a = 1\n\nb = 2\nc = 3\n";
const AFTER: &str = "a = 1\n\nb = 20\nc = 3\n";
const HUNK: &str = "@@ -1,4 +1,4 @@\n a = 1\n \n-b = 2\n+b = 20\n c = 3\n";
const GIT_HEADER: &str = "diff --git a/src/x.py b/src/x.py\nindex 1..2 100644\n--- a/src/x.py\n+++ b/src/x.py\n";

/// Applies a patch of one file to a project that holds `src/x.py`.
fn applied(patch: impl AsRef<[u8]>, before: &str) -> Result<(String, String)> {
    let patches = read(patch.as_ref())?;
    let file = &patches[0].files[0];
    let target = file.target(|path| path == "src/x.py")?;
    Ok((target.to.unwrap(), file.apply(if target.from.is_some() { before } else { "" })?))
}

#[track_caller]
fn refused(patch: &str, cause: &str) {
    let message = format!("{:#}", applied(patch, BEFORE).unwrap_err());
    assert!(message.contains(cause), "{message}");
}

#[test]
fn every_way_of_naming_and_saving_gives_the_same_file() {
    let clean = format!("{GIT_HEADER}{HUNK}");
    let headers = [
        "diff --git src/x.py src/x.py\n--- src/x.py\n+++ src/x.py\n",
        "diff --git i/src/x.py w/src/x.py\n--- i/src/x.py\n+++ w/src/x.py\n",
        "--- src/x.py.orig\t2020-01-01 00:00:00\n+++ src/x.py\t2020-01-02 00:00:00\n",
        "--- old/src/x.py    2020-01-01 00:00:00.000 +0000\n+++ new/src/x.py    2020-01-02 00:00:00.000 +0000\n",
        "diff --git a/src/x.py b/src/x.py  \n--- a/src/x.py  \n+++ b/src/x.py  \n",
        "--- src/x.py\n+++ /tmp/edited.py\n",
        "Only in new: y\ndiff -ru old/src/x.py new/src/x.py\n--- old/src/x.py\n+++ new/src/x.py\n",
        "--- .\\src\\x.py\n+++ .\\src\\x.py\n",
    ];
    let mut saved: Vec<Vec<u8>> = headers.iter().map(|header| format!("{header}{HUNK}").into()).collect();
    saved.push(clean.replace('\n', "\r\n").into());
    saved.push(clean.replace('\n', "\r").into());
    saved.push(clean.replace(" \n", "\n").into());
    saved.push(format!("\u{feff}{}", clean.trim_end()).into());
    saved.push(format!("{clean}\\ No newline at end of file\n").into());
    saved.push(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    for patch in saved {
        let shown = String::from_utf8_lossy(&patch).into_owned();
        assert_eq!(applied(patch, BEFORE).expect(&shown), ("src/x.py".into(), AFTER.into()), "{shown}");
    }
}

#[test]
fn new_files_lose_their_prefix() {
    for header in ["--- /dev/null\n+++ b/src/y.py\n", "--- old/src/y.py\t1970-01-01\n+++ new/src/y.py\n"] {
        let patch = format!("{header}@@ -0,0 +1 @@\n+y = 1\rz = 2\r\n");
        assert_eq!(applied(patch, "").unwrap(), ("src/y.py".into(), "y = 1\nz = 2\n".into()));
    }
}

#[test]
fn a_hunk_is_found_where_its_lines_have_moved_to() {
    let (_, after) = applied(format!("{GIT_HEADER}{HUNK}"), &format!("import os\n{BEFORE}")).unwrap();
    assert_eq!(after, format!("import os\n{AFTER}"));
}

#[test]
fn the_nearer_of_two_places_is_taken() {
    for (line, after) in [(2, "y\na\nb\nc\nx\n"), (3, "y\na\nb\nc\nx\n"), (4, "x\na\nb\nc\ny\n")] {
        let patch = format!("{GIT_HEADER}@@ -{line} +{line} @@\n-x\n+y\n");
        assert_eq!(applied(patch, "x\na\nb\nc\nx\n").unwrap().1, after, "{line}");
    }
}

#[test]
fn a_search_ends_at_its_limit_however_the_work_is_spread() {
    let table = "0,\n".repeat(2_000) + "1,\n";
    let past = |equal: usize| format!("@@ -1,{0} +1,{0} @@\n{1}-1,\n+2,\n", equal + 1, "-0,\n+0,\n".repeat(equal));
    assert!(applied(format!("{GIT_HEADER}{}", past(6)), &table).unwrap().1.ends_with("0,\n2,\n"));

    // Each of these is said to lie a whole file further on than the last.
    let lines: String = (0..2_000).map(|number| format!("{number}\n")).collect();
    let astray: String = (0..100).map(|n| format!("@@ -{0} +{0} @@\n-{n}\n+x\n", (n + 1) * 9_000)).collect();
    for (hunks, before) in [(past(100), &table), (astray, &lines)] {
        let message = applied(format!("{GIT_HEADER}{hunks}"), before).unwrap_err().to_string();
        assert!(message.ends_with("is not found within the limit of 16 passes over the file"), "{message}");
    }
}

#[test]
fn faults_are_named() {
    refused(" \n", "empty");
    refused("Dear maintainer,\n", "no unified diff");
    refused(HUNK, "the hunk at line 1 has no header");
    refused(&format!("{GIT_HEADER}{}", HUNK.replace("-b = 2", "-b = 9")), "hunk 1 (@@ -1,4 +1,4 @@) does not apply");
    refused(&format!("{GIT_HEADER}{}", &HUNK[..30]), "line 1, \"diff --git a/src/x.py b/src/x.py\": it is damaged");
    refused(&format!("{GIT_HEADER}{HUNK}stray\n@@ -9,0 +10 @@\n+d = 4\n"), "before hunk 2");
    refused(&format!("{GIT_HEADER}{HUNK}+d = 4\n"), "hunk 1 adds more lines");
    refused(&format!("{GIT_HEADER}@@ -2,2 +2,3 @@\n \n b = 2\n+c = 3\n"), "does not apply");
    refused(&format!("{}{HUNK}", GIT_HEADER.replace("x.py", "y.py")), "src/y.py: the patch changes it, but");
    refused("--- /dev/null\n+++ b/../y.py\n@@ -0,0 +1 @@\n+y = 1\n", "outside the project");
    refused("--- /dev/null\n+++ b/src/x.py\n@@ -0,0 +1 @@\n+y = 1\n", "already there");
    refused(&format!("--- {}x.py\n+++ b/x.py\n{HUNK}", "a/".repeat(5_000)), "longer than the limit of 8 KiB");
}

#[test]
fn a_series_gives_each_commit_its_author() {
    let mail = |from: &str, subject: &str| {
        let id = "1".repeat(40);
        format!(
            "From {id} Mon Sep 17 00:00:00 2001\nFrom: {from}\nSubject: {subject}\n\n---\n{GIT_HEADER}{HUNK}-- \n2.47\n"
        )
    };
    let series = mail("=?UTF-8?q?Author=20=C3=89?= <e@example.invalid>", "[PATCH 1/2] Raise\n b")
        + &mail("\"Author B.\" <b@example.invalid>", "[PATCH 2/2] Again");
    let headers = read(series.as_bytes()).unwrap().into_iter().map(|patch| patch.commit.unwrap());
    let described: Vec<_> = headers.map(|h| format!("{}|{}|{}", h.author.name, h.author.email, h.subject)).collect();
    assert_eq!(described, ["Author É|e@example.invalid|Raise b", "Author B.|b@example.invalid|Again"]);
}

#[test]
fn a_co_author_is_read_in_any_case_as_git_does() {
    let trailers = "Co-authored-by: Author B <b@example.invalid>\nCo-Authored-By: Author C <c@example.invalid>\n";
    let mail = format!("From {} Mon\nFrom: Author A\n\n{trailers}---\n{GIT_HEADER}{HUNK}", "1".repeat(40));
    let commit = read(mail.as_bytes()).unwrap().remove(0).commit.unwrap();
    assert_eq!(commit.co_authors.iter().map(|it| &it.name).collect::<Vec<_>>(), ["Author B", "Author C"]);
}

#[test]
fn any_diff_applies() {
    let mut rng = StdRng::seed_from_u64(7);
    let lines = ["\n", "x = 1\n", "y = 2\n", "-- z\n", "++ z\n", "- \n", "    return é\n", "@@ -1 +1 @@\n"];
    for _ in 0..500 {
        let mut text = || (0..rng.random_range(1..25)).map(|_| lines[rng.random_range(0..lines.len())]).collect();
        let (before, after): (String, String) = (text(), text());
        let mut options = diffy::DiffOptions::new();
        options.set_context_len(rng.random_range(0..4)).set_original_filename("a/src/x.py");
        let diff = options.set_modified_filename("b/src/x.py").create_patch(&before, &after).to_string();
        let patch = format!("diff --git a/src/x.py b/src/x.py\n{diff}");
        assert_eq!(applied(&patch, &before).expect(&diff).1, after, "{diff}");
    }
}

#[test]
fn fuzzed_patches_are_refused_or_stay_inside_the_project() {
    let id = "1".repeat(40);
    let samples = [
        format!("{GIT_HEADER}{HUNK}@@ -4,0 +5,2 @@\n+d = 4\n+e = 'é'\n\\ No newline at end of file\n"),
        format!(
            "From {id} Mon Sep 17 00:00:00 2001\nFrom: =?UTF-8?q?Author=20=C3=89?= <e@example.invalid>\n\
             Date: Wed, 1 Jan 2020 00:00:00 +0000\nSubject: [PATCH 1/2] Raise\n b\n\n\
             Co-authored-by: Author B <b@example.invalid>\n---\n{GIT_HEADER}{HUNK}-- \n2.47\n"
        ),
        format!("commit {id}\nAuthor: Author A <a@example.invalid>\n\n    Raise b\n\n{GIT_HEADER}{HUNK}"),
        format!("--- old/src/x.py\t2020-01-01 00:00:00\n+++ new/src/x.py  2020-01-02 00:00:00.0 +0000\n{HUNK}"),
        format!(
            "diff --git a/src/x.py \"b/\\303\\251.py\"\nsimilarity index 90%\nrename from src/x.py\n\
             rename to \"\\303\\251.py\"\n--- a/src/x.py\n+++ \"b/\\303\\251.py\"\n{HUNK}"
        ),
        "diff --git a/y z.py b/y z.py\nnew file mode 100644\n--- /dev/null\n+++ b/y z.py\t\n@@ -0,0 +1 @@\n+y = 1\n\
         diff --git a/src/x.py b/w.py\ncopy from src/x.py\ncopy to w.py\n\
         diff --git a/src/x.py b/src/x.py\nold mode 100644\nnew mode 100755\n\
         diff --git a/b.py b/b.py\nnew file mode 100644\nGIT binary patch\nliteral 2\nJcmZQz0000200961\n\n"
            .into(),
    ];
    let words = [
        "\n",
        "\r",
        "\t",
        "\"",
        "\\",
        "é",
        "/",
        "../",
        "a/",
        "/dev/null",
        "@@ -",
        " @@",
        "--- ",
        "+++ ",
        "-- \n",
        "=?",
        "diff --git ",
        "deleted file mode 120000\n",
        "Binary files a and b differ\n",
        "\u{feff}",
    ];
    fuzz::run(3_000, |rng| {
        let sample = samples.choose(rng).unwrap();
        let Ok(patches) = read(&fuzz::mutate(rng, sample.as_bytes(), &words)[..]) else { return false };
        for file in patches.iter().flat_map(|patch| &patch.files) {
            if let Ok(Target { to: Some(path), .. }) = file.target(|path| path == "src/x.py") {
                assert!(!path.starts_with('/') && path.split('/').all(|part| part != ".."), "{path}");
            }
            for after in [BEFORE, ""].into_iter().filter_map(|before| file.apply(before).ok()) {
                assert!(!after.contains('\r') && (after.is_empty() || after.ends_with('\n')), "{after:?}");
            }
        }
        true
    });
}
