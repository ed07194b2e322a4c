//! `--tool scalac-inline`, against the times of real scalac with its inliner.

use crate::assembler::{Code, class};
use crate::support::zip::jar;
use crate::support::{SECONDS_PER_COST, Sandbox, jvmframes};

const CLASSES: &str = "classfiles/inliner/2.13.18";
const TOOL: [&str; 2] = ["--tool", "scalac-inline@2.13.18"];

/// The caller in `app`, and its callee in `lib`.
fn caller_and_library() -> Sandbox {
    let sandbox = Sandbox::new();
    for (folder, name) in [("app", "CallsModule$.class"), ("lib", "Loops$.class")] {
        sandbox
            .write(format!("{folder}/{name}"), std::fs::read(format!("{CLASSES}/{name}")).unwrap());
    }
    sandbox
}

#[test]
fn it_copies_the_callees_that_the_real_inliner_copies() {
    let rows = include_str!("../../classfiles/counts/inliner-seconds.tsv").lines().skip(1);
    assert_eq!(rows.clone().count(), 16);
    for row in rows {
        let [release, class, real] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (tool, classes) =
            (format!("scalac-inline@{release}"), format!("classfiles/inliner/{release}"));
        let run = jvmframes(&[
            "check",
            "--format",
            "json",
            "--tool",
            &tool,
            "--include",
            class,
            &classes,
        ]);
        let estimate =
            run.json()["findings"][0]["value"].as_f64().unwrap_or(0.0) * SECONDS_PER_COST;
        match real.parse::<f64>().unwrap() {
            real @ 1.0.. => {
                assert!((real / 5.0..real * 5.0).contains(&estimate), "{row}: {estimate}")
            }
            real => assert!(real < 0.1 && estimate == 0.0, "{row}: {estimate}"),
        }
    }
}

#[test]
fn it_is_only_asked_when_named() {
    assert_eq!(jvmframes(&["check", "--format", "json", CLASSES]).clean().findings(), [""; 0]);
    jvmframes(&["check", "--tool", "scalac-opt", CLASSES]).clean();
    jvmframes(&["check", TOOL[0], TOOL[1], CLASSES]).exits(1);
}

#[test]
fn callees_come_from_the_input_a_flag_or_the_configuration() {
    let sandbox = caller_and_library();
    sandbox.write("with.toml", "inline-from = ['lib']");
    let check = |more: &[&str]| sandbox.run(&[&["check", "app"], &TOOL[..], more].concat());
    check(&[]).clean();
    for more in [&["lib"][..], &["--inline-from", "lib"], &["--config", "with.toml"]] {
        check(more).exits(1).shows("scalac -opt:inline will spend about ");
    }
    let run = check(&["--inline-from", "nowhere.jar"]).exits(2);
    assert!(run.stderr.contains("nowhere.jar"), "{}", run.stderr);
}

#[test]
fn each_side_of_a_diff_has_its_own_callees() {
    let sandbox = caller_and_library();
    sandbox.write("both/CallsModule$.class", sandbox.read("app/CallsModule$.class"));
    sandbox.write("both/Loops$.class", sandbox.read("lib/Loops$.class"));
    sandbox.run(&["diff", TOOL[0], TOOL[1], "app", "both"]).exits(1);
    sandbox.run(&["diff", TOOL[0], TOOL[1], "both", "app"]).clean();
}

#[test]
fn the_suggested_command_finds_the_callees_again_and_names_the_cause() {
    let sandbox = caller_and_library();
    let found = sandbox.run(&["check", "--format", "json", TOOL[0], TOOL[1], "app", "lib"]).json();
    let help = found["findings"][0]["help"].as_str().unwrap();
    let command = shlex::split(help.split_once("jvmframes ").unwrap().1).unwrap();
    let text =
        sandbox.run(&command).clean().stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        found["findings"][0]["message"].as_str().unwrap(),
        "inlined-calls",
        "45 of them of `Loops$.times`",
        "Move lines",
    ] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_class_in_a_jar_is_explained_with_the_rest_of_the_jar() {
    let sandbox = caller_and_library();
    let (caller, callee) =
        (sandbox.read("app/CallsModule$.class"), sandbox.read("lib/Loops$.class"));
    sandbox.write("a.jar", jar(&[("CallsModule$.class", &caller), ("Loops$.class", &callee)]));
    sandbox
        .run(&["explain", TOOL[0], TOOL[1], "a.jar!CallsModule$.class"])
        .clean()
        .shows("inlined-calls");
}

#[test]
fn a_class_too_large_to_inline_into_is_not_passed_in_silence() {
    let mut method = Code::new(1, 1, &[0; 60_000]);
    method.put(&[0xB1]);
    let sandbox = Sandbox::new();
    sandbox
        .write("small/C.class", class(&[method.clone()]))
        .write("large/C.class", class(&vec![method; 40]));
    let is_undecided = |folder| {
        sandbox.run(&["check", TOOL[0], TOOL[1], folder]).stdout.contains("[out-of-budget]")
    };
    assert_eq!(["small", "large"].map(is_undecided), [false, true]);
}
