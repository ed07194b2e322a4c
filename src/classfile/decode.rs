//! From the bytes of a `Code` attribute to a [`Body`], checking what later stages rely on (§4.9.1).

use classfile_parser::attribute_info::{ExceptionEntry, code_attribute_parser};
use classfile_parser::code_attribute::{Instruction as Parsed, instruction_parser};

use super::body::Attribute;
use super::opcode::{self as op, Action, Effect, OPCODES};
use super::pool::{BAD_REFERENCE, tag};
use super::{Body, CodeAttribute, Handler, InsnId, Instruction, InvalidCode, Kind};
use super::{Method, Pool, PoolIndex, descriptor};

const BAD_INSTRUCTION: InvalidCode = InvalidCode::new("unknown or cut-off instruction");
const BAD_JUMP: InvalidCode = InvalidCode::new("jump to no instruction");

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
        let (_, attribute) = code_attribute_parser(contents)
            .map_err(|_| InvalidCode::new("the Code attribute is cut off"))?;
        let pool = method.pool();
        self.max_stack = attribute.max_stack;
        self.max_locals = attribute.max_locals;
        let code = attribute.code;
        let decoded = self.decode_instructions(&code, pool);
        self.code = code;
        decoded?;
        self.resolve_jumps()?;
        self.decode_parameters(method)?;
        for entry in &attribute.exception_table {
            let handler = self.handler(entry, pool);
            self.handlers
                .push(handler.ok_or(InvalidCode::new("malformed exception table"))?);
        }
        self.attributes
            .extend(attribute.attributes.into_iter().map(|attribute| {
                let name = PoolIndex(attribute.attribute_name_index);
                let kind = pool
                    .utf8(name)
                    .map_or(CodeAttribute::Unknown, CodeAttribute::named);
                Attribute {
                    kind,
                    name,
                    contents: attribute.info,
                }
            }));
        Ok(())
    }

    fn clear(&mut self) {
        (
            self.max_stack,
            self.max_locals,
            self.slots_named,
            self.transfers,
        ) = (0, 0, 0, 0);
        self.first_slot_written = None;
        self.uses_subroutines = false;
        self.code.clear();
        self.instructions.clear();
        self.handlers.clear();
        self.attributes.clear();
        self.parameters.clear();
        self.switches.clear();
        self.switch_targets.clear();
        self.starts.clear();
    }

    fn decode_parameters(&mut self, method: Method<'_>) -> Result<(), InvalidCode> {
        if !method.is_static() {
            self.parameters.push(Kind::Reference);
        }
        let result = descriptor::parse_method(method.entry.descriptor, |parameter| {
            self.parameters.push(parameter.kind);
        })?;
        self.returns_value = result.kind != Kind::Void;
        if self.parameter_slots() > 255 {
            return Err(InvalidCode::new("more than 255 words of parameters"));
        }
        self.slots_named = self.slots_named.max(self.parameter_slots());
        Ok(())
    }

    /// How many slots `this` and the parameters take.
    pub fn parameter_slots(&self) -> usize {
        self.parameters
            .iter()
            .map(|kind| usize::from(kind.words()))
            .sum()
    }

    /// Jump targets are left as offsets, as a forward target has no index yet.
    fn decode_instructions(&mut self, code: &[u8], pool: &Pool<'_>) -> Result<(), InvalidCode> {
        if !(1..=usize::from(u16::MAX)).contains(&code.len()) {
            return Err(InvalidCode::new(
                "code is empty or longer than 65,535 bytes",
            ));
        }
        self.starts.resize(code.len(), Self::INSIDE);
        let mut rest = code;
        while !rest.is_empty() {
            let offset = (code.len() - rest.len()) as u16;
            self.starts[usize::from(offset)] = self.instructions.len() as u16;
            let instruction = self
                .decode_one(&mut rest, offset, pool)
                .map_err(|invalid| invalid.at(offset))?;
            self.note(&instruction);
            self.instructions.push(instruction);
        }
        Ok(())
    }

    #[inline]
    fn decode_one(
        &mut self,
        rest: &mut &[u8],
        offset: u16,
        pool: &Pool<'_>,
    ) -> Result<Instruction, InvalidCode> {
        let bytes = *rest;
        if bytes[0] == op::TABLESWITCH && !has_valid_range(bytes, offset) {
            return Err(BAD_INSTRUCTION);
        }
        let (after, parsed) =
            instruction_parser(bytes, usize::from(offset)).map_err(|_| BAD_INSTRUCTION)?;
        *rest = after;
        let (opcode, implied_slot) = general_form(bytes);
        let info = OPCODES.get(usize::from(opcode)).ok_or(BAD_INSTRUCTION)?;
        let mut instruction = Instruction {
            offset,
            opcode,
            action: info.action,
            effect: info.effect,
            operand: implied_slot,
        };
        self.read_operand(&parsed, &mut instruction, pool)?;
        Ok(instruction)
    }

    #[inline]
    fn read_operand(
        &mut self,
        parsed: &Parsed,
        into: &mut Instruction,
        pool: &Pool<'_>,
    ) -> Result<(), InvalidCode> {
        use Parsed::*;
        let offset = into.offset;
        into.operand = match *parsed {
            Iload(slot)
            | Lload(slot)
            | Fload(slot)
            | Dload(slot)
            | Aload(slot)
            | Istore(slot)
            | Lstore(slot)
            | Fstore(slot)
            | Dstore(slot)
            | Astore(slot)
            | Ret(slot)
            | Iinc { index: slot, .. } => slot.into(),
            IloadWide(slot)
            | LloadWide(slot)
            | FloadWide(slot)
            | DloadWide(slot)
            | AloadWide(slot)
            | IstoreWide(slot)
            | LstoreWide(slot)
            | FstoreWide(slot)
            | DstoreWide(slot)
            | AstoreWide(slot)
            | RetWide(slot)
            | IincWide { index: slot, .. } => slot,
            Ifeq(by) | Ifne(by) | Iflt(by) | Ifge(by) | Ifgt(by) | Ifle(by) | IfIcmpeq(by)
            | IfIcmpne(by) | IfIcmplt(by) | IfIcmpge(by) | IfIcmpgt(by) | IfIcmple(by)
            | IfAcmpeq(by) | IfAcmpne(by) | Ifnull(by) | Ifnonnull(by) | Goto(by) | Jsr(by) => {
                jump(offset, by.into())?
            }
            GotoW(by) | JsrW(by) => jump(offset, by)?,
            Tableswitch {
                default,
                ref offsets,
                ..
            } => self.add_switch(offset, default, offsets.iter().copied())?,
            Lookupswitch { default, ref pairs } => {
                self.add_switch(offset, default, pairs.iter().map(|&(_, by)| by))?
            }
            Ldc(index) => constant(index.into(), &mut into.effect, pool)?,
            LdcW(index) | Ldc2W(index) => constant(index, &mut into.effect, pool)?,
            Getstatic(index)
            | Putstatic(index)
            | Getfield(index)
            | Putfield(index)
            | Invokevirtual(index)
            | Invokespecial(index)
            | Invokestatic(index)
            | Invokeinterface { index, .. }
            | Invokedynamic(index) => {
                into.effect = member_effect(into, PoolIndex(index), pool).ok_or(BAD_REFERENCE)?;
                index
            }
            New(index) | Anewarray(index) | Checkcast(index) | Instanceof(index) => {
                class(index, pool)?
            }
            Multianewarray { index, dimensions } => {
                (into.effect.pop_values, into.effect.pop_words) = (dimensions, dimensions);
                class(index, pool)?
            }
            Newarray(code) => {
                let letter = b"ZCFDBSIJ".get(usize::from(code).wrapping_sub(4));
                (*letter.ok_or(InvalidCode::new("unknown array type"))?).into()
            }
            _ => into.operand,
        };
        Ok(())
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

    /// Keeps the totals that spare later stages a pass of their own.
    #[inline]
    fn note(&mut self, instruction: &Instruction) {
        if let Some(slots) = instruction.slots() {
            self.slots_named = self.slots_named.max(slots.end);
        }
        match instruction.action {
            Action::Compute | Action::Load | Action::Shuffle => {}
            Action::Store | Action::Increment => {
                let slot = instruction.slot();
                self.first_slot_written = Some(
                    self.first_slot_written
                        .map_or(slot, |first| first.min(slot)),
                );
            }
            action => {
                self.transfers += 1;
                self.uses_subroutines |= matches!(action, Action::Jsr | Action::Ret);
            }
        }
    }

    fn resolve_jumps(&mut self) -> Result<(), InvalidCode> {
        if self.is_straight() {
            return Ok(());
        }
        let resolve = |target: &mut u16| {
            *target = *self
                .starts
                .get(usize::from(*target))
                .filter(|&&id| id != Self::INSIDE)?;
            Some(())
        };
        for instruction in &mut self.instructions {
            let resolved = match instruction.action {
                Action::Branch | Action::Goto | Action::Jsr => resolve(&mut instruction.operand),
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

    fn handler(&self, entry: &ExceptionEntry, pool: &Pool<'_>) -> Option<Handler> {
        let at = |offset: u16| self.instruction_at(offset.into());
        let handler = Handler {
            start: at(entry.start_pc)?,
            end: at(entry.end_pc)?,
            target: at(entry.handler_pc)?,
            catch_type: match entry.catch_type {
                0 => None,
                index => Some(PoolIndex(class(index, pool).ok()?)),
            },
        };
        (handler.start <= handler.end && handler.target < self.end()).then_some(handler)
    }
}

/// The general opcode of the well-formed instruction in `bytes`, and the slot that it implies.
#[inline]
fn general_form(bytes: &[u8]) -> (u8, u16) {
    let short = |general: u8, position: u8| (general + position / 4, u16::from(position % 4));
    match bytes[0] {
        opcode @ op::ILOAD_0..=op::ALOAD_3 => short(op::ILOAD, opcode - op::ILOAD_0),
        opcode @ op::ISTORE_0..=op::ASTORE_3 => short(op::ISTORE, opcode - op::ISTORE_0),
        op::LDC_W | op::LDC2_W => (op::LDC, 0),
        op::GOTO_W => (op::GOTO, 0),
        op::JSR_W => (op::JSR, 0),
        op::WIDE => (bytes[1], 0),
        opcode => (opcode, 0),
    }
}

/// The parser computes `high - low + 1` unchecked, so a `tableswitch` is vetted first.
fn has_valid_range(bytes: &[u8], offset: u16) -> bool {
    let field = |index: usize| {
        let start = 4 - usize::from(offset % 4) + 4 * index;
        Some(i64::from(i32::from_be_bytes(
            *bytes.get(start..)?.first_chunk()?,
        )))
    };
    field(1)
        .zip(field(2))
        .is_some_and(|(low, high)| (0..1 << 16).contains(&(high - low + 1)))
}

fn jump(offset: u16, by: i32) -> Result<u16, InvalidCode> {
    u16::try_from(i64::from(offset) + i64::from(by)).map_err(|_| BAD_JUMP)
}

fn class(index: u16, pool: &Pool<'_>) -> Result<u16, InvalidCode> {
    if pool.tag(PoolIndex(index)) == tag::CLASS {
        Ok(index)
    } else {
        Err(BAD_REFERENCE)
    }
}

fn constant(index: u16, effect: &mut Effect, pool: &Pool<'_>) -> Result<u16, InvalidCode> {
    effect.push = match pool.tag(PoolIndex(index)) {
        tag::INTEGER => Kind::Int,
        tag::FLOAT => Kind::Float,
        tag::LONG => Kind::Long,
        tag::DOUBLE => Kind::Double,
        tag::STRING | tag::CLASS | tag::METHOD_TYPE | tag::METHOD_HANDLE => Kind::Reference,
        tag::DYNAMIC => pool.effect(PoolIndex(index)).ok_or(BAD_REFERENCE)?.push,
        _ => return Err(BAD_REFERENCE),
    };
    Ok(index)
}

/// Adds what the member's descriptor says to the receiver, which the opcode's own effect has.
#[inline]
fn member_effect(instruction: &Instruction, member: PoolIndex, pool: &Pool<'_>) -> Option<Effect> {
    let suits = match instruction.opcode {
        op::GETSTATIC..=op::PUTFIELD => pool.tag(member) == tag::FIELD,
        op::INVOKEDYNAMIC => pool.tag(member) == tag::INVOKE_DYNAMIC,
        _ => matches!(pool.tag(member), tag::METHOD | tag::INTERFACE_METHOD),
    };
    let mut effect = suits.then(|| pool.effect(member))??;
    if matches!(instruction.opcode, op::PUTSTATIC | op::PUTFIELD) {
        effect = Effect {
            pop_values: 1,
            pop_words: effect.push.words(),
            push: Kind::Void,
        };
    }
    effect.pop_words = effect.pop_words.checked_add(instruction.effect.pop_words)?;
    effect.pop_values += instruction.effect.pop_values;
    Some(effect)
}
