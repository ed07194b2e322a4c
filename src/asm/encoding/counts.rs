//! Counts the instructions of a method that grow, or get a probe, when a tool writes it again.

use rustc_hash::FxHashMap;

use crate::classfile::stack_map::StackMap;
use crate::classfile::{Action, Body, CodeAttribute, InsnId, Method, opcode as op};

/// The longest probe of a coverage tool: `wide aload`, `ldc_w`, `iconst_1` and `bastore`.
pub(crate) const PROBE_BYTES: usize = 9;
pub(crate) const GOTO_BYTES: usize = 3;
/// No tool makes code 21 times as long, so shorter code than this cannot come to have a jump past
/// 32 KB, and its instructions need not be counted.
const SHORT: usize = 1500;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct InstructionCounts {
    pub bytes: usize,
    pub lines: usize,
    /// The entries of its stack map.
    pub frames: usize,
    pub parameter_slots: usize,
    /// The slots that the parameters take or an instruction names.
    pub slots: usize,
    pub handlers: usize,
    /// Instructions that jump, switch, return or throw.
    pub transfers: usize,
    /// The targets of all jumps and switches, with repeats.
    pub edges: usize,
    pub exits: usize,
    pub branches: usize,
    pub gotos: usize,
    pub switches: usize,
    pub calls: usize,
    /// The `ldc`s of two bytes, which grow if their constant moves past index 255.
    pub ldcs: usize,
    pub increments: usize,
    /// Loads, stores and `ret`.
    pub local_uses: usize,
    /// These two kinds of use can get longer if their slot moves up by two.
    pub uses_of_slots_below_4: usize,
    pub uses_of_slots_from_254: usize,
    /// The longest distance that a jump spans, in bytes and with the instruction itself. Switches
    /// count too, because a tool can send their cases through gotos.
    pub longest_jump: usize,
}

impl InstructionCounts {
    pub fn of(body: &Body) -> Self {
        let table_bytes = |kind| body.attributes_of(kind).map(<[u8]>::len).sum::<usize>();
        let mut counts = Self {
            bytes: body.code.len(),
            lines: table_bytes(CodeAttribute::LineNumbers) / 4,
            frames: StackMap::of(body).map_while(Result::ok).count(),
            parameter_slots: body.parameter_slots(),
            slots: body.slots_named,
            handlers: body.handlers.len(),
            transfers: body.transfers.len(),
            ..Self::default()
        };
        for instruction in &body.instructions {
            let (opcode, slot) = (instruction.opcode, instruction.slot());
            if matches!(instruction.action, Action::Load | Action::Store | Action::Ret) {
                counts.local_uses += 1;
                counts.uses_of_slots_below_4 += usize::from(slot < 4);
                counts.uses_of_slots_from_254 += usize::from(slot >= 254);
            } else {
                counts.calls += usize::from(op::calls_method(opcode));
                counts.ldcs += usize::from(body.code[usize::from(instruction.offset)] == op::LDC);
                counts.increments += usize::from(opcode == op::IINC);
            }
        }
        body.transfers.iter().for_each(|&id| counts.add_transfer(body, id));
        counts
    }

    /// A ceiling on the length of a probe. Its array is in a local just after the parameters, so
    /// its `aload` is hardly ever wide.
    pub fn probe_bytes(&self) -> usize {
        if self.parameter_slots < 254 { PROBE_BYTES - 2 } else { PROBE_BYTES }
    }

    fn add_transfer(&mut self, body: &Body, id: InsnId) {
        let instruction = &body[id];
        self.exits += usize::from(instruction.action == Action::Exit);
        self.branches += usize::from(instruction.action == Action::Branch);
        self.gotos += usize::from(instruction.action == Action::Goto);
        self.switches += usize::from(instruction.action == Action::Switch);
        for target in body.jump_targets(instruction) {
            let distance = usize::from(body.offset_of(target).abs_diff(instruction.offset));
            self.longest_jump = self.longest_jump.max(distance + body.bytes_of(id).len());
            self.edges += 1;
        }
    }
}

/// The counts of a class's methods, by where their code starts. `None` if it cannot be decoded.
#[derive(Debug, Default)]
pub(crate) struct CountsCache(FxHashMap<usize, Option<InstructionCounts>>);

impl CountsCache {
    /// Counts a long method while it is decoded, which spares decoding it again.
    #[inline]
    pub fn note(&mut self, method: Method<'_>, body: &Body) {
        if body.code.len() > SHORT {
            self.0.insert(method.entry.code.start, Some(InstructionCounts::of(body)));
        }
    }

    pub fn get(&mut self, method: Method<'_>) -> Option<InstructionCounts> {
        let count = || Body::of(method).ok().map(|body| InstructionCounts::of(&body));
        *self.0.entry(method.entry.code.start).or_insert_with(count)
    }
}
