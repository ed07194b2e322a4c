//! Branch straightening: jumps to jumps, `ifX next; goto far; next:`, and gotos that do nothing.
//!
//! ASM's analyzer takes a jump's target before its fall-through. When the short way out of a step
//! is a `goto` that falls through, the long way reaches the join first, with locals set that the
//! short way then unsets. With the condition turned round, the short way gets there first.

use crate::classfile::write::Edit;
use crate::classfile::{Action, Body, InsnId, opcode};

/// Judged by the old offsets, so it leaves room for switch padding to grow.
const MAX_BRANCH_DISTANCE: u16 = 32_000;
/// Ends a cycle of gotos. A longer chain is shortened further by the next round.
const MAX_HOPS: usize = 64;

/// What straightening may not touch.
pub(super) struct Restraints {
    /// For each instruction: no jump among these changes, and no path bypasses one.
    pub frozen: Vec<bool>,
    /// The line of each instruction. A goto only gives its job to code of its own line.
    pub lines: Vec<Option<u16>>,
}

/// `None` if there is nothing to straighten.
///
/// A switch keeps its targets, since coverage tools count a branch for each distinct one.
pub(super) fn straighten(body: &Body, restraints: &Restraints) -> Option<Edit> {
    let mut pass = Straightener { body, restraints, edit: Edit::none(body), changed: false };
    pass.skip_gotos();
    pass.remove_gotos();
    pass.changed.then_some(pass.edit)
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
    restraints: &'a Restraints,
    edit: Edit,
    changed: bool,
}

impl Straightener<'_> {
    /// Whether `heir` may do the job of the instruction at `goto`, and stand for its line.
    fn can_replace(&self, heir: InsnId, goto: InsnId) -> bool {
        let Restraints { frozen, lines } = self.restraints;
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

    fn skip_gotos(&mut self) {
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
            self.changed |= new != old;
            self.edit.instructions[id.index()].iter_mut().for_each(|jump| jump.set_target(new));
        }
    }

    fn jumps_over_goto(&self, branch: InsnId, target: InsnId) -> bool {
        target.index() == branch.index() + 2 && self.can_replace(branch, branch.next())
    }

    fn remove_gotos(&mut self) {
        let mut needed = pinned_gotos(self.body);
        for (_, instruction) in self.edit.kept() {
            self.body.jump_targets(instruction).for_each(|target| needed[target.index()] = true);
        }
        // A goto that nothing ever led to has left its line to no other instruction.
        let mut was_target = vec![false; needed.len()];
        self.body.all_jump_targets().for_each(|target| was_target[target.index()] = true);
        // The instruction before, as the code now stands, if it can fall into this one.
        let mut fallen_from = None;
        for (id, _) in self.body.iter() {
            let Some(instruction) = self.edit.instructions[id.index()] else {
                continue;
            };
            let far = instruction.target();
            let is_useless = instruction.action == Action::Goto
                && !needed[id.index()]
                && match fallen_from {
                    Some(previous) => {
                        self.can_replace(previous, id)
                            && (far == id.next() || self.turn_round(id, far))
                    }
                    None => id.index() > 0 && was_target[id.index()],
                };
            if is_useless {
                self.edit.instructions[id.index()] = None;
                self.changed = true;
            } else {
                fallen_from = instruction.action.falls_through().then_some(id);
            }
        }
    }

    /// If a branch jumps over the goto at `id`, gives it the goto's job.
    fn turn_round(&mut self, id: InsnId, far: InsnId) -> bool {
        let Some(previous) =
            id.index().checked_sub(1).map(InsnId::new).filter(|&at| self.within_reach(at, far))
        else {
            return false;
        };
        match &mut self.edit.instructions[previous.index()] {
            Some(branch) if branch.action == Action::Branch && branch.target() == id.next() => {
                branch.opcode = opcode::negated(branch.opcode);
                branch.set_target(far);
                true
            }
            _ => false,
        }
    }
}
