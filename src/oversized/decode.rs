//! From ASM's buffers to the editable form. [`Body`](crate::classfile::Body) cannot serve, as its offsets have 16 bits.

use rustc_hash::FxHashMap;

use super::error::Error;
use super::format::{Cursor, Vector};
use super::{OversizedMethod, stack_map};
use crate::bytecode::Opcode;
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{InvalidCode, PoolIndex, opcode as op};
use crate::code::{Code, Constants, Element, Handler, Instruction, Label, Operand, Resolved};
use crate::code::{Scope, Switch, Variable};
use crate::edit;
use crate::frames::raise_maximums;

/// ASM's own opcodes for the jumps that it has yet to widen: those from `ifeq` to `jsr`, `ifnull` and
/// `ifnonnull` with an unsigned distance, and the `goto_w` that stands for a far jump backwards.
const FAR_IFEQ: u8 = 202;
const FAR_JSR: u8 = 217;
const FAR_IFNULL: u8 = 218;
const FAR_IFNONNULL: u8 = 219;
const FAR_GOTO_W: u8 = 220;

const UNKNOWN_OPCODE: InvalidCode = InvalidCode::new("unknown instruction");

pub(super) struct Decoded {
    pub code: Code,
    /// The offset at which ASM had each instruction, and lastly the length of the code.
    pub offsets: Vec<u32>,
}

/// Hands out one label for each offset that is jumped to, and another for each `new` that a frame names.
pub(super) struct Labels<'c> {
    code: &'c mut Code,
    by_offset: FxHashMap<(u32, bool), Label>,
}

impl Labels<'_> {
    fn get(&mut self, offset: u32, names_new: bool) -> Label {
        *self.by_offset.entry((offset, names_new)).or_insert_with(|| self.code.new_label())
    }

    fn at(&mut self, offset: u32) -> Label {
        self.get(offset, false)
    }

    pub fn of_new(&mut self, offset: u32) -> Label {
        self.get(offset, true)
    }
}

pub(super) fn decode(
    method: OversizedMethod<'_>,
    constants: &mut Constants<'_>,
) -> Result<Decoded, Error> {
    let (stub, record) = (method.stub, method.record);
    let [name, descriptor] = record.texts.map(|text| constants.symbol(text));
    let mut code = Code::new(stub.entry.access, name, descriptor, constants)?;
    let parameters = code.parameters.clone();
    let mut labels = Labels { code: &mut code, by_offset: FxHashMap::default() };
    let (instructions, offsets) = instructions(&record.code, &mut labels, constants)?;
    // Before Java 6 a JVM ignores the frames, and ASM keeps them in another form.
    let frames = match stub.class.major_version >= STACK_MAP_VERSION {
        true => stack_map::expand(&record.frames, &parameters, &mut labels, constants)?,
        false => Vec::new(),
    };
    let lines = lines(&record.lines, record.has_wrapped_tables, &offsets)?;
    let [variables, variable_types] = [&record.variables, &record.variable_types]
        .map(|table| variables(table, record.has_wrapped_tables, &offsets, &mut labels, constants));
    // A handler that covers nothing does nothing, and ASM leaves such rows in a class that it does not finish.
    let handlers = record.handlers.iter().filter(|([start, end, _], _)| start != end);
    let handlers = handlers.map(|&(offsets, class)| {
        let [start, end, target] = offsets.map(|offset| labels.at(offset));
        Handler { start, end, target, catch_type: (class.0 != 0).then(|| constants.symbol(class)) }
    });
    let (handlers, mut labels) = (handlers.collect(), labels.by_offset);
    (code.handlers, code.variables, code.variable_types) = (handlers, variables?, variable_types?);

    let (mut lines, mut frames) = (lines.into_iter().peekable(), frames.into_iter().peekable());
    let mut instructions = instructions.into_iter();
    for &offset in &offsets {
        code.elements.extend(labels.remove(&(offset, false)).map(Element::Label));
        let Some(instruction) = instructions.next() else { break };
        while let Some((_, line)) = lines.next_if(|&(start, _)| start <= offset) {
            code.push(Element::Line(line));
        }
        code.elements.extend(frames.next_if(|it| it.0 == offset).map(|it| it.1.into()));
        code.elements.extend(labels.remove(&(offset, true)).map(Element::Label));
        code.push(instruction);
    }
    if !labels.is_empty() || frames.next().is_some() {
        return Err(InvalidCode::new("a jump, a handler or a frame is at no instruction").into());
    }
    // From 9.11 on, ASM does not keep the maximums of a method that it is going to refuse.
    let resolved = Resolved::of(&code, constants)?;
    let raised = raise_maximums(&mut code, &resolved, constants);
    raised.map_err(|fault| edit::Error::from(fault.in_code(&code, constants)))?;
    Ok(Decoded { code, offsets })
}

fn instructions(
    bytes: &Vector<'_>,
    labels: &mut Labels<'_>,
    constants: &Constants<'_>,
) -> Result<(Vec<Instruction>, Vec<u32>), Error> {
    let (mut cursor, mut instructions, mut offsets) = (bytes.cursor(), Vec::new(), Vec::new());
    while !cursor.is_at_end() {
        let offset = cursor.position as u32;
        offsets.push(offset);
        instructions
            .push(Decoder { cursor: &mut cursor, offset, labels, constants }.instruction()?);
    }
    offsets.push(cursor.position as u32);
    Ok((instructions, offsets))
}

/// Reads the instruction at `offset` into its general form.
struct Decoder<'d, 'v, 'c, 'a> {
    cursor: &'d mut Cursor<'v>,
    offset: u32,
    labels: &'d mut Labels<'c>,
    constants: &'d Constants<'a>,
}

impl Decoder<'_, '_, '_, '_> {
    fn instruction(&mut self) -> Result<Instruction, Error> {
        let raw = self.cursor.u8()?;
        let implied = |first: u8, general: u8| {
            (general + (raw - first) / 4, Operand::Local(((raw - first) % 4).into()))
        };
        let (opcode, operand) = match raw {
            op::ILOAD_0..=op::ALOAD_3 => implied(op::ILOAD_0, op::ILOAD),
            op::ISTORE_0..=op::ASTORE_3 => implied(op::ISTORE_0, op::ISTORE),
            op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::RET => {
                (raw, Operand::Local(self.cursor.u8()?.into()))
            }
            op::IINC => {
                let (slot, by) = (self.cursor.u8()?, self.cursor.u8()?.cast_signed());
                (raw, Operand::Increment(slot.into(), by.into()))
            }
            op::WIDE => match (self.cursor.u8()?, self.cursor.u16()?) {
                (op::IINC, slot) => {
                    (op::IINC, Operand::Increment(slot, self.cursor.u16()?.cast_signed()))
                }
                (widened @ ..=op::RET, slot) => (widened, Operand::Local(slot)),
                _ => return Err(UNKNOWN_OPCODE.into()),
            },
            op::BIPUSH | op::NEWARRAY => {
                (raw, Operand::Immediate(self.cursor.u8()?.cast_signed().into()))
            }
            op::SIPUSH => (raw, Operand::Immediate(self.cursor.u16()?.cast_signed())),
            op::LDC => (raw, self.constants.symbol(PoolIndex(self.cursor.u8()?.into())).into()),
            op::LDC_W | op::LDC2_W => (op::LDC, self.constant(0)?),
            op::INVOKEINTERFACE | op::INVOKEDYNAMIC => (raw, self.constant(2)?),
            op::MULTIANEWARRAY => {
                let class = self.constants.symbol(PoolIndex(self.cursor.u16()?));
                (raw, Operand::Dimensions(class, self.cursor.u8()?))
            }
            _ if op::names_constant(raw) => (raw, self.constant(0)?),
            op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL => self.jump(raw)?,
            FAR_IFEQ..=FAR_JSR => (raw - FAR_IFEQ + op::IFEQ, self.far_target()?),
            FAR_IFNULL | FAR_IFNONNULL => (raw - FAR_IFNULL + op::IFNULL, self.far_target()?),
            op::GOTO_W => (op::GOTO, self.wide_target()?.into()),
            op::JSR_W => (op::JSR, self.wide_target()?.into()),
            op::TABLESWITCH | op::LOOKUPSWITCH => (raw, self.switch(raw)?),
            FAR_GOTO_W.. => return Err(UNKNOWN_OPCODE.into()),
            _ => (raw, Operand::None),
        };
        Ok(Instruction::new(Opcode(opcode), operand))
    }

    fn constant(&mut self, bytes_after: usize) -> Result<Operand, Error> {
        let constant = self.constants.symbol(PoolIndex(self.cursor.u16()?));
        self.cursor.take(bytes_after).map(|_| constant.into())
    }

    /// ASM writes a far jump backwards as the opposite condition over a `goto_w`, and only gives the next
    /// instruction its frame in the second pass. So the pair becomes one jump again.
    fn jump(&mut self, opcode: u8) -> Result<(u8, Operand), Error> {
        let whole = self.cursor.overflow();
        let distance = whole.unwrap_or(i32::from(self.cursor.u16()?.cast_signed()).cast_unsigned());
        let next = self.cursor.position;
        if self.cursor.u8() == Ok(FAR_GOTO_W) {
            self.offset = next as u32;
            return Ok((op::negated(opcode), self.wide_target()?.into()));
        }
        self.cursor.position = next;
        Ok((opcode, self.label(distance).into()))
    }

    fn far_target(&mut self) -> Result<Operand, Error> {
        let distance = self.cursor.offset()?;
        Ok(self.label(distance).into())
    }

    fn wide_target(&mut self) -> Result<Label, Error> {
        let whole = self.cursor.overflow();
        let distance = whole.unwrap_or(self.cursor.u32()?);
        Ok(self.label(distance))
    }

    fn label(&mut self, distance: u32) -> Label {
        self.labels.at(self.offset.wrapping_add(distance))
    }

    fn switch(&mut self, opcode: u8) -> Result<Operand, Error> {
        self.cursor.take(3 - self.offset as usize % 4)?;
        let (default, mut cases) = (self.wide_target()?, Vec::new());
        let first = self.cursor.u32()?.cast_signed();
        if opcode == op::TABLESWITCH {
            for key in first..=self.cursor.u32()?.cast_signed() {
                cases.push((key, self.wide_target()?));
            }
        } else {
            for _ in 0..first {
                cases.push((self.cursor.u32()?.cast_signed(), self.wide_target()?));
            }
        }
        Ok(Operand::Switch(Box::new(Switch { default, cases })))
    }
}

/// Each line with its offset, in order. Tools give lines in the order of the code, so an offset that has
/// wrapped is the next one with those 16 bits at which an instruction starts.
fn lines(table: &Vector<'_>, is_wrapped: bool, offsets: &[u32]) -> Result<Vec<(u32, u16)>, Error> {
    let (mut cursor, mut lines) = (table.cursor(), Vec::<(u32, u16)>::new());
    while !cursor.is_at_end() {
        let (mut start, line) = (cursor.offset()?, cursor.u16()?);
        if is_wrapped {
            let (previous, end) = (lines.last().map_or(0, |it| it.0), offsets[offsets.len() - 1]);
            let mut candidates = (start..=end).step_by(1 << 16);
            let fits = |it: &u32| *it >= previous && offsets.binary_search(it).is_ok();
            let Some(found) = candidates.find(fits) else { continue };
            start = found;
        }
        lines.push((start, line));
    }
    lines.sort_by_key(|&(start, _)| start);
    Ok(lines)
}

/// If the offsets have wrapped, only the variables that span the whole method are known, such as its parameters.
fn variables(
    table: &Vector<'_>,
    is_wrapped: bool,
    offsets: &[u32],
    labels: &mut Labels<'_>,
    constants: &Constants<'_>,
) -> Result<Vec<Variable>, Error> {
    let (mut cursor, mut variables, whole) =
        (table.cursor(), Vec::new(), offsets[offsets.len() - 1]);
    while !cursor.is_at_end() {
        let (start, length) = (cursor.offset()?, cursor.offset()?);
        let [name, descriptor] =
            [cursor.u16()?, cursor.u16()?].map(|text| constants.symbol(PoolIndex(text)));
        let (slot, end) =
            (cursor.u16()?, if is_wrapped { whole } else { start.wrapping_add(length) });
        let is_known = !is_wrapped || start == 0 && length == whole & 0xFFFF;
        if is_known
            && start < whole
            && [start, end].iter().all(|it| offsets.binary_search(it).is_ok())
        {
            let scope = Scope { start: labels.at(start), end: labels.at(end), slot };
            variables.push(Variable { scope, name, descriptor });
        }
    }
    Ok(variables)
}
