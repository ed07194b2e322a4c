//! A class that holds one method's shape and nothing else of its owner's.
//!
//! ASM's counts depend on the raw bytes of the stack map, which hold offsets and pool indices. So
//! every instruction keeps its offset and every constant in use its index, while the whole pool is
//! written afresh from placeholders. Nothing is copied that has not been decoded and understood.

mod placeholders;

use self::placeholders::Placeholders;
use crate::bytecode::Opcode;
use crate::classfile::opcode as op;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::{
    ACC_STATIC, Body, Class, CodeAttribute, Error, MAGIC, Method, PoolIndex, debug,
};
use crate::code::{Attribute, ClassPatch, Code, Constants, Contents, Instruction};
use crate::code::{Layout, Operand, Put, Tables, assemble_in_place};

/// Java 11: the oldest version that has every kind of constant, and one that ASM 7.0 reads.
const MAX_MAJOR_VERSION: u16 = 55;
const ACC_PUBLIC: u16 = 0x0001;

/// The bytes of a class, called `Repro`, whose one method costs ASM what `method` does.
///
/// # Errors
/// If the method's code cannot be decoded.
pub fn anonymous_copy(method: Method<'_>) -> Result<Vec<u8>, Error> {
    let body = Body::of(method)?;
    let mut placeholders = Placeholders::new(method.class, &constants_in_use(&body)?)?;
    let attributes = blank_attributes(method, &body, &mut placeholders)?;
    let skeleton = skeleton(method, placeholders)?;
    let copy = Class::parse(&skeleton)?;

    // The symbols of the code stand for indices of the pool, so they are valid in both classes.
    let mut code = Code::read(method, &body, Tables::NONE, &mut Constants::new(method.class))?;
    code.instructions_mut().for_each(blank);
    let (mut constants, mut patch) = (Constants::new(&copy), ClassPatch::default());
    let verbatim = |(name, bytes)| Attribute {
        name: constants.symbol(name),
        contents: Contents::Verbatim(bytes),
    };
    code.attributes = attributes.into_iter().map(verbatim).collect();
    for method in copy.methods() {
        let layout = Layout::of(&code, &constants)?;
        patch
            .replace_code(method, assemble_in_place((&code, &layout), &[], &body, &mut constants)?);
    }
    Ok(patch.write(&mut constants)?)
}

/// A class called `Repro` with one method like `method`, whose `Code` attribute is empty. Its pool has a
/// placeholder at each index that is `in_use`.
pub(crate) fn anonymous_skeleton(
    method: Method<'_>,
    in_use: &[PoolIndex],
) -> Result<Vec<u8>, Error> {
    skeleton(method, Placeholders::new(method.class, in_use)?)
}

/// The copy, with an empty `Code` attribute.
fn skeleton<'a>(method: Method<'a>, mut constants: Placeholders<'a>) -> Result<Vec<u8>, Error> {
    let mut members = Vec::new();
    members.u16(ACC_PUBLIC);
    members.u16(constants.class(method.class.raw_name)?.0);
    members.u16(constants.class(b"java/lang/Object")?.0);
    let (interfaces, fields, methods) = (0, 0, 1);
    [interfaces, fields, methods].into_iter().for_each(|count| members.u16(count));
    members.u16(ACC_PUBLIC | if method.is_static() { ACC_STATIC } else { 0 });
    members.u16(constants.text(if method.is_constructor() { b"<init>" } else { b"method" })?.0);
    members.u16(constants.descriptor(method.entry.descriptor)?.0);
    members.table(&[[constants.text(b"Code")?.0]]);
    members.sized(&[]);
    constants.write_attributes(&mut members)?;

    let mut bytes = MAGIC.to_vec();
    bytes.u16(0);
    bytes.u16(method.class.major_version.min(MAX_MAJOR_VERSION));
    constants.write(&mut bytes);
    bytes.extend(members);
    Ok(bytes)
}

fn constants_in_use(body: &Body) -> Result<Vec<PoolIndex>, Error> {
    let operands = body.instructions.iter().filter(|found| op::names_constant(found.opcode));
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

/// The opcode without any number that it implies.
pub(crate) fn blank_opcode(opcode: Opcode) -> Opcode {
    match opcode.0 {
        op::ICONST_M1..=op::ICONST_5 => Opcode::ICONST_0,
        op::LCONST_0..=op::LCONST_1 => Opcode::LCONST_0,
        op::FCONST_0..=op::FCONST_2 => Opcode::FCONST_0,
        op::DCONST_0..=op::DCONST_1 => Opcode::DCONST_0,
        _ => opcode,
    }
}

/// Replaces any number in the instruction, and keeps its length.
fn blank(instruction: &mut Instruction) {
    instruction.opcode = blank_opcode(instruction.opcode);
    if instruction.opcode == Opcode::IINC {
        instruction.min_length = instruction.length(0, |_| false) as u8;
    }
    match &mut instruction.operand {
        Operand::Immediate(_) if instruction.opcode == Opcode::NEWARRAY => {}
        Operand::Immediate(number) | Operand::Increment(_, number) => *number = 0,
        Operand::Switch(switch) => {
            (0..).zip(&mut switch.cases).for_each(|(key, case)| case.0 = key)
        }
        _ => {}
    }
}

/// The attributes that make nodes in ASM, with their positions and nothing else. They stay bytes, as
/// the form would mend or merge tables that ASM takes as they are.
fn blank_attributes(
    method: Method<'_>,
    body: &Body,
    constants: &mut Placeholders<'_>,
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
