//! What each segment does to a frame of producers, and which bit stands for which producer.
//!
//! A value is the set of instructions that can have made it, and no instruction passes a set on: a
//! load or a `dup` is itself the producer of what it pushes. So a segment only *kills* the sets of
//! some slots and *generates* single producers, as in the textbook's reaching definitions. Only a
//! producer that outlives its segment can ever meet another, and only those get a bit.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bits::{self, WORD_BITS, Word};
use super::counts::SMALL_SET;
use crate::asm::analyzer::{RUNS_OFF_THE_END, Segments};
use crate::asm::lattice::basic::{NO_SUCH_LOCAL, OVERFLOW, UNDERFLOW, shuffle_of_values};
use crate::asm::nodes::DecodedMethod;
use crate::cfg::NodeId;
use crate::classfile::{Action, Body, InsnId, Instruction, InvalidCode, Kind};
use crate::dataflow::{Halt, RunBudget, UNEQUAL_STACKS};

/// One of the producers of one slot. The stack's slots are numbered after the locals.
#[derive(Debug, Clone, Copy)]
pub(super) struct Producer {
    pub slot: u32,
    index: u32,
}

impl Producer {
    /// Stands for "not assigned". Every local has it.
    pub fn unset(slot: u32) -> Self {
        Self { slot, index: 0 }
    }
}

/// The end of the set that a slot had on entry to a segment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Kill {
    pub slot: u32,
    /// Which of the segment's nodes overwrites or pops it.
    pub node: u32,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Transfer {
    pub kills: Range<usize>,
    pub generated: Range<usize>,
    /// The slots of the frame that leaves.
    pub exit_width: u64,
    /// A local that the last instruction unsets if all its producers made a long or a double.
    pub splits: Option<u32>,
}

#[derive(Debug, Default)]
pub(super) struct Transfers {
    pub segments: Vec<Transfer>,
    pub kills: Vec<Kill>,
    pub generated: Vec<Producer>,
    /// For each of ASM's nodes, the slots of the frames that leave the earlier nodes of its segment.
    pub slots_before: Vec<u64>,
    /// For each entry of the exception table, the producer of what it catches.
    pub exceptions: Vec<Producer>,
    /// Each slot's bits. The stack's start at a word of their own.
    pub ranges: Vec<Range<u32>>,
    pub slot_of_bit: Vec<u32>,
    pub local_words: usize,
    pub entry: Vec<Word>,
    /// The producers that put a long or a double into a local.
    pub wide: Vec<Word>,
    /// The bits of the slots whose sets can need a hash set. Most slots have too few producers.
    pub large: Vec<Word>,
}

/// The locals that ever hold a long or a double.
pub(super) fn wide_locals(body: &Body) -> Vec<bool> {
    let mut wide = vec![false; body.slots_named];
    body.parameter_places().for_each(|(slot, is_wide)| wide[slot] = is_wide);
    for store in body.instructions.iter().filter(|it| it.action == Action::Store) {
        wide[store.slot()] |= store.local_kind().words() == 2;
    }
    wide
}

/// The local before the one that `instruction` stores to, if it can hold a long or a double.
pub(super) fn split_by(instruction: &Instruction, wide_locals: &[bool]) -> Option<usize> {
    let before = instruction.slot().checked_sub(1)?;
    (instruction.action == Action::Store && wide_locals[before]).then_some(before)
}

impl Transfers {
    /// Each store for which [`split_by`] has an answer must end its segment.
    pub fn find(
        decoded: DecodedMethod<'_, '_>,
        segments: &Segments,
        wide_locals: &[bool],
        budget: &mut RunBudget,
    ) -> Result<Self, Halt> {
        let body = decoded.body;
        let locals = usize::from(body.max_locals);
        if body.slots_named > locals {
            return Err(NO_SUCH_LOCAL.into());
        }
        budget.spend(decoded.nodes.count as usize + locals)?;
        let mut producers = vec![1; locals];
        producers.resize(locals + usize::from(body.max_stack).max(1), 0);
        let mut finder = Finder {
            decoded,
            producers,
            wide: Vec::new(),
            written: FxHashMap::default(),
            found: Self {
                segments: vec![Transfer::default(); segments.graph.len()],
                slots_before: vec![0; decoded.nodes.count as usize],
                ..Self::default()
            },
        };
        let given: Vec<_> = body
            .parameter_places()
            .map(|(slot, is_wide)| finder.new_producer(slot, is_wide))
            .collect();
        let mut caught = FxHashMap::default();
        for handler in &body.handlers {
            let exception =
                *caught.entry(handler.target).or_insert_with(|| finder.new_producer(locals, false));
            finder.found.exceptions.push(exception);
        }

        let mut heights = vec![None; segments.graph.len()];
        heights[NodeId::ENTRY.index()] = Some(0);
        let mut pending = vec![(NodeId::ENTRY, Vec::new())];
        while let Some((segment, mut stack)) = pending.pop() {
            if segment == segments.past_the_end() {
                return Err(RUNS_OFF_THE_END.into());
            }
            finder.summarize(segments, segment, &mut stack, wide_locals)?;
            for edge in segments.graph.known_successors(segment).ok_or(Halt::OutOfBudget)? {
                let arriving = if edge.handler.is_some() { &[false][..] } else { &stack };
                match heights[edge.target.index()].replace(arriving.len()) {
                    Some(height) if height != arriving.len() => Err(UNEQUAL_STACKS)?,
                    Some(_) => {}
                    None => {
                        budget.spend(1 + arriving.len() / 32)?;
                        budget.hold(arriving.len())?;
                        pending.push((edge.target, arriving.to_vec()));
                    }
                }
            }
        }
        Ok(finder.lay_out(&given))
    }

    pub fn bit(&self, producer: Producer) -> u32 {
        self.ranges[producer.slot as usize].start + producer.index
    }

    /// The slots that have a bit which is in both rows.
    pub fn slots_in<'a>(&'a self, row: &'a [Word], among: &'a [Word]) -> impl Iterator<Item = u32> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let slot = self.slot_of_bit[bits::next_in_both(row, among, start)? as usize];
            start = self.ranges[slot as usize].end;
            Some(slot)
        })
    }
}

struct Finder<'a, 'class> {
    decoded: DecodedMethod<'a, 'class>,
    /// How many each slot has so far.
    producers: Vec<u32>,
    wide: Vec<Producer>,
    /// The locals that the present segment has written, with the kind of the last value.
    written: FxHashMap<usize, Kind>,
    found: Transfers,
}

impl Finder<'_, '_> {
    fn new_producer(&mut self, slot: usize, is_wide: bool) -> Producer {
        let producer = Producer { slot: slot as u32, index: self.producers[slot] };
        self.producers[slot] += 1;
        self.wide.extend(is_wide.then_some(producer));
        producer
    }

    /// `stack` says of each value whether it is a long or a double.
    fn summarize(
        &mut self,
        segments: &Segments,
        id: NodeId,
        stack: &mut Vec<bool>,
        wide_locals: &[bool],
    ) -> Result<(), InvalidCode> {
        let DecodedMethod { body, nodes, .. } = self.decoded;
        let (segment, locals) = (&segments[id], usize::from(body.max_locals));
        let (first_kill, first_generated) = (self.found.kills.len(), self.found.generated.len());
        let mut untouched = stack.len();
        let (mut node, mut slots) = (segment.nodes.start, 0);
        for instruction in (segment.instructions.start.0..segment.instructions.end.0).map(InsnId) {
            // The segment may start amid the labels, lines and frames before its first instruction.
            let own_node = match instruction == segment.instructions.start {
                true => {
                    segment.nodes.end
                        - nodes.count_in(instruction.next()..segment.instructions.end)
                        - 1
                }
                false => node + nodes.before(instruction),
            };
            for idle in node..own_node {
                self.found.slots_before[idle as usize] = slots;
                slots += (locals + stack.len()) as u64;
            }
            self.found.slots_before[own_node as usize] = slots;
            let (instruction, at) = (&body[instruction], own_node - segment.nodes.start);
            let kept = execute(instruction, stack).map_err(|it| it.at(instruction.offset))?;
            if stack.len() > usize::from(body.max_stack) {
                return Err(OVERFLOW.at(instruction.offset));
            }
            let popped = (kept..untouched).map(|at| (locals + at) as u32);
            self.found.kills.extend(popped.map(|slot| Kill { slot, node: at }));
            untouched = untouched.min(kept);
            if instruction.action.writes_local() {
                let values = [instruction.local_kind(), Kind::Void];
                for (slot, kind) in instruction.slots().into_iter().flatten().zip(values) {
                    if self.written.insert(slot, kind).is_none() {
                        self.found.kills.push(Kill { slot: slot as u32, node: at });
                    }
                }
            }
            (node, slots) = (own_node + 1, slots + (locals + stack.len()) as u64);
        }

        let kills = first_kill..self.found.kills.len();
        for index in kills.clone() {
            let slot = self.found.kills[index].slot;
            let producer = match self.written.remove(&(slot as usize)) {
                None => continue,
                Some(Kind::Void) => Producer::unset(slot),
                Some(kind) => self.new_producer(slot as usize, kind.words() == 2),
            };
            self.found.generated.push(producer);
        }
        for at in untouched..stack.len() {
            let producer = self.new_producer(locals + at, false);
            self.found.generated.push(producer);
        }
        let splits = segment.last_instruction(body).and_then(|last| split_by(last, wide_locals));
        self.found.segments[id.index()] = Transfer {
            kills,
            generated: first_generated..self.found.generated.len(),
            exit_width: (locals + stack.len()) as u64,
            splits: splits.map(|slot| slot as u32),
        };
        Ok(())
    }

    fn lay_out(self, parameters: &[Producer]) -> Transfers {
        let Self { decoded, producers, wide, mut found, .. } = self;
        let locals = usize::from(decoded.body.max_locals);
        for (slot, &count) in producers.iter().enumerate() {
            if slot == locals {
                found.local_words = found.slot_of_bit.len().div_ceil(WORD_BITS);
                found.slot_of_bit.resize(found.local_words * WORD_BITS, 0);
            }
            let start = found.slot_of_bit.len() as u32;
            found.ranges.push(start..start + count);
            found.slot_of_bit.resize((start + count) as usize, slot as u32);
        }
        let row = |found: &Transfers, producers: &[Producer]| {
            let mut row = vec![0; found.slot_of_bit.len().div_ceil(WORD_BITS)];
            producers.iter().for_each(|&producer| bits::insert(&mut row, found.bit(producer)));
            row
        };
        let mut on_entry: Vec<_> = (0..locals as u32).map(Producer::unset).collect();
        parameters.iter().for_each(|&parameter| on_entry[parameter.slot as usize] = parameter);
        (found.entry, found.wide) = (row(&found, &on_entry), row(&found, &wide));
        found.large = row(&found, &[]);
        let large = found.ranges.iter().filter(|range| range.len() as u64 > SMALL_SET);
        large.for_each(|range| bits::fill(&mut found.large, range));
        found
    }
}

/// Returns how many values stay on the stack untouched.
fn execute(instruction: &Instruction, stack: &mut Vec<bool>) -> Result<usize, InvalidCode> {
    if instruction.action != Action::Shuffle {
        let effect = instruction.effect;
        let kept = stack.len().checked_sub(effect.pop_values.into()).ok_or(UNDERFLOW)?;
        stack.truncate(kept);
        stack.extend((effect.push != Kind::Void).then(|| effect.push.words() == 2));
        return Ok(kept);
    }
    let shuffle = shuffle_of_values(instruction.opcode, stack, |is_wide| is_wide)?;
    let kept = stack.len() - shuffle.words().0;
    shuffle.apply(stack);
    Ok(kept)
}
