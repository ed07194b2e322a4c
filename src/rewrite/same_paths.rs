//! The checker's first half: every path runs the same instructions, apart from jumps.
//!
//! It compares the decoded bytes of the two methods, and shares nothing with the passes.

use super::Obstacle;
use crate::classfile::{Action, Body, InsnId, debug, opcode};

/// The position of an instruction among those that are not gotos.
type Step = usize;

/// A method seen as its steps.
pub(super) struct Steps<'a> {
    pub body: &'a Body,
    pub instructions: Vec<InsnId>,
    /// For each instruction and the end of the code, how many steps lie before it.
    pub before: Vec<Step>,
    /// For the same, the step that runs next from there; `None` for an endless cycle of gotos.
    reached: Vec<Option<Step>>,
}

impl<'a> Steps<'a> {
    pub fn of(body: &'a Body) -> Self {
        let mut steps =
            Self { body, instructions: Vec::new(), before: Vec::new(), reached: Vec::new() };
        let mut leads_to = Vec::new();
        for (id, instruction) in body.iter() {
            steps.before.push(steps.instructions.len());
            let is_goto = instruction.action == Action::Goto;
            leads_to.push(if is_goto { instruction.target() } else { id });
            steps.instructions.extend((!is_goto).then_some(id));
        }
        steps.before.push(steps.instructions.len());
        leads_to.push(body.end());
        // Each round doubles the length of the chains followed.
        for _ in 0..=leads_to.len().ilog2() {
            for index in 0..leads_to.len() {
                leads_to[index] = leads_to[leads_to[index].index()];
            }
        }
        let is_step = |id: InsnId| id == body.end() || body[id].action != Action::Goto;
        steps.reached =
            leads_to.into_iter().map(|id| is_step(id).then(|| steps.before[id.index()])).collect();
        steps
    }

    /// The steps that can follow the one at `id`: the fall-through, if any, then each target.
    fn following(&self, id: InsnId) -> Vec<Option<Step>> {
        let next = self.body[id].action.falls_through().then_some(id.next());
        next.into_iter()
            .chain(self.body.jump_targets(&self.body[id]))
            .map(|to| self.reached[to.index()])
            .collect()
    }

    /// What the instruction does, without its slot and jump offsets.
    fn operands(&self, id: InsnId) -> Vec<u8> {
        match (self.body[id].action, self.body[id].opcode) {
            (Action::Load | Action::Store | Action::Branch, _) => Vec::new(),
            (Action::Increment, _) => self.body.increment(id).to_be_bytes().to_vec(),
            (_, opcode::TABLESWITCH) => self.body.switch_operands(id)[4..12].to_vec(),
            (_, opcode::LOOKUPSWITCH) => self.body.switch_operands(id)[8..]
                .chunks(8)
                .flat_map(|pair| &pair[..4])
                .copied()
                .collect(),
            _ => self.body.bytes_of(id).to_vec(),
        }
    }

    fn handlers(&self) -> impl Iterator<Item = impl PartialEq> {
        self.body.handlers.iter().map(|handler| {
            let covered = self.before[handler.start.index()]..self.before[handler.end.index()];
            (
                covered,
                handler.start == handler.end,
                self.reached[handler.target.index()],
                handler.catch_type,
            )
        })
    }
}

pub(super) fn confirm(holds: bool, otherwise: &'static str) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(Obstacle::Unconfirmed(otherwise)) }
}

pub(super) fn check(old: &Steps<'_>, new: &Steps<'_>) -> Result<(), Obstacle> {
    confirm(old.instructions.len() == new.instructions.len(), "an instruction was added or lost")?;
    confirm(old.reached[0] == new.reached[0], "it starts elsewhere")?;
    confirm(old.handlers().eq(new.handlers()), "a handler differs")?;
    let (old_lines, new_lines) = (debug::line_of_each(old.body)?, debug::line_of_each(new.body)?);
    for (&was, &is) in old.instructions.iter().zip(&new.instructions) {
        let (mut opcode, mut following) = (new.body[is].opcode, new.following(is));
        if new.body[is].action == Action::Branch && opcode != old.body[was].opcode {
            opcode = opcode::negated(opcode);
            following.reverse();
        }
        confirm(
            opcode == old.body[was].opcode && old.operands(was) == new.operands(is),
            "an instruction differs",
        )?;
        confirm(old.following(was) == following, "a path differs")?;
        confirm(old_lines[was.index()] == new_lines[is.index()], "a line number differs")?;
    }
    Ok(())
}
