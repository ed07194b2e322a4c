//! How many of each thing a method's code has that grows when a tool writes it again.

use crate::classfile::stack_map::StackMap;
use crate::classfile::{Action, Body, CodeAttribute, InsnId, opcode as op};

/// The longest probe of a coverage tool: `wide aload`, `ldc_w`, `iconst_1` and `bastore`.
pub(crate) const PROBE_BYTES: usize = 9;
pub(crate) const GOTO_BYTES: usize = 3;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Census {
    pub bytes: usize,
    pub lines: usize,
    /// Those of its stack map.
    pub frames: usize,
    pub parameter_slots: usize,
    /// Those that the parameters take or an instruction names.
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
    /// Those of two bytes.
    pub ldcs: usize,
    pub increments: usize,
    /// Loads, stores and `ret`.
    pub local_uses: usize,
    /// Those that get longer if their slot moves up by two.
    pub uses_of_slots_below_4: usize,
    pub uses_of_slots_from_254: usize,
    /// In bytes, with the instruction. Switches count too, for a tool that sends their cases through gotos.
    pub longest_jump: usize,
}

impl Census {
    pub fn of(body: &Body) -> Self {
        let table_bytes = |kind| body.attributes_of(kind).map(<[u8]>::len).sum::<usize>();
        let mut census = Self {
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
                census.local_uses += 1;
                census.uses_of_slots_below_4 += usize::from(slot < 4);
                census.uses_of_slots_from_254 += usize::from(slot >= 254);
            } else {
                census.calls += usize::from(op::calls_method(opcode));
                census.ldcs += usize::from(body.code[usize::from(instruction.offset)] == op::LDC);
                census.increments += usize::from(opcode == op::IINC);
            }
        }
        body.transfers.iter().for_each(|&id| census.add_transfer(body, id));
        census
    }

    /// No probe is longer. Its array is in a local just after the parameters, so its `aload` is
    /// hardly ever wide.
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
