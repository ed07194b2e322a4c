//! Builds new code from instructions of a listing and glue, and carries the tables along.

use std::ops::Range;

use bit_set::BitSet;
use rustc_hash::FxHashSet;

use super::glue::{Glue, Step};
use super::listing::Listing;
use super::liveness::State;
use crate::bytecode::Opcode;
use crate::code::{AnnotationTarget, Code, Element, Frame, Handler, Instruction, Label};
use crate::code::{Scope, Type, TypeAnnotation, Variable};

pub(super) struct Builder<'l> {
    listing: &'l Listing<'l>,
    code: Code,
    /// Locals that every frame has, after those of the listing or among them.
    pub permanent: Vec<(usize, Type)>,
    line: Option<u16>,
    last_locals: std::sync::Arc<[Type]>,
    /// The labels of the glue that comes next are moved up by this much.
    label_shift: u32,
    copied: BitSet,
    /// For each handler that has been kept, its row in the listing.
    rows: Vec<(usize, Handler)>,
}

impl<'l> Builder<'l> {
    /// `code` has no contents yet.
    pub fn new(listing: &'l Listing<'l>, mut code: Code) -> Self {
        (code.max_stack, code.max_locals) = (0, 0);
        code.label_count = listing.glue_label(0).0;
        let (permanent, line, last_locals, label_shift, copied, rows) = Default::default();
        Self { listing, code, permanent, line, last_locals, label_shift, copied, rows }
    }

    /// Starts what stands for an instruction in the ranges of tables.
    pub fn bound(&mut self, index: usize) {
        self.code.place(Listing::bound(index));
    }

    /// Makes this the place to which jumps to an instruction lead, on that instruction's line.
    pub fn arrive(&mut self, index: usize, state: Option<State>) {
        let starting: Vec<_> = self.listing.lines_at(index).collect();
        if starting.is_empty() {
            self.line(self.listing.items[index].line.filter(|&line| Some(line) != self.line));
        }
        starting.into_iter().for_each(|line| self.line(Some(line)));
        state.inspect(|state| self.frame(state));
        self.code.place(Listing::label(index));
    }

    /// Starts a line, even if it is the current one. JaCoCo puts a probe before a line that has a call.
    pub fn line(&mut self, line: Option<u16>) {
        if let Some(number) =
            line.filter(|&it| self.code.elements.last() != Some(&Element::Line(it)))
        {
            self.code.push(Element::Line(number));
            self.line = line;
        }
    }

    /// Adds an instruction of the listing in the given form, over a stack that lacks `floor` words.
    pub fn copy(&mut self, index: usize, mut instruction: Instruction, floor: usize) {
        instruction.min_length = 0;
        instruction.retarget(|label| Listing::label(self.listing.index_of(label)));
        self.code.push(instruction);
        self.copied.insert(index);
        // The assembler finds the height only of code that is reached, but all of it is verified.
        let heights = self.listing.items[index..]
            .iter()
            .take(2)
            .map(|item| item.height.saturating_sub(floor));
        self.code.max_stack = heights
            .fold(self.code.max_stack, |most, it| most.max(it.try_into().unwrap_or(u16::MAX)));
    }

    pub fn push(&mut self, instruction: Instruction) {
        self.code.push(instruction);
    }

    /// Adds glue. `call` is what its call stands for.
    pub fn glue(&mut self, glue: Glue, call: Option<&Instruction>) {
        let (first, shift) = (self.listing.glue_label(0), self.label_shift);
        let mut count = self.code.label_count;
        let mut moved = |label: Label| {
            let label = if label < first { label } else { Label(label.0 + shift) };
            count = count.max(label.0 + 1);
            label
        };
        let mut rethrows = Vec::new();
        for step in glue.steps {
            match step {
                Step::Instruction(mut instruction) => {
                    instruction.retarget(&mut moved);
                    self.code.push(instruction);
                }
                Step::Place(label, state) => {
                    self.code.place(moved(label));
                    self.frame(&state);
                }
                Step::Call => self.code.elements.extend(call.cloned().map(Element::from)),
                Step::Rethrow(row) => {
                    rethrows.push((row, self.code.elements.len()));
                    // Its labels are filled in once those of the glue are known.
                    self.code
                        .elements
                        .extend([Opcode::NOP, Opcode::ATHROW, Opcode::NOP].map(Element::from));
                }
            }
        }
        self.code.label_count = count;
        for (row, position) in rethrows {
            let (row, start, end) =
                (&self.listing.rows[row], self.code.new_label(), self.code.new_label());
            (self.code.elements[position], self.code.elements[position + 2]) =
                (Element::Label(start), Element::Label(end));
            self.code.handlers.push(Handler {
                start,
                end,
                target: Listing::label(row.target),
                catch_type: row.catch_type,
            });
        }
    }

    /// The glue from here on numbers its labels afresh.
    pub fn forget_labels(&mut self) {
        self.label_shift = self.code.label_count - self.listing.glue_label(0).0;
    }

    fn frame(&mut self, state: &State) {
        let mut whole = state.clone();
        whole.locals.extend(&self.permanent);
        whole.locals.sort_by_key(|local| local.0);
        let Frame { locals, stack } = whole.to_frame();
        if locals != self.last_locals {
            self.last_locals = locals;
        }
        self.code.push(Frame { locals: self.last_locals.clone(), stack });
    }

    /// Keeps a row of the exception table, after those that glue has added.
    pub fn keep_row(&mut self, row: usize, range: Range<usize>, target: Label) {
        let (start, end) = (Listing::bound(range.start), Listing::bound(range.end));
        let catch_type = self.listing.rows[row].catch_type;
        self.rows.extend(
            (!range.is_empty()).then_some((row, Handler { start, end, target, catch_type })),
        );
    }

    /// `place` gives the slot that a variable has in this code, if any, and the ranges in which it is there.
    pub fn finish(
        mut self,
        place: impl Fn(Range<usize>, usize) -> Option<(Vec<Range<usize>>, usize)>,
    ) -> Code {
        let (listing, source) = (self.listing, self.listing.code);
        let scopes = |old: &Scope| {
            let range = listing.index_of(old.start)..listing.index_of(old.end);
            let (ranges, slot) = place(range, old.slot.into()).unwrap_or_default();
            ranges.into_iter().filter(|range| !range.is_empty()).map(move |range| Scope {
                start: Listing::bound(range.start),
                end: Listing::bound(range.end),
                slot: slot as u16,
            })
        };
        let variables = |old: &[Variable]| {
            // Two variables of one name can end up with the same scope, which a JVM refuses.
            let mut seen = FxHashSet::default();
            let kept =
                old.iter().flat_map(|it| scopes(&it.scope).map(|scope| Variable { scope, ..*it }));
            kept.filter(|it| seen.insert((it.scope, it.name))).collect()
        };
        self.code.variables = variables(&source.variables);
        self.code.variable_types = variables(&source.variable_types);
        let annotations = source.annotations.iter().filter_map(|old| {
            let target = match &old.target {
                AnnotationTarget::Variable(old) => {
                    let kept: Vec<_> = old.iter().flat_map(scopes).collect();
                    (!kept.is_empty()).then_some(AnnotationTarget::Variable(kept))?
                }
                AnnotationTarget::Handler(row) => {
                    let kept = self.rows.binary_search_by_key(row, |kept| kept.0).ok()?;
                    AnnotationTarget::Handler(self.code.handlers.len() + kept)
                }
                &AnnotationTarget::Instruction(label) => {
                    let index =
                        Some(listing.index_of(label)).filter(|&it| self.copied.contains(it))?;
                    AnnotationTarget::Instruction(Listing::label(index))
                }
                AnnotationTarget::Elsewhere(_) => {
                    (self.code.name == source.name).then(|| old.target.clone())?
                }
            };
            Some(TypeAnnotation { target, ..old.clone() })
        });
        self.code.annotations = annotations.collect();
        self.code.handlers.extend(self.rows.iter().map(|kept| kept.1));
        compact_labels(&mut self.code);
        self.code
    }
}

/// Removes the labels that nothing refers to, and numbers the others from zero, so that a short part of
/// a long method stays small.
fn compact_labels(code: &mut Code) {
    let mut numbers = rustc_hash::FxHashMap::default();
    let mut renumber = |label: &mut Label| {
        let next = Label(numbers.len() as u32);
        *label = *numbers.entry(*label).or_insert(next);
    };
    for index in 0..code.elements.len() {
        let is_before_new = code
            .elements
            .get(index + 1)
            .and_then(Element::instruction)
            .is_some_and(|it| it.opcode == Opcode::NEW);
        match &mut code.elements[index] {
            Element::Instruction(instruction) => instruction.retarget(|mut label| {
                renumber(&mut label);
                label
            }),
            Element::Label(label) if is_before_new => renumber(&mut label.clone()),
            Element::Frame(frame) => {
                let mut renumber_all = |values: &mut [Type]| {
                    values.iter_mut().for_each(|it| {
                        if let Type::Uninitialized(new) = it {
                            renumber(new)
                        }
                    });
                };
                renumber_all(&mut frame.stack);
                if frame.locals.iter().any(|it| matches!(it, Type::Uninitialized(_))) {
                    renumber_all(std::sync::Arc::make_mut(&mut frame.locals));
                }
            }
            _ => {}
        }
    }
    for handler in &mut code.handlers {
        [&mut handler.start, &mut handler.end, &mut handler.target]
            .into_iter()
            .for_each(&mut renumber);
    }
    code.scopes_mut().flat_map(|scope| [&mut scope.start, &mut scope.end]).for_each(&mut renumber);
    for annotation in &mut code.annotations {
        if let AnnotationTarget::Instruction(label) = &mut annotation.target {
            renumber(label);
        }
    }
    code.elements.retain_mut(|element| match element {
        Element::Label(label) => numbers.get(label).map(|new| *label = *new).is_some(),
        _ => true,
    });
    code.label_count = numbers.len() as u32;
}
