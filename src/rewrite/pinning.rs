//! Type pinning: `aconst_null; astore` becomes `aconst_null; checkcast T; astore`.
//!
//! ASM's writer gives such a local the type `null`, and goes through the rest of the method again
//! when a later store widens it. With the cast it has its final type from the start.
//!
//! A cast of `null` neither resolves its class nor throws (§6.5). The verifier could still load
//! `T`, to see whether it suits a frame. So each frame that the value reaches must declare `T`,
//! `Object` or nothing, or a type that the verifier already holds against `T` elsewhere.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Obstacle;
use super::stored_types::{ignores_type, stored_type};
use crate::classfile::opcode as op;
use crate::classfile::stack_map::Declared;
use crate::classfile::write::{Edit, NewConstants, OBJECT, OldFrames};
use crate::classfile::{Action, Body, InsnId, Pool};
use crate::dataflow::{Halt, RunBudget};

/// `None` if no `null` can be given a type. Nothing is added after one of the `frozen`.
pub(super) fn pin<'class>(
    body: &Body,
    pool: &Pool<'class>,
    frames: &OldFrames<'_, 'class>,
    frozen: &[bool],
    constants: &mut NewConstants<'class>,
    run_budget: &mut RunBudget,
) -> Result<Option<Edit>, Obstacle> {
    let mut pinner = Pinner { body, frames, locals: frames.locals_by_slot()?, run_budget };
    let mut edit = Edit::none(body);
    let mut stores = FxHashMap::<_, Vec<_>>::default();
    for (id, store) in body.iter().filter(|(_, found)| found.opcode == op::ASTORE) {
        stores.entry(store.slot()).or_default().push(id);
    }
    let mut stores: Vec<_> = stores.into_iter().collect();
    stores.sort_unstable();
    for (slot, stores) in stores {
        let (nulls, others): (Vec<_>, Vec<_>) =
            stores.into_iter().partition(|&id| stores_null(body, id) && !pinner.has_frame(id));
        if nulls.is_empty() {
            continue;
        }
        let stored = pinner.stored_types(pool, &others)?;
        for null in nulls.into_iter().map(|store| InsnId(store.0 - 1)) {
            let Some(reach) = pinner.reach_of_null(null.next())?.filter(|_| !frozen[null.index()])
            else {
                continue;
            };
            let Some(class) = reach.candidates(&stored).find_map(|it| constants.existing_class(it))
            else {
                continue;
            };
            edit.after.insert(null, [&[op::CHECKCAST][..], &class.0.to_be_bytes()].concat());
            for at in reach.null_frames {
                pinner.locals[at.index()]
                    .iter_mut()
                    .for_each(|it| it[slot] = Declared::Object(class));
                edit.retyped.entry(at).or_default().insert(slot, class);
            }
        }
    }
    Ok((!edit.after.is_empty()).then_some(edit))
}

/// Whether the instruction is an `astore` that follows an `aconst_null`.
pub(super) fn stores_null(body: &Body, id: InsnId) -> bool {
    body[id].opcode == op::ASTORE && id.0 > 0 && body[InsnId(id.0 - 1)].opcode == op::ACONST_NULL
}

/// For each type that frames declare for a slot, the types that stores bring to such a frame.
/// `None` stands for those that the code before the store does not show.
type StoredTypes<'class> = FxHashMap<&'class [u8], FxHashSet<Option<Cow<'class, [u8]>>>>;

/// The frames that a stored `null` comes to while the verifier still knows it for one.
struct Reach<'class> {
    /// Those that declare `null`, which will have to declare the pinned type.
    null_frames: Vec<InsnId>,
    /// What the others declare, if it is a reference; sorted.
    declared: Vec<&'class [u8]>,
}

impl<'class> Reach<'class> {
    /// The types that all those frames accept, best first. Where a `List` only ever becomes an
    /// `ArrayList`, that is the type at which the writer arrives.
    fn candidates<'a>(&'a self, stored: &'a StoredTypes<'class>) -> impl Iterator<Item = &'a [u8]> {
        let wanted = || self.declared.iter().copied().filter(|&name| name != OBJECT);
        let only_stored = |name| {
            let types = stored.get(name).filter(|types| types.len() == 1)?;
            types.iter().next()?.as_deref()
        };
        let accepts = move |name: &[u8], given: &[u8]| {
            name == given
                || stored
                    .get(name)
                    .is_some_and(|types| types.contains(&Some(given.to_vec().into())))
        };
        let declared = wanted().next().or(self.declared.first().copied());
        let candidates = declared.and_then(only_stored).into_iter().chain(declared);
        candidates.filter(move |given| wanted().all(|name| accepts(name, given)))
    }
}

struct Pinner<'a, 'class> {
    body: &'a Body,
    frames: &'a OldFrames<'a, 'class>,
    /// The frames, with the pins made so far.
    locals: Vec<Option<Vec<Declared>>>,
    run_budget: &'a mut RunBudget,
}

/// What the verifier does with a slot's type until a frame or a store replaces it.
#[derive(Default)]
struct Stretch {
    /// The instructions whose frames it is held against.
    frames: Vec<InsnId>,
    /// Whether a load depends on it.
    is_used: bool,
}

impl<'class> Pinner<'_, 'class> {
    fn has_frame(&self, id: InsnId) -> bool {
        self.locals[id.index()].is_some()
    }

    fn declared(&self, at: InsnId, slot: usize) -> Declared {
        let locals = self.locals.get(at.index()).and_then(Option::as_ref);
        locals.and_then(|locals| locals.get(slot).copied()).unwrap_or(Declared::Top)
    }

    /// Starts just after a store to `slot`, or else at a frame.
    fn stretch(&mut self, start: InsnId, after_store: bool, slot: usize) -> Result<Stretch, Halt> {
        let (body, mut stretch, mut end) = (self.body, Stretch::default(), start);
        while end < body.end() {
            if self.has_frame(end) && (after_store || end != start) {
                stretch.frames.push(end);
                break;
            }
            let (id, instruction) = (end, &body[end]);
            end = end.next();
            let names_slot = instruction.slots().is_some_and(|slots| slots.contains(&slot));
            let is_overwritten = names_slot && instruction.action == Action::Store;
            stretch.is_used |=
                names_slot && !is_overwritten && !ignores_type(body, id, |id| self.has_frame(id));
            stretch.frames.extend(body.jump_targets(instruction));
            if is_overwritten || !instruction.action.falls_through() {
                break;
            }
        }
        let covering = body.handlers.iter().filter(|it| it.start < end && start < it.end);
        stretch.frames.extend(covering.map(|handler| handler.target));
        let length = end.index() - start.index();
        self.run_budget.spend(length + stretch.frames.len() + body.handlers.len() / 4)?;
        Ok(stretch)
    }

    fn stored_types(
        &mut self,
        pool: &Pool<'class>,
        stores: &[InsnId],
    ) -> Result<StoredTypes<'class>, Halt> {
        let mut found = StoredTypes::default();
        for &store in stores {
            let given = stored_type(self.body, pool, store, |id| self.has_frame(id));
            let slot = self.body[store].slot();
            for at in self.stretch(store.next(), true, slot)?.frames {
                if let Some(declared) = self.frames.class_of(self.declared(at, slot)) {
                    self.run_budget.spend(
                        1 + (declared.len() + given.as_deref().map_or(0, <[u8]>::len)) / 8,
                    )?;
                    found.entry(declared).or_default().insert(given.clone());
                }
            }
        }
        Ok(found)
    }

    /// `None` if the code relies on the value's being `null`, which suits any type.
    fn reach_of_null(&mut self, store: InsnId) -> Result<Option<Reach<'class>>, Halt> {
        let slot = self.body[store].slot();
        let (mut null_frames, mut classes) = (Vec::new(), Vec::new());
        let mut seen = FxHashSet::default();
        let mut pending = vec![(store.next(), true)];
        while let Some((start, after_store)) = pending.pop() {
            let stretch = self.stretch(start, after_store, slot)?;
            if stretch.is_used {
                return Ok(None);
            }
            for at in stretch.frames.into_iter().filter(|&at| seen.insert(at)) {
                match self.declared(at, slot) {
                    Declared::Top => {}
                    Declared::Null => {
                        null_frames.push(at);
                        pending.push((at, false));
                    }
                    other if classes.last() == Some(&other) => {}
                    other => classes.push(other),
                }
            }
        }
        let names: Option<Vec<_>> =
            classes.into_iter().map(|it| self.frames.class_of(it)).collect();
        Ok(names.map(|mut declared| {
            declared.sort_unstable();
            declared.dedup();
            Reach { null_frames, declared }
        }))
    }
}
