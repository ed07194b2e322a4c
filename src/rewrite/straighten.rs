//! Branch straightening: jumps to jumps, `ifX next; goto far; next:`, and gotos that do nothing.
//!
//! ASM's analyzer takes a jump's target before its fall-through. When the short way out of a step
//! is a `goto` that falls through, the long way reaches the join first, with locals set that the
//! short way then unsets. With the condition turned round, the short way gets there first.

use crate::bytecode::Opcode;
use crate::classfile::{Action, Body, InsnId, opcode};
use crate::code::{Code, Instruction, Label};

/// A distance is measured in the old code, so this leaves room for the padding of switches to grow.
const MAX_BRANCH_DISTANCE: u16 = 32_000;
/// Ends a cycle of gotos. A longer chain is shortened further by the next round.
const MAX_HOPS: usize = 64;

/// What straightening may not touch.
pub(super) struct JumpConstraints {
    /// For each instruction: no jump among these changes, and no path bypasses one.
    pub frozen: Vec<bool>,
    /// The line of each instruction. A goto only gives its job to code of its own line.
    pub lines: Vec<Option<u16>>,
}

/// False if [`straighten`] would change nothing, which spares most methods being read into the form.
pub(super) fn may_straighten(body: &Body, constraints: &JumpConstraints) -> bool {
    let is_free_goto =
        |id: InsnId| body[id].action == Action::Goto && !constraints.frozen[id.index()];
    let is_skipped = |goto: InsnId| {
        let before = body.slice(InsnId(0)..goto).last().filter(|it| it.action == Action::Branch);
        before.into_iter().chain([&body[goto]]).any(|jump| jump.target() == goto.next())
    };
    body.all_jump_targets().any(is_free_goto)
        || body.transfers.iter().any(|&id| is_free_goto(id) && is_skipped(id))
}

/// Whether it changed `code`, which was read from `body`.
///
/// A switch keeps its targets, since coverage tools count a branch for each distinct one.
pub(super) fn straighten(body: &Body, constraints: &JumpConstraints, code: &mut Code) -> bool {
    let instructions = code.instructions_mut().collect();
    let mut pass = Straightener { body, constraints, instructions };
    let has_skipped = pass.skip_gotos();
    let useless = pass.useless_gotos();
    code.remove_instructions(|index| useless[index]);
    has_skipped || useless.contains(&true)
}

/// The instructions that the exception table cannot do without: the start of each handler, and
/// the first of a range that holds only gotos, as a range may not be empty.
fn pinned_gotos(body: &Body) -> Vec<bool> {
    let mut others_before = vec![0; body.instructions.len() + 1];
    for (id, instruction) in body.iter() {
        others_before[id.next().index()] =
            others_before[id.index()] + usize::from(instruction.action != Action::Goto);
    }
    let mut pinned = vec![false; body.instructions.len() + 1];
    for handler in &body.handlers {
        pinned[handler.target.index()] = true;
        pinned[handler.start.index()] |=
            others_before[handler.start.index()] == others_before[handler.end.index()];
    }
    pinned
}

struct Straightener<'a> {
    body: &'a Body,
    constraints: &'a JumpConstraints,
    /// Those of the form, by their place in `body`.
    instructions: Vec<&'a mut Instruction>,
}

impl Straightener<'_> {
    /// Whether `heir` may do the job of the instruction at `goto`, and stand for its line.
    fn can_replace(&self, heir: InsnId, goto: InsnId) -> bool {
        let JumpConstraints { frozen, lines } = self.constraints;
        self.body[goto].action == Action::Goto
            && !(frozen[heir.index()] || frozen[goto.index()])
            && lines[heir.index()] == lines[goto.index()]
    }

    fn within_reach(&self, branch: InsnId, target: InsnId) -> bool {
        self.body[branch].offset.abs_diff(self.body[target].offset) <= MAX_BRANCH_DISTANCE
    }

    /// The target of `jump`, and then each place that a goto there leads on to.
    fn hops(&self, jump: InsnId) -> impl Iterator<Item = InsnId> {
        let next = move |&at: &InsnId| self.can_replace(jump, at).then(|| self.body[at].target());
        std::iter::successors(Some(self.body[jump].target()), next).take(MAX_HOPS)
    }

    /// Whether any jump has a new target.
    fn skip_gotos(&mut self) -> bool {
        let mut changed = false;
        for (id, instruction) in self.body.iter() {
            let old = instruction.target();
            let new = match instruction.action {
                Action::Goto => self.hops(id).last(),
                // One that is about to be turned round needs its target to stay the next but one.
                Action::Branch if self.jumps_over_goto(id, old) => continue,
                Action::Branch => self.hops(id).filter(|&hop| self.within_reach(id, hop)).last(),
                _ => continue,
            };
            let new = new.unwrap_or(old);
            changed |= new != old;
            self.instructions[id.index()].operand = Label::at(new).into();
        }
        changed
    }

    fn jumps_over_goto(&self, branch: InsnId, target: InsnId) -> bool {
        target.index() == branch.index() + 2 && self.can_replace(branch, branch.next())
    }

    /// For each instruction, whether it is a goto that does nothing, or whose job a branch has taken.
    fn useless_gotos(&mut self) -> Vec<bool> {
        let (mut needed, mut useless) = (pinned_gotos(self.body), Vec::new());
        let targets = self.instructions.iter().flat_map(|jump| jump.targets());
        targets.for_each(|target| needed[target.index()] = true);
        // A goto that nothing ever led to has left its line to no other instruction.
        let mut was_target = vec![false; needed.len()];
        self.body.all_jump_targets().for_each(|target| was_target[target.index()] = true);
        // The instruction before, as the code now stands, if it can fall into this one.
        let mut fallen_from = None;
        for (id, instruction) in self.body.iter() {
            let far = self.instructions[id.index()].targets().next().map_or(id, Label::instruction);
            let is_useless = instruction.action == Action::Goto
                && !needed[id.index()]
                && match fallen_from {
                    Some(previous) => {
                        self.can_replace(previous, id)
                            && (far == id.next() || self.turn_round(id, far))
                    }
                    None => id.index() > 0 && was_target[id.index()],
                };
            useless.push(is_useless);
            if !is_useless {
                fallen_from = instruction.action.falls_through().then_some(id);
            }
        }
        useless
    }

    /// If a branch jumps over the goto at `id`, gives it the goto's job.
    fn turn_round(&mut self, id: InsnId, far: InsnId) -> bool {
        let Some(previous) =
            id.index().checked_sub(1).map(InsnId::new).filter(|&at| self.within_reach(at, far))
        else {
            return false;
        };
        let branch = &mut *self.instructions[previous.index()];
        let jumps_over =
            branch.action() == Action::Branch && branch.operand == Label::at(id.next()).into();
        if jumps_over {
            *branch = Instruction::new(Opcode(opcode::negated(branch.opcode.0)), Label::at(far));
        }
        jumps_over
    }
}
