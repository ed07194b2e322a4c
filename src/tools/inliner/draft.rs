//! A method as the optimizer holds it: a list that can be spliced, with only what flow depends on.

use std::sync::Arc;

use crate::classfile::opcode::{ILOAD, ISTORE};
use crate::classfile::{Body, Handler, InsnId, Instruction, Kind, descriptor};

/// A method, as a call names it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    pub owner: String,
    pub name: String,
    pub descriptor: String,
}

impl Signature {
    pub fn bytes(&self) -> usize {
        self.owner.len() + self.name.len() + self.descriptor.len()
    }

    /// The parameters, without the receiver, and the result.
    pub fn types(&self) -> (Vec<descriptor::FieldType<'_>>, Kind) {
        let mut parameters = Vec::new();
        let result = descriptor::parse_method(self.descriptor.as_bytes(), |it| parameters.push(it));
        (parameters, result.map_or(Kind::Void, |result| result.kind))
    }

    /// The same, with the receiver if there is one.
    pub fn kinds(&self, has_receiver: bool) -> (Vec<Kind>, Kind) {
        let (parameters, result) = self.types();
        let receiver = has_receiver.then_some(Kind::Reference);
        (receiver.into_iter().chain(parameters.iter().map(|it| it.kind)).collect(), result)
    }
}

/// A function literal: an `invokedynamic` of `LambdaMetafactory`.
#[derive(Debug)]
pub(super) struct Closure {
    /// Its name is that of the interface's method, and its parameters are the captured values.
    pub factory: Signature,
    pub body: Arc<Signature>,
    pub body_has_receiver: bool,
}

/// The calls through which code came to be where it is, innermost first.
#[derive(Debug)]
pub(super) struct Chain {
    pub callee: Arc<Signature>,
    pub outer: Option<Arc<Chain>>,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Operand {
    #[default]
    None,
    /// As [`Body::jump_targets`] gives them.
    Targets(Vec<usize>),
    Call(Arc<Signature>, Option<Arc<Chain>>),
    Closure(Arc<Closure>),
    /// An `instanceof` for an array of primitives, by which generic code picks its branch.
    ArrayTest,
    /// A cast, a field or a `new` whose type is an array.
    Array,
}

#[derive(Debug, Clone)]
pub(super) struct Step {
    /// The labels and line numbers that stand before it.
    pub before: u32,
    pub instruction: Instruction,
    pub operand: Operand,
}

impl Step {
    pub fn of(instruction: Instruction) -> Self {
        Self { before: 0, instruction, operand: Operand::None }
    }

    pub fn plain(opcode: u8) -> Self {
        Self::of(Instruction::plain(opcode))
    }

    pub fn jump(opcode: u8, target: usize) -> Self {
        Self { operand: Operand::Targets(vec![target]), ..Self::plain(opcode) }
    }

    pub fn load(kind: Kind, slot: u16) -> Self {
        Self::of(Instruction::local(ILOAD, kind, slot))
    }

    pub fn store(kind: Kind, slot: u16) -> Self {
        Self::of(Instruction::local(ISTORE, kind, slot))
    }

    pub fn pop(kind: Kind) -> Self {
        Self::of(Instruction::pop(kind))
    }

    pub fn targets(&self) -> &[usize] {
        if let Operand::Targets(targets) = &self.operand { targets } else { &[] }
    }

    pub fn retarget(&mut self, place: impl Fn(usize) -> usize) {
        if let Operand::Targets(targets) = &mut self.operand {
            targets.iter_mut().for_each(|target| *target = place(*target));
        }
    }
}

/// Instructions whose jumps and handlers count from the first. One past the last is what follows.
#[derive(Debug, Clone, Default)]
pub(super) struct Code {
    pub steps: Vec<Step>,
    /// The start, end and target of each.
    pub handlers: Vec<[usize; 3]>,
}

impl From<Vec<Step>> for Code {
    fn from(steps: Vec<Step>) -> Self {
        Self { steps, handlers: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub(in crate::tools) struct Draft {
    pub(super) code: Code,
    /// With `this`.
    pub parameters: Vec<Kind>,
    /// The slots of those that are arrays.
    pub(super) array_parameters: Vec<usize>,
    /// It saturates, far past the size at which any analysis is still run.
    pub max_locals: u16,
    pub max_stack: u16,
}

impl Draft {
    /// The length of ASM's list.
    pub fn nodes(&self) -> u32 {
        self.code.steps.iter().map(|step| step.before + 1).sum()
    }

    /// No walk over it copies more words of the stack, or of the locals.
    pub fn copied_words(&self) -> usize {
        let jumps: usize = self.code.steps.iter().map(|step| step.targets().len()).sum();
        jumps * usize::from(self.max_stack) + usize::from(self.max_locals)
    }

    pub fn new_local(&mut self, kind: Kind) -> u16 {
        let slot = self.max_locals;
        self.max_locals = slot.saturating_add(kind.words().into());
        slot
    }

    /// Puts each piece of code in the place of one step. It inherits that step's offset, so that
    /// every step can be traced to the class file.
    pub(super) fn replace(&mut self, mut pieces: Vec<(usize, Code)>) {
        pieces.sort_by_key(|&(index, _)| index);
        let Code { steps: old, handlers: old_handlers } = std::mem::take(&mut self.code);
        let mut places = vec![1; old.len() + 1];
        pieces.iter().for_each(|(index, piece)| places[*index] = piece.steps.len());
        places.iter_mut().fold(0, |next, place| next + std::mem::replace(place, next));

        let Code { steps, handlers } = &mut self.code;
        let (mut pieces, mut labels) = (pieces.into_iter().peekable(), 0);
        for (index, mut step) in old.into_iter().enumerate() {
            labels += step.before;
            let Some((_, piece)) = pieces.next_if(|&(at, _)| at == index) else {
                step.retarget(|target| places[target]);
                steps.push(Step { before: std::mem::take(&mut labels), ..step });
                continue;
            };
            let start = places[index];
            handlers.extend(piece.handlers.iter().map(|bounds| bounds.map(|at| start + at)));
            for mut new in piece.steps {
                new.retarget(|target| start + target);
                new.before += std::mem::take(&mut labels);
                new.instruction.offset = step.instruction.offset;
                steps.push(new);
            }
        }
        // Inner handlers come first.
        handlers.extend(old_handlers.iter().map(|bounds| bounds.map(|at| places[at])));

        let targets = steps.iter().flat_map(Step::targets).chain(handlers.iter().flatten());
        for target in targets.copied().collect::<Vec<_>>() {
            steps.get_mut(target).into_iter().for_each(|step| step.before = step.before.max(1));
        }
    }

    /// For the replay, with the nodes before each instruction and at the end. `None` if it is too
    /// long for a method.
    pub fn to_body(&self) -> Option<(Body, Vec<u32>)> {
        let Code { steps, handlers } = &self.code;
        u16::try_from(steps.len()).ok()?;
        let mut body = Body::synthetic(self.parameters.clone(), self.max_locals, self.max_stack);
        for step in steps {
            body.push(step.instruction, step.targets().iter().map(|&it| InsnId::new(it)));
        }
        body.handlers.extend(handlers.iter().map(|bounds| {
            let [start, end, target] = bounds.map(InsnId::new);
            Handler { start, end, target, catch_type: None }
        }));
        Some((body, steps.iter().map(|step| step.before).chain([1]).collect()))
    }
}
