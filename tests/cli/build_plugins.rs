//! The flags and the JSON that build plugins use.

use serde_json::{Value, json};

use crate::support::class::ClassFile;
use crate::support::findings::{branchy, padded};
use crate::support::{Sandbox, jvmframes};

const OLD_SCALAC: &str = "--compiler=scalac@2.12.9";

/// A Scala class that stalls scalac 2.12.9, and a Java class that breaks `merge-cost`.
fn mixed_project() -> Sandbox {
    let sandbox = Sandbox::with_low_limits();
    let router =
        concat!(env!("CARGO_MANIFEST_DIR"), "/classfiles/router-2.12.9/demo/Router$.class");
    sandbox
        .write("out/demo/Router$.class", std::fs::read(router).unwrap())
        .write("out/A.class", branchy("A", &[("m", 200)]));
    sandbox
}

fn check(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox
        .run(
            &[&["check", "--format=json", "--include=*.route", "--include=A", "out"], flags]
                .concat(),
        )
        .json()
}

/// The errors of each class as `rule class`, with their state in the baseline if there is one.
fn errors(report: &Value) -> Vec<String> {
    let errors = report["findings"].as_array().unwrap().iter().filter(|it| it["level"] == "error");
    let words = |it: &Value| {
        Vec::from_iter(["rule", "class", "baseline"].iter().filter_map(|key| it[key].as_str()))
            .join(" ")
    };
    let mut errors: Vec<_> = errors.map(words).collect();
    errors.dedup();
    errors
}

#[test]
fn scalacs_options_tell_whether_it_optimizes() {
    for (tool, version, options) in [
        ("scalac", "2.11.12", "-optimise"),
        (
            "scalac",
            "2.12.21",
            "-opt:l:default -opt:unreachable-code,simplify-jumps -opt-warnings:_ -opt-inline-from:**",
        ),
        ("scalac", "2.12.21", "-opt:l:none -opt:l:method"),
        ("scalac-opt", "2.12.21", "-opt:l:method"),
        ("scalac-opt", "2.12.21", "-opt:l:inline -opt-inline-from:**"),
        ("scalac-opt", "2.12.21", "-opt:simplify-jumps,box-unbox"),
        ("scalac-opt", "2.12.21", "-optimise"),
        ("scalac", "2.13.16", "-opt:default -opt:-box-unbox -Wopt"),
        ("scalac", "2.13.16", "-opt:local -opt:none"),
        ("scalac", "2.13.16", "-opt default -d local"),
        ("scalac-opt", "2.13.16", "-opt:local"),
        ("scalac-opt", "2.13.16", "-opt local -feature"),
        ("scalac-opt", "2.13.16", "-opt:inline:<sources>"),
        ("scalac-opt", "2.13.0-RC1", "-opt:_"),
        ("scalac-opt", "2.13.16", "-opt-inline-from:**"),
        ("scalac-opt", "2.13.9", "-opt-inline-from ** -feature"),
        ("scalac", "2.13.8", "-opt-inline-from:**"),
        ("scalac", "2.13.16", "-opt-inline-from:** -opt:none"),
        ("scalac-opt", "3.8.3", "--opt"),
        ("scalac-opt", "3.8.3", "--opt-inline:**"),
        ("scalac-opt", "3.8.3", "--Yopt-specific box-unbox"),
        ("scalac", "3.8.3", "--opt:false"),
        ("scalac-opt", "2", "-opt:local"),
        ("scalac-opt", "3", "-opt"),
        ("scalac", "3.3.6", "-opt:local"),
        ("scalac", "3.8.2", "-opt"),
        ("scalac", "3.9.0", "-opt:false -Wopt:all"),
        ("scalac-opt", "3.8.3-RC1", "-opt"),
        ("scalac-opt", "3.10.0", "-opt-inline:**"),
        ("scalac-opt", "3.9.0", "-Yopt-specific:box-unbox"),
    ] {
        let compiler = format!("--compiler=scalac@{version}");
        let flags = options.split(' ').flat_map(|option| ["--scalac-option", option]);
        let run = jvmframes(&Vec::from_iter(["tools", &compiler].into_iter().chain(flags))).clean();
        assert_eq!(run.stdout.split_once('@').unwrap().0, tool, "{version} {options}");
    }
}

#[test]
fn a_compiler_turns_the_general_rules_off_only_for_its_own_classes() {
    let sandbox = mixed_project();
    let report = check(&sandbox, &[OLD_SCALAC]);
    assert_eq!(errors(&report), ["tool-stall demo/Router$", "merge-cost A"]);
    assert_eq!(report["findings"][0]["explain"], "demo.Router$.route(Object)");
    assert_eq!(
        errors(&check(&sandbox, &[OLD_SCALAC, "--add-tool=jacoco"])),
        ["tool-failure demo/Router$", "tool-stall demo/Router$"]
    );
    assert_eq!(
        errors(&check(&sandbox, &[OLD_SCALAC, "--tool=jacoco"])),
        ["tool-failure demo/Router$"]
    );
    sandbox.run(&["explain", OLD_SCALAC, "out", "A.m"]).clean().shows(": explodes\n");
    sandbox.run(&["explain", OLD_SCALAC, "out", "Router$.route"]).clean().shows(": stalls\n");
}

#[test]
fn tools_add_up_and_none_is_asked_twice() {
    let sandbox = Sandbox::new();
    sandbox
        .write("out/A.class", branchy("A", &[("m", 2)]))
        .write("jvmframes.toml", "tools = ['pit']");
    for (added, tools) in [
        ("jacoco", json!(["scalac@2.12.9", "pit", "jacoco"])),
        ("scalac", json!(["pit", "scalac@2.12.9"])),
        ("scalac@2.12.21", json!(["pit", "scalac@2.12.21"])),
        ("scalac-opt", json!(["pit", "scalac-opt@2.12.9"])),
        ("scalac-opt@2.12.21", json!(["scalac@2.12.9", "pit", "scalac-opt@2.12.21"])),
        ("scalac-inline", json!(["pit", "scalac-inline@2.12.9"])),
    ] {
        let report = check(&sandbox, &[OLD_SCALAC, "--add-tool", added]);
        assert_eq!(report["tools"], tools);
        assert_eq!(report["inlines"], added == "scalac-inline");
    }
    sandbox.run(&["check", "--compiler=scalac@2.13.99", "out"]).clean();
    sandbox.run(&["check", "--compiler=jacoco", "out"]).exits(2);
}

#[test]
fn an_optional_baseline_is_made_only_for_findings() {
    let sandbox = Sandbox::with_low_limits();
    let flags = ["--baseline=b.json", "--optional-baseline", "--update-baseline"];
    let report = check(sandbox.write("out/A.class", branchy("A", &[("m", 2)])), &flags);
    assert_eq!(
        report["summary_line"],
        "Passed: 0 errors, 0 warnings and 0 notes in 1 method of 1 class."
    );
    sandbox.write("out/A.class", branchy("A", &[("m", 200)]));
    assert_eq!(errors(&check(&sandbox, &flags[..2])), ["merge-cost A"]);
    assert!(!sandbox.path("b.json").exists());
    check(&sandbox, &flags);
    assert_eq!(errors(&check(&sandbox, &flags[..2])), ["merge-cost A known"]);

    let report = check(sandbox.write("out/A.class", branchy("A", &[("m", 2)])), &flags[..2]);
    assert_eq!(
        [&report["notes"][0]["kind"], &report["notes"][0]["file"]],
        ["stale-baseline", "b.json"]
    );
}

#[test]
fn the_two_baselines_of_a_mixed_project_become_one() {
    let sandbox = mixed_project();
    let update =
        |flags: &[&str]| sandbox.run(&[&["check", "--update-baseline"], flags].concat()).clean();
    // The project's own file can hold an outdated entry from before it had any Scala.
    update(&["--baseline=main.json", "--limit=cost-warning=1", "out/A.class"]);
    update(&["--baseline=main.json", "--tool=scalac@2.12.9", "out/demo"]);
    sandbox.write("out/A.class", branchy("A", &[("m", 400)]));
    update(&["--baseline=java.json", "out/A.class"]);

    let both =
        [OLD_SCALAC, "--baseline=main.json", "--merge-baseline=java.json", "--update-baseline"];
    assert_eq!(
        errors(&check(&sandbox, &both[..2])),
        ["tool-stall demo/Router$ known", "merge-cost A worse"]
    );
    for flags in [&both[..3], &both, &both[..2]] {
        let report = check(&sandbox, flags);
        assert_eq!(errors(&report), ["tool-stall demo/Router$ known", "merge-cost A known"]);
        assert_eq!(report["notes"], json!([]));
    }
}

#[test]
fn what_a_compiler_turns_off_is_neither_stale_nor_unused() {
    let sandbox = mixed_project();
    let run = |flags: &[&str]| {
        sandbox.run(&[&["check", "--baseline=b.json", "out/demo"], flags].concat())
    };
    sandbox.write("jvmframes.toml", "[[ignore]]\nmethods = ['None']\nrules = ['merge-cost']");
    run(&["--update-baseline"]).clean().shows("unused-ignore");
    let report = run(&["--format=json", "--compiler=scalac@2.12.21"]).json();
    assert_eq!(report["unused_ignores"], json!([]));
    let has_cost =
        |entries: &Value| entries.as_array().unwrap().iter().any(|it| it["rule"] == "merge-cost");
    let stored: Value = serde_json::from_slice(&sandbox.read("b.json")).unwrap();
    assert!(has_cost(&stored["entries"]) && !has_cost(&report["stale"]), "{report}");
}

/// A class whose one method leaves no room for a probe.
fn full_class(name: &str) -> Vec<u8> {
    let lines = crate::support::findings::line_table(1);
    ClassFile::new(name).method("m", &padded(65_535), &[("LineNumberTable", &lines)]).bytes()
}

/// Each finding of a tool as `tool class`.
fn refused(report: &Value) -> Vec<String> {
    let words = |it: &Value| Some(format!("{} {}", it["tool"].as_str()?, it["class"].as_str()?));
    report["findings"].as_array().unwrap().iter().filter_map(words).collect()
}

#[test]
fn each_tool_reads_its_patterns_in_its_own_way() {
    let sandbox = Sandbox::new();
    // No tool reads a class of this version, so each that meets it has a finding.
    let mut class = full_class("com/gen/Big$1");
    class[7] = 120;
    sandbox.write("Big.class", class).write("Kover.class", full_class("com/gen/Big$1"));
    for (tool, pattern, matches) in [
        ("jacoco", "com.gen.*", true),
        ("jacoco", "com/*/Big$?", true),
        ("jacoco", "org.*:*Big*", true),
        ("jacoco", "com.gen.Big", false),
        ("jacoco", "**/Big$1.class", false),
        ("kover", "com.*", true),
        ("kover", "com.#", false),
        ("kover", "com.#.Big$?", true),
        ("kover", "com/gen/*", false),
        ("pit", "com.*", true),
        ("pit", "com.gen.**.Big$1", true),
        ("pit", "com.gen.*.Big$1", false),
        ("pit", r"~com\.\w*\.Big\$\d", true),
        ("pit", r"~com\..+", false),
        ("shade", "com/**", true),
        ("shade", "com/", true),
        ("shade", "com/*", false),
        ("shade", "**/gen/**/Big$?.class", true),
        ("shade", "com/gen/Big$1", false),
        ("shade", "com.gen.*", false),
        ("shade", r"%regex[.*/Big\$\d+\.class]", true),
    ] {
        let file = if tool == "kover" { "Kover.class" } else { "Big.class" };
        let is_met = |flag: &str| {
            let flag = format!("--tool-{flag}={tool}={pattern}");
            let run = sandbox.run(&["check", "--format=json", "--add-tool", tool, &flag, file]);
            refused(&run.json()) == [format!("{tool} com/gen/Big$1")]
        };
        assert_eq!([is_met("include"), is_met("exclude")], [matches, !matches], "{tool} {pattern}");
    }
    sandbox.run(&["check", "--tool-exclude=scalac=*", "Big.class"]).exits(2);
    let run = sandbox.run(&["check", "--tool=pit", "--tool-include=pit=~(?!org).*", "Big.class"]);
    assert!(run.exits(1).stderr.contains("cannot read this regular expression"));
}

#[test]
fn a_class_that_a_tool_skips_is_skipped_by_every_command_and_by_no_other_tool() {
    let sandbox = Sandbox::new();
    sandbox.write("out/A.class", full_class("A")).write("out/B.class", full_class("B"));
    let flags = ["--add-tool=jacoco", "--tool-include=jacoco=?", "--tool-exclude=jacoco=A", "out"];
    let run = |more: &[&str]| sandbox.run(&[&more[..1], &flags, &more[1..]].concat());
    let report = run(&["check", "--format=json", "--add-tool=kover"]).json();
    assert_eq!(refused(&report).iter().filter(|it| it.starts_with("kover")).count(), 2);
    assert_eq!(refused(&run(&["check", "--format=json"]).json()), ["jacoco B"]);
    assert!(!run(&["explain", "A.m"]).clean().stdout.contains("JaCoCo"));
    run(&["explain", "B.m"]).clean().shows("JaCoCo");
    let fixed = run(&["fix", "--dry-run"]).clean().shows("B.m");
    assert!(!fixed.stdout.contains("A.m"), "{}", fixed.stdout);
}

#[test]
fn dependencies_are_checked_only_for_agents() {
    let sandbox = Sandbox::with_low_limits();
    sandbox
        .write("out/A.class", branchy("A", &[("m", 2)]))
        .write("lib/Full.class", full_class("Full"))
        .write("lib/Costly.class", branchy("Costly", &[("m", 200)]))
        .write("lib.pom", "<project/>")
        .write("libraries.txt", "lib\nnever-made\nlib.pom");
    let run = |flags: &[&str]| {
        let usual = ["check", "--format=json", "--allow-empty", "--dependencies=@libraries.txt"];
        sandbox.run(&[&usual, flags, &["out"]].concat())
    };
    let flags = ["--add-tool=jacoco", "--add-tool=pit", OLD_SCALAC, "--rule=merge-cost=error"];
    let report = run(&flags).exits(1).json();
    assert_eq!(refused(&report), ["jacoco Full"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    run(&["--add-tool=jacoco", "--tool-exclude=jacoco=Full"]).exits(0);
    assert_eq!(run(&["--add-tool=pit"]).clean().json()["summary"]["classes"], 1);

    run(&["--add-tool=jacoco", "--baseline=b.json", "--update-baseline"]).exits(0);
    let report = run(&["--add-tool=jacoco", "--baseline=b.json"]).exits(0).json();
    assert_eq!(
        (errors(&report), &report["notes"]),
        (vec!["tool-failure Full known".into()], &json!([]))
    );
}

#[test]
fn an_ignore_for_another_module_is_not_called_unused() {
    let sandbox = Sandbox::new();
    sandbox
        .write("out/A.class", branchy("A", &[("m", 2)]))
        .write("jvmframes.toml", "[[ignore]]\nmethods = ['other.Module']");
    assert_eq!(check(&sandbox, &[])["unused_ignores"], json!(["other.Module"]));
    assert_eq!(check(&sandbox, &["--allow-empty"])["notes"], json!([]));
}
