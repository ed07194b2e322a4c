//! Moves the chosen regions into parts, and puts stubs in their place.

use std::ops::Range;
use std::rc::Rc;

use bit_set::BitSet;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::glue::Glue;
use super::holders::Holders;
use super::listing::{Listing, encloses, overlap};
use super::liveness::{Liveness, State};
use super::part::Callee;
use super::region::{Destination, is_return};
use super::search::Plan;
use super::signature::Names;
use super::stub::{Caller, carrier_slots, shares_carriers};
use super::validity::Validity;
use crate::bytecode::Opcode;
use crate::classfile::Action;
use crate::code::{Code, Frame, Instruction, Type};

pub(super) struct Extraction<'l> {
    pub listing: &'l Listing<'l>,
    pub liveness: &'l Liveness<'l>,
    pub names: &'l Names,
    pub holders: &'l Holders,
    /// In the order of the code.
    pub plans: &'l [Plan],
    /// The states of the instructions that follow a region, where it leads to them.
    pub after: FxHashMap<usize, Rc<State>>,
}

impl Extraction<'_> {
    fn declared(&self, index: usize) -> Option<State> {
        self.listing.items[index].frame.map(|frame| self.liveness.state(index, frame))
    }

    /// `empty` is code for the part, with no contents yet.
    pub fn part(&self, plan: &Plan, empty: Code) -> Code {
        let (listing, Plan { region, signature }) = (self.listing, plan);
        let (callee, mut builder) =
            (Callee::new(listing, region, signature), Builder::new(listing, empty));
        let (head, tail) = callee.glue();
        let mut first = region.entries.first().filter(|it| it.at == region.range.start);
        let (has_head, mut validity) = (!head.steps.is_empty(), Validity::default());
        builder.glue(head, None);
        for index in region.range.clone() {
            let found = listing.items[index].instruction;
            let entered = first.take().map(|entry| State::clone(&entry.state));
            let declared = self.declared(index);
            note(&mut validity, index, declared.as_ref().or(entered.as_ref()), found);
            builder.bound(index);
            builder.arrive(
                index,
                declared.or(entered.filter(|_| has_head)).map(|it| callee.state(&it)),
            );
            if is_return(found) && !callee.keeps_returns() {
                let drops = callee.drop_below_result(index).unwrap_or_default();
                drops.iter().for_each(|&opcode| builder.push(opcode.into()));
                builder.push(Instruction::new(
                    Opcode::GOTO,
                    callee.label(Destination::Return(found.opcode)),
                ));
            } else {
                builder.copy(index, callee.moved(found), region.floor);
            }
        }
        validity.reset(region.range.end, &[]);
        builder.bound(region.range.end);
        builder.glue(tail, None);
        for &number in &region.caught {
            let row = &listing.rows[number];
            builder.keep_row(number, overlap(&row.range, &region.range), callee.handler(number));
        }
        builder.finish(|scope, slot| Some((validity.within(slot, &scope), callee.slot(slot)?)))
    }

    /// The method itself. `calls` has the instruction that calls each part.
    pub fn remainder(&self, calls: &[Instruction]) -> Code {
        let listing = self.listing;
        let mut builder = Builder::new(listing, listing.code.without_contents());
        self.make_shared_carriers(&mut builder);
        let remaining = self.holders.remaining(self.plans.iter().map(|plan| &plan.region));
        let (mut plans, mut index) = (self.plans.iter().zip(calls).peekable(), 0);
        // Whether the stub before has several ways on, so that the next instruction needs a frame.
        let mut is_joined = false;
        let (mut validity, entry) = (
            Validity::default(),
            Frame { locals: listing.code.parameters.clone(), stack: Vec::new() },
        );
        validity.reset(0, &Vec::from_iter(entry.slots().map(|it| it.0)));
        while index < listing.len() {
            let joined = self.after.get(&index).filter(|_| is_joined).map(|it| State::clone(it));
            let mut state = self.declared(index).or(joined);
            builder.bound(index);
            let Some((Plan { region, signature }, call)) =
                plans.next_if(|it| it.0.region.range.start == index)
            else {
                let known = state.as_ref().or(self.after.get(&index).map(|it| &**it));
                note(&mut validity, index, known, listing.items[index].instruction);
                builder.arrive(index, state);
                builder.copy(index, listing.items[index].instruction.clone(), 0);
                (index, is_joined) = (index + 1, false);
                continue;
            };
            let is_everywhere =
                |slot: &usize| region.entries.iter().all(|it| it.state.local(*slot).is_some());
            let live = region.entries.iter().take(1).flat_map(|it| &it.state.locals).map(|it| it.0);
            validity.reset(
                index,
                &Vec::from_iter(
                    live.filter(|&it| !region.written.contains(it)).filter(is_everywhere),
                ),
            );
            let may_hold = |slot, at| {
                remaining.get(slot) == Some(&true)
                    && self.holders.may_hold(slot, at, region, listing)
            };
            let caller =
                Caller { listing, region, signature, names: self.names, may_hold: &may_hold };
            for (number, entry) in region.entries.iter().enumerate() {
                builder.line(listing.items[entry.at].line);
                builder.arrive(
                    entry.at,
                    if entry.at == index { state.take() } else { self.declared(entry.at) },
                );
                builder.forget_labels();
                builder.glue(caller.stub(number), Some(call));
            }
            index = region.range.end;
            is_joined =
                region.entries.len() > 1 || region.exits.iter().any(|exit| exit.entries == 0);
        }
        builder.bound(listing.len());
        for (number, row) in listing.rows.iter().enumerate() {
            let has_moved =
                self.region_of(row.target).is_some_and(|range| encloses(range, &row.range));
            if !has_moved {
                builder.keep_row(number, self.clip(&row.range), Listing::label(row.target));
            }
        }
        validity.reset(listing.len(), &[]);
        let moved: BitSet = self.plans.iter().flat_map(|plan| &plan.region.written).collect();
        builder.finish(|scope, slot| {
            let scope = self.clip(&scope);
            Some((
                if moved.contains(slot) { validity.within(slot, &scope) } else { vec![scope] },
                slot,
            ))
        })
    }

    fn make_shared_carriers(&self, builder: &mut Builder<'_>) {
        let sharing =
            || self.plans.iter().filter(|plan| shares_carriers(&plan.region, self.listing));
        let (mut glue, slots) = (Glue::default(), carrier_slots(self.listing, true));
        for (kind, slot) in slots.into_iter().enumerate() {
            let carrier = Type::Object(self.names.carriers[kind]);
            if let Some(length @ 1..) = sharing().map(|plan| plan.signature.carriers[kind]).max() {
                glue.new_carrier(kind, length, self.names);
                glue.store(slot, carrier);
                builder.permanent.push((slot, carrier));
            }
        }
        builder.glue(glue, None);
    }

    fn region_of(&self, index: usize) -> Option<&Range<usize>> {
        let next =
            self.plans.get(self.plans.partition_point(|plan| plan.region.range.end <= index));
        next.map(|plan| &plan.region.range).filter(|range| range.contains(&index))
    }

    /// A range without the regions that it holds only some of.
    fn clip(&self, range: &Range<usize>) -> Range<usize> {
        let start = self
            .region_of(range.start)
            .filter(|it| it.start < range.start)
            .map_or(range.start, |it| it.end);
        start..self.region_of(range.end).map_or(range.end, |it| it.start)
    }
}

/// Notes the slots that are valid before an instruction, if its state is known, and the one that it sets.
fn note(validity: &mut Validity, index: usize, state: Option<&State>, instruction: &Instruction) {
    if let Some(state) = state {
        validity.reset(index, &Vec::from_iter(state.locals.iter().map(|local| local.0)));
    }
    if let Some(slots) = instruction.slots().filter(|_| instruction.action() == Action::Store) {
        validity.set(index + 1, slots.start);
    }
}
