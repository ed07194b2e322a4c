//! JaCoCo first replaces each `jsr` with a copy of its subroutine, which ends in a `goto` back.
//! Unreachable code is dropped on the way.

use bit_set::BitSet;
use rustc_hash::FxHashMap;

use crate::asm::encoding::hold_elements;
use crate::bytecode::Opcode;
use crate::classfile::{Action, InvalidCode};
use crate::code::{Code, Element, Handler, Instruction, Label, Operand};
use crate::dataflow::{Halt, RunBudget};

const MALFORMED: Halt =
    Halt::Invalid(InvalidCode::new("a subroutine calls itself, or returns without a call"));

/// One copy of a subroutine, or the main code.
struct Expansion {
    caller: Option<usize>,
    /// The element at which the subroutine starts.
    entry: usize,
    returns_to: Label,
    /// The new label for each original one. Labels with nothing of this copy between them become one.
    labels: Vec<Label>,
}

struct Inliner<'e> {
    budget: &'e mut RunBudget,
    original: &'e Code,
    /// The position of each label among the elements.
    positions: Vec<usize>,
    /// The positions of all elements of each subroutine, by the position at which it starts.
    extents: FxHashMap<usize, BitSet>,
    expansions: Vec<Expansion>,
    out: Code,
}

/// `None` if JaCoCo throws.
pub(super) fn inline(original: &Code, budget: &mut RunBudget) -> Result<Option<Code>, Halt> {
    // Without a call nothing is inlined, so even an unreachable `ret` is met later.
    if !original.instructions().any(|(_, it)| it.opcode == Opcode::JSR) {
        return Ok(None);
    }
    let mut positions = vec![0; original.label_count()];
    for (position, element) in original.elements.iter().enumerate() {
        if let Element::Label(label) = element {
            positions[label.index()] = position;
        }
    }
    let (extents, out) = (FxHashMap::default(), original.without_contents());
    let mut inliner = Inliner { budget, original, positions, extents, expansions: Vec::new(), out };
    inliner.expand(None, 0)?;
    // Copies follow each other in the order of their calls.
    let mut next = 0;
    while next < inliner.expansions.len() {
        match inliner.emit(next) {
            Err(MALFORMED) => return Ok(None),
            other => other?,
        }
        next += 1;
    }
    Ok(Some(inliner.out))
}

impl Inliner<'_> {
    /// All that runs from `entry` on without entering another subroutine, with its handlers.
    fn extent(&mut self, entry: usize) -> Result<BitSet, Halt> {
        let Code { elements, handlers, .. } = self.original;
        let position = |label: Label| self.positions[label.index()];
        self.budget.hold(elements.len() / 8)?;
        let (mut reached, mut pending) = (BitSet::with_capacity(elements.len()), vec![entry]);
        while let Some(at) = pending.pop() {
            if at == elements.len() || !reached.insert(at) {
                continue;
            }
            self.budget.spend(1 + handlers.len())?;
            match &elements[at] {
                Element::Instruction(instruction) if instruction.action() != Action::Jsr => {
                    pending.extend(instruction.targets().map(position));
                    pending.extend(instruction.action().falls_through().then_some(at + 1));
                }
                _ => pending.push(at + 1),
            }
            let covering = handlers
                .iter()
                .filter(|entry| (position(entry.start)..position(entry.end)).contains(&at));
            pending.extend(
                covering
                    .map(|entry| position(entry.target))
                    .filter(|&start| !reached.contains(start)),
            );
        }
        Ok(reached)
    }

    /// A copy and its callers, innermost first.
    fn chain(&self, copy: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(copy), |&copy| self.expansions[copy].caller)
    }

    /// Code that a subroutine shares with its callers belongs to the outermost of them.
    fn owner(&self, copy: usize, element: usize) -> Option<usize> {
        let has_element =
            |&copy: &usize| self.extents[&self.expansions[copy].entry].contains(element);
        has_element(&copy).then(|| self.chain(copy).filter(has_element).last()).flatten()
    }

    fn expand(&mut self, caller: Option<usize>, entry: usize) -> Result<usize, Halt> {
        if caller.is_some_and(|caller| {
            self.chain(caller).any(|copy| self.expansions[copy].entry == entry)
        }) {
            return Err(MALFORMED);
        }
        if !self.extents.contains_key(&entry) {
            let extent = self.extent(entry)?;
            self.extents.insert(entry, extent);
        }
        let (copy, returns_to) = (self.expansions.len(), self.out.new_label());
        self.expansions.push(Expansion { caller, entry, returns_to, labels: Vec::new() });
        // This charge covers the later emitting of the copy too.
        let elements = &self.original.elements;
        self.budget.spend(
            (elements.len() + self.original.handlers.len()) * (1 + self.chain(copy).count()),
        )?;
        self.budget.hold(self.positions.len() * size_of::<Label>())?;
        let (mut labels, mut current) = (vec![returns_to; self.positions.len()], None);
        for (position, element) in elements.iter().enumerate() {
            if let Element::Label(label) = element {
                labels[label.index()] = *current.get_or_insert_with(|| self.out.new_label());
            } else if self.owner(copy, position) == Some(copy) {
                current = None;
            }
        }
        self.expansions[copy].labels = labels;
        Ok(copy)
    }

    fn target(&self, copy: usize, label: Label) -> Label {
        let owner = self.owner(copy, self.positions[label.index()]).unwrap_or(copy);
        self.expansions[owner].labels[label.index()]
    }

    fn emit(&mut self, copy: usize) -> Result<(), Halt> {
        let (before, mut last_label) = (self.out.elements.len() + self.out.handlers.len(), None);
        for (position, element) in self.original.elements.iter().enumerate() {
            match element {
                Element::Label(label) => {
                    let label = self.expansions[copy].labels[label.index()];
                    if last_label.replace(label) != Some(label) {
                        self.out.place(label);
                    }
                }
                _ if self.owner(copy, position) != Some(copy) => {}
                Element::Instruction(instruction) => self.emit_instruction(copy, instruction)?,
                _ => self.out.push(element.clone()),
            }
        }
        for entry in &self.original.handlers {
            let [start, end] =
                [entry.start, entry.end].map(|label| self.expansions[copy].labels[label.index()]);
            if start != end {
                self.out.handlers.push(Handler {
                    start,
                    end,
                    target: self.target(copy, entry.target),
                    ..*entry
                });
            }
        }
        hold_elements(self.out.elements.len() + self.out.handlers.len() - before, self.budget)
    }

    fn emit_instruction(&mut self, copy: usize, instruction: &Instruction) -> Result<(), Halt> {
        match (instruction.action(), &instruction.operand) {
            (Action::Jsr, &Operand::Target(start)) => {
                let called = self.expand(Some(copy), self.positions[start.index()])?;
                // The null stands for the return address, which the subroutine stores.
                self.out.push(Opcode::ACONST_NULL);
                self.out.emit(Opcode::GOTO, self.target(called, start));
                self.out.place(self.expansions[called].returns_to);
            }
            (Action::Ret, _) if self.expansions[copy].caller.is_none() => return Err(MALFORMED),
            (Action::Ret, _) => self.out.emit(Opcode::GOTO, self.expansions[copy].returns_to),
            _ => {
                self.budget.hold(instruction.targets().count() * size_of::<(i32, Label)>())?;
                let mut copied = instruction.clone();
                copied.retarget(|label| self.target(copy, label));
                self.out.push(copied);
            }
        }
        Ok(())
    }
}
