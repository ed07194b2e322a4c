//! What each instruction does to the types in the locals and on the stack (§4.10.1.9).

use super::FrameErrorKind;
use super::error::Fault;
use super::type_pool::{TOO_MANY_DIMENSIONS, TypePool};
use super::value::Type;
use crate::classfile::opcode::{self as op, OPCODES, Rearrangement};
use crate::classfile::pool::BAD_REFERENCE;
use crate::classfile::{Action, Body, InsnId, Instruction, InvalidCode, Kind, Method, descriptor};
use crate::dataflow::FrameRef;

/// The letters of the elements that `iaload` to `saload` read, and that the stores write.
const ELEMENTS: &[u8; 8] = b"IJFDLBCS";
const ARRAYS: [&str; 8] = [
    "an array of int",
    "an array of long",
    "an array of float",
    "an array of double",
    "an array of references",
    "an array of byte or boolean",
    "an array of char",
    "an array of short",
];

/// A frame that instructions change in place. A long or a double is followed by `TOP`.
#[derive(Debug, Clone, Default)]
pub(super) struct Machine {
    /// A constructor has one more than its code names. That one starts as the uninitialized `this`
    /// and cannot be stored to, so it tells whether another constructor has been called.
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    pub max_stack: usize,
    /// The values that constructor calls have searched since the caller last took this count.
    pub searched: usize,
    result: Option<Kind>,
}

/// Why an instruction cannot run.
enum Failure {
    /// What it needs, and what it finds if there is anything.
    Needs(&'static str, Option<Type>),
    Invalid(InvalidCode),
}

impl From<InvalidCode> for Failure {
    fn from(invalid: InvalidCode) -> Self {
        Self::Invalid(invalid)
    }
}

fn words_for(kind: Kind) -> &'static str {
    ["nothing", "an int", "a float", "a long", "a double", "an initialized reference"]
        [kind as usize]
}

impl Machine {
    /// Takes on the frame that the method's descriptor implies (§4.10.1.6).
    pub fn enter<'a>(
        &mut self,
        method: Method<'a>,
        body: &Body,
        types: &mut TypePool<'a>,
    ) -> Result<(), Fault> {
        self.locals.clear();
        self.stack.clear();
        (self.max_stack, self.searched) = (0, 0);
        let constructs =
            method.is_constructor() && !method.is_static() && types.this != Type::OBJECT;
        if !method.is_static() {
            self.locals.push(if constructs { Type::UNINITIALIZED_THIS } else { types.this });
        }
        let mut outcome = Ok(());
        let result = descriptor::parse_method(method.entry.descriptor, |parameter| {
            outcome = outcome
                .and(types.of_descriptor(parameter).map(|found| push(&mut self.locals, found)));
        })?;
        outcome?;
        self.result = Some(result.kind);
        self.locals.resize(body.slots_named, Type::TOP);
        self.locals.extend(constructs.then_some(Type::UNINITIALIZED_THIS));
        Ok(())
    }

    pub fn frame(&self) -> FrameRef<'_, Type> {
        FrameRef { locals: &self.locals, stack: &self.stack }
    }

    pub fn load(&mut self, frame: FrameRef<'_, Type>) {
        self.locals.copy_from_slice(frame.locals);
        self.stack.clear();
        self.stack.extend_from_slice(frame.stack);
        self.max_stack = self.max_stack.max(self.stack.len());
    }

    #[inline(always)]
    pub fn execute(
        &mut self,
        id: InsnId,
        body: &Body,
        types: &mut TypePool<'_>,
    ) -> Result<(), Fault> {
        let instruction = &body[id];
        self.step(id, instruction, body, types)
            .map_err(|failure| fault(failure, instruction, body, types))?;
        self.max_stack = self.max_stack.max(self.stack.len());
        Ok(())
    }

    #[inline(always)]
    fn step(
        &mut self,
        id: InsnId,
        instruction: &Instruction,
        body: &Body,
        types: &mut TypePool<'_>,
    ) -> Result<(), Failure> {
        let Instruction { opcode, effect, .. } = *instruction;
        let constant = instruction.constant();
        let result = match opcode {
            op::ALOAD => needs(self.locals[instruction.slot()], Type::is_reference, "a reference")?,
            op::ILOAD..op::ALOAD | op::IINC => {
                let kind = instruction.local_kind();
                let value = needs(
                    self.locals[instruction.slot()],
                    |found| found.is(kind),
                    words_for(kind),
                )?;
                if instruction.action == Action::Load { value } else { Type::TOP }
            }
            op::ISTORE..=op::ASTORE => return self.store(instruction),
            op::POP..=op::SWAP => return self.shuffle(op::shuffle(opcode)),
            op::GETSTATIC..=op::INVOKEDYNAMIC => self.use_member(instruction, body, types)?,
            op::ACONST_NULL => Type::NULL,
            op::LDC if effect.push == Kind::Reference => types.loaded(constant)?,
            op::NEW if types.class(constant)?.dimensions() > 0 => {
                return Err(InvalidCode::new("new is given an array's type").into());
            }
            op::NEW => Type::uninitialized(id),
            op::CHECKCAST => self.pop(Kind::Reference).and(Ok(types.class(constant)?))?,
            op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => {
                self.new_array(instruction, types)?
            }
            op::IALOAD..=op::SALOAD => match self.pop_element(opcode - op::IALOAD)? {
                array if opcode == op::AALOAD => array.component().unwrap_or(Type::NULL),
                _ => Type::of_kind(effect.push),
            },
            op::IASTORE..=op::SASTORE => {
                self.pop(OPCODES[usize::from(opcode)].operands[2])?;
                return self.pop_element(opcode - op::IASTORE).map(drop);
            }
            op::ARRAYLENGTH => {
                self.pop_if(|found| found == Type::NULL || found.dimensions() > 0, "an array")?;
                Type::INT
            }
            op::IRETURN..=op::RETURN => return self.leave(opcode, body),
            // These also take objects whose constructor has not run.
            op::IF_ACMPEQ
            | op::IF_ACMPNE
            | op::IFNULL
            | op::IFNONNULL
            | op::MONITORENTER
            | op::MONITOREXIT => {
                return (0..effect.pop_values)
                    .try_for_each(|_| self.pop_if(Type::is_reference, "a reference").map(drop));
            }
            _ => {
                self.pop_all(&OPCODES[usize::from(opcode)].operands[..effect.pop_values.into()])?;
                Type::of_kind(effect.push)
            }
        };
        if result != Type::TOP {
            push(&mut self.stack, result);
        }
        Ok(())
    }

    #[inline(always)]
    fn pop_if(
        &mut self,
        suits: impl Fn(Type) -> bool,
        expected: &'static str,
    ) -> Result<Type, Failure> {
        // On the stack, `TOP` is only ever the second half of a value.
        let found = self.stack.pop().filter(|&word| word != Type::TOP).or_else(|| self.stack.pop());
        found.filter(|&found| suits(found)).ok_or(Failure::Needs(expected, found))
    }

    #[inline(always)]
    fn pop(&mut self, kind: Kind) -> Result<Type, Failure> {
        self.pop_if(|found| found.is(kind), words_for(kind))
    }

    #[inline(always)]
    fn pop_all(&mut self, kinds: &[Kind]) -> Result<(), Failure> {
        kinds.iter().rev().try_for_each(|&kind| self.pop(kind).map(drop))
    }

    #[inline(always)]
    fn store(&mut self, instruction: &Instruction) -> Result<(), Failure> {
        let value = match instruction.local_kind() {
            Kind::Reference => self.pop_if(Type::is_reference, "a reference")?,
            kind => self.pop(kind)?,
        };
        let slot = instruction.slot();
        self.locals[slot] = value;
        if value.is_wide() {
            self.locals[slot + 1] = Type::TOP;
        }
        if slot > 0 && self.locals[slot - 1].is_wide() {
            self.locals[slot - 1] = Type::TOP;
        }
        Ok(())
    }

    #[inline(always)]
    fn shuffle(&mut self, rearrangement: Rearrangement) -> Result<(), Failure> {
        let (taken, _) = rearrangement.words();
        let top_part = match rearrangement {
            Rearrangement::Drop { words } | Rearrangement::Duplicate { words, .. } => words,
            Rearrangement::Swap => 1,
        };
        for depth in [top_part, taken] {
            let cut = self
                .stack
                .len()
                .checked_sub(depth)
                .ok_or(Failure::Needs("a further value", None))?;
            if self.stack[cut] == Type::TOP {
                return Err(Failure::Needs("a value of one word", Some(self.stack[cut - 1])));
            }
        }
        rearrangement.apply(&mut self.stack);
        Ok(())
    }

    /// Pops an index and an array of the nth of [`ELEMENTS`], and returns the array.
    fn pop_element(&mut self, nth: u8) -> Result<Type, Failure> {
        let holds = |component: Type| match ELEMENTS[usize::from(nth)] {
            b'L' => component.is_object(),
            b'B' if component == Type::primitive(b'Z') => true,
            letter => component == Type::primitive(letter),
        };
        self.pop(Kind::Int)?;
        self.pop_if(
            |found| found == Type::NULL || found.component().is_some_and(holds),
            ARRAYS[usize::from(nth)],
        )
    }

    fn new_array(
        &mut self,
        instruction: &Instruction,
        types: &mut TypePool<'_>,
    ) -> Result<Type, Failure> {
        let lengths = usize::from(instruction.effect.pop_values);
        (0..lengths).try_for_each(|_| self.pop(Kind::Int).map(drop))?;
        let array = match instruction.opcode {
            op::NEWARRAY => Type::primitive(instruction.array_letter()).array(1),
            op::ANEWARRAY => types.class(instruction.constant())?.array(1),
            _ => Some(types.class(instruction.constant())?),
        };
        let array = array.ok_or(TOO_MANY_DIMENSIONS)?;
        if !(1..=array.dimensions()).contains(&lengths) {
            return Err(InvalidCode::new("multianewarray's dimensions do not fit its type").into());
        }
        Ok(array)
    }

    fn leave(&mut self, opcode: u8, body: &Body) -> Result<(), Failure> {
        let kind = OPCODES[usize::from(opcode)].operands[0];
        if kind != Kind::Void {
            self.pop(kind)?;
        }
        if Some(kind) != self.result {
            return Err(InvalidCode::new("the return does not fit the method's descriptor").into());
        }
        if is_under_construction(&self.locals, body) {
            return Err(
                InvalidCode::new("the constructor may return without calling another").into()
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn use_member(
        &mut self,
        instruction: &Instruction,
        body: &Body,
        types: &mut TypePool<'_>,
    ) -> Result<Type, Failure> {
        let signature = types.signature(instruction.constant())?;
        if matches!(instruction.opcode, op::PUTSTATIC | op::PUTFIELD) {
            let field = signature.result;
            let kind = Kind::from_letter(if field.is_object() { b'L' } else { field.letter() });
            self.pop(kind.unwrap_or(Kind::Int))?;
            if instruction.opcode == op::PUTFIELD {
                // A constructor may set its own class's fields before it calls another.
                let is_early = self.stack.last() == Some(&Type::UNINITIALIZED_THIS)
                    && owner(instruction, types)? == types.this;
                self.pop_if(|found| found.is_object() || is_early, words_for(Kind::Reference))?;
            }
            return Ok(Type::TOP);
        }
        self.pop_all(types.parameters(signature))?;
        match instruction.opcode {
            op::GETSTATIC => {}
            op::INVOKESPECIAL if signature.is_constructor => {
                self.construct(instruction, body, types)?
            }
            op::INVOKEVIRTUAL.. if signature.is_constructor => {
                return Err(InvalidCode::new("only invokespecial can call a constructor").into());
            }
            op::INVOKESTATIC | op::INVOKEDYNAMIC => {}
            _ => _ = self.pop(Kind::Reference)?,
        }
        Ok(signature.result)
    }

    /// Pops an uninitialized object, and marks each copy of it as initialized.
    fn construct(
        &mut self,
        call: &Instruction,
        body: &Body,
        types: &mut TypePool<'_>,
    ) -> Result<(), Failure> {
        let object = self.pop_if(
            |found| found.is_reference() && !found.is_object(),
            "an uninitialized object",
        )?;
        let class =
            object.made_by().map_or(Ok(types.this), |new| types.class(body[new].constant()))?;
        let called = owner(call, types)?;
        let is_super = || {
            object == Type::UNINITIALIZED_THIS
                && called.name().map(|name| types.text(name)) == types.superclass_name()
        };
        if called != class && !is_super() {
            return Err(Failure::Needs("an object of the constructor's class", Some(class)));
        }
        for values in [&mut self.locals, &mut self.stack] {
            self.searched += values.len();
            values
                .iter_mut()
                .for_each(|value| *value = if *value == object { class } else { *value });
        }
        Ok(())
    }
}

/// Whether these are the locals of a constructor that on some path has not called another.
pub(super) fn is_under_construction(locals: &[Type], body: &Body) -> bool {
    locals.get(body.slots_named).is_some_and(|this| !this.is_object())
}

#[inline(always)]
pub(super) fn push(words: &mut Vec<Type>, value: Type) {
    words.push(value);
    if value.is_wide() {
        words.push(Type::TOP);
    }
}

#[inline(always)]
fn needs(
    found: Type,
    suits: impl Fn(Type) -> bool,
    expected: &'static str,
) -> Result<Type, Failure> {
    if suits(found) { Ok(found) } else { Err(Failure::Needs(expected, Some(found))) }
}

fn owner(instruction: &Instruction, types: &mut TypePool<'_>) -> Result<Type, InvalidCode> {
    types.class(types.class.pool.owner(instruction.constant()).ok_or(BAD_REFERENCE)?)
}

#[cold]
fn fault(failure: Failure, instruction: &Instruction, body: &Body, types: &TypePool<'_>) -> Fault {
    let fault = match failure {
        Failure::Invalid(invalid) => Fault::from(invalid),
        Failure::Needs(expected, found) => Fault::from(FrameErrorKind::WrongType {
            instruction: OPCODES[usize::from(instruction.opcode)].mnemonic,
            expected,
            found: found.map(|found| types.describe(found, body)),
        }),
    };
    fault.at(instruction.offset)
}
