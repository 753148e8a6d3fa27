//! The editor's commands on a finding, and the server's work when the index or the base changes under it.

use std::{fs, time::Instant};

use byline_engine::{baseline, settings};
use serde_json::{Value, json};

use crate::{
    checkout::{CHANGES, Checkout},
    cost,
    sheet::Sheet,
    trial::Trial,
};

const OPENINGS: usize = 50;
const ACCEPTANCES: usize = 5;

/// The open file is enrolled, so that it has a finding with a source in any language.
pub fn commands_on_a_finding(checkout: &Checkout, sheet: &mut Sheet) {
    let (root, folder) = (checkout.root(), checkout.beside("copy"));
    fs::create_dir(&folder).unwrap();
    fs::copy(root.join(&checkout.file), folder.join(root.join(&checkout.file).file_name().unwrap())).unwrap();
    cost::of(checkout.byline(&["gallery", "add", "copy"]).arg(folder));
    cost::of(&checkout.byline(&["index"]));
    let mut trial = Trial::ready(checkout);
    let found = trial.editor.pull(&trial.uri);
    let [open, accept, exclude] = offered(&mut trial, &found, ["byline.openSource", "byline.accept", "byline.exclude"]);

    let opening = |trial: &mut Trial| {
        let started = Instant::now();
        execute(trial, &open);
        trial.editor.receive("window/showDocument");
        started.elapsed()
    };
    sheet.add("Server: `byline.openSource`", trial.costs(|trial| (0..OPENINGS).map(|_| opening(trial)).collect()));

    let accepting = |_| {
        let cost = trial.cost_of(|trial| {
            execute(trial, &accept);
            trial.wait_for(|status| status["findings"] != found.len());
        });
        fs::remove_file(root.join(baseline::FILE_NAME)).unwrap();
        trial.wait_for(|status| status["findings"] == found.len());
        cost
    };
    sheet.add("Server: `byline.accept`, to fresh diagnostics", (0..ACCEPTANCES).map(accepting));

    // Only once, as a second time would find the profile without the file in the index.
    let excluding = trial.cost_of(|trial| {
        execute(trial, &exclude);
        trial.wait_for(|status| status["findings"] == 0);
    });
    sheet.add("Server: `byline.exclude`, to fresh diagnostics", [excluding]);
    drop(trial);
    fs::remove_file(root.join(settings::FILE_NAME)).unwrap();
    checkout.git(&["checkout", "--force"]);
    cost::of(&checkout.byline(&["gallery", "remove", "copy"]));
}

/// Rebuilds the index at an older commit, and then follows each one after it.
pub fn updates(checkout: &Checkout, sheet: &mut Sheet) {
    let (mut trial, commits) = (Trial::ready(checkout), checkout.newest_commits(CHANGES));
    let move_to = |trial: &mut Trial, commit: &str| {
        checkout.git(&["checkout", commit]);
        let since = format!("since {}", &checkout.git(&["rev-parse", "HEAD"])[..7]);
        let follows = |status: &Value| status["state"] == "ready" && status["message"].to_string().contains(&since);
        trial.cost_of(|trial| _ = trial.wait_for(follows))
    };
    move_to(&mut trial, &format!("{}^", commits[0].0));
    let rebuilding = trial.cost_of(|trial| {
        execute(trial, &json!({"command": "byline.rebuildIndex"}));
        trial.editor.status_when(&trial.uri, |status| status["state"] == "indexing");
        trial.wait_until_ready();
    });
    sheet.add("Server: `byline.rebuildIndex`, to the end of indexing", [rebuilding]);

    let costs = commits.iter().map(|(commit, changes_source)| (move_to(&mut trial, commit), *changes_source));
    let of_source = costs.filter_map(|(cost, changes_source)| changes_source.then_some(cost));
    sheet.add("Server: one commit that changes source, to fresh diagnostics", of_source);
}

/// The commands of these names among the code actions on the first copy.
fn offered<const N: usize>(trial: &mut Trial, found: &[Value], names: [&str; N]) -> [Value; N] {
    let copy = found.iter().find(|found| found["code"] == "copied-code").expect("a copy of the enrolled file");
    let params = json!({"textDocument": {"uri": trial.uri}, "range": copy["range"], "context": {"diagnostics": []}});
    let actions = trial.editor.request("textDocument/codeAction", params);
    let commands = actions.as_array().unwrap().iter().map(|action| &action["command"]);
    names.map(|name| commands.clone().find(|command| command["command"] == name).expect(name).clone())
}

fn execute(trial: &mut Trial, command: &Value) {
    trial.editor.request("workspace/executeCommand", command.clone());
}
