//! `--tool` in every command. What each tool is predicted to do has tests of its own.

use serde_json::json;

use crate::support::{SECONDS_PER_COST, Sandbox, jvmframes};

/// scalac 2.12.9 takes over a minute on the first, and no time on the second.
const SLOW: &str = "classfiles/router-2.12.9";
const QUICK: &str = "classfiles/router-2.12.8";
const OLD_SCALAC: [&str; 2] = ["--tool", "scalac@2.12.9"];

fn slow_router() -> Sandbox {
    let sandbox = Sandbox::new();
    let path = format!("{}/{SLOW}/demo/Router$.class", env!("CARGO_MANIFEST_DIR"));
    sandbox.write("R.class", std::fs::read(path).unwrap());
    sandbox
}

#[test]
fn only_the_named_tools_count() {
    let check = |tool| jvmframes(&["check", "--format", "json", "--tool", tool, SLOW]);
    let run = check("scalac@2.12.9").exits(1);
    assert_eq!(run.tool_findings(), ["error[tool-stall] scalac route"]);
    let rules: Vec<_> = (run.json()["findings"].as_array().unwrap().iter())
        .map(|finding| finding["rule"].clone())
        .collect();
    assert_eq!(rules, ["tool-stall", "jit-size"]);
    assert_eq!(run.json()["tools"], json!(["scalac@2.12.9"]));
    // kotlinc never meets a class of scalac's.
    assert_eq!(check("kotlinc").clean().tool_findings(), [""; 0]);
}

#[test]
fn every_command_gives_the_same_sentence() {
    let run = |command: &[&str]| jvmframes(&[command, &OLD_SCALAC].concat());
    let found = run(&["check", "--format", "json", SLOW]).json()["findings"][0].clone();
    let sentence = found["message"].as_str().unwrap();
    assert!(sentence.starts_with("scalac will spend about "), "{sentence}");
    assert!(found["help"].as_str().unwrap().contains("explain --tool scalac@2.12.9 "), "{found}");
    for command in [&["analyze", SLOW][..], &["explain", SLOW], &["diff", QUICK, SLOW]] {
        let words = run(command).stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words.contains(sentence), "{words}");
    }
    run(&["analyze", SLOW]).clean().shows("1 method stalls a tool.");
    run(&["diff", QUICK, SLOW]).exits(1);
    run(&["diff", SLOW, SLOW]).clean();
    jvmframes(&["diff", "--tool", "kotlinc", QUICK, SLOW]).clean();
}

#[test]
fn an_unknown_name_or_version_gets_the_nearest() {
    let run = jvmframes(&["check", "--tool", "scalc", QUICK]).exits(2);
    assert!(run.stderr.contains("unknown tool `scalc`; did you mean `scalac`?"), "{}", run.stderr);
    let run = jvmframes(&["check", "--tool", "scalac@2.13.99", QUICK]).exits(0);
    let start = "warning: scalac@2.13.99 is not a version that jvmframes knows; predicting the nearest, scalac@2.13.";
    assert!(run.stderr.starts_with(start), "{}", run.stderr);
    jvmframes(&["tools"]).clean().shows("scalac-opt\n").shows("2.12.9");
}

#[test]
fn the_configuration_names_tools_for_every_command_and_flags_replace_them() {
    let sandbox = slow_router();
    sandbox
        .write("jvmframes.toml", "tools = ['kotlinc']")
        .write("old.toml", "tools = ['scalac@2.12.9']");
    sandbox.run(&["check", "R.class"]).clean();
    sandbox.run(&["analyze", "R.class"]).clean().shows("\n1 method is too large.\n");
    sandbox.run(&["check", "--tool", "scalac@2.12.9", "R.class"]).exits(1);
    sandbox.run(&["check", "--config", "old.toml", "R.class"]).shows("explain --config old.toml ");
    sandbox.run(&["explain", "--config", "old.toml", "R.class"]).clean().shows(": stalls\n");
}

#[test]
fn a_stall_has_its_own_level_but_the_limits_and_ignores_of_merge_cost() {
    for config in [
        "[rules]\ntool-stall = 'warning'",
        "[limits]\ncost-error = '100G'",
        "[[ignore]]\nmethods = ['*.route']\nrules = ['merge-cost']",
    ] {
        let sandbox = slow_router();
        sandbox
            .write("jvmframes.toml", config)
            .run(&["check", "R.class", OLD_SCALAC[0], OLD_SCALAC[1]])
            .clean();
    }
    slow_router()
        .run(&["check", "--rule=merge-cost=off", "R.class", OLD_SCALAC[0], OLD_SCALAC[1]])
        .exits(1);
}

#[test]
fn a_baseline_from_before_tools_covers_them_until_the_cost_grows() {
    let sandbox = slow_router();
    let check = |cost: u64, tool: &[&str]| {
        let entry = json!({"class": "demo/Router$", "method": "route", "descriptor": sandbox.list(&["R.class", "--include", "*.route"]).field("descriptor")[0],
            "container": "", "release": null, "rule": "merge-cost", "value": cost});
        sandbox.write(
            "b.json",
            json!({"format_version": 1, "asm": "9.11.1", "entries": [entry]}).to_string(),
        );
        sandbox.run(&[&["check", "--baseline", "b.json", "R.class"], tool].concat())
    };
    for tool in [&[][..], &OLD_SCALAC] {
        check(7_700_000_000, tool).clean();
        check(7_000_000_000, tool).exits(1);
    }
}

#[test]
fn a_baseline_keeps_each_tool_apart() {
    let sandbox = slow_router();
    let check = |more: &[&str]| {
        sandbox.run(&[&["check", "--baseline", "b.json", "R.class"], more].concat())
    };
    check(&["--update-baseline", OLD_SCALAC[0], OLD_SCALAC[1]]).clean();
    check(&OLD_SCALAC).clean();
    check(&["--update-baseline", "--tool", "kotlinc"]).clean().shows("1 other entry kept");
    let text = String::from_utf8(sandbox.read("b.json")).unwrap();
    assert!(text.contains(r#""rule":"tool-stall","tool":"scalac""#), "{text}");
}

#[test]
fn a_saved_report_must_be_for_the_same_tools() {
    let sandbox = slow_router();
    let saved = sandbox.run(&[
        "analyze",
        "--all",
        "--format",
        "json",
        "R.class",
        OLD_SCALAC[0],
        OLD_SCALAC[1],
    ]);
    sandbox.write("old.json", saved.stdout);
    sandbox.run(&["diff", "old.json", "R.class", OLD_SCALAC[0], OLD_SCALAC[1]]).clean();
    let run = sandbox.run(&["diff", "old.json", "R.class"]).exits(2);
    assert!(run.stderr.contains("not saved for the same tools"), "{}", run.stderr);
}

#[test]
fn scalac_fails_where_the_real_one_stalls() {
    let rows: Vec<_> =
        include_str!("../../classfiles/counts/scalac-seconds.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 11);
    for row in rows {
        let [class, tool, seconds] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let seconds: f64 = seconds.parse().unwrap();
        let run =
            jvmframes(&["check", "--tool", tool, "--include", class, "classfiles/scalac.jar"]);
        if seconds > 5.0 {
            run.exits(1).shows("error[tool-stall]");
        } else if seconds < 1.0 {
            run.clean().shows(" of 1 class.");
        }
    }
}

/// Without the rounds that a tuple match adds, two of these stalls pass, and the estimates are off
/// by up to 2.8 times.
#[test]
fn a_tuple_match_costs_about_what_it_does_in_the_real_optimizer() {
    let table = include_str!("../../classfiles/counts/tuples-seconds.tsv");
    assert_eq!(table.lines().count(), 5);
    for row in table.lines().skip(1) {
        let [class, tool, real] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let arguments = ["--tool", tool, "--include", class, "classfiles/tuples.jar"];
        let report = jvmframes(&[&["check", "--format", "json"], &arguments[..]].concat()).json();
        let (stall, real) = (&report["findings"][0], real.parse::<f64>().unwrap());
        assert_eq!(stall["rule"], "tool-stall", "{row}");
        let estimate = stall["value"].as_f64().unwrap() * SECONDS_PER_COST;
        assert!((real / 2.5..real * 2.5).contains(&estimate), "{row}: {estimate}");
        assert!(real < 2.0 || stall["level"] == "error", "{row}");
    }
}
