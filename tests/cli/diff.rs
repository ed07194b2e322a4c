//! `jvmframes diff`

use serde_json::Value;

use crate::support::findings::branchy;
use crate::support::zip::jar;
use crate::support::{Run, Sandbox, jvmframes};

const HEALTHY: &str = "classfiles/router-2.12.8";
const EXPLODING: &str = "classfiles/router-2.12.9";

/// Under this limit 200 branches are costly and 20 are not.
fn diff(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.run(&[&["diff", "--min-cost", "400"], more].concat())
}

/// Each change as its kind and method, with `!` for a regression.
fn changes(sandbox: &Sandbox, old: &str, new: &str) -> Vec<String> {
    let short = |change: &Value| {
        let method = change["new"]["method"].as_str().or(change["old"]["method"].as_str()).unwrap();
        format!(
            "{} {method}{}",
            change["kind"].as_str().unwrap(),
            if change["regression"] == true { "!" } else { "" }
        )
    };
    diff(sandbox, &["--format", "json", old, new]).json()["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(short)
        .collect()
}

fn builds(old: &[(&str, usize)], new: &[(&str, usize)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/A.class", branchy("A", old)).write("new/A.class", branchy("A", new));
    sandbox
}

fn save(sandbox: &Sandbox, name: &str, flags: &[&str]) {
    sandbox.write(name, sandbox.run(&[&["analyze", "--format", "json"], flags].concat()).stdout);
}

#[track_caller]
fn assert_refused(run: Run, reason: &str) {
    let run = run.exits(2);
    assert!(run.stderr.contains(reason) && run.stdout.is_empty(), "{run:?}");
}

#[test]
fn the_router_regressed_in_one_direction() {
    let run = jvmframes(&["diff", HEALTHY, EXPLODING]).exits(1).says("").shows("\n1 regression.\n");
    let row: Vec<&str> = run.stdout.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!([row[0], row[2], row[7]], ["worse", "7.6G", "demo.Router$.route(Object)"]);
    jvmframes(&["diff", EXPLODING, HEALTHY]).clean().shows("\nbetter ").shows("\nNo regression.\n");
    jvmframes(&["diff", EXPLODING, EXPLODING]).clean().shows("4 paired, 0 new, 0 gone");
}

#[test]
fn regressions_come_first_and_small_changes_are_none() {
    let sandbox = builds(
        &[("drifts", 200), ("explodes", 20), ("heals", 900), ("leaves", 800), ("small", 2)],
        &[("drifts", 215), ("explodes", 300), ("heals", 2), ("arrives", 200), ("small", 20)],
    );
    assert_eq!(
        changes(&sandbox, "old", "new"),
        ["worse explodes!", "new arrives!", "better heals", "gone leaves", "worse small"]
    );
    let run = diff(&sandbox, &["--top", "0", "--tolerance", "5", "old", "new"])
        .exits(1)
        .shows("A.drifts")
        .shows("3 regressions.");
    assert!(!run.stdout.contains("heals"));
    diff(&sandbox, &["--top", "1", "old", "new"])
        .shows("Other changes (1 of 3)")
        .shows("4 paired, 1 new, 1 gone");
    diff(&sandbox, &["--include", "A.{small,drifts}", "old", "new"]).clean();
}

#[test]
fn renumbered_lambdas_are_no_change() {
    let sandbox = builds(
        &[("$anonfun$f$1", 2), ("$anonfun$f$2", 200)],
        &[("$anonfun$f$1", 201), ("$anonfun$f$2", 2)],
    );
    assert_eq!(changes(&sandbox, "old", "new"), [""; 0]);
}

#[test]
fn like_is_paired_with_like() {
    let (costly, fine) = (branchy("A", &[("m", 200)]), branchy("A", &[("m", 2)]));
    let sandbox = Sandbox::new();
    let pack = |class: &[u8]| jar(&[("A.class", class)]);
    let releases = |base: &[u8], newer: &[u8]| {
        jar(&[("A.class", base), ("META-INF/versions/11/A.class", newer)])
    };
    sandbox.write("old/a-1.0.jar", pack(&costly)).write("old/b-1.0.jar", pack(&fine));
    sandbox.write("same/a-1.1.jar", pack(&costly)).write("same/b-2.jar", pack(&fine));
    sandbox.write("swapped/a-1.1.jar", pack(&fine)).write("swapped/b-2.jar", pack(&costly));
    sandbox.write("m1.jar", releases(&costly, &fine)).write("m2.jar", releases(&fine, &costly));
    sandbox.write("classes/A.class", &costly);
    assert_eq!(changes(&sandbox, "old", "same"), [""; 0]);
    assert_eq!(changes(&sandbox, "classes", "old/a-1.0.jar"), [""; 0]);
    assert_eq!(changes(&sandbox, "old", "swapped"), ["worse m!", "better m"]);
    assert_eq!(changes(&sandbox, "m1.jar", "m2.jar"), ["worse m!", "better m"]);
}

#[test]
fn a_saved_report_stands_for_its_classes() {
    let sandbox = builds(&[("m", 20), ("n", 2)], &[("m", 200), ("n", 2)]);
    save(&sandbox, "old.json", &["--all", "--limits", "--asm", "9.4", "old"]);
    save(&sandbox, "new report", &["--asm", "9.4", "new"]);
    // As Windows PowerShell's `>` saves it.
    let text = format!(
        "\u{FEFF}{}",
        String::from_utf8(sandbox.read("old.json")).unwrap().replace('\n', "\r\n")
    );
    sandbox
        .write("utf16.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
    let expected = diff(&sandbox, &["--asm", "9.4", "old", "new"]).exits(1);
    for sides in [
        ["old.json", "new"],
        ["old", "new report"],
        ["old.json", "new report"],
        ["utf16.json", "new"],
    ] {
        assert_eq!(diff(&sandbox, &sides), expected, "{sides:?}");
    }
    save(&sandbox, "9.2.json", &["--all", "--asm", "9.2", "old"]);
    diff(&sandbox, &["9.2.json", "old.json"]).clean();
}

#[test]
fn reports_that_cannot_be_compared_are_refused_with_the_reason() {
    let sandbox = builds(&[("m", 20), ("n", 2)], &[("m", 20)]);
    save(&sandbox, "top.json", &["--top", "1", "old"]);
    assert_refused(
        diff(&sandbox, &["top.json", "new"]),
        "top.json: the report lists only the top 1 of 2 methods",
    );

    save(&sandbox, "9.4.json", &["--all", "--asm", "9.4", "old"]);
    save(&sandbox, "9.7.json", &["--all", "--asm", "9.7", "new"]);
    let reason = "9.4.json: the report replayed ASM 9.4, which counts differently from ASM 9.7";
    assert_refused(diff(&sandbox, &["9.4.json", "9.7.json"]), reason);
    assert_refused(diff(&sandbox, &["--asm", "9.7", "9.4.json", "new"]), reason);

    for filter in ["--include=A.m", "--exclude=A.n"] {
        save(&sandbox, "part.json", &["--all", filter, "old"]);
        assert_refused(diff(&sandbox, &["part.json", "new"]), "saved with --include or --exclude");
        diff(&sandbox, &[filter, "part.json", "new"]).clean();
    }

    sandbox
        .write("lines.jsonl", sandbox.list(&["old"]).stdout)
        .write("v2.json", "{\"format_version\": 2}");
    assert_refused(
        diff(&sandbox, &["lines.jsonl", "new"]),
        "not a report from `jvmframes analyze --all --format json`",
    );
    assert_refused(diff(&sandbox, &["new", "v2.json"]), "format version 2");
}

#[test]
fn missing_input_is_never_a_pass() {
    let sandbox = builds(&[("m", 20)], &[("m", 20)]);
    let run = diff(&sandbox, &["old", "typo"]).exits(2).says("error: typo: no such file or folder");
    assert!(!run.stdout.contains("No regression"), "{}", run.stdout);
    save(sandbox.write("old/B.class", ""), "old.json", &["--all", "old"]);
    diff(&sandbox, &["old.json", "new"])
        .exits(2)
        .says("error: old.json: some input could not be read when the report was saved");
    diff(&sandbox, &["--skip-unreadable", "old.json", "new"]).exits(0);
}

#[test]
fn a_lower_bound_is_never_silent() {
    let sandbox = builds(&[("m", 200)], &[("m", 200)]);
    save(&sandbox, "exact.json", &["--all", "old"]);
    diff(&sandbox, &["--method-work=1", "--top=0", "old", "new"]).clean().shows("\nunknown ");
    diff(&sandbox, &["--method-work=1", "exact.json", "new"])
        .exits(1)
        .shows("> marks a lower bound");
}

#[test]
fn a_build_that_cannot_be_read_gives_no_regression() {
    let run = jvmframes(&["diff", "missing.json", EXPLODING]).exits(2);
    assert!(!run.stdout.contains("route"), "{}", run.stdout);
    run.shows("Incomplete: 0 regressions in what was read.");
}

#[test]
fn an_include_need_only_match_in_one_build() {
    let sandbox = builds(&[("old", 20)], &[("new", 200)]);
    diff(&sandbox, &["--include", "*.new", "old", "new"]).exits(1).says("");
}

#[test]
fn a_stored_report_of_version_1_stands_for_its_build() {
    let (old, new) =
        ("tests/cli/samples/report-v1.json", "classfiles/java/demo/OptionalSteps.class");
    let run = jvmframes(&["diff", "--format", "json", old, new]).exits(0);
    assert!(run.stderr.contains("save it again to compare the rest"), "{}", run.stderr);
    let compared = run.json();
    assert_eq!((&compared["paired"], &compared["regressions"]), (&3.into(), &0.into()));
}
