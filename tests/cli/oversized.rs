//! `explain` and `repro` on methods that `watch` saved as too large. `scripts/check-oversized` runs the real tools.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, jvmframes};

const FOLDER: &str = "classfiles/oversized";

fn explained(method: &str) -> Value {
    jvmframes(&["explain", "--format", "json", FOLDER, method]).clean().json()
}

fn fixture(name: &str) -> Vec<u8> {
    fs::read(format!("{FOLDER}/{name}.oversized")).unwrap()
}

#[test]
fn the_line_that_implicits_expand_is_named_with_its_text() {
    let sandbox = Sandbox::new();
    sandbox.write("saved/Api.oversized", fixture("Api"));
    sandbox.write("src/Derived.scala", "\r\n".repeat(9) + "  val large = \u{1b}implicitly\r\n");
    let text = sandbox.run(&["explain", "saved"]).clean().stdout;
    let row = text.lines().find(|line| line.trim_start().starts_with("10 ")).unwrap();
    assert!(row.contains("99%  val large = ") && !text.contains('\u{1b}'), "{text}");
    assert!(text.contains("Line 10 is too large by itself"), "{text}");

    // The source has a tree of depth 7 and one of depth 1, and each node has four children.
    let callees = &explained("Api")["callees"];
    let calls = |name: &str| {
        let mut callees = callees.as_array().unwrap().iter();
        callees.find(|it| it["method"].as_str().unwrap().starts_with(name)).unwrap()["calls"]
            .clone()
    };
    assert_eq!(calls("Codec$.int"), 4u32.pow(7) + 4);
    assert_eq!(calls("Codec$.quad"), (4u32.pow(7) - 1) / 3 + 1);
}

#[test]
fn inline_functions_are_counted_and_their_code_belongs_to_the_line_of_the_call() {
    let found = explained("table");
    let functions = found["inline_functions"].as_array().unwrap().iter();
    let mut functions = Vec::from_iter(
        functions.map(|it| json!([it["name"], it["copies"], it["called_directly"]])),
    );
    functions.sort_by_key(Value::to_string);
    assert_eq!(
        json!(functions),
        json!([["cell", 700, true], ["row", 700, true], ["tag", 1400, false]])
    );
    let lines = found["lines"].as_array().unwrap();
    let total: u64 = lines.iter().map(|it| it["bytes"].as_u64().unwrap()).sum();
    assert_eq!(total, found["method"]["code_length"]);
    assert_eq!(lines.last().unwrap()["line"], 6 + 3 * 700 + 1);
    // A cut inside a row would part it from its lambda.
    let pieces = found["cut"]["pieces"].as_array().unwrap();
    assert!(
        pieces.len() > 1 && pieces[1..].iter().all(|it| it["first"].as_u64().unwrap() % 3 == 1),
        "{pieces:?}"
    );
}

#[test]
fn the_longest_method_is_explained_and_the_others_are_listed() {
    let text = jvmframes(&["explain", FOLDER]).clean().stdout;
    assert!(text.starts_with("Api.<init>(): too large"), "{text}");
    assert!(
        text.contains("Also too large: Ledger$.main(String[]), TagsKt.table(StringBuilder)."),
        "{text}"
    );
    let missing = jvmframes(&["explain", FOLDER, "nothing"]).exits(2);
    assert!(
        missing.stderr.contains("no method fits 'nothing'; those saved are Api."),
        "{}",
        missing.stderr
    );
    jvmframes(&["explain", "--format", "dot", FOLDER]).exits(2);
}

#[test]
fn the_anonymous_copy_has_the_size_and_none_of_the_names() {
    for (name, secrets) in [("Ledger", ["Ledger", "IllegalState"]), ("Tags", ["Tags", "append"])] {
        let sandbox = Sandbox::new();
        sandbox.write("saved/a.oversized", fixture(name));
        sandbox.run(&["repro", "saved", "-o", "report"]).clean();
        let copy = String::from_utf8_lossy(&sandbox.read("report/Repro.oversized")).into_owned();
        assert!(secrets.iter().all(|secret| !copy.contains(secret)));
        let [original, copy] = ["saved", "report"]
            .map(|it| sandbox.run(&["explain", "--format=json", it]).clean().json());
        assert_eq!(original["method"]["code_length"], copy["method"]["code_length"]);
        assert!(copy["cure"]["parts"].as_u64().unwrap() >= 8, "{}", copy["cure"]);
    }
}

#[test]
fn a_file_that_is_damaged_or_newer_is_named() {
    let (sandbox, whole) = (Sandbox::new(), fixture("Api"));
    let newer = [b"JFOV\0\x02", &whole[6..]].concat();
    for (bytes, reason) in
        [(&whole[..1000], "cut off"), (&newer, "a later release"), (b"text", "not a method")]
    {
        let run = sandbox.write("a.oversized", bytes).run(&["explain", "a.oversized"]).exits(2);
        assert!(
            run.stderr.contains("a.oversized: ") && run.stderr.contains(reason),
            "{}",
            run.stderr
        );
    }
}
