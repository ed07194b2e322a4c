//! From the bytes of a `Code` attribute to a [`Body`], checking what later stages rely on (§4.9.1).

use classfile_parser::code_attribute::{Instruction as Parsed, instruction_parser};

use super::body::{Body, CodeAttribute, Handler, InsnId, Instruction};
use super::class::Method;
use super::descriptor::{self, Kind};
use super::encodings::{ENCODINGS, Encoding};
use super::error::InvalidCode;
use super::opcode::{self as op, Action};
use super::pool::{BAD_REFERENCE, Pool, PoolIndex, tag};
use super::reader::Reader;
use super::search::for_each_index;

const CUT_OFF: InvalidCode = InvalidCode::new("the Code attribute is cut off");
const BAD_INSTRUCTION: InvalidCode = InvalidCode::new("unknown or cut-off instruction");
const BAD_JUMP: InvalidCode = InvalidCode::new("jump to no instruction");

/// Sums over the instructions, which spare later stages a pass of their own.
#[derive(Clone, Copy)]
struct Totals {
    slots_named: u32,
    first_written: u16,
    /// Of [`Encoding::uses`].
    uses: u32,
}

impl Default for Totals {
    fn default() -> Self {
        Self { slots_named: 0, first_written: u16::MAX, uses: 0 }
    }
}

impl Totals {
    #[inline]
    fn add(&mut self, encoding: &Encoding, operand: u16) {
        let slots = u32::from(operand & encoding.if_slot) + u32::from(encoding.slot_words);
        self.slots_named = self.slots_named.max(slots);
        self.first_written = self.first_written.min(operand | encoding.unless_written);
        self.uses += encoding.uses;
    }
}

impl Body {
    pub fn of(method: Method<'_>) -> Result<Self, InvalidCode> {
        Self::with_code(method, method.code_attribute())
    }

    /// Decodes other contents of a `Code` attribute in place of the method's own.
    pub fn with_code(method: Method<'_>, contents: &[u8]) -> Result<Self, InvalidCode> {
        let mut body = Self::default();
        body.decode_attribute(method, contents)?;
        Ok(body)
    }

    /// As [`Body::with_code`], reusing the buffers. After an error, only the code and the two
    /// maximums are meaningful.
    pub fn decode_attribute(
        &mut self,
        method: Method<'_>,
        contents: &[u8],
    ) -> Result<(), InvalidCode> {
        self.clear();
        self.has_unknown_format = method.class.has_unknown_format;
        let (pool, mut reader) = (method.pool(), Reader::new(contents));
        let header = (|| Some((reader.u16()?, reader.u16()?, reader.u32()?)))();
        let (max_stack, max_locals, length) = header.ok_or(CUT_OFF)?;
        let from_code = reader.rest;
        let code = reader.take(length as usize).ok_or(CUT_OFF)?;
        let exception_table = reader.table::<4>().ok_or(CUT_OFF)?;
        self.read_attributes(reader, pool).ok_or(CUT_OFF)?;
        (self.max_stack, self.max_locals) = (max_stack, max_locals);
        self.code.extend_from_slice(code);
        self.decode_instructions(from_code, pool)?;
        self.resolve_jumps()?;
        self.decode_parameters(method)?;
        for row in exception_table {
            let handler = self.handler(row, pool);
            self.handlers.push(handler.ok_or(InvalidCode::new("malformed exception table"))?);
        }
        Ok(())
    }

    fn read_attributes(&mut self, mut reader: Reader<'_>, pool: &Pool<'_>) -> Option<()> {
        self.attribute_bytes.extend_from_slice(reader.rest);
        for _ in 0..reader.u16()? {
            let (name, contents) = reader.attribute()?;
            let kind = pool.utf8(name).map_or(CodeAttribute::Unknown, CodeAttribute::named);
            let end = self.attribute_bytes.len() - reader.rest.len();
            self.attribute_kinds |= 1 << kind as u8;
            self.attributes.push((kind, name, end - contents.len()..end));
        }
        Some(())
    }

    fn clear(&mut self) {
        (self.max_stack, self.max_locals, self.slots_named) = (0, 0, 0);
        self.transfers.clear();
        self.first_slot_written = None;
        self.uses_subroutines = false;
        self.code.clear();
        self.instructions.clear();
        self.handlers.clear();
        self.attributes.clear();
        self.attribute_bytes.clear();
        self.attribute_kinds = 0;
        self.parameters.clear();
        self.parameter_slots = 0;
        self.switches.clear();
        self.switch_targets.clear();
        self.starts.clear();
    }

    fn decode_parameters(&mut self, method: Method<'_>) -> Result<(), InvalidCode> {
        let mut add = |kind: Kind| {
            self.parameters.push(kind);
            self.parameter_slots += usize::from(kind.words());
        };
        if !method.is_static() {
            add(Kind::Reference);
        }
        let result = descriptor::parse_method(method.entry.descriptor, |it| add(it.kind))?;
        self.returns_value = result.kind != Kind::Void;
        self.slots_named = self.slots_named.max(self.parameter_slots);
        Ok(())
    }

    /// `bytes` starts with the code, and goes on for two bytes or more. Jumps are left as distances,
    /// as a forward target has no index yet.
    fn decode_instructions(&mut self, bytes: &[u8], pool: &Pool<'_>) -> Result<(), InvalidCode> {
        let end = self.code.len();
        if !(1..=usize::from(u16::MAX)).contains(&end) {
            return Err(InvalidCode::new("code is empty or longer than 65,535 bytes"));
        }
        self.starts.resize(end, Self::INSIDE);
        let bytes = bytes.get(..end + 2).ok_or(CUT_OFF)?;
        self.instructions.reserve(end);
        let (mut position, mut totals) = (0, Totals::default());
        loop {
            position = self.decode_regular(bytes, pool, position, &mut totals);
            if position >= end {
                break;
            }
            let offset = position as u16;
            let rest = &bytes[position..end];
            let encoding = &ENCODINGS[usize::from(rest[0])];
            if (1..=rest.len()).contains(&encoding.length.into()) {
                // Its constant has no summary yet, or is unsuitable.
                let constant =
                    PoolIndex(encoding.operand([bytes[position + 1], bytes[position + 2]]));
                pool.summary(constant, encoding.role).ok_or(BAD_REFERENCE.at(offset))?;
                continue;
            }
            let id = self.end();
            let (encoding, length) =
                self.decode_irregular(offset, rest, pool).map_err(|invalid| invalid.at(offset))?;
            self.starts[position] = id.0;
            totals.add(encoding, self[id].operand);
            position += length;
        }
        if let Some(cut_off) = self.instructions.last().filter(|_| position > end) {
            return Err(BAD_INSTRUCTION.at(cut_off.offset));
        }
        let is_transfer = |instruction: &Instruction| !instruction.action.is_sequential();
        for_each_index(&self.instructions, is_transfer, |id| self.transfers.push(InsnId(id)));
        self.slots_named = totals.slots_named as usize;
        (self.writes, self.names_wide_local) = (totals.uses & 0xFFFF, totals.uses >> 16 > 0);
        self.first_slot_written = (self.writes > 0).then_some(totals.first_written.into());
        Ok(())
    }

    /// Goes on from `position` as far as the tables tell everything, and returns where it stopped.
    /// Nearly all time in decoding goes here, so it is kept small enough for the processor's registers.
    #[inline(never)]
    fn decode_regular(
        &mut self,
        bytes: &[u8],
        pool: &Pool<'_>,
        mut position: usize,
        sums: &mut Totals,
    ) -> usize {
        let (starts, summaries) = (&mut self.starts[..], pool.known_summaries());
        let mut instructions = std::mem::take(&mut self.instructions);
        let mut totals = *sums;
        while let Some(&[opcode, high, low]) = bytes.get(position..).and_then(<[u8]>::first_chunk)
            && let Some(start) = starts.get_mut(position)
            && instructions.len() < instructions.capacity()
        {
            let encoding = &ENCODINGS[usize::from(opcode)];
            let operand = encoding.operand([high, low]);
            let Some(summary) = summaries(PoolIndex(operand & encoding.if_constant)) else { break };
            if !summary.has(encoding.role) {
                break;
            }
            let effect = summary.added_to(encoding.summary, encoding.parts);
            *start = instructions.len() as u16;
            instructions.push(Instruction {
                offset: position as u16,
                operand,
                effect,
                ..encoding.instruction
            });
            totals.add(encoding, operand);
            position += usize::from(encoding.length);
        }
        (self.instructions, *sums) = (instructions, totals);
        position
    }

    /// Adds the instruction, and returns its encoding (for `wide`, that of what it widens) and its length.
    #[cold]
    fn decode_irregular(
        &mut self,
        offset: u16,
        bytes: &[u8],
        pool: &Pool<'_>,
    ) -> Result<(&'static Encoding, usize), InvalidCode> {
        use Parsed::*;
        let is_cut_off = ENCODINGS[usize::from(bytes[0])].length > 0;
        if is_cut_off || (bytes[0] == op::TABLESWITCH && !has_valid_range(bytes, offset)) {
            return Err(BAD_INSTRUCTION);
        }
        let (rest, parsed) =
            instruction_parser(bytes, usize::from(offset)).map_err(|_| BAD_INSTRUCTION)?;
        let encoding = &ENCODINGS[usize::from(bytes[usize::from(bytes[0] == op::WIDE)])];
        let mut instruction = Instruction { offset, ..encoding.instruction };
        instruction.operand = match parsed {
            GotoW(by) | JsrW(by) => jump(offset, by)?,
            Tableswitch { default, offsets, .. } => {
                self.add_switch(offset, default, offsets.into_iter())?
            }
            Lookupswitch { default, pairs } => {
                self.add_switch(offset, default, pairs.into_iter().map(|(_, by)| by))?
            }
            Multianewarray { index, dimensions } => {
                (instruction.effect.pop_values, instruction.effect.pop_words) =
                    (dimensions, dimensions);
                class(index, pool)?
            }
            Newarray(code) => {
                let letter = op::ARRAY_LETTERS.get(usize::from(code).wrapping_sub(4));
                (*letter.ok_or(InvalidCode::new("unknown array type"))?).into()
            }
            _ if bytes[0] == op::WIDE => u16::from_be_bytes([bytes[2], bytes[3]]),
            _ => return Err(BAD_INSTRUCTION),
        };
        self.instructions.push(instruction);
        Ok((encoding, bytes.len() - rest.len()))
    }

    fn add_switch(
        &mut self,
        offset: u16,
        default: i32,
        cases: impl Iterator<Item = i32>,
    ) -> Result<u16, InvalidCode> {
        let start = self.switch_targets.len();
        for by in std::iter::once(default).chain(cases) {
            self.switch_targets.push(InsnId(jump(offset, by)?));
        }
        self.switches.push(start..self.switch_targets.len());
        Ok((self.switches.len() - 1) as u16)
    }

    fn resolve_jumps(&mut self) -> Result<(), InvalidCode> {
        let resolve = |target: &mut u16| {
            *target = *self.starts.get(usize::from(*target)).filter(|&&id| id != Self::INSIDE)?;
            Some(())
        };
        for id in &self.transfers {
            let instruction = &mut self.instructions[id.index()];
            self.uses_subroutines |= matches!(instruction.action, Action::Jsr | Action::Ret);
            let resolved = match instruction.action {
                Action::Branch | Action::Goto | Action::Jsr => {
                    let Instruction { offset, operand, .. } = instruction;
                    // A wide jump's distance does not fit, so it has its offset already.
                    if self.code[usize::from(*offset)] == instruction.opcode {
                        // No instruction starts at the highest offset.
                        *operand = offset.checked_add_signed(*operand as i16).unwrap_or(u16::MAX);
                    }
                    resolve(operand)
                }
                Action::Switch => {
                    let targets = self.switches[usize::from(instruction.operand)].clone();
                    self.switch_targets[targets]
                        .iter_mut()
                        .try_for_each(|target| resolve(&mut target.0))
                }
                _ => continue,
            };
            resolved.ok_or(BAD_JUMP.at(instruction.offset))?;
        }
        Ok(())
    }

    fn handler(&self, row: [u16; 4], pool: &Pool<'_>) -> Option<Handler> {
        let [start, end, target, catch_type] = row;
        let at = |offset: u16| self.instruction_at(offset.into());
        let handler = Handler {
            start: at(start)?,
            end: at(end)?,
            target: at(target)?,
            catch_type: match catch_type {
                0 => None,
                index => Some(PoolIndex(class(index, pool).ok()?)),
            },
        };
        (handler.start <= handler.end && handler.target < self.end()).then_some(handler)
    }
}

/// The parser computes `high - low + 1` unchecked, so a `tableswitch` is vetted first.
fn has_valid_range(bytes: &[u8], offset: u16) -> bool {
    let field = |index: usize| {
        let start = 4 - usize::from(offset % 4) + 4 * index;
        Some(i64::from(i32::from_be_bytes(*bytes.get(start..)?.first_chunk()?)))
    };
    field(1).zip(field(2)).is_some_and(|(low, high)| (0..1 << 16).contains(&(high - low + 1)))
}

fn jump(offset: u16, by: i32) -> Result<u16, InvalidCode> {
    u16::try_from(i64::from(offset) + i64::from(by)).map_err(|_| BAD_JUMP)
}

fn class(index: u16, pool: &Pool<'_>) -> Result<u16, InvalidCode> {
    if pool.tag(PoolIndex(index)) == tag::CLASS { Ok(index) } else { Err(BAD_REFERENCE) }
}
