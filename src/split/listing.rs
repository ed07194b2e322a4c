//! A view of code by the number of each instruction, with what the search for regions asks again and again.

use std::ops::Range;

use super::error::Error;
use crate::bytecode::Opcode;
use crate::code::{Code, Constants, Element, Frame, Instruction, Label, Layout, Symbol, Type};

/// The classes whose handlers catch a `StackOverflowError` or an `OutOfMemoryError`.
const ERRORS: [&[u8]; 5] = [
    b"java/lang/Throwable",
    b"java/lang/Error",
    b"java/lang/VirtualMachineError",
    b"java/lang/StackOverflowError",
    b"java/lang/OutOfMemoryError",
];

/// An instruction is known by its index in `items`. The index past the last stands for the end.
pub(super) struct Listing<'c> {
    pub code: &'c Code,
    pub items: Vec<Item<'c>>,
    pub rows: Vec<Row>,
    pub length: u32,
    /// Every slot that the code names lies below this.
    pub slots: usize,
    index_of_label: Vec<usize>,
}

pub(super) struct Item<'c> {
    pub instruction: &'c Instruction,
    /// Its place among the code's elements.
    pub position: usize,
    pub offset: u32,
    pub frame: Option<&'c Frame>,
    pub line: Option<u16>,
    /// The words on the stack before it, and how many of those it leaves alone.
    pub height: usize,
    pub floor: usize,
    /// The words on the stack up to the topmost object whose constructor has not run.
    pub uninitialized: usize,
    /// The least range that holds every instruction from which a jump or an exception leads here.
    pub sources: Option<Range<usize>>,
    /// How many loops hold both it and the instruction before it.
    pub loop_depth: u32,
    /// How many places are reached by a jump across the gap before it.
    pub crossings: u32,
}

/// An entry of the exception table.
#[derive(Debug, Clone)]
pub(super) struct Row {
    pub range: Range<usize>,
    pub target: usize,
    pub catch_type: Option<Symbol>,
    /// Whether it would catch the errors that a call or an allocation can throw.
    pub catches_errors: bool,
}

impl<'c> Listing<'c> {
    /// The code must have a frame wherever a verifier needs one.
    pub fn of(code: &'c Code, constants: &Constants<'_>) -> Result<Self, Error> {
        let layout = Layout::of(code, constants)?;
        let mut listing = Self {
            code,
            items: Vec::new(),
            rows: Vec::new(),
            length: layout.length(),
            slots: layout.resolved.slots_named,
            index_of_label: vec![usize::MAX; code.label_count()],
        };
        listing.list(&layout, constants)?;
        listing.rows = code
            .handlers
            .iter()
            .map(|handler| Row {
                range: listing.index_of(handler.start)..listing.index_of(handler.end),
                target: listing.index_of(handler.target),
                catch_type: handler.catch_type,
                catches_errors: handler.catch_type.is_none_or(|class| {
                    constants.raw_class_name(class).is_some_and(|name| ERRORS.contains(&name))
                }),
            })
            .collect();
        listing.link();
        Ok(listing)
    }

    fn list(&mut self, layout: &Layout, constants: &Constants<'_>) -> Result<(), Error> {
        let (mut frame, mut line, mut height) = (None, None, 0);
        // For each uninitialized object on the stack, the words up to and with it.
        let mut pending = Vec::new();
        for (position, element) in self.code.elements.iter().enumerate() {
            match element {
                Element::Label(label) => self.index_of_label[label.index()] = self.items.len(),
                Element::Line(number) => line = Some(*number),
                Element::Frame(declared) => {
                    (frame, height) = (Some(&**declared), 0);
                    pending.clear();
                    for value in &declared.stack {
                        height += value.words();
                        if matches!(value, Type::Uninitialized(_) | Type::UninitializedThis) {
                            pending.push(height);
                        }
                    }
                }
                Element::Instruction(instruction) => {
                    let (pops, pushes) = instruction.stack_words(constants).unwrap_or_default();
                    let floor = height.checked_sub(pops).ok_or(Error::UNDERFLOW)?;
                    let uninitialized = pending.last().copied().unwrap_or(0);
                    self.items.push(Item {
                        instruction,
                        position,
                        offset: layout.offsets[position],
                        frame: frame.take(),
                        line,
                        height,
                        floor,
                        uninitialized,
                        sources: None,
                        loop_depth: 0,
                        crossings: 0,
                    });
                    match instruction.opcode {
                        Opcode::NEW => pending.push(height + 1),
                        Opcode::DUP if uninitialized == height => pending.push(height + 1),
                        // A constructor call takes one copy and initializes the one below it.
                        Opcode::INVOKESPECIAL if uninitialized > floor => {
                            pending.truncate(pending.partition_point(|&top| top < floor));
                        }
                        _ => pending.truncate(pending.partition_point(|&top| top <= floor)),
                    }
                    height = floor + pushes;
                }
            }
        }
        Ok(())
    }

    fn link(&mut self) {
        let jumps = (0..self.len())
            .flat_map(|from| self.targets(from).map(move |target| (from..from + 1, target)));
        let throws = self.rows.iter().map(|row| (row.range.clone(), row.target));
        for (from, target) in jumps.chain(throws).collect::<Vec<_>>() {
            let known = self.items[target].sources.get_or_insert(from.clone());
            *known = known.start.min(from.start)..known.end.max(from.end);
        }
        // An exception empties the stack, so no value can stay below a region that has a handler.
        self.rows.iter().for_each(|row| self.items[row.target].floor = 0);

        // Each span is noted where it begins and where it ends, and a running sum gives the rest.
        let mut changes = vec![(0i64, 0i64); self.len() + 2];
        for (target, item) in self.items.iter().enumerate() {
            let Some(sources) = &item.sources else { continue };
            if sources.end > target + 1 {
                changes[target + 1].0 += 1;
                changes[sources.end].0 -= 1;
            }
            if sources.start + 1 < target {
                changes[sources.start + 1].1 += 1;
                changes[target].1 -= 1;
            }
        }
        let (mut loops, mut crossings) = (0, 0);
        for (item, change) in self.items.iter_mut().zip(changes) {
            (loops, crossings) = (loops + change.0, crossings + change.1);
            (item.loop_depth, item.crossings) = (loops as u32, crossings as u32);
        }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A label that is not placed stands for the end.
    pub fn index_of(&self, label: Label) -> usize {
        self.index_of_label.get(label.index()).map_or(self.len(), |&index| index.min(self.len()))
    }

    pub fn targets(&self, index: usize) -> impl Iterator<Item = usize> {
        self.items[index].instruction.targets().map(|label| self.index_of(label))
    }

    /// The instructions that can run straight after this one, without an exception.
    pub fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let falls = self.items[index].instruction.falls_through() && index + 1 < self.len();
        falls.then_some(index + 1).into_iter().chain(self.targets(index))
    }

    /// Whether the method's entry or the instruction before leads to this one.
    pub fn is_fallen_into(&self, index: usize) -> bool {
        index == 0 || self.items[index - 1].instruction.falls_through()
    }

    pub fn offset(&self, index: usize) -> u32 {
        self.items.get(index).map_or(self.length, |item| item.offset)
    }

    pub fn bytes(&self, range: &Range<usize>) -> u32 {
        self.offset(range.end) - self.offset(range.start)
    }

    /// The lines that start at this instruction.
    pub fn lines_at(&self, index: usize) -> impl Iterator<Item = u16> {
        let first = index.checked_sub(1).map_or(0, |before| self.items[before].position);
        let elements = self.code.elements[first..self.items[index].position].iter();
        elements.filter_map(|it| if let Element::Line(line) = it { Some(*line) } else { None })
    }

    /// In the code that is built from this, the label to which jumps to an instruction lead.
    pub fn label(index: usize) -> Label {
        Label(2 * index as u32 + 1)
    }

    /// Likewise the label before anything that is put in for an instruction. Tables refer to it.
    pub fn bound(index: usize) -> Label {
        Label(2 * index as u32)
    }

    /// Likewise a label of code that is added.
    pub fn glue_label(&self, number: usize) -> Label {
        Label((2 * (self.len() + 1) + number) as u32)
    }
}

pub(super) fn encloses(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub(super) fn overlap(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}
