//! The rules of `check`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::class::ClassFile;
use crate::support::findings::{branchy, padded};
use crate::support::{Sandbox, jvmframes};

const FIXTURES: [&str; 5] = ["java", "kotlin", "modern", "router-2.12.8", "router-2.12.9"];

#[test]
fn the_exploding_fixtures_fail_and_the_healthy_router_passes() {
    let others = [
        "warning[asm-limits] demo.Router$.route",
        "warning[frame-memory] demo.Router$.route",
        "note[jit-size] demo.Router$.route",
        "note[optimizer-guard] demo.Router$.route",
    ];
    jvmframes(&["check", "classfiles/router-2.12.8"]).clean().finds(&others);
    jvmframes(&["check", "classfiles/router-2.12.9"])
        .exits(1)
        .finds(&[&["error[merge-cost] demo.Router$.route"], &others[..]].concat())
        .shows("demo/Router.scala:207: error[merge-cost]: demo.Router$.route(Object) costs ASM 7,")
        .shows("; the limit is 250,000,000 (shape: late-arrivals)\n  help: for the cause and a remedy, run: jvmframes explain 'classfiles/router-2.12.9/demo/Router$.class' 'demo.Router$.route(Object)'\n")
        .shows("hold 97,089,600 bytes in 13,425 frames of 1,808 slots")
        .shows("scalac -opt skips inlining and most optimizations: nodes x locals^2 is 43,787,463,300")
        .shows("\nFailed: 2 errors, 5 warnings and 2 notes in 4 methods of 1 class.\n");
    for shape in ["GuardChain", "OptionalSteps"] {
        jvmframes(&["check", &format!("classfiles/java/demo/{shape}.class")])
            .exits(1)
            .shows(&format!("demo/{shape}.java:5: error[merge-cost]"));
    }
    jvmframes(&["check", "classfiles/modern"]).clean().finds(&[]);
}

#[test]
fn a_cost_is_flagged_from_exactly_its_limit() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", branchy("A", &[("m", 20)]));
    let cost = sandbox.list(&["A.class"]).json()["cost"].as_u64().unwrap();
    let check = |limit: &str, value| {
        sandbox.run(&["check", "--limit", &format!("{limit}={value}"), "A.class"])
    };
    check("cost-warning", cost + 1).clean().finds(&[]);
    check("cost-warning", cost).clean().finds(&["warning[merge-cost] A.m"]);
    check("cost-error", cost).exits(1).finds(&["error[merge-cost] A.m"]);
}

#[test]
fn levels_cap_findings_and_fail_on_decides() {
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("A.class", branchy("A", &[("costly", 20), ("exploding", 200), ("fine", 2)]));
    let check = |flags: &[&str]| sandbox.run(&[&["check", "A.class"], flags].concat());
    check(&[]).exits(1).finds(&["error[merge-cost] A.exploding", "warning[merge-cost] A.costly"]);
    check(&["--fail-on", "never"]).clean();
    check(&["--rule", "merge-cost=off"]).clean().finds(&[]);
    check(&["--rule", "merge-cost=note"])
        .clean()
        .finds(&["note[merge-cost] A.exploding", "note[merge-cost] A.costly"]);
    check(&["--rule", "merge-cost=note", "--fail-on", "warning"]).clean();
    check(&["--rule", "merge-cost=note", "--fail-on", "note"]).exits(1);
    check(&["--rule", "merge-cost=warning"]).clean();
    check(&["--rule", "merge-cost=warning", "--fail-on", "warning"]).exits(1);
}

#[test]
fn sizes_are_flagged_past_their_limits() {
    let class = ClassFile::new("A")
        .method("compiled", &padded(8000), &[])
        .method("interpreted", &padded(8001), &[])
        .method("<clinit>", &padded(60_000), &[])
        .method("full", &padded(60_001), &[]);
    Sandbox::new()
        .write("A.class", class.bytes())
        .run(&["check", "A.class"])
        .clean()
        .finds(&["warning[method-size] A.full", "note[jit-size] A.full", "note[jit-size] A.interpreted"])
        .shows("A.class: warning[method-size]: A.full(int) has 60,001 bytes of code, 5,534 short of the JVM's maximum; the limit is 60,000\n");
}

#[test]
fn what_cannot_be_measured_never_passes_silently() {
    let starved = [
        "check",
        "--method-work",
        "1000",
        "--rule",
        "jit-size=off",
        "classfiles/java/demo/GuardChain.class",
    ];
    let check = |flags: &[&str]| jvmframes(&[&starved, flags].concat());
    check(&[])
        .exits(1)
        .finds(&["error[out-of-budget] demo.GuardChain.run"])
        .shows("; 1 method ran out of budget.");
    check(&["--rule", "merge-cost=off"])
        .clean()
        .finds(&["warning[out-of-budget] demo.GuardChain.run"]);
    check(&["--rule", "out-of-budget=off"]).clean().shows("; 1 method ran out of budget.");
    check(&["--limit", "cost-warning=0"]).shows("costs ASM at least ");

    Sandbox::new()
        .write("A.class", ClassFile::new("A").method("m", &[0xAC], &[]).bytes())
        .run(&["check", "A.class"])
        .clean()
        .finds(&["warning[invalid-code] A.m"]);
}

#[test]
fn unreadable_input_outranks_findings_and_the_rest_is_reported() {
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("out/A.class", branchy("A", &[("m", 200)])).write("out/B.class", "");
    sandbox
        .run(&["check", "out"])
        .exits(2)
        .finds(&["error[merge-cost] A.m"])
        .shows("\nIncomplete: 1 error");
    sandbox.run(&["check", "--skip-unreadable", "out"]).exits(1).shows("1 file could not be read");
}

/// What real ASM did, as the cells of each row for one fixture folder.
fn real_limits(asm: &str, folder: &str) -> Vec<Vec<String>> {
    let path = format!("{}/classfiles/counts/limits-{asm}.tsv", env!("CARGO_MANIFEST_DIR"));
    let table = std::fs::read_to_string(path).unwrap();
    let rows = table.lines().map(|row| row.split('\t').map(String::from).collect::<Vec<_>>());
    rows.filter(|row| row[0] == folder).collect()
}

#[test]
fn asm_limits_flags_the_methods_on_which_real_asm_throws() {
    for (asm, folder) in
        ["9.11", "9.11.1"].into_iter().flat_map(|asm| FIXTURES.map(|folder| (asm, folder)))
    {
        let throwing =
            real_limits(asm, folder).into_iter().filter(|row| row[6] == "true" || row[9] == "true");
        let expected: BTreeSet<String> =
            throwing.map(|row| format!("{}.{}", row[1].replace('/', "."), row[2])).collect();
        let findings =
            jvmframes(&["check", "--asm", asm, &format!("classfiles/{folder}")]).findings();
        let flagged =
            findings.iter().filter_map(|finding| finding.strip_prefix("warning[asm-limits] "));
        assert_eq!(
            flagged.map(String::from).collect::<BTreeSet<_>>(),
            expected,
            "{asm} on {folder}"
        );
        assert!(folder != "java" || expected.len() == 4);
    }
}

#[test]
fn headroom_is_a_note() {
    let rows = real_limits("9.11.1", "kotlin");
    let row = rows.iter().find(|row| row[2] == "run").unwrap();
    let limits = [(4, 400 << 20), (5, 50_000_000_000), (7, 10 << 20), (8, 100_000_000)];
    let used = limits
        .map(|(cell, limit)| (row[cell].parse::<u64>().unwrap() * 100).div_ceil(limit))
        .into_iter()
        .max()
        .unwrap();
    let check = |percent| {
        jvmframes(&[
            "check",
            "--limit",
            &format!("asm-limits-percent={percent}"),
            "classfiles/kotlin",
        ])
        .clean()
    };
    check(used - 1).shows(&format!(
        "note[asm-limits]: demo.InlinedKt.run(int[]) has {}% headroom",
        100 - used
    ));
    assert!(!check(used).stdout.contains("asm-limits"));
}

#[test]
fn analyze_lists_the_limits_as_real_asm_counts_them() {
    let list = |flags: &[&str]| {
        jvmframes(&[&["analyze", "--all", "--format", "jsonl", "classfiles/java"], flags].concat())
            .clean()
            .json_lines()
    };
    let (rows, records) = (real_limits("9.11.1", "java"), list(&["--limits", "--asm", "9.4"]));
    assert_eq!(rows.len(), records.len());
    for row in rows {
        let is_row = |it: &&Value| {
            it["class"] == row[1] && it["method"] == row[2] && it["descriptor"] == row[3]
        };
        let limits = &records.iter().find(is_row).unwrap()["limits"];
        let cells = ["analyzer", "writer"].map(|engine| {
            ["bytes", "operations", "exceeded"].map(|field| limits[engine][field].to_string())
        });
        assert_eq!(cells.concat(), row[4..10]);
        assert_eq!(limits["asm"], "9.11.1");
        assert_eq!(limits["writer"]["max_operations"], 100_000_000);
    }
    assert!(list(&[]).iter().all(|record| record.get("limits").is_none()));
    jvmframes(&["analyze", "--limits", "classfiles/java"]).exits(2);
}

/// A class with these marks, whose method has 5,120 instructions and a frame of `locals` + 2 slots.
fn marked(source: &str, version: u16, marks: &[&str], locals: u16) -> Vec<u8> {
    let code = [0x1A, 0x57].repeat(2559).into_iter().chain([0x1A, 0xAC]).collect::<Vec<u8>>();
    let mut class = ClassFile::new("A").method("m", &code, &[]).source(source);
    class.version = (0, version);
    let mut bytes = marks.iter().fold(class, |class, mark| class.attribute(mark, &[])).bytes();
    // `max_locals` and the code's length come right before the code.
    let start = bytes.windows(code.len()).position(|window| window == code).unwrap();
    bytes[start - 6..start - 4].copy_from_slice(&locals.to_be_bytes());
    bytes
}

#[test]
fn each_compiler_has_its_own_guards() {
    let (scala_2, kotlin) = (["Scala", "ScalaInlineInfo"], ["Lkotlin/Metadata;"]);
    let scala_3 = Some("Scala 3's -opt skips inlining");
    for (source, version, marks, locals, expected) in [
        ("A.scala", 61, &scala_2[..], 592, None),
        ("A.scala", 52, &scala_2, 593, Some("scalac -opt skips nullness")),
        // The attributes of Scala 3.9.0, 3.8.4 and 3.7.4.
        ("A.scala", 61, &["Scala", "Scala3InlineInfo"], 2, scala_3),
        ("A.scala", 61, &["Scala", "TASTY"], 2, scala_3),
        ("A.scala", 52, &["Scala", "TASTY"], 10_238, None),
        ("A.kt", 52, &kotlin, 10_237, Some("kotlinc skips the removal")),
        ("A.kt", 52, &kotlin, 10_238, Some("kotlinc skips all")),
        ("A.kt", 52, &[], 10_238, None),
        ("A.java", 61, &[scala_2[1], kotlin[0]], 10_238, None),
    ] {
        let class = marked(source, version, marks, locals);
        let run = Sandbox::new().write("A.class", class).run(&["check", "A.class"]);
        assert_eq!(run.stdout.contains("[optimizer-guard]"), expected.is_some(), "{}", run.stdout);
        run.shows(expected.unwrap_or("Passed"));
    }
    jvmframes(&["check", "classfiles/kotlin"]).shows("demo/Inlined.kt:11: note[optimizer-guard]");
}
