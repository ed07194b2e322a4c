//! `fix --split`, and what the other commands say of it.

use serde_json::Value;

use crate::support::{Sandbox, jvmframes};

fn with_fixture(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let path = format!("{}/classfiles/{name}.class", env!("CARGO_MANIFEST_DIR"));
    sandbox.write("in/A.class", std::fs::read(path).unwrap());
    sandbox
}

fn fix(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.run(&[&["fix", "--format", "json"], arguments].concat()).clean().json()
}

#[test]
fn a_finding_that_the_passes_leave_goes_with_split_and_plain_fix_says_so() {
    for (name, tool) in [("java/demo/NestedTry", "pit"), ("sizes/LongJump", "jacoco")] {
        let sandbox = with_fixture(name);
        let plain = fix(&sandbox, &["--tool", tool, "in", "-o", "plain"]);
        let [method] = &plain["methods"].as_array().unwrap()[..] else { panic!("{plain}") };
        assert_eq!(method["parts"], Value::Null);
        if plain["summary"]["still_flagged"] == 0 {
            assert_eq!(method["split_would_help"], false, "{name}");
            continue;
        }
        assert_eq!(method["split_would_help"], true, "{name}");

        let split = fix(&sandbox, &["--split", "--tool", tool, "in", "-o", "out"]);
        assert_eq!(
            (&split["summary"]["split"], &split["summary"]["still_flagged"]),
            (&1.into(), &0.into())
        );
        assert_eq!(split["methods"][0]["parts"]["names"][0], "run$part1");
        sandbox.run(&["check", "--fail-on", "warning", "--tool", tool, "out"]).exits(0);
    }
    let text = with_fixture("java/demo/NestedTry").run(&["fix", "--dry-run", "in"]);
    text.shows("--split would help 1 method");
}

#[test]
fn split_above_takes_unflagged_methods_and_a_second_run_changes_nothing() {
    let sandbox = with_fixture("java/demo/Assorted");
    assert_eq!(fix(&sandbox, &["--split", "--dry-run", "in"])["summary"]["classes"], 0);
    let report = fix(&sandbox, &["--split-above", "60", "in", "-o", "out"]);
    assert_ne!(report["summary"]["split"], 0);
    for method in report["methods"].as_array().unwrap() {
        assert!(method["before"]["size"]["bytes"].as_u64() > Some(60), "{method}");
        let fits = method["parts"]["longest"].as_u64().is_some_and(|bytes| bytes <= 60);
        assert_eq!(fits, method["reason"].is_null(), "{method}");
    }
    assert_eq!(
        fix(&sandbox, &["--split-above", "60", "--dry-run", "out"])["summary"]["classes"],
        0
    );
    let excluded = ["fix", "--split-above", "60", "--exclude", "demo.*", "--dry-run", "in"];
    sandbox.run(&excluded).shows("No method was looked at.");
}

#[test]
fn check_and_explain_point_to_it() {
    let class = "classfiles/sizes/LongJump.class";
    jvmframes(&["check", "--tool", "jacoco", class])
        .shows("whether `jvmframes fix --split-above 8000` can")
        .shows("whether `jvmframes fix --split` can");
    let promised =
        jvmframes(&["explain", "--format", "json", class, "run"]).json()["split"].clone();
    assert_eq!((&promised["limit"], &promised["reason"]), (&8000.into(), &Value::Null));
    jvmframes(&["explain", "--tool", "kotlinc", class, "run"])
        .shows("--split-above 8000` cuts it into");
    jvmframes(&["fix", "--split-above", "3", "--dry-run", class]).exits(2);
}
