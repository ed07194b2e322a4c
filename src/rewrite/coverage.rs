//! Finds the code that JaCoCo recognizes as a compiler's own work, and leaves out of its counts.
//!
//! Its filters match exact runs of instructions, so a jump that is turned round or a cast that is
//! added there would change the lines and branches that it reports. What is marked here is a little
//! more than the filters of JaCoCo 0.8.16 look at.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::bytecode::Opcode;
use crate::classfile::opcode as op;
use crate::classfile::{Action, Body, Class, InsnId, Pool, PoolIndex};
use crate::dataflow::{Halt, RunBudget};

/// Whether kotlinc made the class. A dozen filters match its jumps, which it has already
/// straightened itself, so none of them is touched.
pub(super) fn is_kotlin(class: &Class<'_>) -> bool {
    let mut indices = (1..=u16::MAX).take(class.pool.len()).map(PoolIndex);
    indices.any(|index| class.pool.utf8(index) == Some(b"Lkotlin/Metadata;"))
}

/// For each instruction, whether a filter may look at it.
pub(super) fn filtered(
    body: &Body,
    pool: &Pool<'_>,
    run_budget: &mut RunBudget,
) -> Result<Vec<bool>, Halt> {
    let name = |id: InsnId| member_name(body, pool, id);
    let ids = || body.iter().map(|(id, _)| id);
    let has_resources = ids().any(|id| matches!(name(id), b"addSuppressed" | b"$closeResource"));
    let switches_on_string = |id: InsnId| {
        let next = body.instructions.get(id.next().index());
        next.is_some_and(|next| next.action == Action::Switch) && name(id) == b"hashCode"
    };
    let has_string_switch = ids().any(switches_on_string);

    let mut marks = Marks(vec![0; body.instructions.len() + 1]);
    for id in ids() {
        // How many instructions before and after this one belong to the pattern.
        let (before, after) = match name(id) {
            b"$assertionsDisabled" => (6, 1),
            b"addSuppressed" => (12, 2),
            b"close" | b"$closeResource" if has_resources => (5, 2),
            b"hashCode" if switches_on_string(id) => (4, 1),
            b"equals" if has_string_switch => (2, 5),
            b"throwUninitializedPropertyAccessException" => (3, 2),
            _ => continue,
        };
        marks.add(id.index().saturating_sub(before)..id.index() + after + 1);
    }
    mark_finally_copies(body, &mut marks, run_budget)?;
    Ok(marks.covered())
}

fn member_name<'a>(body: &Body, pool: &Pool<'a>, id: InsnId) -> &'a [u8] {
    let member = (op::GETSTATIC..=op::INVOKEINTERFACE).contains(&body[id].opcode);
    let name = member.then(|| pool.utf8(pool.name_and_type(body[id].constant())?.0));
    name.flatten().unwrap_or_default()
}

/// The handlers that catch everything, from the store of the exception to the load that rethrows it.
pub(super) fn finally_blocks(body: &Body) -> Vec<Range<InsnId>> {
    let mut is_start = vec![false; body.instructions.len() + 1];
    let catch_all = body.handlers.iter().filter(|handler| handler.catch_type.is_none());
    catch_all.for_each(|handler| is_start[handler.target.index()] = true);
    let (mut next_load, mut blocks) = (FxHashMap::default(), Vec::new());
    let throws = |id: InsnId| {
        let found = body.instructions.get(id.index());
        found.is_some_and(|it| it.opcode == Opcode::ATHROW.byte())
    };
    for (id, instruction) in body.iter().rev() {
        match instruction.opcode {
            op::ALOAD => _ = next_load.insert(instruction.slot(), id),
            op::ASTORE if is_start[id.index()] => {
                let end = next_load.get(&instruction.slot()).map(|load| load.next());
                blocks.extend(end.filter(|&end| throws(end)).map(|end| id..end));
            }
            _ => {}
        }
    }
    blocks
}

/// A `finally` block counts once only if each way out of its `try` starts with the same opcodes.
fn mark_finally_copies(
    body: &Body,
    marks: &mut Marks,
    run_budget: &mut RunBudget,
) -> Result<(), Halt> {
    let blocks = finally_blocks(body);
    if blocks.is_empty() {
        return Ok(());
    }
    let mut ranges = FxHashMap::<_, Vec<_>>::default();
    let mut siblings = FxHashMap::<_, Vec<_>>::default();
    for handler in &body.handlers {
        ranges.entry(handler.target).or_default().push(handler.start..handler.end);
        siblings.entry((handler.start, handler.end)).or_default().push(handler.target);
    }
    for block in blocks {
        marks.add(block.start.index()..block.end.index() + 1);
        // The length of a copy includes the goto that may follow it.
        let length = block.end.index() - block.start.index() - 1;
        let mut ranges = ranges.remove(&block.start).unwrap_or_default();
        ranges.sort_by_key(|range| range.start);
        let is_inside = |id: InsnId| {
            let started = &ranges[..ranges.partition_point(|range| range.start <= id)];
            started.last().is_some_and(|range| id < range.end)
        };
        for range in &ranges {
            marks.add(range.end.index().saturating_sub(1)..range.end.index() + length);
            let siblings = &siblings[&(range.start, range.end)];
            run_budget.spend(
                siblings.len() + range.end.index().saturating_sub(range.start.index()) / 4,
            )?;
            // After an empty `catch`, the copy follows the store of the exception.
            for handler in siblings {
                marks.add(handler.index()..handler.index() + 1 + length);
            }
            let first = body.transfers.partition_point(|&id| id < range.start);
            for &id in body.transfers[first..].iter().take_while(|&&id| id < range.end) {
                let target = body[id].target();
                if matches!(body[id].action, Action::Branch | Action::Goto) && !is_inside(target) {
                    marks.add(id.index()..id.index() + 1);
                    marks.add(target.index()..target.index() + length);
                }
            }
        }
    }
    Ok(())
}

/// For each instruction, how many marked ranges start there less how many end there.
struct Marks(Vec<i64>);

impl Marks {
    fn add(&mut self, range: Range<usize>) {
        let last = self.0.len() - 1;
        self.0[range.start.min(last)] += 1;
        self.0[range.end.min(last)] -= 1;
    }

    fn covered(self) -> Vec<bool> {
        let depths = self.0.into_iter().scan(0, |depth, change| {
            *depth += change;
            Some(*depth > 0)
        });
        depths.collect()
    }
}
