use byline_tests::Repo;
use serde_json::Value;

const PRUNING: &str = include_str!("../fixtures/orchard/pruning.py");
const OTHERS: [&str; 5] = [
    include_str!("../../examples/toolshed/fees.py"),
    include_str!("../../examples/toolshed/rota.py"),
    include_str!("../../examples/toolshed/opening.py"),
    include_str!("../../examples/toolshed/reports.py"),
    include_str!("../../examples/toolshed/servicing.py"),
];

/// Five submissions of their own, and `x` and `y`, of which one is a disguised copy. All start with `handout`.
fn class(handout: &str) -> Repo {
    let class = Repo::folder();
    for (number, text) in OTHERS.iter().enumerate() {
        class.write(&format!("class/{number}.py"), format!("{handout}{text}"));
    }
    let disguised = PRUNING.replace("backlog", "queue").replace("lostArea", "gone").replace("( ", "(");
    class.write("class/x.py", format!("{handout}{PRUNING}")).write("class/y.py", format!("{handout}{disguised}"));
    class
}

fn handout() -> String {
    [include_str!("../../examples/toolshed/loans.py"), include_str!("../../examples/toolshed/members.py")].concat()
}

fn copied(report: &Value) -> Vec<String> {
    let pairs = report["pairs"].as_array().unwrap().iter().filter(|pair| pair["copied"].as_f64().unwrap() >= 0.8);
    pairs.map(|pair| format!("{} {}", pair["a"].as_str().unwrap(), pair["b"].as_str().unwrap())).collect()
}

#[test]
fn a_disguised_copy_stands_out_of_every_pair() {
    let class = class("");
    let report = class.byline(&["compare", "class", "--format", "json"]).exits(1).json();
    assert_eq!(report["pairs"].as_array().unwrap().len(), 21);
    assert_eq!(copied(&report), ["class/x.py class/y.py"]);
    assert_eq!(report["clusters"][0], serde_json::json!({"link": "copied", "files": ["class/x.py", "class/y.py"]}));
    class.byline(&["compare", "class"]).exits(1).says("5-35 = 5-35").says("2 files share copied code");
}

#[test]
fn what_everyone_shares_is_discounted_unasked() {
    let report = class(&handout()).byline(&["compare", "class", "--format", "json"]).exits(1).json();
    assert_eq!(copied(&report), ["class/x.py class/y.py"]);
}

#[test]
fn a_template_counts_for_nothing_even_between_two_files() {
    let class = class(&handout());
    class.write("given.py", handout());
    class.byline(&["compare", "class/0.py", "class/1.py"]).exits(1);
    class.byline(&["compare", "class/0.py", "class/1.py", "--template", "given.py"]).exits(0);
    class.byline(&["compare", "class/x.py", "class/y.py", "--template", "given.py"]).exits(1);
}

#[test]
fn a_name_that_would_steer_a_terminal_is_escaped_in_json() {
    let (class, name) = (class(""), "class/a\u{202e}\u{9b}.py");
    class.write(name, PRUNING);
    for run in [class.byline(&["compare", "class", "--format=json"]), class.byline(&["embed", name])] {
        assert!(run.stdout.is_ascii() && run.json().to_string().contains(name), "{}", run.stdout);
    }
}

#[test]
fn one_style_scores_higher_than_two() {
    let class = class("");
    class.write("other.py", include_str!("../fixtures/grafting.py"));
    let same_author =
        |a, b| class.byline(&["compare", a, b, "--format", "json"]).json()["pairs"][0]["same_author"].as_f64();
    assert!(same_author("other.py", "class/x.py").unwrap() > same_author("other.py", "class/0.py").unwrap() + 0.3);
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_the_rest_go_on() {
    let class = class("");
    class.write("class/binary.py", b"x = \0").write("class/empty.py", "").write("class/also_empty.py", "");
    let run = class.byline(&["compare", "class", "--format", "json"]).exits(1).says("class/binary.py: binary");
    assert_eq!(copied(&run.json()), ["class/x.py class/y.py"]);
    class.byline(&["compare", "class/x.py", "./class/x.py"]).exits(2).says("two different");
    class.byline(&["compare", "class", "gone"]).exits(2).says("cannot read gone");
}
