//! The inside of a part: its slots, and the glue before and after the region's instructions.

use rustc_hash::FxHashMap;

use super::glue::Glue;
use super::listing::Listing;
use super::liveness::State;
use super::region::{Destination, Entry, Region, is_return};
use super::signature::{Choice, KINDS, Route, Signature, Source, kind};
use crate::bytecode::Opcode;
use crate::classfile::{Action, Kind};
use crate::code::{Instruction, Label, Operand, Type};

/// Room for the padding of a switch.
const SWITCH_SLACK: u32 = 3;
const GOTO_BYTES: u32 = 3;

pub(super) struct Callee<'s> {
    listing: &'s Listing<'s>,
    region: &'s Region,
    signature: &'s Signature,
    /// The part's slot for each slot of the region.
    slots: FxHashMap<usize, usize>,
    /// The slot of each parameter.
    parameters: Vec<usize>,
    carriers: [usize; KINDS.len()],
    /// Two slots in which a value waits on its way into a carrier.
    spare: usize,
}

impl<'s> Callee<'s> {
    pub fn new(listing: &'s Listing<'s>, region: &'s Region, signature: &'s Signature) -> Self {
        let (slots, parameters, carriers) = Default::default();
        let mut callee = Self { listing, region, signature, slots, parameters, carriers, spare: 0 };
        let mut next = usize::from(signature.has_receiver);
        callee.slots.extend(signature.has_receiver.then_some((0, 0)));
        for &(source, passed) in &signature.parameters {
            let words = passed.declared.words();
            callee.parameters.push(next);
            match source {
                Source::Carrier(kind) => callee.carriers[kind] = next,
                // A parameter serves as the slot itself, unless a long or a double ties that slot to another.
                Source::Local(slot, _)
                    if !(callee.slots.contains_key(&slot)
                        || slot > 0 && region.wide.contains(slot - 1)
                        || region.wide.contains(slot + words - 1)) =>
                {
                    callee.slots.extend((0..words).map(|word| (slot + word, next + word)));
                }
                _ => {}
            }
            next += words;
        }
        for slot in &region.slots {
            callee.slots.entry(slot).or_insert_with(|| {
                next += 1;
                next - 1
            });
        }
        Self { spare: next, ..callee }
    }

    pub fn slot(&self, of_region: usize) -> Option<usize> {
        self.slots.get(&of_region).copied()
    }

    /// A state of the region as the part sees it.
    pub fn state(&self, of_region: &State) -> State {
        self.with_locals(&of_region.locals, of_region.split_stack(self.region.floor).1.to_vec())
    }

    fn with_locals(&self, locals: &[(usize, Type)], stack: Vec<Type>) -> State {
        let own = locals.iter().filter_map(|&(slot, value)| Some((self.slot(slot)?, value)));
        let carriers =
            self.declared().filter(|it| matches!(it.0, Source::Carrier(_))).map(|it| it.1);
        let mut locals: Vec<_> = own.chain(carriers).collect();
        locals.sort_unstable_by_key(|local| local.0);
        State { locals, stack }
    }

    fn declared(&self) -> impl Iterator<Item = (Source, (usize, Type))> {
        let parameters = self.signature.parameters.iter().zip(&self.parameters);
        parameters.map(|(&(source, passed), &slot)| (source, (slot, passed.declared)))
    }

    /// Where the region's instructions go for an exit.
    pub fn label(&self, to: Destination) -> Label {
        match to {
            Destination::Instruction(index) => Listing::label(index),
            Destination::Return(_) => Listing::label(self.listing.len()),
            Destination::Handler(row) => self.listing.glue_label(self.region.entries.len() + row),
        }
    }

    /// Where the part's copy of a row leads.
    pub fn handler(&self, row: usize) -> Label {
        let target = self.listing.rows[row].target;
        let is_direct = self.region.range.contains(&target) && self.entry_at(target).is_none();
        if is_direct { Listing::label(target) } else { self.label(Destination::Handler(row)) }
    }

    fn entry_at(&self, index: usize) -> Option<&Entry> {
        self.region.entries.iter().find(|entry| entry.at == index)
    }

    /// Whether the region's return instructions serve as they are.
    pub fn keeps_returns(&self) -> bool {
        matches!(&self.region.exits[..], [exit] if matches!(exit.to, Destination::Return(_)))
    }

    /// Whether every return can leave nothing on the part's stack but its value, as the glue for it expects.
    pub fn can_redirect_returns(&self) -> bool {
        let mut returns =
            self.region.range.clone().filter(|&it| is_return(self.listing.items[it].instruction));
        self.keeps_returns() || returns.all(|index| self.drop_below_result(index).is_some())
    }

    /// The instructions that take away what a return has below its value. A coroutine has one word there each
    /// time it suspends. Dropping more would need their types.
    pub fn drop_below_result(&self, index: usize) -> Option<&'static [Opcode]> {
        let item = &self.listing.items[index];
        match (item.floor - self.region.floor, item.height - item.floor) {
            (0, _) => Some(&[]),
            (1, 0) => Some(&[Opcode::POP]),
            (1, 1) => Some(&[Opcode::SWAP, Opcode::POP]),
            _ => None,
        }
    }

    /// The exit that only the region's last instruction takes, by running on.
    fn trailing_exit(&self) -> Option<usize> {
        let range = &self.region.range;
        let is_jumped_to =
            range.clone().any(|index| self.listing.targets(index).any(|it| it == range.end));
        let mut exits = self.region.exits.iter();
        exits.position(|exit| exit.to == Destination::Instruction(range.end) && !is_jumped_to)
    }

    /// The glue before the region's instructions, and that after them. An exit that several places may
    /// take comes before, where it has no line, so that it makes no line count as covered.
    pub fn glue(&self) -> (Glue, Glue) {
        let (Self { listing, region, signature, .. }, trailing) = (self, self.trailing_exit());
        let (mut head, mut tail) = (Glue::default(), Glue::default());
        let leading: Vec<_> = (0..region.exits.len())
            .filter(|&it| Some(it) != trailing && !self.keeps_returns())
            .collect();
        // HotSpot's first compiler gives up on a handler that a jump leads to as well, as one from an entry would.
        let landings: Vec<_> = region
            .caught
            .iter()
            .filter_map(|&row| Some((row, self.entry_at(listing.rows[row].target)?)))
            .collect();
        let cases: Vec<_> =
            (0..region.entries.len()).rev().map(|it| (it, listing.glue_label(it))).collect();
        let selector = self.declared().find(|it| it.0 == Source::Selector);
        if let Some((_, (slot, _))) = selector {
            head.load(slot, Type::Int);
            head.choose(&cases);
        }
        for (entry, label) in cases {
            if selector.is_some() {
                let this = region.entries[entry].state.local(0).filter(|_| signature.has_receiver);
                let locals =
                    this.map(|it| (0, it)).into_iter().chain(self.declared().map(|it| it.1));
                head.place(label, State { locals: locals.collect(), stack: Vec::new() });
            }
            self.enter(entry, &mut head);
            if region.entries[entry].at != region.range.start
                || !leading.is_empty()
                || !landings.is_empty()
            {
                head.jump(Opcode::GOTO, Listing::label(region.entries[entry].at));
            }
        }
        for (row, entry) in landings {
            head.place(self.handler(row), self.state(&entry.state));
            head.jump(Opcode::GOTO, Listing::label(entry.at));
        }
        for exit in leading {
            let values = &region.exits[exit].values;
            head.place(
                self.label(region.exits[exit].to),
                self.with_locals(&values.locals, values.stack.clone()),
            );
            self.leave(exit, &mut head);
        }
        match trailing {
            Some(exit) => self.leave(exit, &mut tail),
            None if listing.is_fallen_into(region.range.end) => {
                tail.jump(Opcode::GOTO, Listing::label(region.range.end))
            }
            None => {}
        }
        (head, tail)
    }

    fn enter(&self, entry: usize, glue: &mut Glue) {
        let Self { region, signature, .. } = self;
        let state = &region.entries[entry].state;
        let above = state.split_stack(region.floor).1;
        for (&(source, passed), &parameter) in signature.parameters.iter().zip(&self.parameters) {
            let is_reference = kind(passed.declared) == Kind::Reference;
            match source {
                Source::Stack { entry: twin, nth } if twin == signature.stack_twins[entry] => {
                    if above[nth] == Type::Null {
                        glue.push(Opcode::ACONST_NULL);
                        continue;
                    }
                    glue.load(parameter, passed.declared);
                    glue.cast(passed.cast);
                    // The original drops the object when it pops it.
                    is_reference.then(|| glue.clear(parameter));
                }
                Source::Local(slot, value) if state.local(slot) == Some(value) => {
                    let own = self.slot(slot).unwrap_or(parameter);
                    if own != parameter || passed.cast.is_some() {
                        glue.load(parameter, value);
                        glue.cast(passed.cast);
                        glue.store(own, value);
                    }
                    if own != parameter && is_reference && region.written.contains(slot) {
                        glue.clear(parameter);
                    }
                }
                _ => {}
            }
        }
        let nulls = state.locals.iter().filter(|local| local.1 == Type::Null);
        nulls.filter_map(|local| self.slot(local.0)).for_each(|slot| glue.clear(slot));
    }

    fn leave(&self, exit: usize, glue: &mut Glue) {
        let Self { signature, carriers, spare, .. } = self;
        let (values, routes) = (&self.region.exits[exit].values, &signature.routes[exit]);
        let (of_stack, of_locals) = routes.split_at(values.stack.len());
        for (&value, &route) in values.stack.iter().zip(of_stack).rev() {
            match route {
                Route::Returned => {}
                Route::Null => glue.pop(value),
                Route::Carried(index, _) => {
                    glue.store(*spare, value);
                    glue.cell(carriers, value, index);
                    glue.load(*spare, value);
                    glue.write_cell(value);
                }
            }
        }
        for (&(slot, value), &route) in values.locals.iter().zip(of_locals) {
            let slot = self.slot(slot).unwrap_or_default();
            match route {
                Route::Returned => glue.load(slot, value),
                Route::Null => {}
                Route::Carried(index, _) => {
                    glue.cell(carriers, value, index);
                    glue.load(slot, value);
                    glue.write_cell(value);
                }
            }
        }
        match signature.choice {
            Choice::None => {}
            Choice::Returned => glue.int(exit),
            Choice::Carried => {
                glue.cell(carriers, Type::Int, 0);
                glue.int(exit);
                glue.write_cell(Type::Int);
                (!routes.contains(&Route::Returned)).then(|| glue.push(Opcode::ACONST_NULL));
            }
        }
        glue.give_back(signature.result.map(|result| result.declared));
    }

    /// An instruction of the region, with the part's slot.
    pub fn moved(&self, found: &Instruction) -> Instruction {
        let mut moved = Instruction::new(found.opcode, found.operand.clone());
        if let Operand::Local(slot) | Operand::Increment(slot, _) = &mut moved.operand {
            *slot = self.slot((*slot).into()).unwrap_or_default() as u16;
        }
        moved
    }

    /// At most so many bytes, without the glue.
    pub fn body_length(&self) -> u32 {
        let lengths = self.region.range.clone().map(|index| {
            let (found, length) =
                (self.listing.items[index].instruction, self.listing.bytes(&(index..index + 1)));
            match found.action() {
                Action::Load | Action::Store | Action::Increment => {
                    self.moved(found).length(0, |_| false)
                }
                Action::Exit if is_return(found) && !self.keeps_returns() => {
                    GOTO_BYTES + self.drop_below_result(index).map_or(0, |it| it.len() as u32)
                }
                Action::Switch => length + SWITCH_SLACK,
                _ => length,
            }
        });
        lengths.sum()
    }
}
