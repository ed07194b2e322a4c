//! Slot reuse: gives each web the lowest slot that is free wherever the web is needed.

use std::collections::BTreeMap;
use std::ops::Range;

use petgraph::unionfind::UnionFind;

use super::Obstacle;
use super::webs::{Web, WebId, Webs};
use crate::classfile::debug::{self, Scope};
use crate::classfile::opcode as op;
use crate::classfile::write::{Edit, SlotMoves};
use crate::classfile::{Body, CodeAttribute, InsnId, Method};
use crate::dataflow::{Halt, RunBudget, RunLimit};

/// Before this version a JVM ignores stack maps, and after it requires them (§4.10).
const VERSION_WITH_OPTIONAL_MAPS: u16 = 50;

pub(super) struct Allocation {
    webs: Webs,
    /// By web.
    slots: Vec<usize>,
    /// `this` and the parameters stay below this, and nothing moves in beside them.
    fixed: usize,
    pub max_locals: usize,
}

/// Which references may take turns in one slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SlotClass {
    Any,
    /// Only those that already shared this slot.
    Former(u16),
    /// None but the web with this index.
    Alone(usize),
}

#[derive(Debug, Clone, Default)]
struct Slot {
    /// The start and end of each range of points that is taken.
    taken: BTreeMap<u32, u32>,
    class: Option<SlotClass>,
}

impl Slot {
    fn admits(&self, web: &Web, class: Option<SlotClass>) -> bool {
        let is_free = |points: &Range<u32>| {
            self.taken.range(..points.end).next_back().is_none_or(|(_, &end)| end <= points.start)
        };
        self.class.zip(class).is_none_or(|(present, new)| present == new)
            && web.points.iter().all(is_free)
    }
}

impl Allocation {
    pub fn of(
        method: Method<'_>,
        body: &Body,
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

        let infers_types = infers_types(method, body);
        let is_lock = lock_webs(body, &webs);
        let mut allocation = Self { webs, slots: Vec::new(), fixed, max_locals: fixed };
        let class = |index: usize, web: &Web| match (infers_types, is_lock[index]) {
            (true, _) => SlotClass::Alone(index),
            (false, true) => SlotClass::Former(web.slot),
            (false, false) => SlotClass::Any,
        };
        allocation.assign(class, run_budget)?;
        Ok(allocation)
    }

    fn assign(
        &mut self,
        class: impl Fn(usize, &Web) -> SlotClass,
        run_budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        let mut slots: Vec<Slot> = Vec::new();
        for (index, web) in self.webs.webs.iter().enumerate() {
            if usize::from(web.slot) < self.fixed {
                self.slots.push(web.slot.into());
                continue;
            }
            let class = web.holds_references.then(|| class(index, web));
            let words = usize::from(web.words);
            let mut first = 0;
            while !slots.iter().skip(first).take(words).all(|slot| slot.admits(web, class)) {
                run_budget.spend(8 * web.points.len())?;
                first += 1;
            }
            slots.resize(slots.len().max(first + words), Slot::default());
            for slot in &mut slots[first..first + words] {
                slot.taken.extend(web.points.iter().map(|points| (points.start, points.end)));
                slot.class = slot.class.or(class);
            }
            self.slots.push(self.fixed + first);
        }
        self.max_locals = self.fixed + slots.len();
        Ok(())
    }

    /// `None` unless it needs fewer slots than the method has.
    pub fn edit(&self, body: &Body) -> Option<Edit> {
        let max_locals =
            u16::try_from(self.max_locals).ok().filter(|&fewer| fewer < body.max_locals)?;
        let mut edit = Edit { max_locals, ..Edit::none(body) };
        for (index, instruction) in edit.instructions.iter_mut().flatten().enumerate() {
            if let Some(web) = self.webs.accessed_by(InsnId::new(index)) {
                instruction.set_slot(self.slots[web.index()] as u16);
            }
        }
        Some(edit)
    }
}

impl SlotMoves for Allocation {
    fn slot_in(&self, scope: &Scope) -> Option<u16> {
        Some(self.slots[self.webs.in_scope(scope)?.index()] as u16)
    }

    fn slots_before(&self, instruction: InsnId, slot: usize) -> Option<Range<usize>> {
        if slot < self.fixed {
            return Some(slot..self.fixed);
        }
        let web = self.webs.before(instruction, slot)?.index();
        Some(self.slots[web]..self.slots[web] + usize::from(self.webs.webs[web].words))
    }
}

/// Whether the JVM verifies the method without a stack map. It then loads the classes of any two
/// references that meet in a slot, even a dead one, and would miss one that is absent at run time.
pub(super) fn infers_types(method: Method<'_>, body: &Body) -> bool {
    let has_map = body.attributes_of(CodeAttribute::StackMapTable).next().is_some();
    let version = method.class.major_version;
    version < VERSION_WITH_OPTIONAL_MAPS || (version == VERSION_WITH_OPTIONAL_MAPS && !has_map)
}

/// For each web, whether it holds an object that is locked, or a copy of one.
///
/// HotSpot compiles a method only if it can pair its monitors, and it tells references that met
/// at a join apart by their slot alone. A new neighbour could make two locks look like one.
fn lock_webs(body: &Body, webs: &Webs) -> Vec<bool> {
    let locked = webs.webs.len();
    let mut related = UnionFind::<usize>::new(locked + 1);
    // The web that the reference on top of the stack was last loaded from or stored to.
    let mut on_stack: Option<WebId> = None;
    for (id, instruction) in body.iter() {
        let web = webs.accessed_by(id);
        let same_object = match instruction.opcode {
            op::ASTORE => web.map(WebId::index),
            op::MONITORENTER | op::MONITOREXIT => Some(locked),
            _ => None,
        };
        if let Some((from, to)) = on_stack.zip(same_object) {
            related.union(from.index(), to);
        }
        on_stack = match instruction.opcode {
            op::ALOAD | op::ASTORE => web,
            op::DUP | op::CHECKCAST => on_stack,
            _ => None,
        };
    }
    (0..locked).map(|web| related.equiv(web, locked)).collect()
}
