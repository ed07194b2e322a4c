//! How many of each thing a method's code has that grows when a tool writes it again.

use crate::classfile::{Action, Body, CodeAttribute, InsnId, opcode as op};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Census {
    pub bytes: usize,
    pub lines: usize,
    /// The length of its stack map, which has fewer frames than that.
    pub stack_map_bytes: usize,
    pub handlers: usize,
    /// Instructions that jump, switch, return or throw.
    pub transfers: usize,
    /// The targets of all jumps and switches, with repeats.
    pub edges: usize,
    pub exits: usize,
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
            stack_map_bytes: table_bytes(CodeAttribute::StackMapTable)
                + table_bytes(CodeAttribute::StackMap),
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

    fn add_transfer(&mut self, body: &Body, id: InsnId) {
        let instruction = &body[id];
        self.exits += usize::from(instruction.action == Action::Exit);
        self.switches += usize::from(instruction.action == Action::Switch);
        for target in body.jump_targets(instruction) {
            let distance = usize::from(body.offset_of(target).abs_diff(instruction.offset));
            self.longest_jump = self.longest_jump.max(distance + body.bytes_of(id).len());
            self.edges += 1;
        }
    }
}
