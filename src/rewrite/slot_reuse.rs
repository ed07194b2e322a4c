//! Slot reuse: gives each web the lowest slot that is free wherever the web is needed, and
//! in which it keeps no object reachable for longer than before.

use std::collections::BTreeMap;
use std::ops::Range;

use petgraph::unionfind::UnionFind;

use super::coverage;
use super::locks::lock_webs;
use super::obstacle::Obstacle;
use super::retention::{Retention, Roots};
use super::webs::{Web, Webs};
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{Body, CodeAttribute, InsnId, Method, debug};
use crate::code::{AssemblyError, Code, Element, Frame, MISPLACED, Operand, Type};
use crate::dataflow::{Halt, RunBudget, RunLimit};

pub(super) struct Allocation {
    webs: Webs,
    /// By web.
    slots: Vec<usize>,
    /// `this` and the parameters stay below this, and nothing moves in beside them.
    fixed: usize,
    pub max_locals: usize,
}

/// What an allocation respects besides liveness. An allocation that ignores one of these is never
/// written. It only shows how many slots that constraint costs.
#[derive(Debug, Clone, Copy)]
pub(super) struct SlotConstraints {
    /// A lock gets no new neighbour in its slot: see [`lock_webs`].
    pub locks: bool,
    /// Nor does any reference, if the JVM [infers the types](infers_types).
    pub inferred_types: bool,
    /// No object stays reachable for longer: see [`Retention`].
    pub retention: bool,
}

impl SlotConstraints {
    pub const ALL: Self = Self { locks: true, inferred_types: true, retention: true };
}

/// Which references may take turns in one slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SlotClass {
    Any,
    /// Only those that already shared this slot.
    Former(u16),
    /// Only those of this group that already shared this slot.
    Alone(usize, u16),
}

/// What a slot is used for: by all that has moved into it, or by one group.
#[derive(Debug, Clone, Default)]
struct Slot {
    /// The start and end of each range of points that is taken. No two overlap.
    taken: BTreeMap<u32, u32>,
    class: Option<SlotClass>,
    roots: Roots,
}

impl Slot {
    fn take(&mut self, Range { mut start, mut end }: Range<u32>) {
        while let Some((&first, &last)) =
            self.taken.range(..end).next_back().filter(|&(_, &last)| last > start)
        {
            self.taken.remove(&first);
            (start, end) = (start.min(first), end.max(last));
        }
        self.taken.insert(start, end);
    }

    fn has_room_for(&self, other: &Self) -> bool {
        let is_free = |(&start, &end): (&u32, &u32)| {
            self.taken.range(..end).next_back().is_none_or(|(_, &last)| last <= start)
        };
        self.class.zip(other.class).is_none_or(|(present, new)| present == new)
            && other.taken.iter().all(is_free)
    }
}

/// Webs that move together, as the old slots that they use, which are adjacent.
type Group = BTreeMap<usize, Slot>;

impl Allocation {
    pub fn of(
        method: Method<'_>,
        body: &Body,
        constraints: SlotConstraints,
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Self, Obstacle> {
        let webs = Webs::find(body, &debug::scopes(body, method.pool())?, limit, run_budget)?;
        // A long that was stored across the last parameter stays too.
        let mut fixed = body.parameter_slots();
        let mut wide: Vec<_> = webs
            .webs
            .iter()
            .filter(|web| web.words == 2)
            .map(|web| usize::from(web.slot))
            .collect();
        wide.sort_unstable();
        wide.into_iter().for_each(|slot| fixed += usize::from(slot + 1 == fixed));

        let first_watched = if constraints.retention { fixed } else { usize::MAX };
        let mut retention = Retention::of(body, &webs, first_watched, limit, run_budget)?;
        let mut tied = UnionFind::new(webs.webs.len());
        retention.tie_overwrites(&mut tied, run_budget)?;
        // Each group is known by its first web, so that they are placed in the order of the code.
        let mut first_webs = vec![None; webs.webs.len()];
        let group_of: Vec<_> = (tied.into_labeling().into_iter().enumerate())
            .map(|(web, label)| *first_webs[label].get_or_insert(web))
            .collect();

        let mut groups = groups(method, body, &webs, &group_of, fixed, constraints);
        for slot in fixed..body.slots_named {
            for (group, roots) in
                retention.roots_of(slot, |web| group_of[web.index()], run_budget)?
            {
                groups[group].entry(slot).or_default().roots = roots;
            }
        }
        let mut slots = Vec::new();
        let mut distances = vec![0; groups.len()];
        for (group, distance) in groups.iter().zip(&mut distances) {
            if let Some(&old) = group.keys().next() {
                let new = fixed + place(group, &mut slots, &mut retention, run_budget)?;
                *distance = new as isize - old as isize;
            }
        }
        let moved = |(web, &group): (&Web, &usize)| {
            usize::from(web.slot).wrapping_add_signed(distances[group])
        };
        let max_locals = fixed + slots.len();
        Ok(Self {
            slots: webs.webs.iter().zip(&group_of).map(moved).collect(),
            webs,
            fixed,
            max_locals,
        })
    }

    /// Renumbers the slots of the code that this was made for: in its instructions, frames and variables.
    pub fn apply(&self, code: &mut Code) -> Result<(), Obstacle> {
        code.max_locals = self.max_locals as u16;
        let (mut id, mut previous) = (InsnId(0), code.parameters.clone());
        for element in &mut code.elements {
            match element {
                Element::Instruction(instruction) => {
                    if let Operand::Local(slot) | Operand::Increment(slot, _) =
                        &mut instruction.operand
                        && let Some(web) = self.webs.accessed_by(id)
                    {
                        *slot = self.slots[web.index()] as u16;
                    }
                    id = id.next();
                }
                Element::Frame(frame) => {
                    let locals = self.moved_locals(frame, id)?;
                    if locals[..] != previous[..] {
                        previous = locals.into();
                    }
                    frame.locals = previous.clone();
                }
                _ => {}
            }
        }
        for scope in code.scopes_mut() {
            let (start, end) = (scope.start.instruction(), scope.end.instruction());
            let web = self.webs.in_scope(&debug::Scope { start, end, slot: scope.slot });
            scope.slot = self.slots[web.ok_or(AssemblyError::VariablePastEnd)?.index()] as u16;
        }
        Ok(())
    }

    /// The locals of the frame before an instruction, without the values that are not needed there.
    fn moved_locals(&self, frame: &Frame, at: InsnId) -> Result<Vec<Type>, Obstacle> {
        let mut locals = vec![Type::Top; self.max_locals];
        for (slot, local) in frame.slots().filter(|&(_, local)| local != Type::Top) {
            let (first, room) = match self.webs.before(at, slot).map(|web| web.index()) {
                _ if slot < self.fixed => (slot, self.fixed - slot),
                Some(web) => (self.slots[web], self.webs.webs[web].words.into()),
                None => continue,
            };
            *locals.get_mut(first).filter(|_| local.words() <= room).ok_or(MISPLACED)? = local;
        }
        if frame.locals.contains(&Type::UninitializedThis)
            && !locals.contains(&Type::UninitializedThis)
        {
            return Err(Obstacle::MovesUninitializedThis);
        }
        locals.truncate(locals.iter().rposition(|&it| it != Type::Top).map_or(0, |last| last + 1));
        // A frame lists a long or a double once.
        let mut is_second_half = false;
        locals.retain(|local| {
            let is_listed = !is_second_half;
            is_second_half = is_listed && local.words() == 2;
            is_listed
        });
        Ok(locals)
    }
}

/// For the first web of each group that can move, the group. The others are empty.
fn groups(
    method: Method<'_>,
    body: &Body,
    webs: &Webs,
    group_of: &[usize],
    fixed: usize,
    constraints: SlotConstraints,
) -> Vec<Group> {
    let infers_types = constraints.inferred_types && infers_types(method, body);
    let is_lock = lock_webs(body, webs);
    let mut groups = vec![Group::new(); webs.webs.len()];
    for (index, web) in webs.webs.iter().enumerate().filter(|(_, it)| usize::from(it.slot) >= fixed)
    {
        let group = group_of[index];
        for word in 0..usize::from(web.words) {
            let slot = groups[group].entry(usize::from(web.slot) + word).or_default();
            web.points.iter().for_each(|points| slot.take(points.clone()));
            if web.holds_references && slot.class.is_none_or(|class| class == SlotClass::Any) {
                slot.class = Some(match (infers_types, constraints.locks && is_lock[index]) {
                    (true, _) => SlotClass::Alone(group, web.slot),
                    (false, true) => SlotClass::Former(web.slot),
                    (false, false) => SlotClass::Any,
                });
            }
        }
    }
    // JaCoCo takes the next load of this slot for the end of the block, whatever path it is on.
    for Range { start, end } in coverage::finally_blocks(body) {
        let group = webs.accessed_by(start).map(|web| &mut groups[group_of[web.index()]]);
        if let Some(slot) = group.and_then(|group| group.get_mut(&body[start].slot())) {
            slot.take(2 * u32::from(start.0) + 1..2 * u32::from(end.0) - 1);
        }
    }
    groups
}

/// Puts the group into the lowest of `slots` that admit it, and returns the first of them.
fn place(
    group: &Group,
    slots: &mut Vec<Slot>,
    retention: &mut Retention,
    run_budget: &mut RunBudget,
) -> Result<usize, Halt> {
    let ranges: usize = group.values().map(|slot| slot.taken.len()).sum();
    let mut first = 0;
    loop {
        let pairs = || slots.iter().skip(first).zip(group.values());
        let mut fits = pairs().all(|(slot, new)| slot.has_room_for(new));
        for (slot, new) in pairs() {
            if !fits {
                break;
            }
            fits = retention.can_share(&slot.roots, &new.roots, run_budget)?;
        }
        if fits {
            break;
        }
        run_budget.spend(8 * ranges)?;
        first += 1;
    }
    slots.resize(slots.len().max(first + group.len()), Slot::default());
    for (slot, new) in slots[first..].iter_mut().zip(group.values()) {
        slot.taken.extend(&new.taken);
        slot.class = slot.class.or(new.class);
        slot.roots.extend(&new.roots);
    }
    Ok(first)
}

/// Whether the JVM verifies the method without a stack map. It then loads the classes of any two
/// references that meet in a slot, even a dead one, and would miss one that is absent at run time.
pub(super) fn infers_types(method: Method<'_>, body: &Body) -> bool {
    let has_map = body.attributes_of(CodeAttribute::StackMapTable).next().is_some();
    let version = method.class.major_version;
    version < STACK_MAP_VERSION || (version == STACK_MAP_VERSION && !has_map)
}
