use super::{Edit, NewConstants, code_attribute};
use crate::assembler::{ClassFile, Code, table};
use crate::classfile::opcode::*;
use crate::classfile::{Body, Class, CodeAttribute, InsnId};

/// Applies `change` to `x == 0 ? new Object : new Object`, caught from its `new` on.
fn edited(change: impl FnOnce(&mut Edit)) -> Body {
    let mut code = Code::new(2, 1, &[ILOAD_0, IFEQ, 0, 3, NEW, 0, 4, ILOAD_0, IFEQ, 0, 3, RETURN]);
    code.handlers = vec![[4, 8, 11, 0]];
    code.lines = vec![vec![[0, 1], [4, 2]]];
    code.attributes = vec![("StackMapTable", vec![0, 2, 4, 64 + 6, 8, 0, 4])];
    let bytes = ClassFile::new("A").with_method(8, b"m", "(I)V", &code).bytes();
    let class = Class::parse(&bytes).unwrap();
    let method = class.methods().next().unwrap();
    let body = Body::of(method).unwrap();
    let mut edit = Edit::none(&body);
    change(&mut edit);
    let code = code_attribute(method, &body, &edit, None, &mut NewConstants::new(&class.pool));
    Body::with_code(method, &code.unwrap()).unwrap()
}

fn tables(body: &Body) -> [&[u8]; 2] {
    [CodeAttribute::LineNumbers, CodeAttribute::StackMapTable]
        .map(|kind| body.attributes_of(kind).next().unwrap())
}

#[test]
fn code_inserted_before_an_instruction_takes_its_jumps_frame_line_and_handlers() {
    let body = edited(|edit| {
        edit.before.insert(InsnId(2), vec![ICONST_0, POP]);
        edit.max_stack = 3;
    });
    assert_eq!(body.code[..7], [ILOAD_0, IFEQ, 0, 3, ICONST_0, POP, NEW]);
    assert_eq!(body.exception_table(|id| body.offset_of(id)), [[4, 10, 13, 0]]);
    // The uninitialized type still names the `new` itself.
    assert_eq!(tables(&body), [&table(&[[0, 1], [4, 2]])[..], &[0, 2, 4, 64 + 8, 8, 0, 6]]);
    assert_eq!(body.max_stack, 3);
}

#[test]
fn code_inserted_after_an_instruction_runs_only_when_that_falls_through() {
    let body = edited(|edit| _ = edit.after.insert(InsnId(1), vec![NOP]));
    assert_eq!(body.code[..6], [ILOAD_0, IFEQ, 0, 4, NOP, NEW]);
    assert_eq!(body.exception_table(|id| body.offset_of(id)), [[5, 9, 12, 0]]);
    assert_eq!(tables(&body), [&table(&[[0, 1], [5, 2]])[..], &[0, 2, 5, 64 + 6, 8, 0, 5]]);
}

#[test]
fn a_jump_is_measured_from_itself_and_not_from_the_code_before_it() {
    let body = edited(|edit| _ = edit.before.insert(InsnId(1), vec![NOP, NOP]));
    assert_eq!(body.code[..7], [ILOAD_0, NOP, NOP, IFEQ, 0, 3, NEW]);
}
