//! Where `check` says that a finding is, and in which formats.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::class::ClassFile;
use crate::support::findings::{LOW_LIMITS, branches, branchy, branchy_from, line_table};
use crate::support::{Sandbox, jvmframes};

fn place(sandbox: &Sandbox, roots: &[&str]) -> String {
    let flags = roots.iter().flat_map(|root| ["--source-root", root]);
    let run = sandbox.run(&["check", "A.class"].into_iter().chain(flags).collect::<Vec<_>>());
    run.exits(1).stdout.split(": error").next().unwrap().replace('\\', "/")
}

fn with_class_from(source: &str) -> Sandbox {
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("A.class", branchy_from("com/app/A", source, 7, &[("m", 200)]));
    sandbox
}

#[test]
fn source_roots_give_real_files() {
    let sandbox = with_class_from("A.scala");
    sandbox
        .write("my src/main/com/app/A.scala", "")
        .write("my src/main/org/A.scala", "package org");
    assert_eq!(place(&sandbox, &[]), "com/app/A.scala:7");
    for roots in [&["missing", "./my src/main/"][..], &["."], &[".", "my src"]] {
        assert_eq!(place(&sandbox, roots), "my src/main/com/app/A.scala:7");
    }
    sandbox.write("other/com/app/A.scala", "");
    assert_eq!(place(&sandbox, &["."]), "com/app/A.scala:7", "two files fit");
    sandbox
        .run(&["check", "--source-root", "missing", "A.class"])
        .says("warning: missing: the source root is not a folder");
}

#[test]
fn a_file_outside_its_packages_folder_is_known_by_its_clauses() {
    for (text, expected) in [
        ("\u{FEFF}package com.app\r\n", "src/A.kt:7"),
        ("// A\npackage com\npackage `app`; class A", "src/A.kt:7"),
        ("package com\npackage object app {", "src/A.kt:7"),
        ("package com.application", "com/app/A.kt:7"),
        ("class A", "com/app/A.kt:7"),
    ] {
        assert_eq!(
            place(with_class_from("A.kt").write("src/A.kt", text), &["src"]),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_class_cannot_name_a_file_outside_the_roots() {
    let sandbox = with_class_from("../A.java");
    sandbox.write("A.java", "").write("src/B.java", "");
    let run = sandbox.run(&["check", "--format", "json", "--source-root", "src", "A.class"]);
    assert_eq!(run.json()["findings"][0]["file"], Value::Null);
}

#[test]
fn inlined_lines_are_mapped_back_and_line_zero_is_no_line() {
    let map = "SMAP\nA.kt\nKotlin\n*S Kotlin\n*F\n+ 1 A.kt\np/AKt\n+ 2 Util.kt\nq/UtilKt\n*L\n1#1,20:1\n5#2,3:21\n*E\n";
    for (line, expected) in [(22, "q/Util.kt:6"), (9, "p/A.kt:9"), (0, "p/A.kt")] {
        let class = ClassFile::new("p/AKt")
            .method("m", &branches(200), &[("LineNumberTable", &line_table(line))])
            .source("A.kt")
            .attribute("SourceDebugExtension", map.as_bytes());
        assert_eq!(
            place(Sandbox::with_low_limits().write("A.class", class.bytes()), &[]),
            expected
        );
    }
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = Sandbox::new();
    sandbox.write("out/p/A.class", branchy("p/A", &[("m", 20)])).write("src/p/A.java", "");
    let run = sandbox.run(&[
        "check",
        "--format=json",
        "--asm=9.4",
        "--limit=jit-size=100",
        "--source-root=src",
        "out",
    ]);
    let message =
        "p.A.m(int) has 102 bytes of code, too many for HotSpot to compile; the limit is 100";
    let help = "split the method if it is hot, or run with -XX:-DontCompileHugeMethods; `jvmframes explain` says how to split it, and whether `jvmframes fix --split-above 8000` can";
    let expected = json!({
        "format_version": 1,
        "asm": "9.4",
        "summary": {
            "classes": 1, "methods": 1, "errors": 0, "warnings": 0, "notes": 1, "known": 0, "failing": 0,
            "inexact": 0, "unreadable": 0, "complete": true,
        },
        "findings": [{
            "rule": "jit-size", "level": "note", "class": "p/A", "method": "m", "descriptor": "(I)I",
            "container": "", "release": null, "origin": "out/p/A.class", "source": "p/A.java",
            "file": "src/p/A.java", "line": 7, "value": 102, "limit": 100, "exact": true, "shape": null,
            "baseline": null, "baseline_value": null, "tool": null, "tool_version": null,
            "named_version": null,
            "message": message, "brief_message": message, "help": help, "brief_help": help,
            "explain": null,
        }],
        "notes": [],
        "summary_line": "Passed: 0 errors, 0 warnings and 1 note in 1 method of 1 class.",
        "inlines": false,
        "stale": [],
        "tools": [],
        "unused_ignores": [],
    });
    assert_eq!(run.clean().json(), expected);
}

#[test]
fn sarif_points_at_files_in_the_repository() {
    let sandbox = with_class_from("Aé.scala");
    sandbox.write("my src/com/app/Aé.scala", "");
    let root = sandbox.path("my src").canonicalize().unwrap();
    let log = sandbox
        .run(&["check", "--format", "sarif", "--source-root", root.to_str().unwrap(), "A.class"])
        .exits(1)
        .json();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    let expected = json!({
        "artifactLocation": { "uri": "my%20src/com/app/A%C3%A9.scala", "uriBaseId": "%SRCROOT%" },
        "region": { "startLine": 7 },
    });
    assert_eq!(result["locations"][0]["physicalLocation"], expected);
    assert_eq!(result["level"], "error");
    assert_eq!(result["ruleId"], "merge-cost");
    assert_eq!(
        run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        "merge-cost"
    );
}

/// One error, and so many notes on lambdas, which have all but their numbers in common.
fn with_notes(count: usize, line: u16) -> Sandbox {
    let names: Vec<_> = (0..count).map(|number| format!("lambda$m${number}")).collect();
    let methods: Vec<_> = names.iter().map(|name| (&**name, 1)).chain([("worst", 200)]).collect();
    let sandbox = Sandbox::new();
    sandbox
        .write("jvmframes.toml", format!("{LOW_LIMITS}jit-size = 1"))
        .write("A.class", branchy_from("A", "A.java", line, &methods));
    sandbox
}

#[test]
fn sarif_keeps_the_worst_within_githubs_limits_and_says_so() {
    let run = with_notes(6000, 7).run(&["check", "--format", "sarif", "A.class"]).exits(1);
    let log = run.json()["runs"][0].take();
    let results = log["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["level"]), (5000, &json!("error")));
    assert!(run.stdout.len() < 10_000_000);
    let said =
        log["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap();
    assert!(
        said.contains("the worst 5,000 findings and leaves out 1,002") && run.stderr.contains(said)
    );
}

#[test]
fn each_sarif_result_has_a_line_hash_of_its_own_that_outlasts_a_move() {
    let hashes = |line| {
        let log = with_notes(3, line).run(&["check", "--format", "sarif", "A.class"]).json();
        let results = log["runs"][0]["results"].as_array().unwrap().iter();
        let key = |it: &Value| {
            format!(
                "{} {}",
                it["ruleId"],
                it["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap()
            )
        };
        results.map(key).collect::<BTreeSet<_>>()
    };
    assert_eq!((hashes(7).len(), hashes(7)), (5, hashes(70)));
}

#[test]
fn findings_past_githubs_ten_of_a_level_are_printed_as_text() {
    let run = with_notes(12, 7).run(&["check", "--format", "github", "A.class"]).exits(1);
    let count = |start| run.stdout.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!([count("::error "), count("::notice "), count("A.java:7: note[")], [1, 10, 3]);
    run.shows("GitHub shows only 10 annotations of each level; 3 more are in the log above.");
}

#[test]
fn names_stay_text_in_every_format() {
    let sandbox = Sandbox::new();
    let name = "[a](b){0}%0A\n::error::\x1b\u{202e}";
    sandbox.write("A.class", branchy_from("A", "a,line=1::\n%.kt", 7, &[(name, 20)]));
    let print = |format| {
        sandbox.run(&["check", "--limit", "jit-size=100", "--format", format, "A.class"]).clean()
    };
    for format in ["text", "json", "sarif", "github"] {
        assert!(!print(format).stdout.contains(['\x1b', '\u{202e}']), "{format}");
    }
    assert_eq!(print("text").stdout.lines().count(), 3);
    assert_eq!(print("json").json()["findings"][0]["method"], name);
    let message = print("sarif").json()["runs"][0]["results"][0]["message"]["text"].take();
    assert!(message.as_str().unwrap().starts_with("A.[a] (b){{0}}%0A"), "{message}");
    let github = print("github").shows(r"::notice file=a%2Cline=1%3A%3A\u{a}%25.kt,line=7,title=jvmframes jit-size::A.[a](b){0}%250A\u{a}::error::");
    assert_eq!(github.stdout.lines().count(), 2);
}

#[test]
fn a_finding_never_starts_like_a_continuation_or_a_command() {
    for source in [" A.kt", "::error::"] {
        let sandbox = Sandbox::with_low_limits();
        sandbox.write("A.class", branchy_from("A", source, 7, &[("m", 200)]));
        assert_eq!(place(&sandbox, &[]), format!("./{source}:7"));
    }
}

#[test]
fn threads_change_nothing() {
    let check = |jobs| {
        jvmframes(&[
            "check",
            "-j",
            jobs,
            "--format",
            "json",
            "--limit",
            "jit-size=50",
            "classfiles/generated",
            "classfiles/modern",
        ])
    };
    assert_eq!(check("1").shows("jit-size"), check("4"));
}
