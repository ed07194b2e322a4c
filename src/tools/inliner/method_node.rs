//! A method as the optimizer holds it, in ASM's `MethodNode`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::reference::{Reference, Signature};
use crate::bytecode::Opcode;
use crate::classfile::opcode::{self as op, Effect, OPCODES};
use crate::classfile::{self, Body, InsnId, Kind};
use crate::code::{Code, Element, Handler, Instruction, Label, Operand, Symbol};

#[derive(Debug, Clone)]
pub(in crate::tools) struct MethodNode {
    /// It has one element for each node of ASM's list, and then a label for its end. Frames count
    /// as lines here. Its `max_locals` saturates, far past the size at which any analysis is still
    /// run.
    pub code: Code,
    /// The code comes from many classes, so its symbols are indices into this, and into no pool.
    /// Each instruction has one of its own.
    pub(super) references: Vec<(Effect, Reference)>,
    pub(super) instruction_count: usize,
    /// The kinds of `this` and the parameters.
    pub(super) parameters: Vec<Kind>,
    /// The slots of those that are arrays.
    pub(super) array_parameters: Vec<usize>,
}

/// The code that is to take the place of one instruction.
#[derive(Debug, Default)]
pub(super) struct Replacement {
    pub position: usize,
    pub elements: Vec<Element>,
    pub handlers: Vec<Handler>,
}

/// A load or a store, according to whether `first` is `iload` or `istore`.
pub(super) fn local(first: Opcode, kind: Kind, slot: u16) -> Element {
    let mut variants = (first.0..first.0 + 5).map(Opcode);
    let opcode = variants.find(|it| op::local_kind(it.0) == kind).unwrap_or(first);
    Instruction::new(opcode, Operand::Local(slot)).into()
}

pub(super) fn pop(kind: Kind) -> Instruction {
    if kind.words() == 2 { Opcode::POP2.into() } else { Opcode::POP.into() }
}

impl MethodNode {
    /// The length of ASM's list.
    pub fn nodes(&self) -> u32 {
        self.code.elements.len() as u32 - 1
    }

    #[inline]
    pub(super) fn reference(&self, instruction: &Instruction) -> &Reference {
        instruction.constant().map_or(&Reference::Other, |it| &self.references[it.index()].1)
    }

    #[inline]
    pub(super) fn effect(&self, instruction: &Instruction) -> Effect {
        let by_opcode = OPCODES[usize::from(instruction.opcode.0)].effect;
        instruction.constant().map_or(by_opcode, |it| self.references[it.index()].0)
    }

    /// The opcode of each call, and the method that it names.
    pub(super) fn calls(&self) -> impl Iterator<Item = (Opcode, &Arc<Signature>)> {
        self.code.instructions().filter_map(|(_, it)| match self.reference(it) {
            Reference::Call(call, _) => Some((it.opcode, call)),
            _ => None,
        })
    }

    pub(super) fn add_reference(&mut self, effect: Effect, reference: Reference) -> Symbol {
        self.references.push((effect, reference));
        Symbol(self.references.len() as u32 - 1)
    }

    /// No walk over the code copies more words of the stack, or of the locals.
    pub(super) fn copied_words(&self) -> usize {
        let jumps: usize = self.code.instructions().map(|(_, it)| it.targets().count()).sum();
        jumps * usize::from(self.code.max_stack) + usize::from(self.code.max_locals)
    }

    pub(super) fn new_local(&mut self, kind: Kind) -> u16 {
        let slot = self.code.max_locals;
        self.code.max_locals = slot.saturating_add(kind.words().into());
        slot
    }

    pub(super) fn replace(&mut self, mut replacements: Vec<Replacement>) {
        if replacements.is_empty() {
            return;
        }
        replacements.sort_by_key(|it| it.position);
        let added: usize = replacements.iter().map(|it| it.elements.len()).sum();
        let Code { elements, handlers, .. } = &mut self.code;
        let old = std::mem::replace(elements, Vec::with_capacity(elements.len() + added));
        let (mut replacements, mut inner) = (replacements.into_iter().peekable(), Vec::new());
        // A replacement can end in a label. If the code that follows has one too, they become one.
        let (mut merged, mut ends_in) = (FxHashMap::default(), None);
        for (position, element) in old.into_iter().enumerate() {
            let replacement = replacements.next_if(|it| it.position == position);
            let next = replacement.as_ref().and_then(|it| it.elements.first()).unwrap_or(&element);
            if let (Some(first), &Element::Label(second)) = (ends_in.take(), next) {
                merged.insert(first, second);
                elements.pop();
            }
            let Some(replacement) = replacement else {
                elements.push(element);
                continue;
            };
            elements.extend(replacement.elements);
            inner.extend(replacement.handlers);
            if let Some(&Element::Label(last)) = elements.last() {
                ends_in = Some(last);
            }
        }
        // The handlers of inlined code come before those around it.
        handlers.splice(..0, inner);
        let resolve = |label: Label| merged.get(&label).copied().unwrap_or(label);
        handlers.iter_mut().for_each(|handler| handler.end = resolve(handler.end));
        self.instruction_count =
            self.code.instructions_mut().map(|it| it.retarget(resolve)).count();
    }

    /// For the replay, with the nodes before each instruction and at the end. `None` if it is too
    /// long for a method.
    pub fn to_body(&self) -> Option<(Body, Vec<u32>)> {
        let code = &self.code;
        u16::try_from(self.instruction_count).ok()?;
        let (mut before, mut places) = (vec![0], vec![InsnId(0); code.label_count()]);
        for element in &code.elements {
            if let Element::Label(label) = element {
                places[label.index()] = InsnId::new(before.len() - 1);
            }
            match element {
                Element::Instruction(_) => before.push(0),
                _ => *before.last_mut()? += 1,
            }
        }
        let mut body = Body::synthetic(self.parameters.clone(), code.max_locals, code.max_stack);
        for (_, instruction) in code.instructions() {
            let slot = instruction.slots().map_or(0, |slots| slots.start as u16);
            let decoded = classfile::Instruction::synthetic(
                instruction.opcode.0,
                self.effect(instruction),
                slot,
            );
            body.push(decoded, instruction.targets().map(|label| places[label.index()]));
        }
        body.handlers.extend(code.handlers.iter().map(|it| {
            let [start, end, target] = [it.start, it.end, it.target].map(|it| places[it.index()]);
            classfile::Handler { start, end, target, catch_type: None }
        }));
        Some((body, before))
    }
}
