//! Each reason for leaving a method alone.

use super::sample::*;
use crate::{Class, FixOptions, Fixer, Interest, Judge, Obstacle, Outcome, Review};

fn gainful() -> Sample {
    Sample::new(&[JOIN, RETURN_ARGUMENT])
}

#[test]
fn nothing_to_gain() {
    assert_eq!(gainful().rewritten().max_locals, 1);
    for sample in [Sample { max_locals: 1, ..gainful() }, Sample::new(&[RETURN_ARGUMENT])] {
        assert_eq!(sample.left_alone(), "no rewrite makes it cheaper");
    }
}

#[test]
fn subroutines() {
    let sample = Sample::new(&[&[JSR, 0, 5], RETURN_ARGUMENT, &[ASTORE, 9, RET, 9]]);
    assert_eq!(Sample { version: 49, ..sample }.left_alone(), "it uses jsr/ret subroutines");
}

#[test]
fn an_attribute_that_cannot_be_carried_over() {
    for name in ["CharacterRangeTable", "StackMap"] {
        assert_eq!(
            gainful().with(name, [0, 0]).left_alone(),
            format!("its code has a {name} attribute, which may refer to offsets or slots")
        );
    }
}

#[test]
fn invalid_code_or_tables() {
    for (sample, fault) in [
        (Sample::new(&[&[0xFE]]), "unknown or cut-off instruction"),
        (gainful().with(LINES, table(&[[2, 1]])), "between instructions"),
        (gainful().with(FRAMES, [0, 1, 248, 0, 4]), "stack map does not fit"),
        (gainful().with(FRAMES, [0, 1, 4]).with(FRAMES, [0, 1, 4]), "several stack maps"),
        (gainful().with("RuntimeVisibleTypeAnnotations", [0, 1]), "malformed type annotation"),
    ] {
        let reason = sample.left_alone();
        assert!(reason.starts_with("invalid code: ") && reason.contains(fault), "{reason}");
    }
}

#[test]
fn variable_tables_that_the_jvm_would_refuse() {
    let row = table(&[[0, 6, INT, INT, 0]]);
    assert_eq!(
        gainful().with(VARIABLES, row.clone()).with(VARIABLES, row).left_alone(),
        "two entries of its variable table would be the same"
    );
    assert_eq!(
        gainful().with(VARIABLES, table(&[[6, 0, INT, INT, 0]])).left_alone(),
        "a variable's range lies past its last instruction"
    );
}

#[test]
fn a_stack_map_that_is_vast_when_spelled_out() {
    let frames = [vec![1, 44], vec![0; 300]].concat();
    let sample = Sample::new(&[&[NOP; 300], JOIN, RETURN_ARGUMENT]).with(FRAMES, frames);
    assert_eq!(
        Sample { max_locals: u16::MAX, ..sample }.left_alone(),
        "its stack map is too large"
    );
}

#[test]
fn a_full_constant_pool() {
    // The int in slot 1 turns into a float, so the second frame must name the parameter's class.
    let join = [ICONST_0, IFEQ, 0, 3];
    let (fload, fstore) = (ILOAD + 2, ISTORE + 2);
    let mut sample = Sample::new(&[
        &[ICONST_0, ISTORE_1],
        &join,
        &[ILOAD_1, POP, FCONST_0, fstore, 2],
        &join,
        &[fload, 2, POP, ICONST_0, IRETURN],
    ])
    .with(FRAMES, [0, 2, 252, 0, 6, 1, 252, 0, 8, 2]);
    sample.descriptor = "(Ljava/util/List;)I";
    let bytes = fix_all(&sample.bytes(), FixOptions::default()).bytes.unwrap();
    let class = crate::Class::parse(&bytes).unwrap();
    assert_eq!(class.pool.class_name(crate::classfile::PoolIndex(13)).unwrap(), b"java/util/List");
    sample.pool_is_full = true;
    assert_eq!(sample.left_alone(), "the constant pool is full");
}

#[test]
fn an_uninitialized_this_that_would_drop_out_of_a_frame() {
    let throws = [ICONST_0, IFEQ, 0, 3, ACONST_NULL, ATHROW];
    let hides_this = [ALOAD_0, ASTORE, 1, ICONST_0, ISTORE_0];
    let sample =
        Sample::new(&[&hides_this, &throws]).with(FRAMES, [0, 1, 255, 0, 9, 0, 2, 1, 6, 0, 0]);
    assert_eq!(
        Sample { name: "<init>", descriptor: "()V", ..sample }.left_alone(),
        "it moves the uninitialized `this` out of its slot"
    );
}

#[test]
fn code_that_would_outgrow_a_jump_or_a_method() {
    // Three values are stored earlier and live throughout, so the one in slot 1 moves to slot 4,
    // where each load takes a byte more.
    let sample = |gap: usize, jump: bool| {
        let stores = [7, 8, 9, 1].map(|slot| [ICONST_0, ISTORE, slot]).concat();
        let loads = [ILOAD_1, POP].repeat(gap / 2);
        let [high, low] = (3 + if jump { gap as u16 } else { 0 }).to_be_bytes();
        let end = [ILOAD, 7, ILOAD, 8, ILOAD, 9, IRETURN];
        Sample::new(&[&stores, &[ILOAD_0, IFEQ, high, low], &loads, &end])
    };
    assert_eq!(sample(20_000, true).rewritten().max_locals, 5);
    assert_eq!(sample(30_000, true).left_alone(), "a conditional jump would span more than 32 KB");
    assert_eq!(sample(60_000, false).left_alone(), "the code would grow past 65,535 bytes");
}

#[test]
fn a_spent_budget() {
    let bytes = gainful().bytes();
    let (mut class, mut memory) = (FixOptions::default(), FixOptions::default());
    class.replay.budget.class_work = 0;
    memory.replay.budget.method_memory = 16;
    for options in [class, memory] {
        let outcome = &fix_all(&bytes, options).methods[0].outcome;
        assert_eq!(outcome, &Outcome::LeftAlone(Obstacle::OutOfBudget));
    }
}

/// Why a method stays flagged, if it does.
fn cause(bytes: &[u8]) -> String {
    let mut fixed =
        Fixer::new(FixOptions::default()).fix_for(&Class::parse(bytes).unwrap(), &mut NeverContent);
    fixed.methods[0].still_flagged.take().map_or_else(|| reason(fixed), |it| it.to_string())
}

struct NeverContent;

impl Judge for NeverContent {
    fn interest(&mut self, _: usize) -> Interest {
        Interest::Flagged(Vec::new())
    }

    fn review(&mut self, _: &Class<'_>, rewritten: &[usize]) -> Vec<Review> {
        vec![Review::StillFlagged; rewritten.len()]
    }
}

#[test]
fn what_keeps_slots_apart_is_named() {
    let each = |code: fn(u8) -> Vec<u8>| {
        Sample::new(&[&(1..=20).flat_map(code).collect::<Vec<_>>(), JOIN, RETURN_ARGUMENT])
    };
    let locks =
        each(|slot| vec![ACONST_NULL, DUP, ASTORE, slot, MONITORENTER, ALOAD, slot, MONITOREXIT]);
    assert!(
        cause(&locks.bytes()).contains("move the synchronized blocks into methods of their own")
    );
    let references = Sample { version: 49, ..each(|slot| vec![ACONST_NULL, ASTORE, slot]) };
    assert!(cause(&references.bytes()).contains("compile it for Java 7 or later"));
}

#[test]
fn a_line_that_a_cheaper_method_would_lose_is_named() {
    // Each step has `if (x == 0) continue;` and sets a local. The variable table keeps them apart.
    let sample = |goto_lines: u16| {
        let step = |slot| [ILOAD_0, IFNE, 0, 6, GOTO, 0, 6, ICONST_0, ISTORE, slot];
        let lines =
            (0..100).flat_map(|it| [[10 * it, 2 * it + 1], [10 * it + 4, 2 * it + 1 + goto_lines]]);
        let variables: Vec<_> = (1..=100).map(|slot| [0, 1002, INT, INT, slot]).collect();
        Sample::new(&[&(1..=100).flat_map(step).collect::<Vec<_>>(), RETURN_ARGUMENT])
            .with(LINES, table(&lines.collect::<Vec<_>>()))
            .with(VARIABLES, table(&variables))
    };
    assert!(
        cause(&sample(1).bytes())
            .contains("would change the lines or branches that coverage counts")
    );
    assert!(!cause(&sample(0).bytes()).contains("coverage"));
}
