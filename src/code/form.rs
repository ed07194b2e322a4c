//! A method's code as a list that can be edited, with the tables that refer to it.

use std::sync::Arc;

use super::constants::Constants;
use super::entry::Symbol;
use super::error::AssemblyError;
use super::instruction::{Instruction, Operand};
use super::label::Label;
use super::stack_map::{Frame, Type, entry_locals};
use crate::bytecode::Opcode;
use crate::classfile::{ACC_STATIC, Kind, pool};

const MAX_NAME_SHOWN: usize = 80;

/// The code of one method. It has no offsets, so it can be of any length, and an edit leaves every
/// jump and table right. Its symbols belong to the [`Constants`] of one class.
#[derive(Debug, Clone)]
pub struct Code {
    /// The instructions, with what stands between them.
    pub elements: Vec<Element>,
    /// The exception table, in the order in which the JVM searches it.
    pub handlers: Vec<Handler>,
    /// The `LocalVariableTable`.
    pub variables: Vec<Variable>,
    /// The `LocalVariableTypeTable`, whose descriptors are generic signatures.
    pub variable_types: Vec<Variable>,
    /// The annotations on types within the code.
    pub annotations: Vec<TypeAnnotation>,
    /// The most words on the stack.
    pub max_stack: u16,
    /// The number of local slots.
    pub max_locals: u16,
    pub(crate) access: u16,
    pub(crate) name: Symbol,
    pub(crate) descriptor: Symbol,
    /// The locals at the method's entry.
    pub(crate) parameters: Arc<[Type]>,
    pub(crate) result: Kind,
    pub(crate) label_count: u32,
    /// The attributes that were read. They are written in this order, before any new one.
    pub(crate) attributes: Vec<Attribute>,
}

/// An item of [`Code::elements`]. Anything but an instruction applies to the next instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// An instruction.
    Instruction(Instruction),
    /// The place of a label.
    Label(Label),
    /// The source line of the instructions from here on.
    Line(u16),
    /// An entry of the stack map. Of several before one instruction, the last counts.
    Frame(Box<Frame>),
}

/// An entry of the exception table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Handler {
    /// The first instruction that it covers.
    pub start: Label,
    /// The first that it no longer covers.
    pub end: Label,
    /// The handler's code.
    pub target: Label,
    /// The class that it catches. `None` catches everything.
    pub catch_type: Option<Symbol>,
}

/// A stretch of code over which a slot holds a variable of the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scope {
    /// The first instruction.
    pub start: Label,
    /// The first instruction past it.
    pub end: Label,
    /// The local slot.
    pub slot: u16,
}

/// A variable, as a debugger sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Where it is.
    pub scope: Scope,
    /// The text of its name.
    pub name: Symbol,
    /// The text of its descriptor, or of its generic signature.
    pub descriptor: Symbol,
}

/// An annotation on a type within the code (§4.7.20). It can be moved, copied within its class, or
/// dropped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TypeAnnotation {
    /// The part of the code that it is about.
    pub target: AnnotationTarget,
    pub(crate) is_visible: bool,
    pub(crate) target_type: u8,
    /// The bytes after the target. They refer to the pool, but not to the code.
    pub(crate) rest: Vec<u8>,
}

/// What a [`TypeAnnotation`] is about.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnnotationTarget {
    /// A variable.
    Variable(Vec<Scope>),
    /// The class caught by this entry of [`Code::handlers`]. [`Code::replace_handlers`] keeps it
    /// right.
    Handler(usize),
    /// An instruction, such as a cast.
    Instruction(Label),
    /// Nothing in the code. Some releases of javac misplace annotations of a method's signature here.
    Elsewhere(u16),
}

#[derive(Debug, Clone)]
pub(crate) struct Attribute {
    pub name: Symbol,
    pub contents: Contents,
}

/// Where the assembler takes an attribute's contents from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Contents {
    Lines,
    Variables,
    VariableTypes,
    Frames,
    Annotations {
        are_visible: bool,
    },
    /// Bytes that are only right for as long as no instruction or variable moves.
    Verbatim(Vec<u8>),
}

impl Element {
    /// The instruction, if it is one.
    #[inline]
    pub fn instruction(&self) -> Option<&Instruction> {
        if let Self::Instruction(instruction) = self { Some(instruction) } else { None }
    }

    /// The frame, if it is one.
    pub fn frame(&self) -> Option<&Frame> {
        if let Self::Frame(frame) = self { Some(frame) } else { None }
    }
}

impl<T: Into<Instruction>> From<T> for Element {
    fn from(instruction: T) -> Self {
        Self::Instruction(instruction.into())
    }
}

impl From<Frame> for Element {
    fn from(frame: Frame) -> Self {
        Self::Frame(Box::new(frame))
    }
}

impl Code {
    /// Code without instructions, for a method with those flags, and the texts of a name and a
    /// descriptor.
    pub(crate) fn new(
        access: u16,
        name: Symbol,
        descriptor: Symbol,
        constants: &mut Constants<'_>,
    ) -> Result<Self, AssemblyError> {
        let (parameters, result) = entry_locals(access, name, descriptor, constants)?;
        Ok(Self {
            elements: Vec::new(),
            handlers: Vec::new(),
            variables: Vec::new(),
            variable_types: Vec::new(),
            annotations: Vec::new(),
            max_stack: 0,
            max_locals: 0,
            access,
            name,
            descriptor,
            parameters,
            result,
            label_count: 0,
            attributes: Vec::new(),
        })
    }

    /// Code for the same method, with its maximums and [its labels](Self::reserve_labels_of), but with
    /// no elements and no tables.
    pub(crate) fn without_contents(&self) -> Self {
        let (elements, handlers, variables, variable_types, annotations, attributes) =
            Default::default();
        let parameters = self.parameters.clone();
        Self {
            elements,
            handlers,
            variables,
            variable_types,
            annotations,
            attributes,
            parameters,
            ..*self
        }
    }

    /// The locals at the method's entry: `this` if it has one, and the parameters.
    pub fn parameters(&self) -> &[Type] {
        &self.parameters
    }

    /// A label that is as yet nowhere. Put it among the elements, or [place](Self::place) it.
    pub fn new_label(&mut self) -> Label {
        self.label_count = self.label_count.saturating_add(1);
        Label(self.label_count - 1)
    }

    /// The [index](Label::index) of each label of this code lies below this.
    pub fn label_count(&self) -> usize {
        self.label_count as usize
    }

    /// Takes over the labels of `other`, so that elements and table entries can be copied from it.
    /// Call it before the first [`Self::new_label`].
    pub fn reserve_labels_of(&mut self, other: &Self) {
        self.label_count = self.label_count.max(other.label_count);
    }

    /// Appends an instruction, an opcode that needs no operand, a frame or any other element.
    pub fn push(&mut self, element: impl Into<Element>) {
        self.elements.push(element.into());
    }

    /// Appends an instruction that has an operand.
    pub fn emit(&mut self, opcode: Opcode, operand: impl Into<Operand>) {
        self.push(Instruction::new(opcode, operand));
    }

    /// Appends a label, which then stands for the next instruction.
    pub fn place(&mut self, label: Label) {
        self.elements.push(Element::Label(label));
    }

    /// The instructions, each with its position among the elements.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = (usize, &Instruction)> {
        let elements = self.elements.iter().enumerate();
        elements.filter_map(|(position, element)| Some((position, element.instruction()?)))
    }

    /// The instructions, to change in place.
    pub fn instructions_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Instruction> {
        self.elements.iter_mut().filter_map(|element| match element {
            Element::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }

    /// Whether any element is a frame.
    pub fn has_frames(&self) -> bool {
        self.elements.iter().any(|element| element.frame().is_some())
    }

    /// The frame that is declared for the instruction at `position`.
    pub fn frame_before(&self, position: usize) -> Option<&Frame> {
        let before = self.elements.get(..position)?.iter().rev();
        before.take_while(|it| it.instruction().is_none()).find_map(Element::frame)
    }

    /// The scopes in both tables of variables and in annotations, to change in place.
    pub fn scopes_mut(&mut self) -> impl Iterator<Item = &mut Scope> {
        let annotated = self.annotations.iter_mut().flat_map(|it| match &mut it.target {
            AnnotationTarget::Variable(scopes) => &mut scopes[..],
            _ => &mut [],
        });
        let variables = self.variables.iter_mut().chain(&mut self.variable_types);
        variables.map(|variable| &mut variable.scope).chain(annotated)
    }

    /// Removes the instructions for whose number, counted from 0, `is_removed` holds. Their frames
    /// go with them, and so do the lines that are left with no instruction. Their labels pass to
    /// what follows.
    pub fn remove_instructions(&mut self, mut is_removed: impl FnMut(usize) -> bool) {
        let mut index = self.instructions().count();
        // Going backwards: whether the next instruction is removed, the last line that starts at it,
        // and whether it or a later instruction of that line is kept.
        let (mut removed, mut last_line, mut line_has_code) = (false, None, false);
        self.elements.reverse();
        self.elements.retain(|element| match element {
            Element::Instruction(_) => {
                index -= 1;
                removed = is_removed(index);
                line_has_code = (last_line.take().is_none() && line_has_code) || !removed;
                !removed
            }
            // Of several lines at one offset, HotSpot gives the first to that instruction and the
            // last to those after it, one of which takes its place if it is removed.
            Element::Line(line) => {
                (*last_line.get_or_insert(*line) == *line || !removed) && line_has_code
            }
            Element::Frame(_) => !removed,
            Element::Label(_) => true,
        });
        self.elements.reverse();
    }

    /// Puts any number of handlers in the place of each. An annotation on a handler moves to the
    /// first of those, or is dropped if there is none.
    pub fn replace_handlers<I>(&mut self, mut replace: impl FnMut(Handler) -> I)
    where
        I: IntoIterator<Item = Handler>,
    {
        let mut moved = Vec::with_capacity(self.handlers.len());
        for old in std::mem::take(&mut self.handlers) {
            let first = self.handlers.len();
            self.handlers.extend(replace(old));
            moved.push((first < self.handlers.len()).then_some(first));
        }
        self.annotations.retain_mut(|annotation| match &mut annotation.target {
            AnnotationTarget::Handler(row) => {
                moved.get(*row).copied().flatten().map(|new| *row = new).is_some()
            }
            _ => true,
        });
    }

    /// Removes the attributes that the form does not understand. They may refer to offsets or
    /// slots, so code that has one cannot be assembled.
    pub fn drop_unknown_attributes(&mut self) {
        self.attributes.retain(|attribute| !matches!(attribute.contents, Contents::Verbatim(..)));
    }

    pub(crate) fn refuse_unknown_attributes(
        &self,
        constants: &Constants<'_>,
    ) -> Result<(), AssemblyError> {
        let is_unknown = |it: &&Attribute| matches!(it.contents, Contents::Verbatim(..));
        self.attributes.iter().find(is_unknown).map_or(Ok(()), |attribute| {
            let name = pool::text(constants.utf8(attribute.name).unwrap_or(b"nameless"));
            Err(AssemblyError::UnknownAttribute(name.chars().take(MAX_NAME_SHOWN).collect()))
        })
    }

    pub(crate) fn is_static(&self) -> bool {
        self.access & ACC_STATIC != 0
    }

    /// The position of the first instruction from `position` on, or else the number of elements.
    pub(crate) fn next_instruction(&self, position: usize) -> usize {
        let rest = self.elements[position..].iter();
        position + rest.take_while(|element| element.instruction().is_none()).count()
    }

    /// The most slots that `max_locals` or any frame declares.
    pub(crate) fn declared_slots(&self) -> usize {
        let mut lists: Vec<_> =
            self.elements.iter().filter_map(|it| Some(&it.frame()?.locals)).collect();
        lists.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let slots = lists.iter().map(|locals| locals.iter().map(|local| local.words()).sum());
        slots.fold(self.max_locals.into(), usize::max)
    }

    /// Puts a label just before each `new` that has none, so that a frame can name its object.
    pub(crate) fn label_allocations(&mut self) {
        let mut elements = Vec::with_capacity(self.elements.len());
        for element in std::mem::take(&mut self.elements) {
            let is_new = element.instruction().is_some_and(|it| it.opcode == Opcode::NEW);
            if is_new && !matches!(elements.last(), Some(Element::Label(_))) {
                elements.push(Element::Label(self.new_label()));
            }
            elements.push(element);
        }
        self.elements = elements;
    }
}
