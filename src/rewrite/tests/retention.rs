//! No object stays reachable for longer: slot reuse sees to it, and the checker notices if not.

use super::checker::compare;
use super::sample::*;
use crate::classfile::{Body, Class};
use crate::rewrite::Obstacle;

const RETAINED: Result<(), Obstacle> =
    Err(Obstacle::Unconfirmed("an object may stay reachable for longer"));

fn new_array(slot: u8) -> [u8; 5] {
    [ICONST_0, NEWARRAY, 10, ASTORE, slot]
}

/// An int in slot 5 dies between the array's store and what overwrites it, which frees a lower slot.
fn overwritten(array: u8, overwrite: [u8; 3]) -> Sample {
    Sample::new(&[
        &[ICONST_0, ISTORE, 5],
        &new_array(array),
        &[ILOAD, 5, POP],
        &overwrite,
        JOIN,
        RETURN_ARGUMENT,
    ])
}

#[test]
fn whatever_overwrote_an_object_still_does() {
    // The store, and how far below the array's slot it starts.
    for (value, store, below) in [
        (ACONST_NULL, ASTORE, 0),
        (ICONST_0, ISTORE, 0),
        (LCONST_1, LSTORE, 0),
        (LCONST_1, LSTORE, 1),
    ] {
        let old = overwritten(9, [value, store, 9 - below]);
        let [_, array, _, overwrite] = slots(&old.rewritten())[..] else { panic!() };
        assert!(array < 9 && overwrite == array - usize::from(below));

        assert_eq!(compare(&old, &overwritten(7, [value, store, 7 - below])), Ok(()));
        assert_eq!(compare(&old, &overwritten(7, [value, store, 1])), RETAINED);
    }
}

#[test]
fn a_handler_still_drops_the_object() {
    let sample = |array, null| {
        let handler = [POP, ACONST_NULL, ASTORE, null, ILOAD_0, IRETURN];
        let code: &[&[u8]] = &[&new_array(array), &[ACONST_NULL, ATHROW], &handler];
        Sample { handlers: vec![[5, 7, 7, 0]], ..Sample::new(code) }
    };
    assert_eq!(compare(&sample(9, 9), &sample(2, 2)), Ok(()));
    assert_eq!(compare(&sample(9, 9), &sample(2, 1)), RETAINED);
}

/// After the join, HotSpot ignores the second array's slot, as one path never set it. In the slot of
/// the first it would stay a root.
#[test]
fn a_join_that_let_an_object_go_still_does() {
    let sample = |first, second| {
        Sample::new(&[
            &new_array(first),
            &[ILOAD_0, IFEQ, 0, 8],
            &new_array(second),
            RETURN_ARGUMENT,
        ])
    };
    assert_eq!(slots(&sample(8, 9).rewritten()), [1, 2]);
    assert_eq!(compare(&sample(8, 9), &sample(1, 2)), Ok(()));
    assert_eq!(compare(&sample(8, 9), &sample(1, 1)), RETAINED);
}

#[test]
fn the_large_array_of_release_is_still_dropped() {
    let bytes = crate::fix(include_bytes!("../../../classfiles/rewrites/Release.class"))
        .unwrap()
        .bytes
        .unwrap();
    let class = Class::parse(&bytes).unwrap();
    let method = class.methods().find(|method| method.name() == "run").unwrap();
    let body = Body::with_code(method, method.code_attribute()).unwrap();
    let store_after = |opcode| {
        let (id, _) = body.iter().find(|(_, found)| found.opcode == opcode).unwrap();
        body[id.next()].slots().unwrap()
    };
    assert_eq!(store_after(NEWARRAY), store_after(ACONST_NULL));
    assert!(body.max_locals < 10);
}
