//! `jvmframes explain`. The lines expected are those that `classfiles/sources/make-shapes` writes.

use serde_json::{Value, json};

use crate::support::class::{ClassFile, class};
use crate::support::findings::branches;
use crate::support::zip::jar;
use crate::support::{Sandbox, jvmframes};

const ROUTER: &str = "classfiles/router-2.12.9";

fn explain(args: &[&str]) -> Value {
    jvmframes(&[&["explain", "--format", "json"], args].concat()).clean().json()
}

/// One field of each item.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a Value> {
    items.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

fn lines(first: u32, last: u32) -> Value {
    json!({"first": first, "last": last})
}

#[test]
fn each_shape_gets_its_cause_and_lines() {
    let (late, unreused) = ("late-arrivals", "unreused-locals");
    for folder in ["classfiles/java", "classfiles/java-no-variables"] {
        for (class, engine, shapes, place) in [
            // 300 steps of 10 lines from line 7, each with two declarations before its code.
            ("GuardChain", "analyzer", &[late, unreused][..], lines(9, 3004)),
            // 400 steps of 7 lines.
            ("OptionalSteps", "analyzer", &[late, unreused], lines(7, 2804)),
            // 120 times 3 lines to open, and as many to close.
            ("NestedTry", "analyzer", &["handler-fan-in", unreused], lines(7, 722)),
            // 399 copies, after 400 declarations and the loop's head.
            ("CopyChain", "writer", &["copy-chain"], lines(406, 804)),
        ] {
            let found = explain(&[folder, class]);
            assert_eq!(found["engine"], engine, "{class}");
            assert_eq!(each(&found["shapes"], "shape"), shapes, "{class}");
            assert_eq!(found["shapes"][0]["lines"], place, "{class}");
        }
    }
}

#[test]
fn the_router_has_a_guilty_join_for_each_case() {
    let found = explain(&[ROUTER]);
    assert_eq!(each(&found["shapes"], "shape"), ["late-arrivals", "unreused-locals"]);
    assert_eq!(found["shapes"][0]["lines"], lines(208, 408));
    let group = &found["joins"][0];
    assert_eq!((&group["kind"], &group["percent"]), (&json!("unsets"), &json!(99)));
    // Each case's late paths meet at the start of the next, and all cases at the match's end.
    let expected: Vec<_> = (209..=408).chain([207]).collect();
    let joins = each(&group["joins"], "line");
    assert_eq!(joins.iter().map(|line| line.as_u64().unwrap()).collect::<Vec<_>>(), expected);
    let charged = each(&group["joins"], "slots").into_iter().map(|it| it.as_u64().unwrap());
    assert_eq!(group["slots"], charged.sum::<u64>());
    assert!(each(&group["joins"][0]["locals"], "name").contains(&&json!("tenant")));
    assert_eq!(each(&found["advice"], "remedy"), ["change-compiler", "split"]);
}

#[test]
fn locals_are_named_only_by_debug_information() {
    let first_local = |folder| explain(&[folder, "OptionalSteps"])["joins"][0]["joins"][0].clone();
    assert_eq!(first_local("classfiles/java")["locals"], json!([{"slot": 2, "name": "text0"}]));
    let bare = first_local("classfiles/java-no-variables");
    assert_eq!((&bare["line"], &bare["locals"]), (&json!(14), &json!([{"slot": 2, "name": null}])));
}

#[test]
fn the_parts_of_a_split_follow_each_other_and_end_with_a_step() {
    let found = explain(&["classfiles/java", "OptionalSteps"]);
    // Only scalac is suspected of the branch shape.
    assert_eq!(each(&found["advice"], "remedy"), ["narrow-scopes", "split"]);
    let parts: Vec<_> = (0..5).map(|part| lines(7 + 560 * part, 564 + 560 * part)).collect();
    assert_eq!(found["advice"][1]["parts"], json!(parts));
}

#[test]
fn the_gain_of_fix_is_that_of_the_library() {
    let bytes = include_bytes!("../../classfiles/java-no-variables/demo/NestedTry.class");
    let fixed = jvmframes::fix(bytes).unwrap().methods.remove(0);
    let jvmframes::Outcome::Rewritten(after) = fixed.outcome else { panic!() };
    assert_eq!(
        explain(&["classfiles/java-no-variables", "NestedTry"])["fix"]["cost"],
        after.cost()
    );
    assert_eq!(explain(&["classfiles/java", "NestedTry"])["fix"]["cost"], Value::Null);
}

#[test]
fn a_healthy_method_gets_no_advice() {
    let found = explain(&["classfiles/router-2.12.8", "Router$.main"]);
    assert_eq!(each(&found["shapes"], "shape"), ["healthy"]);
    assert_eq!(found["advice"], json!([]));
}

#[test]
fn a_method_that_repeats_nothing_is_merely_large() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class("A"));
    let found = sandbox.run(&["explain", "--min-cost", "1", "--format", "json", "."]).clean();
    assert_eq!(each(&found.json()["shapes"], "shape"), ["large"]);
}

#[test]
fn a_spent_budget_names_only_a_shape_that_showed_and_promises_no_figure() {
    for (work, shape) in [("10", "unknown"), ("2000", "late-arrivals")] {
        let found = explain(&["--method-work", work, ROUTER, "route"]);
        assert_eq!(found["shapes"][0]["shape"], shape);
        assert!(each(&found["advice"], "expected_cost").iter().all(|cost| cost.is_null()));
    }
}

#[test]
fn kotlin_is_explained_by_its_inline_functions_and_its_own_lines() {
    let found = explain(&["--min-cost", "1000000", "classfiles/kotlin"]);
    assert_eq!(each(&found["inlined"], "name"), ["count", "guarded", "width"]);
    assert_eq!(each(&found["inlined"], "copies"), [120, 120, 120]);
    assert!(each(&found["advice"], "remedy").contains(&&json!("stop-inlining")));
    // The function ends on line 612; inlined code is recorded under numbers past the file's end.
    assert_eq!(each(&found["heat"], "line").iter().filter_map(|it| it.as_u64()).max(), Some(612));
}

#[test]
fn the_text_fits_a_screen() {
    for class in ["GuardChain", "NestedTry", "CopyChain"] {
        let text = jvmframes(&["explain", "classfiles/java", class]).clean().stdout;
        assert!(text.lines().count() <= 45 && text.lines().all(|line| line.len() <= 100), "{text}");
    }
}

#[test]
fn a_method_can_be_named_as_people_write_it() {
    for selector in [
        "route",
        "Router",
        "Router.route",
        "router.ROUTE",
        "demo.Router$.route",
        "demo/Router$.route(Ljava/lang/Object;)I",
        "Router#route(Object)",
        "Router::route(java.lang.Object)",
    ] {
        let found = explain(&["classfiles/router-2.12.8", selector]);
        assert_eq!(found["method"]["method"], "route", "{selector}");
    }
}

#[test]
fn an_unclear_name_lists_the_candidates() {
    let run = jvmframes(&["explain", "classfiles/java", "run"]).exits(2);
    assert!(run.stdout.is_empty() && run.stderr.contains("`run` matches 4 methods"), "{run:?}");
    for class in ["GuardChain", "OptionalSteps", "NestedTry", "CopyChain"] {
        assert!(run.stderr.contains(&format!("demo.{class}.run(")), "{}", run.stderr);
    }
    let run = jvmframes(&["explain", "classfiles/java", "walk"]).exits(2);
    assert!(run.stderr.contains("no method matches `walk`"), "{}", run.stderr);
}

#[test]
fn undecodable_code_is_refused_with_the_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", ClassFile::new("A").method("bad", &[0xFF], &[]).bytes());
    let run = sandbox.run(&["explain", "A.class"]).exits(2);
    assert!(run.stderr.contains("A.bad cannot be explained: invalid code"), "{}", run.stderr);
}

#[test]
fn findings_carry_the_shape() {
    let report = jvmframes(&["check", "--format", "json", "classfiles/java"]).exits(1).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let costly: Vec<_> = findings.filter(|finding| finding["rule"] == "merge-cost").collect();
    assert_eq!(
        each(&json!(costly), "shape"),
        ["late-arrivals", "late-arrivals", "copy-chain", "handler-fan-in"]
    );
}

#[test]
fn the_command_in_a_finding_explains_that_overload_and_that_copy() {
    let lib = |count| {
        let class = ClassFile::new("a/B")
            .method_of(b"m", "(I[J)I", &branches(count), &[], &[])
            .method_of(b"m", "(ILjava/util/Map$Entry;)I", &branches(count + 1), &[], &[]);
        jar(&[("a/B.class", &class.bytes())])
    };
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("my app.war", jar(&[("lib/b.jar", &lib(200)), ("lib/b.jar2.jar", &lib(300))]));
    let report = sandbox.run(&["check", "--asm", "9.4", "--format", "json", "."]).exits(1).json();
    assert_eq!(each(&report["findings"], "rule"), ["merge-cost"; 4]);
    for finding in report["findings"].as_array().unwrap() {
        let (_, command) = finding["help"].as_str().unwrap().split_once("run: jvmframes ").unwrap();
        let arguments = shlex::split(&format!("{command} --format json")).unwrap();
        let found = sandbox.run(&arguments).clean().json();
        assert_eq!(found["asm"], "9.4");
        for field in ["origin", "descriptor"] {
            assert_eq!(found["method"][field], finding[field]);
        }
    }
    sandbox.run(&["explain", "my app.war!lib/b.jar", "m(int, Map.Entry)"]).clean();
}

#[test]
fn identical_copies_are_one_method() {
    let sandbox = Sandbox::new();
    let class = ClassFile::new("A").pick("m").bytes();
    sandbox
        .write("target/classes/A.class", &class)
        .write("target/a.jar", jar(&[("A.class", &class)]));
    sandbox.run(&["explain", "target", "A.m"]).clean();
}

#[test]
fn a_quick_method_that_asm_refuses_is_not_called_fine() {
    let text = |path| explain(&[path])["shapes"][0]["text"].as_str().unwrap().to_owned();
    assert!(text("classfiles/rewrites/WideFrames.class").contains("LimitExceededException"));
    assert_eq!(text("classfiles/modern"), "Nothing is wrong with it, so no cause was sought.");
}
