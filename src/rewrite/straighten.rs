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

/// `None` if there is nothing to straighten. No path will bypass one of the gotos in `barriers`.
pub(super) fn straighten(body: &Body, barriers: &[InsnId]) -> Option<Edit> {
    let mut pass = Straightener {
        body,
        edit: Edit::none(body),
        pinned: pinned_gotos(body),
        is_barrier: vec![false; body.instructions.len()],
        changed: false,
    };
    for goto in barriers {
        (pass.pinned[goto.index()], pass.is_barrier[goto.index()]) = (true, true);
    }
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
    edit: Edit,
    pinned: Vec<bool>,
    is_barrier: Vec<bool>,
    changed: bool,
}

impl Straightener<'_> {
    fn within_reach(&self, branch: InsnId, target: InsnId) -> bool {
        self.body[branch].offset.abs_diff(self.body[target].offset) <= MAX_BRANCH_DISTANCE
    }

    /// `target`, and then each place that a goto there leads on to.
    fn hops(&self, target: InsnId) -> impl Iterator<Item = InsnId> {
        let next = |&at: &InsnId| {
            let leads_on = self.body[at].action == Action::Goto && !self.is_barrier[at.index()];
            leads_on.then(|| self.body[at].target())
        };
        std::iter::successors(Some(target), next).take(MAX_HOPS)
    }

    fn skip_gotos(&mut self) {
        for (id, _) in self.body.iter() {
            self.edit.switch_redirects[id.index()] = self.hops(id).last().unwrap_or(id);
        }
        for (id, instruction) in self.body.iter() {
            let old = instruction.target();
            let new = match instruction.action {
                Action::Goto => self.edit.switch_redirects[old.index()],
                // One that is about to be turned round needs its target to stay the next but one.
                Action::Branch if self.jumps_over_goto(id, old) => continue,
                Action::Branch => {
                    self.hops(old).filter(|&hop| self.within_reach(id, hop)).last().unwrap_or(old)
                }
                Action::Switch => {
                    let mut targets = self.body.jump_targets(instruction);
                    self.changed |=
                        targets.any(|target| self.edit.switch_redirects[target.index()] != target);
                    continue;
                }
                _ => continue,
            };
            self.changed |= new != old;
            self.edit.instructions[id.index()].iter_mut().for_each(|jump| jump.set_target(new));
        }
    }

    fn jumps_over_goto(&self, branch: InsnId, target: InsnId) -> bool {
        target.index() == branch.index() + 2 && self.body[branch.next()].action == Action::Goto
    }

    fn remove_gotos(&mut self) {
        let mut needed = self.pinned.clone();
        for (_, instruction) in self.edit.kept() {
            for target in self.body.jump_targets(instruction) {
                let is_switch = instruction.action == Action::Switch;
                needed[if is_switch {
                    self.edit.switch_redirects[target.index()]
                } else {
                    target
                }
                .index()] = true;
            }
        }
        // Whether the instruction before, as it now stands, can fall into this one.
        let mut fallen_into = true;
        for (id, _) in self.body.iter() {
            let Some(instruction) = self.edit.instructions[id.index()] else {
                continue;
            };
            let is_useless = instruction.action == Action::Goto
                && !needed[id.index()]
                && (!fallen_into
                    || instruction.target() == id.next()
                    || self.turn_round(id, instruction.target()));
            if is_useless {
                self.edit.instructions[id.index()] = None;
                self.changed = true;
            } else {
                fallen_into = instruction.action.falls_through();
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
