//! Any name that a command prints selects its method.

use crate::support::Sandbox;
use crate::support::class::ClassFile;

/// Kotlin allows all of these in backticks, but for the control characters.
const NAMES: [&str; 13] = [
    "parses input (with steps)",
    "parses input",
    "handles #7",
    "handles $7",
    "a::b",
    "a#b",
    "-deprecated_url",
    "--format",
    " padded ",
    "open (",
    "(int)",
    "tab\there \u{202e}",
    "a very long name, as tests have them, which no table has room for, however wide it may be",
];

fn sandbox() -> Sandbox {
    let class = NAMES.iter().fold(ClassFile::new("p/My (odd) Test"), ClassFile::pick);
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class.bytes());
    sandbox
}

fn selected(sandbox: &Sandbox, args: &[&str]) -> String {
    let run = sandbox.run(&[&["explain", "--format", "json", "A.class"], args].concat());
    run.clean().json()["method"]["method"].as_str().unwrap().to_owned()
}

#[test]
fn a_bare_name_selects_its_method() {
    let sandbox = sandbox();
    for name in NAMES {
        let args: &[&str] = if name == "--format" { &["--", name] } else { &[name] };
        assert_eq!(selected(&sandbox, args), name);
    }
    assert_eq!(selected(&sandbox, &["My (odd) Test#handles #7(int)"]), "handles #7");
}

#[test]
fn the_names_in_findings_and_tables_select_their_methods() {
    let sandbox = sandbox();
    let findings =
        sandbox.run(&["check", "--format", "json", "--limit", "jit-size=1", "A.class"]).json();
    let findings = findings["findings"].as_array().unwrap();
    let table = sandbox.run(&["analyze", "--sort", "name", "A.class"]).stdout;
    let column = table.find("METHOD").unwrap();
    let rows: Vec<_> = table.lines().filter(|line| line.starts_with("healthy")).collect();
    assert_eq!([findings.len(), rows.len()], [NAMES.len(); 2]);
    for (finding, row) in findings.iter().zip(rows) {
        let printed = finding["message"].as_str().unwrap().split(" has 10 bytes").next().unwrap();
        assert_eq!(selected(&sandbox, &[printed]), finding["method"]);
        assert_eq!(selected(&sandbox, &[&row[column..]]), finding["method"]);
    }
}

#[test]
fn a_miss_suggests_the_nearest() {
    let sandbox = sandbox();
    for (typo, nearest) in [
        ("parse input (with step)", "p.My (odd) Test.parses input (with steps)(int)"),
        ("parses input(long)", "p.My (odd) Test.parses input(int)"),
        ("My (od) Test", "p.My (odd) Test"),
    ] {
        sandbox
            .run(&["explain", "A.class", typo])
            .exits(2)
            .says(&format!("error: no method matches `{typo}`; did you mean `{nearest}`?"));
    }
}
