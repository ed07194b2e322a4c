use super::sample::*;
use crate::FixOptions;
use crate::classfile::{Body, Class, CodeAttribute, debug};

fn jump(opcode: u8, distance: i16) -> Vec<u8> {
    [&[opcode][..], &distance.to_be_bytes()].concat()
}

fn far_jump(distance: i32) -> Vec<u8> {
    [&[GOTO_W][..], &distance.to_be_bytes()].concat()
}

fn words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

const OVER_GOTO: &[u8] = &[ILOAD_0, IFEQ, 0, 6, GOTO, 0, 5, ICONST_5, IRETURN, ICONST_0, IRETURN];

#[test]
fn a_branch_over_a_goto_is_turned_round_and_the_tables_follow() {
    let mut sample = Sample::new(&[OVER_GOTO, &[ATHROW]])
        .with(LINES, table(&[[0, 10], [4, 10], [7, 12], [9, 13]]))
        .with(VARIABLES, table(&[[0, 11, INT, INT, 0]]))
        .with(FRAMES, [0, 3, 7, 1, 65, 7, 0, OBJECT]);
    sample.handlers = vec![[4, 9, 11, 0]];
    let body = sample.rewritten();
    assert_eq!(body.code, [ILOAD_0, IFNE, 0, 5, ICONST_5, IRETURN, ICONST_0, IRETURN, ATHROW]);
    assert_eq!(body.exception_table(), [[4, 6, 8, 0]]);
    assert_eq!(attribute(&body, CodeAttribute::LineNumbers), table(&[[0, 10], [4, 12], [6, 13]]));
    assert_eq!(attribute(&body, CodeAttribute::Variables), table(&[[0, 8, INT, INT, 0]]));
    assert_eq!(attribute(&body, CodeAttribute::StackMapTable), [0, 3, 4, 1, 65, 7, 0, OBJECT]);
}

#[test]
fn the_instruction_after_a_removed_goto_keeps_its_line() {
    let sample = Sample::new(&[OVER_GOTO]).with(LINES, table(&[[0, 1], [4, 1], [9, 3]]));
    assert_eq!(
        attribute(&sample.rewritten(), CodeAttribute::LineNumbers),
        table(&[[0, 1], [4, 1], [6, 3]])
    );
}

#[test]
fn a_goto_on_a_line_of_its_own_stays() {
    let sample = Sample::new(&[OVER_GOTO]).with(LINES, table(&[[0, 1], [4, 2], [7, 3]]));
    assert_eq!(sample.left_alone(), "no rewrite makes it cheaper");
}

#[test]
fn a_handler_keeps_its_only_instruction() {
    let mut sample = Sample::new(&[OVER_GOTO, &[ATHROW]]);
    sample.handlers = vec![[4, 7, 11, 0]];
    assert_eq!(sample.rewritten().code, sample.code);
}

#[test]
fn a_branch_takes_over_a_goto_only_within_32_kb() {
    let sample = |gap: usize| {
        let far = far_jump(5 + gap as i32);
        Sample::new(&[&[ILOAD_0, IFEQ, 0, 8], &far, &vec![NOP; gap], RETURN_ARGUMENT])
    };
    assert_eq!(sample(31_000).rewritten().code[1..4], jump(IFNE, 31_003));
    assert_eq!(sample(32_765).rewritten().code, sample(32_765).code);
}

#[test]
fn a_goto_that_skips_another_is_widened_if_it_must() {
    let gap = [vec![NOP; 19_998], RETURN_ARGUMENT.to_vec()].concat();
    let hop = jump(GOTO, 20_003);
    let body = Sample::new(&[&hop, &gap, &hop, &gap, RETURN_ARGUMENT]).rewritten();
    assert!(body.code == [&far_jump(40_005)[..], &gap, &gap, RETURN_ARGUMENT].concat());
}

#[test]
fn a_cycle_of_gotos_stays_endless() {
    let body = Sample::new(&[&[GOTO, 0, 3, GOTO, 0, 3, GOTO, 0xFF, 0xFA]]).rewritten();
    assert!(body.iter().all(|(_, found)| found.opcode == GOTO));
}

#[test]
fn a_switch_is_padded_anew_and_keeps_its_branches() {
    // Each has a default that returns, and one case that leads there by way of a goto.
    let switch = |opcode, before: &[u8]| {
        let padding = vec![0; 3 - before.len() % 4];
        let length = 17 + padding.len() as i32;
        let operands = words(&[length + 3, 1, 1, length]);
        Sample::new(&[before, &[opcode], &padding, &operands, &[GOTO, 0, 3], RETURN_ARGUMENT])
    };
    for opcode in [TABLESWITCH, LOOKUPSWITCH] {
        for nops in 0..4 {
            let new = [vec![NOP; nops], vec![ILOAD_0]].concat();
            let old = [&[ILOAD_0, POP, GOTO, 0, 3][..], &new].concat();
            let new = [&[ILOAD_0, POP][..], &new].concat();
            assert_eq!(switch(opcode, &old).rewritten().code, switch(opcode, &new).code);
        }
    }
}

#[test]
fn a_goto_whose_frame_hides_an_array_from_the_verifier_stays() {
    let sample = |wanted| {
        let gotos: &[u8] = &[ALOAD_0, GOTO, 0, 3, GOTO, 0, 3, POP];
        // The high slot makes a rewrite pay, whatever becomes of the gotos.
        let end: &[u8] = &[ICONST_0, ISTORE, 200, ILOAD, 200, IRETURN];
        let frames = [0, 2, 64 + 4, 7, 0, OBJECT, 64 + 2, 7, 0, wanted];
        Sample { descriptor: "([I)I", ..Sample::new(&[gotos, end]).with(FRAMES, frames) }
    };
    // One goto is left either way, as it costs nothing. The frames show which one.
    let bypassed = sample(OBJECT).rewritten();
    assert_eq!(attribute(&bypassed, CodeAttribute::StackMapTable), [0, 1, 64 + 4, 7, 0, OBJECT]);
    let body = sample(RUNNABLE).rewritten();
    assert_eq!(body.code[..5], [ALOAD_0, GOTO, 0, 3, POP]);
    assert_eq!(
        attribute(&body, CodeAttribute::StackMapTable),
        [0, 2, 64 + 1, 7, 0, OBJECT, 64 + 2, 7, 0, RUNNABLE]
    );
}

#[test]
fn an_uninitialized_object_follows_its_new() {
    let code: &[u8] = &[ILOAD_0, POP, GOTO, 0, 3, NEW, 0, OBJECT];
    let sample = Sample::new(&[code, JOIN, &[POP], RETURN_ARGUMENT])
        .with(FRAMES, [0, 2, 5, 64 + 6, 8, 0, 5]);
    assert_eq!(
        attribute(&sample.rewritten(), CodeAttribute::StackMapTable),
        [0, 2, 2, 64 + 6, 8, 0, 2]
    );
}

#[test]
fn the_break_of_uncovered_keeps_its_line() {
    let old = include_bytes!("../../../classfiles/rewrites/Uncovered.class");
    let new = fix_all(old, FixOptions::default()).bytes.unwrap_or(old.to_vec());
    let class = Class::parse(&new).unwrap();
    let method = class.methods().find(|method| method.name() == "sum").unwrap();
    let lines = debug::line_of_each(&Body::with_code(method, method.code_attribute()).unwrap());
    assert!(lines.unwrap().contains(&Some(6)));
}
