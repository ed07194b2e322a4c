//! What `check` says of classes on which real JaCoCo and the real maven-shade-plugin fail.

use crate::support::jvmframes;

const LONG_JUMP: &str = "classfiles/sizes/LongJump.class";
const TABLE: &str = "classfiles/sizes/demo/Table.class";

#[test]
fn a_long_jump_fails_jacoco_if_it_is_named_and_is_a_warning_if_not() {
    let check =
        |more: &[&str]| jvmframes(&[&["check", "--format", "json", LONG_JUMP], more].concat());
    let run = check(&["--tool", "jacoco"]).exits(1);
    assert_eq!(run.tool_findings(), ["error[tool-failure] jacoco run"]);
    run.shows("with a jump past 32 KB, so ASM writes the class a second time");
    let unnamed = check(&[]).exits(0).tool_findings();
    assert!(unnamed.contains(&"warning[tool-failure] jacoco run".into()), "{unnamed:?}");
    // Its ASM has no limits yet.
    assert_eq!(check(&["--tool", "jacoco@0.8.10"]).clean().tool_findings(), [""; 0]);
}

#[test]
fn shading_fails_on_a_method_that_jacoco_survives() {
    let check = |tool| jvmframes(&["check", "--format", "json", "--tool", tool, TABLE]);
    let run = check("shade").exits(1);
    assert_eq!(run.tool_findings(), ["error[tool-failure] shade fill"]);
    run.shows("from 60,001 to 72,001 bytes");
    assert_eq!(check("jacoco").clean().tool_findings(), [""; 0]);
}
