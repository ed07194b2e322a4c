//! The checker must refuse wrong rewrites, however they came about.

use super::sample::*;
use crate::bytecode::Opcode;
use crate::classfile::{Body, Class, Method};
use crate::code::{Code, Constants, Element, Layout, Operand, Tables, assemble};
use crate::dataflow::{RunBudget, RunLimit};
use crate::frames::TypePool;
use crate::rewrite::{Obstacle, checker};

fn check(method: Method<'_>, new: &[u8]) -> Result<(), Obstacle> {
    let limit = RunLimit { work: 1 << 30, memory: 1 << 30 };
    let types = &mut TypePool::for_class(method.class);
    checker::check(method, method.code_attribute(), new, types, limit, &mut RunBudget::new(limit))
}

pub(super) fn compare(old: &Sample, new: &Sample) -> Result<(), Obstacle> {
    let (old, new) = (old.bytes(), new.bytes());
    let (old, new) = (Class::parse(&old).unwrap(), Class::parse(&new).unwrap());
    check(old.methods().next().unwrap(), new.methods().next().unwrap().code_attribute())
}

/// Slot 1 is only read by the handler, slot 2 by the code, and slot 3 only by a debugger.
fn original() -> Sample {
    let mut sample = Sample::new(&[
        &[ICONST_0, ISTORE_1, ICONST_0, ISTORE, 3, ICONST_5, ISTORE_2],
        &[ILOAD_0, IFEQ, 0, 6, IINC, 2, 1],
        &[ICONST_0, ISTORE, 4, ILOAD_2, IRETURN],
        &[POP, ILOAD_1, IRETURN],
    ])
    .with(LINES, table(&[[0, 1], [7, 2]]))
    .with(VARIABLES, table(&[[5, 14, INT, INT, 3]]));
    sample.handlers = vec![[7, 18, 19, 0]];
    sample
}

#[test]
fn each_kind_of_mistake_is_named() {
    const LOAD: &str = "a load may see another store";
    type Mistake = fn(&mut Sample);
    let mistakes: [(Mistake, &str); 17] = [
        (|new| new.code.push(NOP), "an instruction was added or lost"),
        (|new| new.code[5] = ICONST_0, "an instruction differs"),
        (|new| new.code[13] = 2, "an instruction differs"),
        (|new| new.code[8] = IFEQ + 2, "an instruction differs"),
        (|new| new.code[8] = IFNE, "a path differs"),
        (|new| new.code[10] = 3, "a path differs"),
        (|new| new.handlers[0][1] = 14, "a handler differs"),
        (|new| new.handlers[0][3] = OBJECT.into(), "a handler differs"),
        (|new| new.handlers.clear(), "a handler differs"),
        (|new| new.code[17] = ILOAD_1, LOAD),
        (|new| new.code[12] = 4, LOAD),
        (|new| new.code[16] = 2, LOAD),
        (|new| new.code[16] = 1, LOAD),
        (|new| new.code[16] = 3, "a variable may lose its value within its range"),
        (|new| new.attributes[1].1[5] = 9, "a variable's range differs"),
        (|new| new.attributes[0].1[9] = 3, "a line number differs"),
        (|new| new.max_locals = 4, "a slot lies beyond max_locals"),
    ];
    for (index, (mistake, reason)) in mistakes.into_iter().enumerate() {
        let mut new = original();
        mistake(&mut new);
        assert_eq!(
            compare(&original(), &new),
            Err(Obstacle::Unconfirmed(reason)),
            "mistake {index}"
        );
    }
    let mut harmless = original();
    harmless.code[16] = 0;
    assert_eq!(compare(&original(), &harmless), Ok(()));
}

#[test]
fn a_store_into_half_of_a_long_is_noticed() {
    let sample = |slot| {
        Sample::new(&[
            &[LCONST_1, LSTORE, 1, ICONST_0, ISTORE, slot, LLOAD, 1, POP2],
            RETURN_ARGUMENT,
        ])
    };
    assert_eq!(compare(&sample(4), &sample(3)), Ok(()));
    assert!(compare(&sample(4), &sample(2)).is_err());
}

/// In javac's code every instruction is reachable, so each of these changes is a real fault.
#[test]
fn no_misdirected_load_or_branch_in_compiled_code_passes() {
    let bytes = include_bytes!("../../../classfiles/java/demo/Assorted.class");
    let class = Class::parse(bytes).unwrap();
    let mut mutants = 0;
    for method in class.methods() {
        let constants = &mut Constants::new(&class);
        let code = Code::read(method, &Body::of(method).unwrap(), Tables::ALL, constants).unwrap();
        let mut verdict = |code: &Code| {
            check(
                method,
                &assemble(code, &Layout::of(code, constants).unwrap(), constants).unwrap(),
            )
        };
        assert_eq!(verdict(&code), Ok(()));
        for (position, instruction) in code.instructions() {
            let (mut mutant, mut instruction) = (code.clone(), instruction.clone());
            let itself = mutant.new_label();
            match (instruction.action(), &mut instruction.operand) {
                (Action::Load, Operand::Local(slot)) | (_, Operand::Increment(slot, _)) => {
                    *slot ^= 1
                }
                (Action::Branch, _) => instruction.opcode = Opcode(negated(instruction.opcode.0)),
                (Action::Goto, target) => *target = itself.into(),
                _ => continue,
            }
            mutant
                .elements
                .splice(position..=position, [Element::Label(itself), instruction.into()]);
            assert!(
                matches!(verdict(&mutant), Err(Obstacle::Unconfirmed(_))),
                "{method:?} {position}"
            );
            mutants += 1;
        }
    }
    assert!(mutants > 100);
}

#[test]
fn a_lost_line_or_branch_is_noticed() {
    let ends: &[u8] = &[ICONST_5, IRETURN, ICONST_0, IRETURN];
    let over_goto = |line| {
        Sample::new(&[&[ILOAD_0, IFEQ, 0, 6, GOTO, 0, 5], ends])
            .with(LINES, table(&[[0, 1], [4, line], [7, 3]]))
    };
    let turned = Sample::new(&[&[ILOAD_0, IFNE, 0, 5], ends]).with(LINES, table(&[[0, 1], [4, 3]]));
    assert_eq!(compare(&over_goto(1), &turned), Ok(()));
    // Line 3 has other code, but this path would no longer cover it.
    for line in [2, 3] {
        assert_eq!(
            compare(&over_goto(line), &turned),
            Err(Obstacle::Unconfirmed("a path misses a line"))
        );
    }

    let switch = |case: i32| {
        let operands = [22, 1, 1, case].map(i32::to_be_bytes).concat();
        Sample::new(&[&[ILOAD_0, LOOKUPSWITCH, 0, 0], &operands, &[GOTO, 0, 3], RETURN_ARGUMENT])
    };
    assert_eq!(
        compare(&switch(19), &switch(22)),
        Err(Obstacle::Unconfirmed("a branch was added or lost"))
    );
}
