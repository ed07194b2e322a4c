//! An added cast is of `null`, and gives the verifier nothing new to look up.
//!
//! It goes through the new code once, as the verifier does (§4.10.1), and notes each pair of types
//! that the verifier must find assignable. A pair that comes from an added cast must be trivial, or
//! also come from the old code.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::paths::Steps;
use crate::classfile::opcode as op;
use crate::classfile::{Action, Body, InsnId, Method};
use crate::code::{Code, Constants, Symbol, Tables, Type};
use crate::dataflow::RunBudget;
use crate::frames::TypePool;
use crate::rewrite::declared_types::{
    OBJECT, class_of, ignores_type, locals_by_slot, stored_classes,
};
use crate::rewrite::obstacle::{Obstacle, confirm};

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
type Known = (Symbol, bool);

pub(super) fn check(
    method: Method<'_>,
    old: &Steps<'_>,
    new: &Steps<'_>,
    added: &[InsnId],
    types: &mut TypePool<'_>,
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    if added.is_empty() {
        return Ok(());
    }
    let (old, body) = (old.body, new.body);
    let is_added = |id: InsnId| added.binary_search(&id).is_ok();
    let mut entered = body.all_jump_targets().chain(body.handlers.iter().map(|it| it.target));
    confirm(!entered.any(is_added), "a cast may throw")?;

    let tables = Tables { frames: true, ..Tables::NONE };
    let mut old_frames =
        locals_by_slot(&Code::read(method, old, tables, &mut types.constants)?).into_iter();
    let code = Code::read(method, body, tables, &mut types.constants)?;
    let (frames, stored) = (locals_by_slot(&code), stored_classes(&code, types, run_budget)?);
    let constants = &mut types.constants;
    let object = constants.raw_class(OBJECT);
    let has_frame = |id: InsnId| frames[id.index()].is_some();
    let mut known = BTreeMap::<usize, Known>::new();
    // The pairs that the old method had the verifier check, and those that only the new one does.
    let mut pairs = [FxHashSet::default(), FxHashSet::default()];
    // Holds what is known against the frame at an instruction, and gives the work that this took.
    let mut meet = |known: &BTreeMap<usize, Known>, at: InsnId, constants: &mut Constants<'_>| {
        let frame = frames.get(at.index()).and_then(Option::as_ref);
        let frame = frame.ok_or(Obstacle::Unconfirmed(MAY_LOAD))?;
        for (&slot, &(given, is_new)) in known {
            let wanted = frame.get(slot).copied().unwrap_or(Type::Top);
            match class_of(wanted, constants) {
                Some(class) if class == object || class == given => {}
                Some(class) => _ = pairs[usize::from(is_new)].insert((given, class)),
                None => confirm(!is_new || wanted == Type::Top, MAY_LOAD)?,
            }
        }
        Ok::<_, Obstacle>(1 + 2 * known.len())
    };

    // Whether `known` has changed since the handlers that cover the code were shown it.
    let mut has_changed = false;
    let mut starts_range = vec![false; body.instructions.len() + 1];
    body.handlers.iter().for_each(|handler| starts_range[handler.start.index()] = true);
    for (id, instruction) in body.iter() {
        let old_frame = if is_added(id) { None } else { old_frames.next().flatten() };
        let frame = frames[id.index()].as_ref();
        confirm(old_frame.as_ref().map(|it| it.len()) == frame.map(|it| it.len()), FRAME_DIFFERS)?;
        if let Some((was, is)) = old_frame.zip(frame) {
            run_budget.spend(meet(&known, id, constants)?)?;
            known.clear();
            for (slot, (&was, &is)) in was.iter().zip(&is[..]).enumerate() {
                match (was, is) {
                    // The added casts have changed the numbers of the labels.
                    (Type::Uninitialized(_), Type::Uninitialized(_)) => {}
                    (Type::Null, Type::Object(_)) => {
                        let class =
                            class_of(is, constants).ok_or(Obstacle::Unconfirmed(MAY_LOAD))?;
                        known.insert(slot, (class, true));
                    }
                    _ => confirm(was == is, FRAME_DIFFERS)?,
                }
            }
            has_changed = true;
        }
        if std::mem::take(&mut has_changed) || starts_range[id.index()] {
            run_budget.spend(body.handlers.len() / 4)?;
            for handler in body.handlers.iter().filter(|it| (it.start..it.end).contains(&id)) {
                run_budget.spend(meet(&known, handler.target, constants)?)?;
            }
        }
        if is_added(id) {
            confirm(stored.contains_key(&id.next()), MAY_LOAD)?;
        }
        for slot in instruction.slots().into_iter().flatten() {
            if instruction.action == Action::Store {
                known.remove(&slot);
                has_changed = true;
            } else if known.get(&slot).is_some_and(|&(_, is_new)| is_new) {
                confirm(ignores_type(body, id, has_frame), MAY_LOAD)?;
            }
        }
        if let Some(&given) = stored.get(&id) {
            known.insert(instruction.slot(), (given, is_added(InsnId(id.0 - 1))));
        }
        for target in body.jump_targets(instruction) {
            run_budget.spend(meet(&known, target, constants)?)?;
        }
        if !instruction.action.falls_through() {
            known.clear();
        }
    }
    confirm(pairs[1].is_subset(&pairs[0]), MAY_LOAD)
}
