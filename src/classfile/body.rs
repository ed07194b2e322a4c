//! A method's decoded code (§4.7.3), with every offset turned into the index of an instruction.

use std::ops::{Index, Range};

use super::descriptor::Kind;
use super::opcode::{self, Action, Effect};
use super::pool::PoolIndex;

/// The index of an instruction. One past the last stands for the end of the code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct InsnId(pub u16);

impl InsnId {
    /// Code is at most 65,535 bytes long, so every index fits.
    pub fn new(index: usize) -> Self {
        Self(index as u16)
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn next(self) -> Self {
        Self::new(self.index() + 1)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Instruction {
    pub offset: u16,
    /// The general form: `iload` for `iload_0` and `wide iload`, `ldc` for `ldc_w` and `ldc2_w`,
    /// `goto` and `jsr` for their wide forms.
    pub opcode: u8,
    pub action: Action,
    pub effect: Effect,
    /// Read it through the method that fits the opcode.
    pub(super) operand: u16,
}

impl Instruction {
    /// The local of a load, store, `iinc` or `ret`.
    pub fn slot(&self) -> usize {
        usize::from(self.operand)
    }

    /// The target of a branch, `goto` or `jsr`.
    pub fn target(&self) -> InsnId {
        InsnId(self.operand)
    }

    pub fn set_slot(&mut self, slot: u16) {
        self.operand = slot;
    }

    pub fn set_target(&mut self, target: InsnId) {
        self.operand = target.0;
    }

    pub fn constant(&self) -> PoolIndex {
        PoolIndex(self.operand)
    }

    /// The descriptor letter of the elements that `newarray` makes.
    pub fn array_letter(&self) -> u8 {
        self.operand as u8
    }

    /// The kind of value that a load, store or `iinc` moves.
    pub fn local_kind(&self) -> Kind {
        opcode::local_kind(self.opcode)
    }

    /// How many words it pops, and how many it pushes.
    pub fn stack_words(&self) -> (usize, usize) {
        opcode::stack_words(self.opcode, self.effect)
    }

    /// The slots that the instruction names, if it names any.
    pub fn slots(&self) -> Option<Range<usize>> {
        matches!(self.action, Action::Load | Action::Store | Action::Increment | Action::Ret)
            .then(|| self.slot()..self.slot() + usize::from(self.local_kind().words()))
    }
}

/// An entry of the exception table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handler {
    pub start: InsnId,
    pub end: InsnId,
    pub target: InsnId,
    /// `None` catches everything.
    pub catch_type: Option<PoolIndex>,
}

/// What an attribute of the code is, by its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CodeAttribute {
    LineNumbers,
    Variables,
    VariableTypes,
    StackMapTable,
    /// `StackMap`, the uncompressed forerunner from Java ME.
    StackMap,
    TypeAnnotations,
    Unknown,
}

impl CodeAttribute {
    pub(super) fn named(name: &[u8]) -> Self {
        // A `match` would compare byte by byte.
        let names = [
            (&b"LineNumberTable"[..], Self::LineNumbers),
            (b"LocalVariableTable", Self::Variables),
            (b"LocalVariableTypeTable", Self::VariableTypes),
            (b"StackMapTable", Self::StackMapTable),
            (b"StackMap", Self::StackMap),
            (b"RuntimeVisibleTypeAnnotations", Self::TypeAnnotations),
            (b"RuntimeInvisibleTypeAnnotations", Self::TypeAnnotations),
        ];
        names.into_iter().find(|&(known, _)| known == name).map_or(Self::Unknown, |(_, kind)| kind)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub kind: CodeAttribute,
    pub name: PoolIndex,
    pub contents: &'a [u8],
}

/// Filled by [`Body::decode_attribute`], which reuses the buffers from one method to the next.
#[derive(Debug, Default)]
pub(crate) struct Body {
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: Vec<u8>,
    pub instructions: Vec<Instruction>,
    pub handlers: Vec<Handler>,
    /// The kinds of `this` and the parameters.
    pub parameters: Vec<Kind>,
    pub(super) parameter_slots: usize,
    pub returns_value: bool,
    /// Every slot that the parameters take or an instruction names lies below this.
    pub slots_named: usize,
    /// Whether an instruction loads or stores a long or a double.
    pub names_wide_local: bool,
    /// The lowest slot that is stored to or incremented.
    pub first_slot_written: Option<usize>,
    /// How many instructions store to a local or increment it.
    pub writes: u32,
    /// Instructions that jump, switch, return or throw.
    pub transfers: Vec<InsnId>,
    pub uses_subroutines: bool,
    /// As [`Class::has_unknown_format`](super::Class).
    pub(super) has_unknown_format: bool,
    /// For each attribute, its part of `attribute_bytes`.
    pub(super) attributes: Vec<(CodeAttribute, PoolIndex, Range<usize>)>,
    pub(super) attribute_bytes: Vec<u8>,
    /// A bit for each kind among the attributes.
    pub(super) attribute_kinds: u8,
    /// For each switch, its part of `switch_targets`.
    pub(super) switches: Vec<Range<usize>>,
    pub(super) switch_targets: Vec<InsnId>,
    /// For each byte of code, the instruction that starts there, or [`Body::INSIDE`].
    pub(super) starts: Vec<u16>,
}

impl Body {
    pub(super) const INSIDE: u16 = u16::MAX;

    pub fn end(&self) -> InsnId {
        InsnId::new(self.instructions.len())
    }

    /// How many slots `this` and the parameters take.
    pub fn parameter_slots(&self) -> usize {
        self.parameter_slots
    }

    /// The slot of `this` and of each parameter, and whether it is a long or a double.
    pub fn parameter_places(&self) -> impl Iterator<Item = (usize, bool)> {
        self.parameters.iter().scan(0, |next, kind| {
            let slot = *next;
            *next += usize::from(kind.words());
            Some((slot, kind.words() == 2))
        })
    }

    /// The instruction that starts at `offset`; for the length of the code, [`Body::end`].
    pub fn instruction_at(&self, offset: usize) -> Option<InsnId> {
        match self.starts.get(offset) {
            Some(&Self::INSIDE) => None,
            Some(&index) => Some(InsnId(index)),
            None => (offset == self.code.len()).then(|| self.end()),
        }
    }

    /// The first instruction that starts at or after `offset`, or the end.
    pub fn instruction_from(&self, offset: u16) -> InsnId {
        InsnId::new(self.instructions.partition_point(|found| found.offset < offset))
    }

    /// The inverse of [`Body::instruction_at`].
    pub fn offset_of(&self, id: InsnId) -> u16 {
        self.instructions.get(id.index()).map_or(self.code.len() as u16, |found| found.offset)
    }

    /// The instruction as it stands in the class file.
    pub fn bytes_of(&self, id: InsnId) -> &[u8] {
        &self.code[usize::from(self.offset_of(id))..usize::from(self.offset_of(id.next()))]
    }

    /// How much an `iinc` adds.
    pub fn increment(&self, id: InsnId) -> i16 {
        match *self.bytes_of(id) {
            [opcode::WIDE, .., high, low] => i16::from_be_bytes([high, low]),
            [.., by] => (by as i8).into(),
            [] => 0,
        }
    }

    /// What follows a switch's padding: the default, two words that give the number of cases (or
    /// that and the first key), and the rest.
    pub fn switch_operands(&self, id: InsnId) -> &[u8] {
        &self.bytes_of(id)[4 - usize::from(self[id].offset % 4)..]
    }

    /// The value for which a switch takes its nth case.
    pub fn switch_key(&self, id: InsnId, case: usize) -> i32 {
        let (words, _) = self.switch_operands(id).as_chunks();
        match self[id].opcode {
            opcode::TABLESWITCH => i32::from_be_bytes(words[1]) + case as i32,
            _ => i32::from_be_bytes(words[2 + 2 * case]),
        }
    }

    /// The rows of the exception table, as the class file has them.
    #[cfg(test)]
    pub fn exception_table(&self) -> Vec<[u16; 4]> {
        let row = |handler: &Handler| {
            let [start, end, target] =
                [handler.start, handler.end, handler.target].map(|id| self.offset_of(id));
            [start, end, target, handler.catch_type.map_or(0, |class| class.0)]
        };
        self.handlers.iter().map(row).collect()
    }

    pub fn slice(&self, range: Range<InsnId>) -> &[Instruction] {
        &self.instructions[range.start.index()..range.end.index()]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (InsnId, &Instruction)> {
        self.instructions.iter().enumerate().map(|(index, found)| (InsnId::new(index), found))
    }

    /// A switch's default, then its cases in order.
    pub fn switch_targets(&self, switch: &Instruction) -> &[InsnId] {
        &self.switch_targets[self.switches[usize::from(switch.operand)].clone()]
    }

    /// Where the instruction can jump to: for a switch, the default and then the cases.
    pub fn jump_targets(
        &self,
        instruction: &Instruction,
    ) -> impl DoubleEndedIterator<Item = InsnId> {
        let (single, many) = match instruction.action {
            Action::Branch | Action::Goto | Action::Jsr => (Some(instruction.target()), &[][..]),
            Action::Switch => (None, self.switch_targets(instruction)),
            _ => (None, &[][..]),
        };
        single.into_iter().chain(many.iter().copied())
    }

    /// Every place that any instruction can jump to, with repeats.
    pub fn all_jump_targets(&self) -> impl Iterator<Item = InsnId> {
        let jumps = self.transfers.iter().map(|&id| &self[id]);
        let jumps = jumps
            .filter(|found| matches!(found.action, Action::Branch | Action::Goto | Action::Jsr));
        jumps.map(Instruction::target).chain(self.switch_targets.iter().copied())
    }

    /// For each instruction and the end of the code, how many handlers cover it.
    pub fn handler_depths(&self) -> Vec<u32> {
        let mut depths = vec![0u32; self.instructions.len() + 1];
        for Handler { start, end, .. } in &self.handlers {
            depths[start.index()] = depths[start.index()].wrapping_add(1);
            depths[end.index()] = depths[end.index()].wrapping_sub(1);
        }
        for index in 1..depths.len() {
            depths[index] = depths[index].wrapping_add(depths[index - 1]);
        }
        depths
    }

    pub fn attributes(&self) -> impl DoubleEndedIterator<Item = Attribute<'_>> {
        self.attributes.iter().map(|&(kind, name, ref range)| Attribute {
            kind,
            name,
            contents: &self.attribute_bytes[range.clone()],
        })
    }

    pub fn has_attribute(&self, kind: CodeAttribute) -> bool {
        self.attribute_kinds & 1 << kind as u8 != 0
    }

    /// The contents of each attribute of one kind.
    pub fn attributes_of(&self, kind: CodeAttribute) -> impl DoubleEndedIterator<Item = &[u8]> {
        let all = if self.has_attribute(kind) { &self.attributes[..] } else { &[] };
        let found = all.iter().filter(move |(other, ..)| *other == kind);
        found.map(|(.., range)| &self.attribute_bytes[range.clone()])
    }

    /// Whether the code is one run of instructions that ends in a return or a throw.
    pub fn is_straight(&self) -> bool {
        let exits = self.instructions.last().is_some_and(|last| last.action == Action::Exit);
        exits && self.transfers.len() == 1 && self.handlers.is_empty()
    }
}

impl Index<InsnId> for Body {
    type Output = Instruction;

    fn index(&self, id: InsnId) -> &Instruction {
        &self.instructions[id.index()]
    }
}
