//! Type pinning: `aconst_null; astore` becomes `aconst_null; checkcast T; astore`.
//!
//! ASM's writer gives such a local the type `null`, and goes through the rest of the method again
//! when a later store widens it. With the cast it has its final type from the start.
//!
//! A cast of `null` neither resolves its class nor throws (§6.5). The verifier could still load
//! `T`, to see whether it suits a frame. So each frame that the value reaches must declare `T`,
//! `Object` or nothing, or a type that the verifier already holds against `T` elsewhere.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declared_types::{self, OBJECT, class_of, ignores_type};
use super::obstacle::Obstacle;
use crate::bytecode::Opcode;
use crate::classfile::opcode as op;
use crate::classfile::{Action, Body, InsnId};
use crate::code::{Code, Constants, Element, Symbol, Type};
use crate::dataflow::{Halt, RunBudget};
use crate::frames::TypePool;

/// Whether it changed `code`, which was read from `body`. Nothing is added after one of the `frozen`.
pub(super) fn pin(
    body: &Body,
    frozen: &[bool],
    code: &mut Code,
    types: &mut TypePool<'_>,
    run_budget: &mut RunBudget,
) -> Result<bool, Obstacle> {
    let stored_classes = declared_types::stored_classes(code, types, run_budget)?;
    let (locals, constants) = (declared_types::locals_by_slot(code), &mut types.constants);
    let object = constants.raw_class(OBJECT);
    let mut pinner = Pinner { body, constants, locals, run_budget };
    let mut casts = FxHashMap::default();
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
        let stored = pinner.stored_types(&stored_classes, &others)?;
        for null in nulls.into_iter().map(|store| InsnId(store.0 - 1)) {
            let Some(reach) = pinner.reach_of_null(null.next())?.filter(|_| !frozen[null.index()])
            else {
                continue;
            };
            // The cast must not need a new constant, as the pool may have no room.
            let is_in_pool = |&class: &Symbol| pinner.constants.own_index(class).is_some();
            let Some(class) = reach.candidates(&stored, object).find(is_in_pool) else { continue };
            casts.insert(null, class);
            for at in reach.null_frames {
                let locals = pinner.locals[at.index()].iter_mut();
                locals.for_each(|locals| Rc::make_mut(locals)[slot] = Type::Object(class));
            }
        }
    }
    if !casts.is_empty() {
        insert_casts(code, &casts, &pinner.locals);
    }
    Ok(!casts.is_empty())
}

/// Puts each cast after its instruction, and gives the frames the `locals` that now hold there.
fn insert_casts(code: &mut Code, casts: &FxHashMap<InsnId, Symbol>, locals: &[Option<Rc<[Type]>>]) {
    let mut id = InsnId(0);
    for mut element in std::mem::take(&mut code.elements) {
        if let (Element::Frame(frame), Some(Some(by_slot))) = (&mut element, locals.get(id.index()))
        {
            frame.locals = frame.slots().map(|(slot, _)| by_slot[slot]).collect::<Arc<_>>();
        }
        let is_instruction = element.instruction().is_some();
        code.push(element);
        if is_instruction {
            casts.get(&id).into_iter().for_each(|&class| code.emit(Opcode::CHECKCAST, class));
            id = id.next();
        }
    }
}

/// Whether the instruction is an `astore` that follows an `aconst_null`.
pub(super) fn stores_null(body: &Body, id: InsnId) -> bool {
    body[id].opcode == op::ASTORE && id.0 > 0 && body[InsnId(id.0 - 1)].opcode == op::ACONST_NULL
}

/// For each type that frames declare for a slot, the types that stores bring to such a frame.
/// `None` stands for those that the code before the store does not show.
type StoredTypes = FxHashMap<Symbol, FxHashSet<Option<Symbol>>>;

/// The frames that a stored `null` comes to while the verifier still knows it for one.
struct Reach {
    /// Those that declare `null`, which will have to declare the pinned type.
    null_frames: Vec<InsnId>,
    /// The classes that the others declare, sorted by name.
    declared: Vec<Symbol>,
}

impl Reach {
    /// The types that all those frames accept, best first. Where a `List` only ever becomes an
    /// `ArrayList`, that is the type at which the writer arrives.
    fn candidates(&self, stored: &StoredTypes, object: Symbol) -> impl Iterator<Item = Symbol> {
        let wanted = move || self.declared.iter().copied().filter(move |&class| class != object);
        let only_stored =
            |class| *stored.get(&class).filter(|types| types.len() == 1)?.iter().next()?;
        let accepts = move |class, given| {
            class == given || stored.get(&class).is_some_and(|types| types.contains(&Some(given)))
        };
        let declared = wanted().next().or(self.declared.first().copied());
        let candidates = declared.and_then(only_stored).into_iter().chain(declared);
        candidates.filter(move |&given| wanted().all(|class| accepts(class, given)))
    }
}

struct Pinner<'a, 'class> {
    body: &'a Body,
    constants: &'a mut Constants<'class>,
    /// The frames, with the pins made so far.
    locals: Vec<Option<Rc<[Type]>>>,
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

impl Pinner<'_, '_> {
    fn has_frame(&self, id: InsnId) -> bool {
        self.locals[id.index()].is_some()
    }

    fn declared(&self, at: InsnId, slot: usize) -> Type {
        let locals = self.locals.get(at.index()).and_then(Option::as_ref);
        locals.and_then(|locals| locals.get(slot).copied()).unwrap_or(Type::Top)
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
        classes: &FxHashMap<InsnId, Symbol>,
        stores: &[InsnId],
    ) -> Result<StoredTypes, Halt> {
        let mut found = StoredTypes::default();
        for &store in stores {
            let slot = self.body[store].slot();
            for at in self.stretch(store.next(), true, slot)?.frames {
                if let Some(declared) = class_of(self.declared(at, slot), self.constants) {
                    self.run_budget.spend(4)?;
                    found.entry(declared).or_default().insert(classes.get(&store).copied());
                }
            }
        }
        Ok(found)
    }

    /// `None` if the code relies on the value's being `null`, which suits any type.
    fn reach_of_null(&mut self, store: InsnId) -> Result<Option<Reach>, Halt> {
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
                    Type::Top => {}
                    Type::Null => {
                        null_frames.push(at);
                        pending.push((at, false));
                    }
                    other if classes.last() == Some(&other) => {}
                    other => classes.push(other),
                }
            }
        }
        let classes: Option<Vec<_>> =
            classes.into_iter().map(|it| class_of(it, self.constants)).collect();
        Ok(classes.map(|mut declared| {
            declared.sort_unstable_by_key(|&class| self.constants.raw_class_name(class));
            declared.dedup();
            Reach { null_frames, declared }
        }))
    }
}
