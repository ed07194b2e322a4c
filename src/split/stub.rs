//! The code that takes a region's place: one call of the part for each entry, and what follows from it.

use super::glue::{Glue, Step};
use super::listing::Listing;
use super::liveness::State;
use super::region::{Destination, Region};
use super::signature::{Choice, KINDS, Names, Route, Signature, Source, kind};
use crate::bytecode::Opcode;
use crate::classfile::Kind;
use crate::code::Type;

const REFERENCES: usize = KINDS.len() - 1;

pub(super) struct Caller<'s> {
    pub listing: &'s Listing<'s>,
    pub region: &'s Region,
    pub signature: &'s Signature,
    pub names: &'s Names,
    /// Whether a slot may hold an object when the given instruction is reached.
    pub may_hold: &'s dyn Fn(usize, usize) -> bool,
}

/// A stub in a loop uses carriers that are made once, at the method's entry. Any other makes its own.
pub(super) fn shares_carriers(region: &Region, listing: &Listing<'_>) -> bool {
    region.entries.iter().any(|entry| region.loop_depth(entry, listing) > 0)
}

/// The slots of the carriers, which follow those of the code. Values wait in the slots after them.
pub(super) fn carrier_slots(listing: &Listing<'_>, are_shared: bool) -> [usize; KINDS.len()] {
    std::array::from_fn(|kind| listing.slots + kind + if are_shared { 0 } else { KINDS.len() })
}

impl Caller<'_> {
    pub fn stub(&self, entry: usize) -> Glue {
        let Self { listing, region, signature, .. } = *self;
        let (mut glue, is_shared) = (Glue::default(), shares_carriers(region, listing));
        let carriers = carrier_slots(listing, is_shared);
        let mut state = self.call(entry, is_shared, &mut glue);

        let mut exits: Vec<_> = (0..region.exits.len()).collect();
        exits.retain(|&exit| region.exits[exit].entries & 1 << entry != 0);
        // The exit to the next instruction comes last, where it needs no jump.
        let next = Destination::Instruction(region.range.end);
        exits.sort_by_key(|&exit| region.exits[exit].to == next);
        let cases: Vec<_> = exits.iter().map(|&exit| (exit, listing.glue_label(exit))).collect();
        if signature.choice == Choice::Carried {
            state.stack.extend(signature.result.map(|result| result.declared));
            glue.cell(&carriers, Type::Int, 0);
            glue.read_cell(Type::Int);
        }
        if signature.choice != Choice::None {
            glue.choose(&cases);
        }
        for &(exit, label) in &cases {
            if cases.len() > 1 {
                glue.place(label, state.clone());
            }
            self.take_values(exit, is_shared, &mut glue);
            match region.exits[exit].to {
                to if to == next && entry + 1 == region.entries.len() => {}
                Destination::Instruction(index) => glue.jump(Opcode::GOTO, Listing::label(index)),
                Destination::Return(opcode) => glue.push(opcode),
                Destination::Handler(row) => glue.steps.push(Step::Rethrow(row)),
            }
        }
        if cases.is_empty() {
            // The part never returns, but the verifier does not know that.
            glue.push(Opcode::ACONST_NULL);
            glue.push(Opcode::ATHROW);
        }
        glue
    }

    /// Gives the state after the call, without the result.
    fn call(&self, entry: usize, is_shared: bool, glue: &mut Glue) -> State {
        let Self { listing, region, signature, names, .. } = *self;
        let (before, twin) = (&region.entries[entry].state, signature.stack_twins[entry]);
        let (below, above) = before.split_stack(region.floor);
        let are_first = matches!(signature.parameters.first(), Some(&(Source::Stack { entry, .. }, _)) if entry == twin);
        let can_swap = matches!(above, [value] if value.words() == 1);
        let stays = are_first && (can_swap || !signature.has_receiver);
        let waiting = |nth: usize| listing.slots + 2 * (KINDS.len() + nth);
        for (nth, &value) in above.iter().enumerate().rev().filter(|_| !stays) {
            glue.store(waiting(nth), value);
        }
        if signature.has_receiver {
            glue.load(0, Type::Null);
            stays.then(|| glue.push(Opcode::SWAP));
        }
        let (mut after, carriers) = (before.locals.clone(), carrier_slots(listing, is_shared));
        for &(source, passed) in &signature.parameters {
            match source {
                Source::Stack { entry, .. } if entry == twin && stays => {}
                Source::Stack { entry, nth } if entry == twin => {
                    glue.load(waiting(nth), above[nth]);
                    (kind(above[nth]) == Kind::Reference).then(|| glue.clear(waiting(nth)));
                }
                Source::Local(slot, value) if before.local(slot) == Some(value) => {
                    glue.load(slot, value)
                }
                Source::Stack { .. } | Source::Local(..) => glue.zero(passed.declared),
                Source::Selector => glue.int(entry),
                Source::Carrier(kind) if is_shared => glue.load(carriers[kind], passed.declared),
                Source::Carrier(kind) => {
                    glue.new_carrier(kind, signature.carriers[kind], names);
                    glue.push(Opcode::DUP);
                    glue.store(carriers[kind], passed.declared);
                    after.push((carriers[kind], passed.declared));
                }
            }
        }
        // The part may overwrite these in order to free their objects, so the caller must not keep them.
        for slot in &region.written {
            let is_second_half =
                slot > 0 && before.local(slot - 1).is_some_and(|it| it.words() == 2);
            match after.binary_search_by_key(&slot, |local| local.0) {
                Ok(live) if matches!(after[live].1, Type::Object(_)) => after[live].1 = Type::Null,
                Err(_) if !is_second_half && (self.may_hold)(slot, region.entries[entry].at) => {}
                _ => continue,
            }
            glue.clear(slot);
        }
        glue.steps.push(Step::Call);
        State { locals: after, stack: below.to_vec() }
    }

    fn take_values(&self, exit: usize, is_shared: bool, glue: &mut Glue) {
        let Self { listing, region, signature, .. } = *self;
        let (values, routes) = (&region.exits[exit].values, &signature.routes[exit]);
        let carriers = carrier_slots(listing, is_shared);
        let stack = values.stack.iter().map(|&value| (None, value));
        let locals = values.locals.iter().map(|&(slot, value)| (Some(slot), value));
        let mut values: Vec<_> = stack.chain(locals).zip(routes).collect();
        values.sort_by_key(|(_, route)| **route != Route::Returned);
        if signature.choice == Choice::Carried && !routes.contains(&Route::Returned) {
            glue.push(Opcode::POP);
        }
        let mut holds_objects = false;
        for ((slot, value), &route) in values {
            match route {
                Route::Returned => glue.cast(signature.result.and_then(|result| result.cast)),
                Route::Null => glue.push(Opcode::ACONST_NULL),
                Route::Carried(index, passed) => {
                    glue.cell(&carriers, value, index);
                    glue.read_cell(value);
                    glue.cast(passed.cast);
                    holds_objects |= kind(value) == Kind::Reference;
                    if is_shared && kind(value) == Kind::Reference {
                        glue.cell(&carriers, value, index);
                        glue.push(Opcode::ACONST_NULL);
                        glue.write_cell(value);
                    }
                }
            }
            slot.inspect(|&slot| glue.store(slot, value));
        }
        if holds_objects && !is_shared {
            glue.clear(carriers[REFERENCES]);
        }
    }
}
