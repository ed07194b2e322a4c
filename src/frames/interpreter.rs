//! What each instruction does to the types in the locals and on the stack (§4.10.1.9).

use super::error::{Fault, FrameErrorKind};
use super::type_pool::{TOO_MANY_DIMENSIONS, TypePool};
use super::value::Type;
use crate::classfile::opcode::{self as op, OPCODES, Rearrangement};
use crate::classfile::pool::BAD_REFERENCE;
use crate::classfile::{InvalidCode, Kind};
use crate::code::{self, Code, Element, Instruction, MISPLACED, Operand, Resolved, Symbol};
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
    /// How many of the locals are real slots.
    slots: usize,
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
    /// Takes on the frame that the method's descriptor implies (§4.10.1.6), with so many slots.
    pub fn enter(
        &mut self,
        code: &Code,
        resolved: &Resolved,
        slots: usize,
        types: &mut TypePool<'_>,
    ) -> Result<(), InvalidCode> {
        (self.max_stack, self.searched, self.slots) = (0, 0, slots);
        self.assume(&code.parameters, &[], resolved, types)
    }

    /// Takes on a declared frame.
    pub fn assume(
        &mut self,
        locals: &[code::Type],
        stack: &[code::Type],
        resolved: &Resolved,
        types: &mut TypePool<'_>,
    ) -> Result<(), InvalidCode> {
        for (words, values) in [(&mut self.locals, locals), (&mut self.stack, stack)] {
            words.clear();
            for &value in values {
                push(words, types.of_declared(value, resolved)?);
            }
        }
        // The instructions take `TOP` on the stack for the second half of a value.
        if stack.contains(&code::Type::Top) {
            return Err(MISPLACED);
        }
        self.locals.resize(self.slots, Type::TOP);
        let constructs = locals.contains(&code::Type::UninitializedThis);
        self.locals.extend(constructs.then_some(Type::UNINITIALIZED_THIS));
        Ok(())
    }

    /// Where inference has only come to `Object`, or to an array of it, takes the class that the
    /// code's own frame states before the instruction at `position`.
    pub fn refine(&mut self, code: &Code, position: usize, types: &mut TypePool<'_>) {
        let Some(frame) = code.frame_before(position) else { return };
        for (words, stated) in
            [(&mut self.locals, &frame.locals[..]), (&mut self.stack, &frame.stack)]
        {
            let mut index = 0;
            for &stated in stated {
                let Some(value) = words.get_mut(index) else { break };
                if value.element() == Type::OBJECT
                    && let code::Type::Object(class) = stated
                    && let Ok(class) = types.class(class)
                    && class.dimensions() >= value.dimensions()
                {
                    *value = class;
                }
                index += stated.words();
            }
        }
    }

    /// The locals that the code can name.
    pub fn slots(&self) -> &[Type] {
        &self.locals[..self.slots]
    }

    /// Whether this is a constructor that on some path has not called another.
    pub fn is_under_construction(&self) -> bool {
        self.locals.get(self.slots).is_some_and(|this| !this.is_object())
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

    /// Runs the element at `position`, if it is an instruction. The code must be [`Resolved`].
    #[inline(always)]
    pub fn execute(
        &mut self,
        position: usize,
        code: &Code,
        types: &mut TypePool<'_>,
    ) -> Result<(), Fault> {
        let Element::Instruction(instruction) = &code.elements[position] else { return Ok(()) };
        self.step(position, instruction, code, types)
            .map_err(|failure| fault(failure, instruction, types).at(position))?;
        self.max_stack = self.max_stack.max(self.stack.len());
        Ok(())
    }

    #[inline(always)]
    fn step(
        &mut self,
        position: usize,
        instruction: &Instruction,
        code: &Code,
        types: &mut TypePool<'_>,
    ) -> Result<(), Failure> {
        let opcode = instruction.opcode.0;
        let op::Opcode { effect, operands, .. } = &OPCODES[usize::from(opcode)];
        let slot = || instruction.slots().unwrap_or_default().start;
        let constant = || instruction.constant().ok_or(BAD_REFERENCE);
        let result = match opcode {
            op::ALOAD => needs(self.locals[slot()], Type::is_reference, "a reference")?,
            op::ILOAD..op::ALOAD | op::IINC => {
                let kind = op::local_kind(opcode);
                let value = needs(self.locals[slot()], |found| found.is(kind), words_for(kind))?;
                if opcode == op::IINC { Type::TOP } else { value }
            }
            op::ISTORE..=op::ASTORE => return self.store(op::local_kind(opcode), slot()),
            op::POP..=op::SWAP => return self.shuffle(op::shuffle(opcode)),
            op::GETSTATIC..=op::INVOKEDYNAMIC => {
                self.use_member(opcode, constant()?, code, types)?
            }
            op::ACONST_NULL => Type::NULL,
            op::LDC => types.loaded(constant()?)?,
            op::NEW if types.class(constant()?)?.dimensions() > 0 => {
                return Err(InvalidCode::new("new is given an array's type").into());
            }
            op::NEW => Type::uninitialized(position),
            op::CHECKCAST => self.pop(Kind::Reference).and(Ok(types.class(constant()?)?))?,
            op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => {
                self.new_array(&instruction.operand, types)?
            }
            op::IALOAD..=op::SALOAD => match self.pop_element(opcode - op::IALOAD)? {
                array if opcode == op::AALOAD => array.component().unwrap_or(Type::NULL),
                _ => Type::of_kind(effect.push),
            },
            op::IASTORE..=op::SASTORE => {
                self.pop(operands[2])?;
                return self.pop_element(opcode - op::IASTORE).map(drop);
            }
            op::ARRAYLENGTH => {
                self.pop_if(|found| found == Type::NULL || found.dimensions() > 0, "an array")?;
                Type::INT
            }
            op::IRETURN..=op::RETURN => return self.leave(operands[0], code),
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
                self.pop_all(&operands[..effect.pop_values.into()])?;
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
    fn store(&mut self, kind: Kind, slot: usize) -> Result<(), Failure> {
        let value = match kind {
            Kind::Reference => self.pop_if(Type::is_reference, "a reference")?,
            kind => self.pop(kind)?,
        };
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

    fn new_array(&mut self, operand: &Operand, types: &mut TypePool<'_>) -> Result<Type, Failure> {
        let lengths =
            if let Operand::Dimensions(_, lengths) = *operand { lengths.into() } else { 1 };
        (0..lengths).try_for_each(|_| self.pop(Kind::Int).map(drop))?;
        let array = match *operand {
            Operand::Immediate(code) => {
                Type::primitive(op::ARRAY_LETTERS[code as usize - 4]).array(1)
            }
            Operand::Constant(class) => types.class(class)?.array(1),
            Operand::Dimensions(class, _) => Some(types.class(class)?),
            _ => None,
        };
        let array = array.ok_or(TOO_MANY_DIMENSIONS)?;
        if !(1..=array.dimensions()).contains(&lengths) {
            return Err(InvalidCode::new("multianewarray's dimensions do not fit its type").into());
        }
        Ok(array)
    }

    fn leave(&mut self, kind: Kind, code: &Code) -> Result<(), Failure> {
        if kind != Kind::Void {
            self.pop(kind)?;
        }
        if kind != code.result {
            return Err(InvalidCode::new("the return does not fit the method's descriptor").into());
        }
        if self.is_under_construction() {
            return Err(
                InvalidCode::new("the constructor may return without calling another").into()
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn use_member(
        &mut self,
        opcode: u8,
        member: Symbol,
        code: &Code,
        types: &mut TypePool<'_>,
    ) -> Result<Type, Failure> {
        let signature = types.signature(member)?;
        if matches!(opcode, op::PUTSTATIC | op::PUTFIELD) {
            let field = signature.result;
            let kind = Kind::from_letter(if field.is_object() { b'L' } else { field.letter() });
            self.pop(kind.unwrap_or(Kind::Int))?;
            if opcode == op::PUTFIELD {
                // A constructor may set its own class's fields before it calls another.
                let is_early = self.stack.last() == Some(&Type::UNINITIALIZED_THIS)
                    && owner(member, types)? == types.this;
                self.pop_if(|found| found.is_object() || is_early, words_for(Kind::Reference))?;
            }
            return Ok(Type::TOP);
        }
        self.pop_all(types.parameters(signature))?;
        match opcode {
            op::GETSTATIC => {}
            op::INVOKESPECIAL if signature.is_constructor => self.construct(member, code, types)?,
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
        constructor: Symbol,
        code: &Code,
        types: &mut TypePool<'_>,
    ) -> Result<(), Failure> {
        let object = self.pop_if(
            |found| found.is_reference() && !found.is_object(),
            "an uninitialized object",
        )?;
        let made = |new: usize| code.elements.get(new)?.instruction()?.constant();
        let class = match object.made_by() {
            Some(new) => types.class(made(new).ok_or(MISPLACED)?)?,
            None => types.this,
        };
        let called = owner(constructor, types)?;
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

#[inline(always)]
fn push(words: &mut Vec<Type>, value: Type) {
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

fn owner(member: Symbol, types: &mut TypePool<'_>) -> Result<Type, InvalidCode> {
    types.class(types.constants.owner(member).ok_or(BAD_REFERENCE)?)
}

#[cold]
fn fault(failure: Failure, instruction: &Instruction, types: &TypePool<'_>) -> Fault {
    match failure {
        Failure::Invalid(invalid) => Fault::from(invalid),
        Failure::Needs(expected, found) => Fault::from(FrameErrorKind::WrongType {
            instruction: instruction.opcode.mnemonic(),
            expected,
            found: found.map(|found| types.describe(found)),
        }),
    }
}
