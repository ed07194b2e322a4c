use super::sample::*;
use crate::classfile::CodeAttribute;

/// Slot 7 is stored and never read. Slot 8 is stored at 4 and read at the end, at 10.
fn two_ints() -> Sample {
    let stores = [ICONST_0, ISTORE, 7, ICONST_5, ISTORE, 8];
    Sample::new(&[&stores, JOIN, &[ILOAD, 8, IRETURN]])
}

#[test]
fn wide_instructions_shrink_with_their_slots() {
    let body = Sample::new(&[
        &[ICONST_0, WIDE, ISTORE, 1, 44],
        JOIN,
        &[WIDE, IINC, 1, 44, 0xFF, 0xFF, WIDE, IINC, 1, 44, 1, 0],
        &[WIDE, ILOAD, 1, 44, IRETURN],
    ])
    .rewritten();
    let increments = [IINC, 1, 0xFF, WIDE, IINC, 0, 1, 1, 0];
    assert_eq!(body.code, [&[ICONST_0, ISTORE_1], JOIN, &increments, &[ILOAD_1, IRETURN]].concat());
    assert_eq!(body.max_locals, 2);
}

#[test]
fn more_than_256_live_values_stay_wide() {
    let each = |code: fn([u8; 2]) -> [u8; 5]| -> Vec<u8> {
        (50..350u16).flat_map(|slot| code(slot.to_be_bytes())).collect()
    };
    let stores = each(|[high, low]| [ICONST_0, WIDE, ISTORE, high, low]);
    let loads = each(|[high, low]| [WIDE, ILOAD, high, low, POP]);
    let body = Sample::new(&[&stores, JOIN, &loads, RETURN_ARGUMENT]).rewritten();
    assert_eq!(slots(&body), (1..=300).chain(1..=300).collect::<Vec<_>>());
}

#[test]
fn a_long_takes_two_slots_and_frees_both() {
    let body = Sample::new(&[
        &[LCONST_1, LSTORE, 20, ICONST_0, ISTORE, 30],
        JOIN,
        &[LLOAD, 20, POP2, ICONST_0, ISTORE, 31, ICONST_0, ISTORE, 32],
        &[ILOAD, 30, ILOAD, 31, ILOAD, 32, IRETURN],
    ])
    .rewritten();
    assert_eq!(slots(&body), [1, 3, 1, 1, 2, 3, 1, 2]);
}

#[test]
fn a_long_across_the_last_parameter_stays() {
    let code = [LCONST_1, LSTORE, 0, ICONST_0, ISTORE, 9, LLOAD, 0, POP2, ILOAD, 9, IRETURN];
    assert_eq!(slots(&Sample::new(&[JOIN, &code]).rewritten()), [2, 2]);
}

#[test]
fn a_value_that_only_a_handler_reads_keeps_its_slot() {
    let mut sample = two_ints();
    assert_eq!(slots(&sample.rewritten()), [1, 1, 1]);
    sample.code.extend([POP, ILOAD, 7, IRETURN]);
    sample.handlers = vec![[3, 12, 13, 0]];
    assert_eq!(slots(&sample.rewritten()), [1, 2, 2, 1]);
}

#[test]
fn a_variable_keeps_its_slot_through_its_range() {
    let rows = table(&[[3, 10, INT, INT, 7]]);
    let sample = two_ints().with(VARIABLES, rows.clone()).with("LocalVariableTypeTable", rows);
    let body = sample.rewritten();
    assert_eq!(slots(&body), [1, 2, 2]);
    for kind in [CodeAttribute::Variables, CodeAttribute::VariableTypes] {
        assert_eq!(attribute(&body, kind), table(&[[2, 8, INT, INT, 1]]));
    }
}

#[test]
fn type_annotations_follow_their_variables_and_instructions() {
    let annotations = |range, offset| {
        // An empty type path, the type, and no elements.
        let rest: &[u8] = &[0, 0, INT as u8, 0, 0];
        let (variable, cast, catch) = (table(&[range]), [0x47, 0, offset, 0], [0x42, 0, 0]);
        [&[0, 3, 0x40][..], &variable, rest, &cast, rest, &catch, rest].concat()
    };
    for name in ["RuntimeVisibleTypeAnnotations", "RuntimeInvisibleTypeAnnotations"] {
        let body = two_ints().with(name, annotations([3, 10, 7], 12)).rewritten();
        assert_eq!(attribute(&body, CodeAttribute::TypeAnnotations), annotations([2, 8, 1], 9));
    }
}

#[test]
fn a_frame_names_what_is_live_in_its_new_slot() {
    let locals = [1, 0, 0, 0, 0, 0, 0, 1, 1];
    let frames = [&[0, 1, 255, 0, 10, 0, 9][..], &locals, &[0, 0]].concat();
    let body = two_ints().with(FRAMES, frames).rewritten();
    assert_eq!(attribute(&body, CodeAttribute::StackMapTable), [0, 1, 252, 0, 8, 1]);
}

#[test]
fn references_from_different_slots_share_one_only_under_a_stack_map() {
    let stores = [ACONST_NULL, ASTORE, 7, ACONST_NULL, ASTORE, 8, ACONST_NULL, ASTORE, 7];
    let bare = Sample::new(&[&stores, JOIN, RETURN_ARGUMENT]);
    let mapped = bare.clone().with(FRAMES, [0, 1, 13]);
    for (version, sample, expected) in [
        (49, &mapped, [1, 2, 1]),
        (50, &bare, [1, 2, 1]),
        (50, &mapped, [1, 1, 1]),
        (51, &mapped, [1, 1, 1]),
    ] {
        assert_eq!(slots(&Sample { version, ..sample.clone() }.rewritten()), expected);
    }
}

#[test]
fn a_lock_gets_no_new_reference_for_a_neighbour() {
    let lock = |slot| [ACONST_NULL, DUP, ASTORE, slot, MONITORENTER, ALOAD, slot, MONITOREXIT];
    let others = [ACONST_NULL, ASTORE, 9, ICONST_0, ISTORE, 10];
    let body =
        Sample::new(&[&lock(7), &lock(8), &lock(7), &others, JOIN, RETURN_ARGUMENT]).rewritten();
    assert_eq!(slots(&body), [1, 1, 2, 2, 1, 1, 3, 1]);
}
