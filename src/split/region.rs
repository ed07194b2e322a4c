//! A range of instructions that could become a part: where control enters and leaves it, and with what values.

use std::ops::Range;
use std::rc::Rc;

use bit_set::BitSet;
use rustc_hash::FxHashMap;

use super::error::{Error, Remainder};
use super::listing::{Listing, encloses, overlap};
use super::liveness::{State, States};
use super::pins::Pins;
use crate::bytecode::Opcode;
use crate::classfile::Action;
use crate::code::{Instruction, Type};
use crate::dataflow::RunBudget;

/// Each entry needs a call of its own, and has one bit in a byte.
pub(super) const MAX_ENTRIES: usize = 8;

/// Why a range is no part, or why the search must stop.
pub(super) enum Refusal {
    Stays(Remainder),
    Failed(Error),
}

impl From<Remainder> for Refusal {
    fn from(remainder: Remainder) -> Self {
        Self::Stays(remainder)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) struct Region {
    pub range: Range<usize>,
    /// The words at the bottom of the stack that the range leaves alone. They stay with the caller.
    pub floor: usize,
    pub entries: Vec<Entry>,
    pub exits: Vec<Exit>,
    /// The rows of the exception table that the part needs, in order.
    pub caught: Vec<usize>,
    /// The slots that the part has, those that it writes, and those at which it has a long or a double.
    pub slots: BitSet,
    pub written: BitSet,
    pub wide: BitSet,
}

pub(super) struct Entry {
    pub at: usize,
    pub state: Rc<State>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Destination {
    /// The handler of this row of the exception table.
    Handler(usize),
    Return(Opcode),
    Instruction(usize),
}

pub(super) struct Exit {
    pub to: Destination,
    /// The values that go with it: those above the floor, and the live locals that the part has written.
    pub values: State,
    /// A bit for each entry from which it can be reached.
    pub entries: u8,
}

/// What is known of a method while its regions are sought.
pub(super) struct Context<'l, 'a> {
    pub listing: &'l Listing<'l>,
    pub states: States<'l, 'a>,
    pub pins: &'l Pins,
    /// The type that the method returns, and `Throwable`.
    pub result: Option<Type>,
    pub throwable: Type,
    pub budget: &'l mut RunBudget,
}

impl Context<'_, '_> {
    pub fn state(&mut self, index: usize) -> Result<Rc<State>, Error> {
        self.states.at(index, self.budget)
    }
}

pub(super) fn is_return(instruction: &Instruction) -> bool {
    instruction.action() == Action::Exit && instruction.opcode != Opcode::ATHROW
}

impl Region {
    pub fn of(range: Range<usize>, context: &mut Context<'_, '_>) -> Result<Self, Refusal> {
        let listing = context.listing;
        context.budget.spend(2 * range.len() + listing.rows.len() / 2).map_err(Error::from)?;
        let (slots, written, wide) = Default::default();
        let (entries, exits, caught) = Default::default();
        let mut region =
            Self { range, floor: usize::MAX, entries, exits, caught, slots, written, wide };
        let mut destinations = region.scan(context)?;
        let enclosing = region.choose_rows(context)?;
        let outside =
            region.caught.iter().filter(|&&row| !region.range.contains(&listing.rows[row].target));
        destinations.extend(outside.map(|&row| Destination::Handler(row)));
        destinations.sort_unstable();
        destinations.dedup();

        let left_for = destinations.iter().filter_map(|&to| region.target(to, listing));
        let handlers = enclosing.iter().map(|&row| listing.rows[row].target);
        let crossings = region.entries.iter().map(|entry| entry.at).chain(left_for).chain(handlers);
        if !context.pins.allow(&region.range, crossings) {
            return Err(Remainder::Monitors.into());
        }
        for to in destinations {
            let values = region.values_for(to, context)?;
            region.exits.push(Exit { to, values, entries: 0 });
        }
        enclosing.into_iter().try_for_each(|row| region.check_enclosing(row, context))?;
        region.connect(context)?;
        Ok(region)
    }

    /// Finds the entries and the slots, and gives the destinations other than handlers.
    fn scan(&mut self, context: &mut Context<'_, '_>) -> Result<Vec<Destination>, Refusal> {
        let (listing, range, mut destinations) = (context.listing, self.range.clone(), Vec::new());
        for (index, item) in range.clone().zip(&listing.items[range.clone()]) {
            self.floor = self.floor.min(item.floor);
            if item.sources.as_ref().is_some_and(|sources| !encloses(&range, sources))
                || index == range.start && listing.is_fallen_into(index)
            {
                self.entries.push(Entry { at: index, state: context.state(index)? });
            }
            if let Some(slots) = item.instruction.slots() {
                self.wide.extend((slots.len() == 2).then_some(slots.start));
                self.written
                    .extend(slots.clone().filter(|_| item.instruction.action().writes_local()));
                self.slots.extend(slots);
            } else if is_return(item.instruction) {
                destinations.push(Destination::Return(item.instruction.opcode));
            }
            if !item.instruction.action().is_sequential() || index + 1 == range.end {
                let outside = listing.successors(index).filter(|it| !range.contains(it));
                destinations.extend(outside.map(Destination::Instruction));
            }
        }
        if !(1..=MAX_ENTRIES).contains(&self.entries.len()) {
            return Err(Remainder::Crossings.into());
        }
        // A long that comes in needs two slots, even if the part only ever stores an int there.
        let locals = self.entries.iter().flat_map(|entry| &entry.state.locals);
        let mut wide: Vec<_> = locals.filter(|it| it.1.words() == 2).map(|it| it.0).collect();
        wide.sort_unstable();
        for slot in wide {
            if self.slots.contains(slot) {
                self.wide.insert(slot);
                self.slots.insert(slot + 1);
            }
        }
        Ok(destinations)
    }

    /// Chooses the rows that the part catches itself, and gives those that will cover its calls.
    fn choose_rows(&mut self, context: &mut Context<'_, '_>) -> Result<Vec<usize>, Refusal> {
        let (listing, mut enclosing) = (context.listing, Vec::new());
        for (number, row) in listing.rows.iter().enumerate().rev() {
            if overlap(&row.range, &self.range).is_empty() {
                continue;
            }
            let is_inside = self.range.contains(&row.target);
            let covers_calls =
                encloses(&row.range, &self.range) && !(is_inside && row.range == self.range);
            // A call can overflow the stack. That must not skip a finally block, or a handler that was active.
            let is_skipped = |entry: &Entry| {
                let may_precede = entry.at == row.range.start
                    && (row.catch_type.is_some() || entry.at == 0 || entry.at == row.target);
                row.range.contains(&entry.at) && !may_precede
            };
            if covers_calls {
                enclosing.push(number);
            } else if row.catches_errors && self.entries.iter().any(is_skipped) {
                return Err(Remainder::Handlers.into());
            }
            // A row that the caller could apply must still come before those that the part applies.
            if !covers_calls
                || is_inside
                || !self.caught.is_empty()
                || context.state(row.target)?.locals.iter().any(|it| self.written.contains(it.0))
            {
                self.caught.push(number);
            }
        }
        self.caught.reverse();
        self.drop_hidden_rows(listing);
        Ok(enclosing)
    }

    /// A row that earlier ones always come before must not become an exit. That would cost glue, and
    /// HotSpot could take it for a way to leave a lock without releasing it.
    fn drop_hidden_rows(&mut self, listing: &Listing<'_>) {
        let (range, length) =
            (&self.range, if self.caught.is_empty() { 0 } else { self.range.len() });
        let (mut catches_all, mut widest) = (vec![false; length], FxHashMap::default());
        self.caught.retain(|&number| {
            let row = &listing.rows[number];
            let covered = overlap(&row.range, range);
            let known = widest.entry(row.catch_type).or_insert(0..0);
            let is_hidden = encloses(known, &covered);
            let places = &mut catches_all[covered.start - range.start..covered.end - range.start];
            let applies = !is_hidden && places.contains(&false);
            if row.catch_type.is_none() && applies {
                places.fill(true);
            }
            if covered.len() > known.len() {
                *known = covered;
            }
            applies || range.contains(&row.target)
        });
    }

    fn target(&self, to: Destination, listing: &Listing<'_>) -> Option<usize> {
        match to {
            Destination::Instruction(index) => Some(index),
            Destination::Handler(row) => Some(listing.rows[row].target),
            Destination::Return(_) => None,
        }
    }

    fn values_for(&self, to: Destination, context: &mut Context<'_, '_>) -> Result<State, Error> {
        let Some(target) = self.target(to, context.listing) else {
            return Ok(State { locals: Vec::new(), stack: context.result.into_iter().collect() });
        };
        let state = context.state(target)?;
        let stack = match to {
            Destination::Handler(_) => vec![context.throwable],
            _ => state.split_stack(self.floor).1.to_vec(),
        };
        let written = state.locals.iter().filter(|local| self.written.contains(local.0));
        Ok(State { locals: written.copied().collect(), stack })
    }

    /// The handler of a row that covers the calls must find its locals in the caller, all through them.
    fn check_enclosing(&self, row: usize, context: &mut Context<'_, '_>) -> Result<(), Refusal> {
        let listing = context.listing;
        let row = &listing.rows[row];
        let handler = context.state(row.target)?;
        // The caller forgets a reference that the part may overwrite, so that its object can be freed.
        let is_lost = |&(slot, value): &(usize, Type)| {
            matches!(value, Type::Object(_)) && self.written.contains(slot)
        };
        let conflicts = |exit: &Exit| {
            let is_covered =
                self.target(exit.to, listing).is_some_and(|it| row.range.contains(&it));
            !is_covered
                && exit.values.locals.iter().any(|&(slot, value)| {
                    let before = slot.checked_sub(1).and_then(|it| handler.local(it));
                    handler.local(slot).is_some_and(|needed| needed != value)
                        || before.is_some_and(|it| it.words() == 2)
                        || value.words() == 2 && handler.local(slot + 1).is_some()
                })
        };
        if row.catches_errors && handler.locals.iter().any(is_lost)
            || self.exits.iter().any(conflicts)
        {
            return Err(Remainder::Handlers.into());
        }
        Ok(())
    }

    /// Finds which entries lead to which exits. A caller may lack the locals for any other exit.
    fn connect(&mut self, context: &mut Context<'_, '_>) -> Result<(), Error> {
        let (listing, range) = (context.listing, self.range.clone());
        let mut reached = vec![0u8; range.len()];
        for (bit, entry) in self.entries.iter().enumerate() {
            reached[entry.at - range.start] |= 1 << bit;
        }
        let exits = &mut self.exits;
        let mut leave = |to: Destination, bits: u8| {
            if let Ok(exit) = exits.binary_search_by_key(&to, |exit| exit.to) {
                exits[exit].entries |= bits;
            }
        };
        // Gives whether a place that this pass has been through has got a new bit.
        let reach = |reached: &mut [u8], index: usize, bits: u8, passed: usize| {
            let known = &mut reached[index - range.start];
            std::mem::replace(known, *known | bits) & bits != bits && index <= passed
        };
        let mut again = true;
        while std::mem::take(&mut again) {
            context.budget.spend(range.len() * (1 + self.caught.len() / 16))?;
            for index in range.clone() {
                let (bits, instruction) =
                    (reached[index - range.start], listing.items[index].instruction);
                if is_return(instruction) {
                    leave(Destination::Return(instruction.opcode), bits);
                }
                for next in listing.successors(index) {
                    if range.contains(&next) {
                        again |= reach(&mut reached, next, bits, index);
                    } else {
                        leave(Destination::Instruction(next), bits);
                    }
                }
            }
            for &number in &self.caught {
                let row = &listing.rows[number];
                let covered = overlap(&row.range, &range);
                let covered = &reached[covered.start - range.start..covered.end - range.start];
                let bits = covered.iter().fold(0, |all, bits| all | bits);
                if range.contains(&row.target) {
                    again |= reach(&mut reached, row.target, bits, range.end);
                } else {
                    leave(Destination::Handler(number), bits);
                }
            }
        }
        Ok(())
    }

    /// How many loops an entry is in, without one that starts there and lies within the range.
    pub fn loop_depth(&self, entry: &Entry, listing: &Listing<'_>) -> u32 {
        let item = &listing.items[entry.at];
        let is_head = item.sources.as_ref().is_some_and(|sources| sources.end > self.range.end);
        item.loop_depth + u32::from(is_head)
    }
}
