//! Every path runs the same instructions, apart from jumps, and passes through the same lines.

use std::collections::BTreeSet;

use crate::classfile::{Action, Body, InsnId, debug, opcode};
use crate::rewrite::obstacle::{Obstacle, confirm};

/// How many gotos in a row are compared by their lines.
const MAX_HOPS: usize = 256;

/// The position of an instruction among those that are neither gotos nor added casts.
type Step = usize;

/// What runs between one step and the next.
#[derive(PartialEq)]
struct Way {
    step: Option<Step>,
    /// The lines that only gotos enter.
    lines: Vec<Option<u16>>,
}

/// A method seen as its steps.
pub(super) struct Steps<'a> {
    pub body: &'a Body,
    pub instructions: Vec<InsnId>,
    /// For each instruction and the end of the code, how many steps lie before it.
    pub before: Vec<Step>,
    /// For each of those places, the step that runs next from there; `None` for an endless cycle of gotos.
    reached: Vec<Option<Step>>,
}

impl<'a> Steps<'a> {
    pub fn of(body: &'a Body, added: &[InsnId]) -> Self {
        let mut steps =
            Self { body, instructions: Vec::new(), before: Vec::new(), reached: Vec::new() };
        let mut leads_to = Vec::new();
        for (id, instruction) in body.iter() {
            steps.before.push(steps.instructions.len());
            let next = match instruction.action {
                Action::Goto => Some(instruction.target()),
                _ => added.binary_search(&id).is_ok().then(|| id.next()),
            };
            leads_to.push(next.unwrap_or(id));
            steps.instructions.extend(next.is_none().then_some(id));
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

    /// The ways on from the step at `id`: the fall-through, if any, then each target.
    fn following(&self, id: InsnId, lines: &[Option<u16>]) -> Vec<Way> {
        let next = self.body[id].action.falls_through().then_some(id.next());
        let targets = next.into_iter().chain(self.body.jump_targets(&self.body[id]));
        targets.map(|to| self.way(lines[id.index()], to, lines)).collect()
    }

    fn way(&self, from: Option<u16>, to: InsnId, lines: &[Option<u16>]) -> Way {
        let is_goto = |&id: &InsnId| id < self.body.end() && self.body[id].action == Action::Goto;
        let step = self.reached[to.index()];
        let first = Some(to).filter(|_| step.is_some()).filter(is_goto);
        let gotos =
            std::iter::successors(first, |&id| Some(self.body[id].target()).filter(is_goto));
        let (mut line, mut entered) = (from, Vec::new());
        for goto in gotos.take(MAX_HOPS) {
            let before = std::mem::replace(&mut line, lines[goto.index()]);
            entered.extend((line != before).then_some(line));
        }
        Way { step, lines: entered }
    }

    /// Coverage tools count a branch for each distinct target.
    fn distinct_targets(&self, id: InsnId) -> usize {
        self.body.jump_targets(&self.body[id]).collect::<BTreeSet<_>>().len()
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

pub(super) fn check(old: &Steps<'_>, new: &Steps<'_>) -> Result<(), Obstacle> {
    confirm(old.instructions.len() == new.instructions.len(), "an instruction was added or lost")?;
    confirm(old.reached[0] == new.reached[0], "it starts elsewhere")?;
    confirm(old.handlers().eq(new.handlers()), "a handler differs")?;
    let (old_lines, new_lines) = (debug::line_of_each(old.body)?, debug::line_of_each(new.body)?);
    for (&was, &is) in old.instructions.iter().zip(&new.instructions) {
        let (mut opcode, mut following) = (new.body[is].opcode, new.following(is, &new_lines));
        if new.body[is].action == Action::Branch && opcode != old.body[was].opcode {
            opcode = opcode::negated(opcode);
            following.reverse();
        }
        confirm(
            opcode == old.body[was].opcode && old.operands(was) == new.operands(is),
            "an instruction differs",
        )?;
        let ways = old.following(was, &old_lines);
        confirm(
            ways.iter().map(|it| it.step).eq(following.iter().map(|it| it.step)),
            "a path differs",
        )?;
        confirm(old_lines[was.index()] == new_lines[is.index()], "a line number differs")?;
        confirm(ways == following, "a path misses a line")?;
        confirm(
            old.distinct_targets(was) == new.distinct_targets(is),
            "a branch was added or lost",
        )?;
    }
    let distinct = |lines: Vec<_>| lines.into_iter().collect::<BTreeSet<_>>();
    confirm(distinct(old_lines) == distinct(new_lines), "a line was added or lost")
}
