//! Our decoder against `classfile-parser`, which shares no code with it for regular instructions.

use classfile_parser::attribute_info::code_attribute_parser;
use classfile_parser::class_parser;
use classfile_parser::code_attribute::code_parser;

use super::opcode::{self as op, OPCODES};
use super::{Action, Body, Class, InsnId};
use crate::{assembler, random_methods};

/// `Iload0`, `IloadWide(0)` and `Iload(0)` all give `iload` and 0.
fn general_form(parsed: &str) -> (String, Option<i64>) {
    let (name, operands) = parsed.split_once(['(', ' ']).unwrap_or((parsed, ""));
    let numbers = operands.split(|it: char| it != '-' && !it.is_ascii_digit());
    let operand = numbers.filter_map(|number| number.parse().ok()).next();
    let name = name.trim_end_matches("Wide").trim_end_matches('W').to_lowercase();
    match name.split_at(name.len() - 1) {
        ("ldc", "2") => ("ldc".into(), operand),
        (stem, slot) if stem.ends_with("load") || stem.ends_with("store") => {
            (stem.into(), slot.parse().ok())
        }
        _ => (name, operand),
    }
}

/// The operand that the parser shows first, where we keep it.
fn our_operand(body: &Body, id: InsnId) -> Option<i64> {
    let instruction = &body[id];
    let distance = |to| i64::from(body.offset_of(to)) - i64::from(instruction.offset);
    match (instruction.action, instruction.opcode) {
        (Action::Branch | Action::Goto | Action::Jsr | Action::Switch, _) => {
            body.jump_targets(instruction).next().map(distance)
        }
        (_, op::LDC | op::GETSTATIC..=op::NEW | op::ANEWARRAY | op::MULTIANEWARRAY)
        | (_, op::CHECKCAST | op::INSTANCEOF) => Some(instruction.constant().0.into()),
        _ => instruction.slots().map(|slots| slots.start as i64),
    }
}

#[test]
fn classfile_parser_reads_the_same_methods_and_instructions() {
    let random: Vec<_> = (0..200).map(|seed| random_methods::method(seed, false)).collect();
    let classes = [
        &assembler::class(&random)[..],
        include_bytes!("../../classfiles/java/demo/Assorted.class"),
        include_bytes!("../../classfiles/java/demo/NestedTry.class"),
        include_bytes!("../../classfiles/router-2.12.9/demo/Router$.class"),
    ];
    let mut compared = 0;
    for bytes in classes {
        let (ours, theirs) = (Class::parse(bytes).unwrap(), class_parser(bytes).unwrap().1);
        let attributes = theirs.methods.iter().flat_map(|method| &method.attributes);
        let is_code = |name| ours.pool.utf8(super::PoolIndex(name)) == Some(b"Code");
        let codes: Vec<_> = attributes.filter(|it| is_code(it.attribute_name_index)).collect();
        assert_eq!(codes.len(), ours.methods().len());
        for (method, attribute) in ours.methods().zip(codes) {
            let (body, code) = (Body::of(method).unwrap(), code_attribute_parser(&attribute.info));
            let code = code.unwrap().1;
            assert_eq!((body.max_stack, body.max_locals), (code.max_stack, code.max_locals));
            let rows = code.exception_table.iter();
            let rows = rows.map(|row| [row.start_pc, row.end_pc, row.handler_pc, row.catch_type]);
            assert_eq!(body.exception_table(), Vec::from_iter(rows));

            let parsed = code_parser(&code.code).unwrap().1;
            assert_eq!(parsed.len(), body.instructions.len(), "{method:?}");
            for ((id, instruction), (offset, parsed)) in body.iter().zip(parsed) {
                let (name, operand) = general_form(&format!("{parsed:?}"));
                let mnemonic = OPCODES[usize::from(instruction.opcode)].mnemonic.replace('_', "");
                assert_eq!((usize::from(instruction.offset), mnemonic), (offset, name));
                assert!(
                    our_operand(&body, id).is_none_or(|ours| Some(ours) == operand),
                    "{parsed:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 10_000, "{compared}");
}
