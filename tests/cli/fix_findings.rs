//! `fix` goes by the findings of `check`, and reports on them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, jvmframes};

/// A sandbox whose folder `in` holds one fixture, under this configuration.
fn with_fixture(name: &str, config: &str) -> Sandbox {
    let (sandbox, fixtures) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles"));
    let class = fs::read(fixtures.join(format!("{name}.class"))).unwrap();
    sandbox
        .write("in/A.class", class)
        .write("jvmframes.toml", format!("format-version = 1\n{config}"));
    sandbox
}

fn rules<'a>(findings: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let flags = findings.into_iter().filter(|finding| finding["level"] != "note");
    let mut rules: Vec<_> =
        flags.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect();
    rules.sort();
    rules
}

/// The report of `fix`, which must agree with `check` before and after it.
fn fix(sandbox: &Sandbox, flags: &[&str]) -> Value {
    let run = |command: &[&str]| {
        sandbox.run(&[command, flags, &["--format", "json"]].concat()).clean().json()
    };
    let check =
        |path| rules(run(&["check", "--fail-on", "never", path])["findings"].as_array().unwrap());
    let report = run(&["fix", "in", "-o", "out", "--force"]);
    let listed = |field| {
        report["methods"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(move |it| it[field].as_array().unwrap())
    };
    assert_eq!(rules(listed("gone").chain(listed("remaining"))), check("in"));
    assert_eq!(rules(listed("remaining")), check("out"));
    report
}

const NO_TOOLS: &str = "[rules]\ntool-failure = 'off'\ntool-stall = 'off'\n";

#[test]
fn a_method_that_only_one_rule_flags_is_corrected() {
    let small_frames = "asm-limits = 'off'\n[limits]\nframe-memory = '1MiB'";
    for (rule, config) in [("asm-limits", ""), ("frame-memory", small_frames)] {
        let report = fix(&with_fixture("rewrites/WideFrames", &format!("{NO_TOOLS}{config}")), &[]);
        assert_eq!(rules(report["methods"][0]["gone"].as_array().unwrap()), [rule]);
        assert_eq!(report["summary"]["findings_remaining"], 0);
    }
}

#[test]
fn what_the_configuration_or_the_tools_do_not_flag_is_not_tried() {
    let ignored = "[[ignore]]\nmethods = ['*.run']\nreason = 'known'";
    for (config, flags) in [(ignored, &[][..]), ("", &["--tool", "scalac@2.13.18"])] {
        let sandbox = with_fixture("java/demo/OptionalSteps", config);
        assert_eq!(fix(&sandbox, flags)["methods"], json!([]));
        let asked =
            sandbox.run(&[&["fix", "--dry-run", "--min-cost", "25M", "in"], flags].concat());
        assert!(asked.clean().stdout.contains("Would rewrite 1 method"));
    }
}

#[test]
fn pinning_clears_the_findings_of_an_old_writer() {
    for name in ["rewrites/NullThenSet", "java/demo/CopyChain"] {
        let summary = &fix(&with_fixture(name, ""), &["--asm", "9.4"])["summary"];
        assert_eq!(
            (&summary["rewritten"], &summary["still_flagged"]),
            (&json!(1), &json!(0)),
            "{name}"
        );
    }
}

#[test]
fn a_rewrite_that_brings_a_new_finding_is_not_kept() {
    let bytes = fix(&with_fixture("java/demo/CopyChain", ""), &[])["methods"][0]["before"]["size"]
        ["bytes"]
        .clone();
    for (limit, harm) in
        [("method-size", "short of the JVM's maximum"), ("jit-size", "too many for HotSpot")]
    {
        let sandbox = with_fixture("java/demo/CopyChain", &format!("[limits]\n{limit} = {bytes}"));
        let method = &fix(&sandbox, &[])["methods"][0];
        assert_eq!(method["outcome"], "left-alone");
        assert!(method["reason"].as_str().unwrap().contains(harm), "{method}");
        assert_eq!(sandbox.read("out/A.class"), sandbox.read("in/A.class"));
    }
}

#[test]
fn a_method_that_is_only_too_long_gets_shorter_or_is_told_so() {
    let limited = |limit| {
        with_fixture(
            "rewrites/WideFrames",
            &format!("{NO_TOOLS}asm-limits = 'off'\n[limits]\nmethod-size = {limit}"),
        )
    };
    assert_eq!(fix(&limited(15_000), &[])["methods"][0]["gone"][0]["rule"], "method-size");
    let reason = "no safe rewrite makes its code short enough; split the method";
    assert_eq!(fix(&limited(1000), &[])["methods"][0]["reason"], reason);
}

#[test]
fn the_table_names_what_is_gone_and_what_remains() {
    let table = jvmframes(&["fix", "--dry-run", "classfiles/java"]).clean().stdout;
    for line in [
        "\n  gone: ",
        "\n  remains: merge-cost: demo.NestedTry.run(String) costs ASM",
        "\n1 method stays flagged.",
    ] {
        assert!(table.contains(line), "{table}");
    }
}

#[test]
fn json_has_a_version_and_both_states_of_each_method() {
    let sandbox = with_fixture("java/demo/OptionalSteps", "");
    let report = fix(&sandbox, &[]);
    assert_eq!((&report["format_version"], &report["dry_run"]), (&json!(1), &json!(false)));
    let method = &report["methods"][0];
    assert_eq!((&method["outcome"], &method["reason"]), (&json!("rewritten"), &Value::Null));
    for (state, path) in [("before", "in"), ("after", "out")] {
        let measured = &sandbox.list(&[path, "--include", "*.run"]).json_lines()[0];
        for field in ["class", "method", "descriptor", "cost", "size", "analyzer", "writer"] {
            assert_eq!(method[state][field], measured[field]);
        }
        assert_eq!(report["summary"][format!("cost_{state}")], measured["cost"]);
    }

    sandbox.write("out/A.class", "mine");
    let report = sandbox.run(&["fix", "in", "-o", "out", "--format", "json"]).exits(2).json();
    assert_eq!(
        (&report["summary"]["complete"], &report["methods"][0]["after"]),
        (&json!(false), &Value::Null)
    );
    assert_eq!(report["methods"][0]["remaining"], method["gone"]);
}

#[test]
fn a_compiler_only_stands_in_the_way_of_a_rewrite_if_it_is_named() {
    // With few locals, the Router is no longer too large for scalac's optimizer to try.
    let fix = |tools: &[&str]| {
        crate::support::jvmframes(
            &[&["fix", "--dry-run", "classfiles/router-2.12.9"], tools].concat(),
        )
    };
    let free = fix(&[]).clean();
    assert!(
        !free.stdout.contains("-> 1,806") && !free.stdout.contains("scalac -opt"),
        "{}",
        free.stdout
    );
    fix(&["--tool", "scalac-opt"]).clean().shows("1,806 -> 1,806");
}
