//! The rounds that scalac's optimizer adds for `(a, b) match`.
//!
//! Each case tests the new tuple for null. A round of the optimizer removes only one of these tests,
//! and any change calls for another round, up to ten. The first round also removes the locals into
//! which each case copies the tuple's elements, so the later rounds run on cheaper code.
//!
//! `classfiles/tuples.jar` holds such matches, and the tests compare them with real compiles.

use rustc_hash::FxHashMap;

use crate::asm::nodes_before;
use crate::classfile::opcode::{self as op, Action};
use crate::classfile::{Body, Instruction, Method};

const MAX_ROUNDS: u32 = 10;
/// A round has three runs, but the code has shrunk to about half by then, so two rounds count as
/// three.
const RUNS_IN_TWO_ROUNDS: u32 = 3;

/// Any method can take two rounds, so up to two tests add nothing.
fn runs_for(null_tests: u32) -> u32 {
    if null_tests > 2 { (null_tests.min(MAX_ROUNDS) - 1) * RUNS_IN_TWO_ROUNDS / 2 } else { 0 }
}

/// A ceiling on [`later_runs`] that needs no decoding: it counts each byte that could be an `ifnull`.
pub(super) fn most_later_runs(method: Method<'_>) -> u32 {
    runs_for(memchr::memchr_iter(op::IFNULL, method.header().code).count() as u32)
}

fn calls_tuple(method: Method<'_>, opcode: u8, call: &Instruction) -> bool {
    let class = || method.pool().class_name(method.pool().owner(call.constant())?);
    call.opcode == opcode && class().is_some_and(|name| name.starts_with(b"scala/Tuple"))
}

/// The number of runs on [`later_code`] that the added rounds amount to.
pub(super) fn later_runs(method: Method<'_>, body: &Body) -> u32 {
    let mut tests_by_slot = FxHashMap::default();
    for (first, second) in body.instructions.iter().zip(&body.instructions[1..]) {
        if second.opcode == op::ASTORE && calls_tuple(method, op::INVOKESPECIAL, first) {
            tests_by_slot.insert(second.slot(), 0);
        } else if (first.opcode, second.opcode) == (op::ALOAD, op::IFNULL) {
            tests_by_slot.entry(first.slot()).and_modify(|tests| *tests += 1);
        }
    }
    runs_for(tests_by_slot.into_values().max().unwrap_or(0))
}

/// The method without the stores of a tuple's elements, and the nodes before each instruction.
pub(super) fn later_code(method: Method<'_>) -> Option<(Body, Vec<u32>)> {
    let mut body = Body::of(method).ok()?;
    let (before, mut is_element) = (nodes_before(method, &body)?, false);
    for instruction in &mut body.instructions {
        if is_element && instruction.action == Action::Store {
            *instruction = Instruction::pop(instruction.local_kind());
        }
        is_element = calls_tuple(method, op::INVOKEVIRTUAL, instruction)
            || is_element && instruction.opcode == op::CHECKCAST;
    }
    Some((body, before))
}
