//! Verdicts that must not depend on luck: classes that no JVM loads, settings that must count or
//! say that they do not, versions outside our tables, and classes that were optimized already.

use serde_json::{Value, json};

use crate::assembler::{Code, table};
use crate::support::class::{ClassFile, class};
use crate::support::findings::{branchy, line_table, padded};
use crate::support::{Run, Sandbox, jvmframes};

const ROUTER: &str = "classfiles/router-2.12.9";
const OPTIMIZED: &str = "classfiles/optimized.jar";
const GUARD_CHAIN: &str = "classfiles/java/demo/GuardChain.class";

fn sandbox_with(class: Vec<u8>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class);
    sandbox
}

fn check(sandbox: &Sandbox, flags: &[&str]) -> Run {
    sandbox.run(&[&["check", "A.class"], flags].concat())
}

fn findings(arguments: &[&str]) -> Vec<Value> {
    let report = jvmframes(&[&["check", "--format=json"], arguments].concat()).json();
    report["findings"].as_array().unwrap().clone()
}

fn of_length(bytes: usize) -> Vec<u8> {
    ClassFile::new("A").method("m", &padded(bytes), &[("LineNumberTable", &line_table(1))]).bytes()
}

#[test]
fn more_than_65535_bytes_of_code_is_one_error_whatever_the_tools() {
    for flags in [&[][..], &["--tool=kotlinc"], &["--rule=method-size=error"]] {
        check(&sandbox_with(of_length(65_536)), flags)
            .exits(1)
            .finds(&["error[method-too-large] A.m"])
            .shows("has 65,536 bytes of code, so a JVM refuses its class");
    }
    check(&sandbox_with(of_length(65_535)), &[]).exits(0);
}

#[test]
fn what_accepted_an_oversized_method_as_invalid_code_still_does() {
    let sandbox = sandbox_with(of_length(70_000));
    let entry = json!({"class": "A", "method": "m", "descriptor": "(I)I", "container": "",
        "release": null, "rule": "invalid-code", "value": 70_000});
    let baseline = json!({"format_version": 1, "asm": "9.11.1", "entries": [entry]});
    check(sandbox.write("b.json", baseline.to_string()), &["--baseline=b.json"]).clean();
    sandbox.write("jvmframes.toml", "[[ignore]]\nmethods = ['A']\nrules = ['invalid-code']");
    check(&sandbox, &[]).clean().finds(&[]);
}

#[test]
fn more_than_255_words_of_parameters_is_an_error_with_or_without_code() {
    const STATIC_NATIVE: u16 = 0x0109;
    const ABSTRACT: u16 = 0x0401;
    for (access, parameters, is_refused) in [
        (STATIC_NATIVE, "I".repeat(255), false),
        (STATIC_NATIVE, "I".repeat(256), true),
        (STATIC_NATIVE, "J".repeat(128), true),
        (STATIC_NATIVE, "[J".repeat(255), false),
        (ABSTRACT, "Ljava/lang/String;".repeat(254), false),
        (ABSTRACT, "D".repeat(127) + "Z", true),
    ] {
        let descriptor = format!("({parameters})V");
        let sandbox = sandbox_with(ClassFile::new("A").declare(access, "m", &descriptor).bytes());
        let expected = Vec::from_iter(is_refused.then_some("error[too-many-parameters] A.m"));
        check(&sandbox, &[]).exits(is_refused.into()).finds(&expected);
        if is_refused {
            check(&sandbox, &["--include=A.m", "--tool=jacoco"]).exits(1).says("");
            check(&sandbox, &["--exclude=A.m"]).exits(0);
            check(&sandbox, &["--baseline=b.json", "--update-baseline"]).clean();
            check(&sandbox, &["--baseline=b.json"]).clean().shows("1 known finding");
        }
    }
    let descriptor = format!("({})V", "I".repeat(256));
    // The second has code that cannot even be decoded.
    for code in [[0xB1], [0xFF]] {
        let class =
            ClassFile::new("A").with_method(9, b"m", &descriptor, &Code::new(0, 256, &code));
        check(&sandbox_with(class.bytes()), &[]).exits(1).shows("error[too-many-parameters]");
    }
}

#[test]
fn a_general_rule_that_the_user_sets_counts_beside_named_tools() {
    let sandbox = sandbox_with(of_length(61_000));
    let run = |flags: &[&str]| {
        check(&sandbox, &[&["--tool=kotlinc", "--rule=jit-size=off"], flags].concat())
    };
    run(&[]).clean().finds(&[]);
    run(&["--rule=method-size=error"]).exits(1).says("").finds(&["error[method-size] A.m"]);
    run(&["--limit=method-size=30000"]).clean().finds(&["warning[method-size] A.m"]);
    sandbox.write("jvmframes.toml", "[rules]\nmethod-size = 'error'");
    run(&[]).exits(1);
    sandbox.run(&["analyze", "--tool=kotlinc", "A.class"]).clean().shows("large ");

    // The limits of `merge-cost` are those of `tool-stall` too, so they do not ask for it.
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("A.class", branchy("A", &[("m", 200)]));
    check(&sandbox, &["--tool=jacoco"]).clean();
    check(&sandbox, &["--tool=jacoco", "--rule=merge-cost=error"]).exits(1);
}

#[test]
fn a_setting_that_can_have_no_effect_gets_a_warning() {
    let sandbox = sandbox_with(class("A"));
    for (flags, start) in [
        ("--inline-from=A.class", "--inline-from has no effect without the tool scalac-inline"),
        ("--tolerance=5", "--tolerance has no effect without a baseline"),
        ("--optional-baseline", "--optional-baseline has no effect"),
        ("--baseline=b --update-baseline --tolerance=5", "--tolerance has no effect with"),
        ("--baseline=b --update-baseline --fail-on=note", "--fail-on has no effect with"),
        ("--tool=jacoco --asm=9.4", "--asm has no effect"),
        ("--tool=jacoco --streaming", "--streaming has no effect"),
        ("--rule=jit-size=off --limit=jit-size=10", "the limit jit-size has no effect"),
        ("--limit=cost-warning=1G", "the limit cost-warning has no effect above cost-error"),
        ("--tool=pit --rule=tool-stall=off --limit=cost-error=1G", "the limit cost-error has no"),
        ("--tool=pit --rule=optimizer-guard=error", "the rule optimizer-guard has no effect"),
        ("--rule=optimized-code=error", "the rule optimized-code has no effect"),
        ("--tool=pit --dependencies=A.class", "--dependencies has no effect"),
        (
            "--tool=pit --tool-exclude=jacoco=A",
            "--tool-exclude has no effect without the tool jacoco",
        ),
        ("--tool=pit --cured=kover", "--cured has no effect"),
        ("--tool=pit --add-tool=jacoco", "--add-tool has no effect"),
        ("--tool=pit --compiler=scalac", "--compiler has no effect"),
        ("--compiler=kotlinc --scalac-option=-opt", "--scalac-option has no effect"),
    ] {
        let flags = Vec::from_iter(flags.split(' '));
        let said = check(&sandbox, &flags).exits(0).stderr;
        assert!(said.starts_with(&format!("warning: {start}")), "{flags:?}: {said}");
        assert_eq!(said.lines().count(), 1, "{said}");
        check(&sandbox, &[&flags[..], &["--allow-empty"]].concat()).clean();
    }
    for flags in [
        "--tool=scalac-inline --inline-from=A.class",
        "--baseline=b --tolerance=5",
        "--asm=9.11.1 --streaming",
        "--tool=jacoco --rule=merge-cost=error --asm=9.4",
        "--tool=pit --limit=cost-error=1G",
        "--tool-exclude=jacoco=A",
    ] {
        check(&sandbox, &Vec::from_iter(flags.split(' '))).clean();
    }
    sandbox.run(&["analyze", "--tool=jacoco", "--asm=9.4", "A.class"]).clean();
    sandbox.write("jvmframes.toml", "tolerance = 5\ninline-from = ['A.class']");
    check(&sandbox, &[]).exits(0).says(
        "warning: `inline-from` has no effect without the tool scalac-inline\n\
         warning: `tolerance` has no effect without a baseline",
    );
}

fn for_java(java: u8) -> Sandbox {
    let mut bytes = class("A");
    bytes[7] = java + 44;
    sandbox_with(bytes)
}

/// `scripts/check-versions` records the table from the real tools.
#[test]
fn each_release_reads_the_classes_that_the_real_one_reads() {
    let rows =
        Vec::from_iter(include_str!("../../classfiles/counts/newest-java.tsv").lines().skip(1));
    assert!(rows.iter().any(|row| row.starts_with("pit@1.17.4\t")));
    for row in rows {
        let (tool, newest) = row.split_once('\t').unwrap();
        let newest: u8 = newest.parse().unwrap();
        check(&for_java(newest), &["--add-tool", tool]).clean();
        check(&for_java(newest + 1), &["--add-tool", tool]).exits(1).shows("reads up to Java");
    }
}

#[test]
fn a_verdict_from_another_version_says_so() {
    let sandbox = for_java(25);
    let run = check(&sandbox, &["--format=json", "--tool=pit@1.17.4"]).exits(1);
    assert!(run.stderr.contains("pit@1.17.4 is not a version that jvmframes knows"));
    let finding = &run.json()["findings"][0];
    assert_eq!([&finding["tool_version"], &finding["named_version"]], ["1.17.1", "1.17.4"]);
    run.shows("(tool: pit@1.17.1, in place of 1.17.4)");
    // A release after all of ours may well read more.
    check(&for_java(27), &["--tool=shade@3.6.2"]).exits(1);
    check(&for_java(27), &["--tool=shade@3.9.0"]).exits(0);
    let stall = &findings(&["--compiler=scalac@2.13.99", "--scalac-option=-opt:local", ROUTER])[0];
    assert_eq!([&stall["tool"], &stall["named_version"]], ["scalac-opt", "2.13.99"]);
}

#[test]
fn shadow_rewrites_untouched_classes_for_longer_than_shade_and_counts_only_when_named() {
    let table = "classfiles/sizes/demo/Table.class";
    for (tool, rewrites_all) in
        [("shadow@8.3.11", true), ("shadow@9.0.0", true), ("shadow@9.1.0", false)]
    {
        let failure = &findings(&["--tool", tool, table])[0];
        let message = failure["message"].as_str().unwrap();
        assert!(message.starts_with("Shadow will fail on demo.Table.fill"), "{message}");
        assert_eq!(message.contains("if it relocates anything"), rewrites_all, "{message}");
    }
    assert!(findings(&[table]).iter().all(|finding| finding["tool"] != "shadow"));
}

#[test]
fn tools_that_come_to_the_same_report_a_stall_once() {
    for tools in [
        ["scalac", "scalac-opt"],
        ["scalac-inline", "scalac"],
        ["scalac@2.12.9", "scalac-opt"],
        ["scalac", "scalac-opt@2.12.9"],
        ["scalac", "scalac@2.13.18"],
    ] {
        let found = findings(&["--tool", tools[0], "--tool", tools[1], ROUTER]);
        let stalls = found.iter().filter(|finding| finding["rule"] == "tool-stall");
        assert_eq!(stalls.count(), 1, "{tools:?}");
    }
}

fn optimized_classes(flags: &[&str]) -> Vec<String> {
    let found = findings(&[flags, &[OPTIMIZED]].concat());
    let notes = found.iter().filter(|finding| finding["rule"] == "optimized-code");
    let entry = |it: &Value| it["origin"].as_str().unwrap().split_once('!').unwrap().1.to_owned();
    let mut entries: Vec<_> = notes.map(entry).collect();
    entries.sort();
    entries
}

#[test]
fn a_class_that_the_optimizer_made_is_told_from_a_plain_one() {
    let made = ["Annotated100", "OptionChains50", "TupleMatch30"];
    let made = made.map(|name| format!("optimized/{name}$.class"));
    assert_eq!(optimized_classes(&["--tool=scalac-opt"]), made);
    assert_eq!(optimized_classes(&["--tool=scalac-inline"]), made);
    assert_eq!(optimized_classes(&["--tool=scalac"]), [""; 0]);
    assert_eq!(optimized_classes(&[]), [""; 0]);
    // A build that says so is believed.
    let believed = optimized_classes(&["--compiler=scalac", "--scalac-option=-opt:local"]);
    assert!(believed.contains(&"plain/TupleMatch30$.class".to_owned()), "{believed:?}");
    let plain =
        findings(&["--tool=scalac-opt", "classfiles/scalac.jar", "classfiles/tuples.jar", ROUTER]);
    assert!(plain.iter().all(|finding| finding["rule"] != "optimized-code"));
}

/// `when` is on line 2 of the source, and `run` has its statements from line 4 on.
#[test]
fn inlined_code_has_the_line_of_its_call() {
    let flags = ["--all", "--format=jsonl", "--include=Annotated100$.run", OPTIMIZED];
    let methods = jvmframes(&[&["analyze"], &flags[..]].concat()).clean().json_lines();
    assert_eq!(Vec::from_iter(methods.iter().map(|method| &method["line"])), [4, 4]);
    let class = format!("{OPTIMIZED}!optimized/Annotated100$.class");
    let graph = jvmframes(&["explain", "--min-cost=1", "--format=dot", &class, "run"]).clean();
    assert!(
        graph.stdout.contains("line 5") && !graph.stdout.contains("line 2\\"),
        "{}",
        graph.stdout
    );
}

/// As Janino writes it: a full frame of all `locals` at each of `joins` branch targets.
fn with_full_frames(locals: u16, joins: u16) -> Vec<u8> {
    let mut code = Code::new(1, locals, &[]);
    (1..locals).for_each(|slot| _ = code.put(&[0x03]).local(0x36, slot));
    let mut map = joins.to_be_bytes().to_vec();
    for join in 0..joins {
        code.put(&[0x1A]).jump(0x99, 3);
        let delta = if join == 0 { code.here() } else { 3 };
        map.extend([&[255][..], &delta.to_be_bytes(), &locals.to_be_bytes()].concat());
        map.extend([vec![1; locals.into()], table::<1>(&[])].concat());
    }
    code.put(&[0x1A, 0xAC]).attributes.push(("StackMapTable", map));
    ClassFile::new("A").with_method(9, b"m", "(I)I", &code).bytes()
}

#[test]
fn a_stack_map_that_dwarfs_its_code_is_a_warning_and_one_that_crashes_the_jvm_an_error() {
    let run = |locals, joins| {
        check(
            &sandbox_with(with_full_frames(locals, joins)),
            &["--tool=groovyc", "--rule=jit-size=off", "--rule=tool-stall=off"],
        )
    };
    run(500, 1000).clean().finds(&[]);
    run(1100, 1000).clean().finds(&["warning[stack-map-size] A.m"]).shows("of 1,107,002 bytes");
    run(4200, 4000).exits(1).says("").finds(&["error[stack-map-size] A.m"]).shows("crashes JDK 17");
}

#[test]
fn the_default_budgets_let_fix_shrink_a_stack_map_of_4_mb() {
    let sandbox = sandbox_with(with_full_frames(1200, 3600));
    sandbox.run(&["fix", "--in-place", "A.class"]).clean();
    assert!(sandbox.read("A.class").len() < 100_000);
}

#[test]
fn a_tool_that_is_not_named_is_followed_only_until_its_verdict_is_certain() {
    for tool in ["pit", "kover"] {
        let of_tool = |flags: &[&str]| {
            let mut found = findings(&[flags, &[GUARD_CHAIN]].concat()).into_iter();
            found.find(|finding| finding["tool"] == tool).unwrap()
        };
        let (brief, whole) = (of_tool(&[]), of_tool(&["--tool", tool]));
        assert_eq!((&brief["rule"], &brief["exact"]), (&whole["rule"], &json!(false)));
        assert!(brief["message"].as_str().unwrap().contains("at least"), "{brief}");
        assert!(whole["exact"] == true && brief["value"].as_u64() < whole["value"].as_u64());
    }
}

#[test]
fn what_the_cure_takes_away_is_only_a_note() {
    let stall = |flags: &[&str]| {
        let found = findings(&[&["--compiler=scalac@2.12.9", ROUTER], flags].concat());
        found.iter().find(|it| it["rule"] == "tool-stall").unwrap()["level"].clone()
    };
    assert_eq!([stall(&[]), stall(&["--cured=scalac"])], ["error", "note"]);

    // Each `x++` can move to another method.
    let steps = [[0x84, 0, 1].repeat(21_844), vec![0x1A, 0xAC]].concat();
    let sandbox = sandbox_with(ClassFile::new("A").method("m", &steps, &[]).bytes());
    check(&sandbox, &["--add-tool=jacoco"]).exits(1);
    check(&sandbox, &["--add-tool=jacoco", "--cured=jacoco"]).clean().shows("the cure is on");
    check(&sandbox, &["--add-tool=jacoco", "--add-tool=pit", "--cured=jacoco"]).exits(1);
    check(&for_java(27), &["--add-tool=jacoco@0.8.12", "--cured=jacoco"]).exits(1);
}
