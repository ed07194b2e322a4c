//! The decoded code of one method.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::instruction::Instruction;
use super::operand;
use crate::classfile::constant::Constants;
use crate::classfile::pool::BAD_REFERENCE;
use crate::classfile::{Body, Error, InsnId, Method, debug};

/// A method's instructions and exception table. Displays as a listing.
pub struct Code<'a> {
    pub(crate) method: Method<'a>,
    pub(crate) body: Body,
    /// By instruction.
    lines: Vec<Option<u16>>,
}

/// An entry of the exception table.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Handler<'a> {
    /// The offsets of the instructions that it covers.
    pub offsets: Range<u32>,
    /// The offset of the handler's code.
    pub target: u32,
    /// The internal name of the class that it catches. `None` catches everything.
    pub catch_type: Option<Cow<'a, str>>,
}

impl<'a> Code<'a> {
    /// Decodes a method.
    ///
    /// # Errors
    /// If an instruction or a table is malformed, a jump leads to no instruction, or an operand
    /// refers to an unsuitable constant. Types are not checked.
    pub fn of(method: Method<'a>) -> Result<Self, Error> {
        let body = Body::of(method)?;
        let code = Self { method, lines: debug::line_of_each(&body)?, body };
        let constants = Constants::unread(method.pool());
        if let Some(broken) = code
            .instructions()
            .find(|found| operand::resolve(&code.body, found.id, constants).is_none())
        {
            return Err(BAD_REFERENCE.at(broken.decoded().offset).into());
        }
        let mut caught = code.body.handlers.iter().filter_map(|handler| handler.catch_type);
        if caught.any(|class| constants.class(class).is_none()) {
            return Err(BAD_REFERENCE.into());
        }
        Ok(code)
    }

    /// The method whose code this is.
    pub fn method(&self) -> Method<'a> {
        self.method
    }

    /// The most words on the stack, as the class declares it.
    pub fn max_stack(&self) -> usize {
        self.body.max_stack.into()
    }

    /// The number of local slots: what the class declares, or more if the code uses more.
    pub fn max_locals(&self) -> usize {
        self.body.slots_named.max(self.body.max_locals.into())
    }

    /// How many of the first slots `this` and the parameters take. A `long` or a `double` takes two.
    pub fn parameter_slots(&self) -> usize {
        self.body.parameter_slots()
    }

    /// All instructions, in the order of the code.
    pub fn instructions(
        &self,
    ) -> impl DoubleEndedIterator<Item = Instruction<'_>> + ExactSizeIterator {
        self.instructions_in(0..u32::MAX)
    }

    pub(crate) fn instructions_in<'c>(
        &'c self,
        offsets: Range<u32>,
    ) -> impl DoubleEndedIterator<Item = Instruction<'c>> + ExactSizeIterator + use<'c> {
        let index = |offset| {
            self.body.instructions.partition_point(|found| u32::from(found.offset) < offset)
        };
        let code: &'c Code<'c> = self;
        (index(offsets.start)..index(offsets.end)).map(move |index| code.get(InsnId::new(index)))
    }

    /// The instruction that starts at `offset`.
    pub fn instruction_at(&self, offset: u32) -> Option<Instruction<'_>> {
        let id = self.body.instruction_at(offset as usize)?;
        (id < self.body.end()).then(|| self.get(id))
    }

    /// The exception table, in the order in which the JVM searches it.
    pub fn handlers(&self) -> impl ExactSizeIterator<Item = Handler<'a>> {
        (0..self.body.handlers.len()).map(|entry| self.handler(entry))
    }

    pub(crate) fn handler(&self, entry: usize) -> Handler<'a> {
        let handler = self.body.handlers[entry];
        let offset = |id| u32::from(self.body.offset_of(id));
        Handler {
            offsets: offset(handler.start)..offset(handler.end),
            target: offset(handler.target),
            catch_type: handler
                .catch_type
                .and_then(|class| Constants::of(self.method.pool()).class(class)),
        }
    }

    pub(crate) fn get(&self, id: InsnId) -> Instruction<'_> {
        Instruction { body: &self.body, pool: self.method.pool(), line: self.lines[id.index()], id }
    }
}

impl fmt::Debug for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Code").field(&self.method).finish()
    }
}

impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instructions().try_for_each(|found| writeln!(f, "{:5}: {found}", found.offset()))?;
        self.handlers().try_for_each(|handler| writeln!(f, "{handler}"))
    }
}

impl fmt::Display for Handler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.catch_type.as_deref().unwrap_or("any");
        write!(f, "catch {class} in {:?} at {}", self.offsets, self.target)
    }
}
