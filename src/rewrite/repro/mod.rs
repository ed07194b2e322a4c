//! A class that holds one method's shape and nothing else of its owner's.
//!
//! ASM's counts depend on the raw bytes of the stack map, which hold offsets and pool indices. So
//! every instruction keeps its offset and every constant in use its index, while the whole pool is
//! written afresh from placeholders. Nothing is copied that has not been decoded and understood.

mod constants;

use self::constants::Constants;
use crate::classfile::opcode as op;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::write::Put;
use crate::classfile::{
    Action, Body, CodeAttribute, Error, InsnId, MAGIC, Method, PoolIndex, debug,
};

/// Java 11: the oldest version that has every kind of constant, and one that ASM 7.0 reads.
const MAX_MAJOR_VERSION: u16 = 55;
const ACC_PUBLIC: u16 = 0x0001;
const ACC_STATIC: u16 = 0x0008;

/// The bytes of a class, called `Repro`, whose one method costs ASM what `method` does.
///
/// # Errors
/// If the method's code cannot be decoded.
pub fn anonymous_copy(method: Method<'_>) -> Result<Vec<u8>, Error> {
    let body = Body::of(method)?;
    let mut constants = Constants::new(method.class, &constants_in_use(&body)?)?;

    let mut code = Vec::new();
    code.u16(body.max_stack);
    code.u16(body.max_locals);
    code.sized(&body.iter().flat_map(|(id, _)| blank_instruction(&body, id)).collect::<Vec<_>>());
    code.table(&body.exception_table(|id| body.offset_of(id)));
    code.attributes(&blank_attributes(method, &body, &mut constants)?);

    let mut members = Vec::new();
    members.u16(ACC_PUBLIC);
    members.u16(constants.class(method.class.raw_name)?.0);
    members.u16(constants.class(b"java/lang/Object")?.0);
    let (interfaces, fields, methods) = (0, 0, 1);
    [interfaces, fields, methods].into_iter().for_each(|count| members.u16(count));
    members.u16(ACC_PUBLIC | if method.is_static() { ACC_STATIC } else { 0 });
    members.u16(constants.text(if method.is_constructor() { b"<init>" } else { b"method" })?.0);
    members.u16(constants.descriptor(method.entry.descriptor)?.0);
    members.attributes(&[(constants.text(b"Code")?, code)]);
    members.attributes(&constants.bootstrap_methods()?);

    let mut bytes = MAGIC.to_vec();
    bytes.u16(0);
    bytes.u16(method.class.major_version.min(MAX_MAJOR_VERSION));
    constants.write(&mut bytes);
    bytes.extend(members);
    Ok(bytes)
}

fn constants_in_use(body: &Body) -> Result<Vec<PoolIndex>, Error> {
    let names_constant = |opcode| {
        matches!(
            opcode,
            op::LDC | op::GETSTATIC
                ..=op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF | op::MULTIANEWARRAY
        )
    };
    let operands = body.instructions.iter().filter(|found| names_constant(found.opcode));
    let mut used: Vec<_> = operands.map(|found| found.constant()).collect();
    used.extend(body.handlers.iter().filter_map(|handler| handler.catch_type));
    let mut seen = bit_set::BitSet::<u32>::default();
    for entry in StackMap::of(body) {
        let entry = entry?;
        let locals = match entry.locals {
            Locals::Chop(_) => Default::default(),
            Locals::Append(list) | Locals::Full(list) => list,
        };
        used.extend(locals.iter().chain(entry.stack.iter()).filter_map(
            |declared| match declared {
                Declared::Object(class) => seen.insert(class.0.into()).then_some(class),
                _ => None,
            },
        ));
    }
    Ok(used)
}

/// The instruction with any number in it replaced, at the same length.
fn blank_instruction(body: &Body, id: InsnId) -> Vec<u8> {
    let mut bytes = body.bytes_of(id).to_vec();
    match body[id].opcode {
        op::ICONST_M1..=op::ICONST_5 => bytes[0] = op::ICONST_0,
        op::LCONST_0..=op::LCONST_1 => bytes[0] = op::LCONST_0,
        op::FCONST_0..=op::FCONST_2 => bytes[0] = op::FCONST_0,
        op::DCONST_0..=op::DCONST_1 => bytes[0] = op::DCONST_0,
        op::BIPUSH | op::SIPUSH => bytes[1..].fill(0),
        op::IINC if bytes[0] == op::WIDE => bytes[4..].fill(0),
        op::IINC => bytes[2] = 0,
        op::INVOKEINTERFACE => bytes[3..].copy_from_slice(&[body[id].effect.pop_words, 0]),
        op::INVOKEDYNAMIC => bytes[3..].fill(0),
        opcode if body[id].action == Action::Switch => {
            let operands = bytes.len() - body.switch_operands(id).len();
            bytes[1..operands].fill(0);
            let cases = body.switch_targets(&body[id]).len() as i32 - 1;
            let mut set = |place: usize, key: i32| {
                bytes[operands + place..][..4].copy_from_slice(&key.to_be_bytes())
            };
            if opcode == op::TABLESWITCH {
                set(4, 0);
                set(8, cases - 1);
            } else {
                (0..cases).for_each(|case| set(8 + 8 * case as usize, case));
            }
        }
        _ => {}
    }
    bytes
}

/// The attributes that make nodes in ASM, with their positions and nothing else.
fn blank_attributes(
    method: Method<'_>,
    body: &Body,
    constants: &mut Constants<'_>,
) -> Result<Vec<(PoolIndex, Vec<u8>)>, Error> {
    let mut attributes = Vec::new();
    for table in body.attributes_of(CodeAttribute::LineNumbers) {
        // Line 0 stays apart, as older releases of ASM make no node for it.
        let rows: Vec<_> =
            debug::lines(table)?.map(|entry| [entry.offset, entry.line.min(1)]).collect();
        attributes.push((constants.text(b"LineNumberTable")?, table_bytes(&rows)));
    }
    for table in body.attributes_of(CodeAttribute::Variables) {
        let mut rows = Vec::new();
        for entry in debug::variables(table)? {
            let descriptor =
                constants.text(if entry.words(method.pool()) == 2 { b"J" } else { b"I" })?;
            rows.push([
                entry.range.start as u16,
                entry.range.len() as u16,
                constants.text(b"v")?.0,
                descriptor.0,
                entry.slot,
            ]);
        }
        attributes.push((constants.text(b"LocalVariableTable")?, table_bytes(&rows)));
    }
    for contents in body.attributes_of(CodeAttribute::TypeAnnotations) {
        let (mut count, mut bytes) = (0u16, Vec::new());
        for annotation in type_annotations::parse(contents)? {
            if let Target::Variable(ranges) = annotation.target {
                let rows: Vec<_> = ranges
                    .iter()
                    .map(|found| [found.range.start as u16, found.range.len() as u16, found.slot])
                    .collect();
                let (local_variable, path_length, elements) = (0x40, 0, 0);
                bytes.push(local_variable);
                bytes.table(&rows);
                bytes.push(path_length);
                bytes.u16(constants.text(b"LA;")?.0);
                bytes.u16(elements);
                count += 1;
            }
        }
        if count > 0 {
            attributes.push((
                constants.text(b"RuntimeInvisibleTypeAnnotations")?,
                [&count.to_be_bytes(), &bytes[..]].concat(),
            ));
        }
    }
    let stack_map = StackMap::of(body);
    if !stack_map.raw().is_empty() {
        let name = constants.text(if stack_map.is_compressed() {
            b"StackMapTable"
        } else {
            b"StackMap"
        })?;
        attributes.push((
            name,
            [&(stack_map.clone().count() as u16).to_be_bytes(), stack_map.raw()].concat(),
        ));
    }
    Ok(attributes)
}

fn table_bytes<const N: usize>(rows: &[[u16; N]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    bytes.table(rows);
    bytes
}
