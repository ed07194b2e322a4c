//! An added cast is of `null`, and gives the verifier nothing new to look up.
//!
//! It goes through the new code once, as the verifier does (§4.10.1), and notes each pair of types
//! that the verifier must find assignable. A pair that comes from an added cast must be trivial, or
//! also come from the old code.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::confirm;
use super::paths::Steps;
use crate::classfile::opcode as op;
use crate::classfile::stack_map::Declared;
use crate::classfile::write::{OBJECT, OldFrames};
use crate::classfile::{Action, Body, InsnId, Method};
use crate::dataflow::RunBudget;
use crate::rewrite::Obstacle;
use crate::rewrite::stored_types::{ignores_type, stored_type};

const MAY_LOAD: &str = "the verifier may load a class, or refuse the method";
const FRAME_DIFFERS: &str = "a frame differs";

/// The casts in `new` that follow an `aconst_null` which no cast followed in `old`, in order.
pub(super) fn added(old: &Body, new: &Body) -> Vec<InsnId> {
    let cast_of_each_null = |body: &Body| -> Vec<_> {
        let nulls = body.iter().filter(|(_, found)| found.opcode == op::ACONST_NULL);
        let is_cast = |&id: &InsnId| id < body.end() && body[id].opcode == op::CHECKCAST;
        nulls.map(|(id, _)| Some(id.next()).filter(is_cast)).collect()
    };
    let count = |body: &Body| body.iter().filter(|(_, it)| it.opcode == op::CHECKCAST).count();
    // A cast also comes to follow a `null` when a goto between the two is removed.
    if count(old) == count(new) {
        return Vec::new();
    }
    let pairs = cast_of_each_null(old).into_iter().zip(cast_of_each_null(new));
    pairs.filter_map(|(was, is)| is.filter(|_| was.is_none())).collect()
}

/// The type of a slot, and whether the verifier had `null` there in the old method.
type Known<'a> = (Cow<'a, [u8]>, bool);

pub(super) fn check(
    method: Method<'_>,
    old: &Steps<'_>,
    new: &Steps<'_>,
    added: &[InsnId],
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    if added.is_empty() {
        return Ok(());
    }
    let (old, body) = (old.body, new.body);
    let is_added = |id: InsnId| added.binary_search(&id).is_ok();
    let mut entered = body.all_jump_targets().chain(body.handlers.iter().map(|it| it.target));
    confirm(!entered.any(is_added), "a cast may throw")?;

    let declared = OldFrames::of(method, body)?;
    let frames = declared.locals_by_slot()?;
    let has_frame = |id: InsnId| frames[id.index()].is_some();
    let mut old_frames = OldFrames::of(method, old)?.locals_by_slot()?.into_iter();
    let mut known = BTreeMap::<usize, Known<'_>>::new();
    // The pairs that the old method had the verifier check, and those that only the new one does.
    let mut pairs = [FxHashSet::default(), FxHashSet::default()];
    let mut meet = |known: &BTreeMap<usize, Known<'_>>, at: InsnId, run_budget: &mut RunBudget| {
        run_budget.spend(1 + 2 * known.len())?;
        let frame = frames.get(at.index()).and_then(Option::as_ref);
        let frame = frame.ok_or(Obstacle::Unconfirmed(MAY_LOAD))?;
        for (&slot, (given, is_new)) in known {
            let wanted = frame.get(slot).copied().unwrap_or(Declared::Top);
            match declared.class_of(wanted) {
                Some(name) if name == OBJECT || name == &given[..] => {}
                Some(name) => _ = pairs[usize::from(*is_new)].insert((given.to_vec(), name)),
                None => confirm(!is_new || wanted == Declared::Top, MAY_LOAD)?,
            }
        }
        Ok::<_, Obstacle>(())
    };

    // Whether `known` has changed since the handlers that cover the code were shown it.
    let mut has_changed = false;
    let mut starts_range = vec![false; body.instructions.len() + 1];
    body.handlers.iter().for_each(|handler| starts_range[handler.start.index()] = true);
    for (id, instruction) in body.iter() {
        let old_frame = if is_added(id) { None } else { old_frames.next().flatten() };
        let frame = frames[id.index()].as_ref();
        confirm(old_frame.as_ref().map(Vec::len) == frame.map(Vec::len), FRAME_DIFFERS)?;
        if let Some((was, is)) = old_frame.zip(frame) {
            meet(&known, id, run_budget)?;
            known.clear();
            for (slot, (&was, &is)) in was.iter().zip(is).enumerate() {
                match (was, is) {
                    // These name offsets, which have moved.
                    (Declared::Uninitialized(_), Declared::Uninitialized(_)) => {}
                    (Declared::Null, Declared::Object(_)) => {
                        let name = declared.class_of(is).ok_or(Obstacle::Unconfirmed(MAY_LOAD))?;
                        known.insert(slot, (name.into(), true));
                    }
                    _ => confirm(was == is, FRAME_DIFFERS)?,
                }
            }
            has_changed = true;
        }
        if std::mem::take(&mut has_changed) || starts_range[id.index()] {
            run_budget.spend(body.handlers.len() / 4)?;
            for handler in body.handlers.iter().filter(|it| (it.start..it.end).contains(&id)) {
                meet(&known, handler.target, run_budget)?;
            }
        }
        if is_added(id) {
            let is_stored = id.next() < body.end() && body[id.next()].opcode == op::ASTORE;
            let is_class = method.pool().class_name(instruction.constant()).is_some();
            confirm(is_stored && is_class && !has_frame(id.next()), MAY_LOAD)?;
        }
        for slot in instruction.slots().into_iter().flatten() {
            if instruction.action == Action::Store {
                known.remove(&slot);
                has_changed = true;
            } else if known.get(&slot).is_some_and(|&(_, is_new)| is_new) {
                confirm(ignores_type(body, id, has_frame), MAY_LOAD)?;
            }
        }
        if instruction.opcode == op::ASTORE
            && let Some(given) = stored_type(body, method.pool(), id, has_frame)
        {
            known.insert(instruction.slot(), (given, is_added(InsnId(id.0 - 1))));
        }
        body.jump_targets(instruction).try_for_each(|target| meet(&known, target, run_budget))?;
        if !instruction.action.falls_through() {
            known.clear();
        }
    }
    confirm(pairs[1].is_subset(&pairs[0]), MAY_LOAD)
}
