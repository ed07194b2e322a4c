//! Known findings.

use crate::support::findings::{branchy, branchy_from};
use crate::support::zip::jar;
use crate::support::{Run, Sandbox};

const FILE: &str = "known/baseline.json";

fn check(sandbox: &Sandbox, more: &[&str]) -> Run {
    sandbox.run(&[&["check", "--baseline", FILE], more].concat())
}

fn update(sandbox: &Sandbox, more: &[&str]) -> Run {
    check(sandbox, &[&["--update-baseline"], more].concat())
}

fn text(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read(FILE)).unwrap()
}

/// A project whose class `A` has these methods, all in the baseline.
fn accepted(methods: &[(&str, usize)]) -> Sandbox {
    let sandbox = Sandbox::with_low_limits();
    update(sandbox.write("out/A.class", branchy("A", methods)), &["out"]).clean().finds(&[]);
    sandbox
}

fn after_edit(sandbox: &Sandbox, methods: &[(&str, usize)]) -> Run {
    check(sandbox.write("out/A.class", branchy_from("A", "A.java", 99, methods)), &["out"])
}

#[test]
fn known_findings_pass_until_they_get_worse() {
    let sandbox = accepted(&[("m", 200)]);
    for branches in [20, 200, 219] {
        after_edit(&sandbox, &[("m", branches)])
            .clean()
            .finds(&[])
            .shows("; 1 known finding in the baseline.");
    }
    after_edit(&sandbox, &[("m", 222)]).exits(1).shows("(worse than the baseline: ");
    check(&sandbox, &["--tolerance", "12", "out"]).clean();
    after_edit(&sandbox, &[("m", 200), ("n", 200)]).exits(1).finds(&["error[merge-cost] A.n"]);
}

#[test]
fn a_baseline_that_states_no_tolerance_keeps_one_per_cent_through_updates() {
    let sandbox = accepted(&[("m", 200)]);
    let new = String::from_utf8(sandbox.read(FILE)).unwrap();
    sandbox.write(FILE, new.replace("  \"tolerance\": 10,\n", ""));
    after_edit(&sandbox, &[("m", 201)]).clean();
    after_edit(&sandbox, &[("m", 203)]).exits(1);
    update(&sandbox, &["out"]).clean();
    after_edit(&sandbox, &[("m", 207)]).exits(1);
}

#[test]
fn the_tolerance_does_not_carry_a_warning_into_an_error() {
    let sandbox = accepted(&[("m", 20)]);
    after_edit(&sandbox, &[("m", 200)]).exits(1);
    check(&sandbox, &["--tolerance", "5000", "out"]).exits(1);
}

#[test]
fn renumbered_lambdas_and_classes_stay_known() {
    let sandbox = accepted(&[("lambda$run$0", 200), ("lambda$run$1", 300)]);
    after_edit(&sandbox, &[("lambda$run$0", 2), ("lambda$run$1", 200), ("lambda$run$2", 300)])
        .clean()
        .finds(&[]);
    after_edit(&sandbox, &[("lambda$run$0", 250), ("lambda$run$1", 200), ("lambda$run$2", 300)])
        .exits(1)
        .finds(&["error[merge-cost] A.lambda$run$0"]);

    update(sandbox.write("B.class", branchy("B$$anon$1", &[("m", 200)])), &["B.class"]).clean();
    check(sandbox.write("B.class", branchy("B$$anon$12", &[("m", 200)])), &["B.class"])
        .clean()
        .finds(&[]);
}

#[test]
fn an_entry_follows_its_class_into_a_jar_but_covers_no_other_copy() {
    let (costly, fine) = (branchy("A", &[("m", 200)]), branchy("A", &[("m", 2)]));
    let sandbox = accepted(&[("m", 200)]);
    let pack = |class: &[u8]| jar(&[("A.class", class)]);
    sandbox.write("a-1.0.jar", pack(&costly)).write("b.jar", pack(&fine));
    check(&sandbox, &["a-1.0.jar"]).clean().finds(&[]);

    update(&sandbox, &["a-1.0.jar", "b.jar"]).clean();
    check(sandbox.write("a-1.1.jar", pack(&costly)), &["b.jar", "a-1.1.jar"]).clean().finds(&[]);
    check(
        sandbox.write("a-1.1.jar", pack(&fine)).write("b.jar", pack(&costly)),
        &["b.jar", "a-1.1.jar"],
    )
    .exits(1)
    .finds(&["error[merge-cost] A.m", "note[stale-baseline] A.m"])
    .shows("\n  in b.jar!A.class\n");

    let releases = |base: &[u8], newer: &[u8]| {
        jar(&[("A.class", base), ("META-INF/versions/11/A.class", newer)])
    };
    update(sandbox.write("m.jar", releases(&costly, &fine)), &["m.jar"]).clean();
    check(sandbox.write("m.jar", releases(&fine, &costly)), &["m.jar"]).exits(1);
}

#[test]
fn stale_entries_are_mentioned_and_an_update_removes_them() {
    let sandbox = accepted(&[("fixed", 200), ("kept", 200)]);
    after_edit(&sandbox, &[("fixed", 2), ("kept", 200)]).clean().shows(
        "known/baseline.json: note[stale-baseline]: A.fixed(int) has no merge-cost finding in these paths; --update-baseline removes the entry\n",
    );
    let json = check(&sandbox, &["--format", "json", "out"]).json();
    assert_eq!(json["stale"][0]["method"], "fixed");
    assert_eq!(json["findings"][0]["baseline"], "known");
    check(&sandbox, &["--format", "github", "out"]).shows("::notice file=known/baseline.json,");
    check(&sandbox, &["--format", "sarif", "out"]).shows("A.fixed(int)").shows("\"results\": []");
    update(&sandbox, &["out"]).clean().finds(&[]).shows("1 stale entry removed");
    assert!(text(&sandbox).contains("kept") && !text(&sandbox).contains("fixed"));
}

#[test]
fn the_file_is_sorted_ascii_with_one_entry_a_line() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", branchy("A", &[("é", 30), ("a", 20)]));
    update(&sandbox, &["--asm=9.4", "--limit=jit-size=100", "A.class"]).clean();
    let expected = r#"{
  "format_version": 1,
  "asm": "9.4",
  "tolerance": 10,
  "entries": [
    {"class":"A","method":"a","descriptor":"(I)I","container":"","release":null,"rule":"jit-size","value":102},
    {"class":"A","method":"\u00e9","descriptor":"(I)I","container":"","release":null,"rule":"jit-size","value":152}
  ]
}
"#;
    assert_eq!(text(&sandbox), expected);

    let from_windows = format!("\u{FEFF}{}", expected.replace('\n', "\r\n"));
    sandbox.write(FILE, &from_windows);
    update(&sandbox, &["--asm=9.4", "--limit=jit-size=100", "A.class"]).clean();
    assert_eq!(text(&sandbox), from_windows);
    check(&sandbox, &["--asm=9.11", "--limit=jit-size=100", "A.class"]).exits(0).finds(&[]).says(
        "warning: known/baseline.json: made for ASM 9.4, which counts differently from 9.11; use --asm 9.4, or --update-baseline",
    );
}

#[test]
fn an_update_drops_no_entry_that_it_did_not_look_for() {
    let sandbox = accepted(&[("m", 200), ("n", 200)]);
    let before = text(&sandbox);
    update(&sandbox, &["--exclude", "A.m", "out"]).clean();
    update(&sandbox, &["--rule", "merge-cost=off", "out"]).clean();
    update(&sandbox, &["typo"]).exits(2);
    sandbox.write("out/A.class", "").write("out/B.class", branchy("B", &[("m", 2)]));
    let run = update(&sandbox, &["out"]).exits(2);
    assert!(
        run.stderr.contains("baseline.json: not written: some input could not be read"),
        "{}",
        run.stderr
    );
    update(&sandbox, &["--skip-unreadable", "out"]).exits(0);
    assert_eq!(text(&sandbox), before);
}

#[test]
fn a_file_that_is_no_baseline_is_named_and_left_alone() {
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("A.class", branchy("A", &[("m", 200)]));
    check(&sandbox, &["A.class"]).exits(2).says(
        "error: known/baseline.json: there is no baseline yet; make one with --update-baseline",
    );
    sandbox.run(&["check", "--update-baseline", "A.class"]).exits(2);
    for (content, message) in [
        ("{\"format_version\": 2}", "the baseline has format version 2"),
        ("{\n<<<<<<< HEAD\n", "the baseline has a merge conflict"),
        ("{\"format_version\": 1, \"asm\": \"9.4\", \"methods\": []}", "not a baseline"),
        ("name := \"app\"", "not a baseline"),
    ] {
        let run = update(sandbox.write(FILE, content), &["A.class"]).exits(2);
        assert!(run.stderr.contains(message), "{}", run.stderr);
        assert_eq!(text(&sandbox), content);
    }
}

#[cfg(unix)]
#[test]
fn an_update_goes_through_a_link() {
    let sandbox = Sandbox::with_low_limits();
    sandbox
        .write("A.class", branchy("A", &[("m", 200)]))
        .write("shared.json", "")
        .link(FILE, "../shared.json");
    update(&sandbox, &["A.class"]).clean();
    assert!(sandbox.path(FILE).is_symlink() && text(&sandbox).contains("merge-cost"));
}

#[test]
fn a_known_method_that_is_out_of_budget_is_still_mentioned() {
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("A.class", branchy("A", &[("m", 200)]));
    update(&sandbox, &["--method-work=1", "A.class"]).clean();
    check(&sandbox, &["--method-work=1", "A.class"]).clean().shows("1 method ran out of budget");
    check(sandbox.write("A.class", branchy("A", &[("m", 230)])), &["--method-work=1", "A.class"])
        .exits(1)
        .finds(&["error[out-of-budget] A.m"]);
}

#[test]
fn an_update_before_the_compile_loses_no_entry() {
    let sandbox = accepted(&[("m", 200)]);
    let before = text(&sandbox);
    sandbox.write("empty/notes", "");
    update(&sandbox, &["--allow-empty", "empty"]).clean().shows("; 1 other entry kept.");
    assert_eq!(text(&sandbox), before);
}
