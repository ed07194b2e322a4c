//! Methods that a JVM and ASM do not judge alike.

use serde_json::json;

use crate::assembler::Code;
use crate::support::Sandbox;
use crate::support::class::ClassFile;

fn with_parameters(access: u16, parameters: &str) -> Sandbox {
    let code = Code::new(0, 600, &[0xB1]);
    let class = ClassFile::new("A").with_method(access, b"m", &format!("({parameters})V"), &code);
    let sandbox = Sandbox::new();
    sandbox.write("A.class", class.bytes());
    sandbox
}

/// JVMS 4.3.3 counts `this`, and two words for a long.
#[test]
fn over_255_parameter_words_is_a_finding_and_the_method_is_still_measured() {
    let (ints, longs) = ("I".repeat(255), "J".repeat(128));
    with_parameters(9, &ints).run(&["check", "A.class"]).clean().finds(&[]);
    for sandbox in [with_parameters(1, &ints), with_parameters(9, &longs)] {
        for tool in [&[][..], &["--tool", "scalac"]] {
            let run = sandbox.run(&[&["check", "A.class"], tool].concat()).exits(1);
            run.finds(&["error[too-many-parameters] A.m"]).shows("has 256 words of parameters");
        }
        let method = sandbox.list(&["A.class"]).json_lines().remove(0);
        assert_eq!([&method["analyzer"]["exact"], &method["writer"]["exact"]], [true; 2]);
        sandbox.run(&["analyze", "A.class"]).shows("1 method is invalid.");
    }
}

/// Before the two rules existed, their findings were those of `invalid-code`.
#[test]
fn a_stored_entry_of_invalid_code_accepts_the_rules_that_took_over_from_it() {
    let mut preview =
        ClassFile::new("A").pick_with("m", &[("StackMapTable", &[0, 1, 246, 0, 0, 8])]);
    preview.version = (0xFFFF, 69);
    let unsupported = Sandbox::new();
    unsupported.write("A.class", preview.bytes());
    for (sandbox, rule) in [
        (with_parameters(9, &"J".repeat(128)), "too-many-parameters"),
        (unsupported, "unsupported-code"),
    ] {
        let descriptor = sandbox.list(&["A.class"]).field("descriptor").remove(0);
        let entry = json!({"class": "A", "method": "m", "descriptor": descriptor,
            "container": "", "release": null, "rule": "invalid-code", "value": 1});
        let stored = json!({"format_version": 1, "asm": "9.11.1", "entries": [entry]});
        let check = ["check", "--baseline", "b.json", "A.class", "--update-baseline"];
        sandbox.write("b.json", stored.to_string()).run(&check[..4]).clean().finds(&[]);
        sandbox.run(&check).clean();
        let updated = String::from_utf8(sandbox.read("b.json")).unwrap();
        assert!(updated.contains(rule) && !updated.contains("invalid-code"), "{updated}");
    }
}

#[test]
fn the_level_of_invalid_code_is_its_own() {
    let run =
        with_parameters(9, &"J".repeat(128)).run(&["check", "--rule=invalid-code=off", "A.class"]);
    run.exits(1).finds(&["error[too-many-parameters] A.m"]);
}

#[test]
fn a_frame_that_cannot_be_read_is_unsupported_in_a_preview_class() {
    for (version, rule) in [((0, 69), "invalid-code"), ((0xFFFF, 69), "unsupported-code")] {
        let mut class =
            ClassFile::new("A").pick_with("m", &[("StackMapTable", &[0, 1, 246, 0, 0, 8])]);
        class.version = version;
        let run = Sandbox::new().write("A.class", class.bytes()).run(&["check", "A.class"]);
        run.clean().finds(&[&format!("warning[{rule}] A.m")]);
    }
}
