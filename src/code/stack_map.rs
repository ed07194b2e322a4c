//! Declared frames (§4.7.4): spelled out for the form, and compressed again for the class file.

use std::sync::Arc;

use super::constants::Constants;
use super::entry::{Entry, Symbol, part_of};
use super::error::AssemblyError;
use super::label::Label;
use super::put::Put;
use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::stack_map::{Declared, DeclaredList, Locals, StackMap, UNINITIALIZED_TAG};
use crate::classfile::{ACC_STATIC, Body, InsnId, InvalidCode, Kind, descriptor};

pub(crate) const MISPLACED: InvalidCode = InvalidCode::new("stack map does not fit the code");
/// A table that is compact when stored can be vast when spelled out.
const MAX_TYPES: usize = 1 << 24;

/// The type of a value in a [`Frame`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A slot that cannot be used.
    Top,
    /// Also `boolean`, `byte`, `char` and `short`.
    Int,
    /// A `float`.
    Float,
    /// A `long`, which takes two slots.
    Long,
    /// A `double`, which takes two slots.
    Double,
    /// The null reference.
    Null,
    /// `this`, before a constructor has called another.
    UninitializedThis,
    /// The result of the `new` at this label, before its constructor has run.
    Uninitialized(Label),
    /// An object of this class, or an array.
    Object(Symbol),
}

impl Type {
    /// How many slots or words of the stack it takes.
    pub fn words(self) -> usize {
        if matches!(self, Self::Long | Self::Double) { 2 } else { 1 }
    }
}

/// The types that the verifier is to assume before an instruction. As in a stack map, a `long` or
/// a `double` is listed once, and slots past the end of the list cannot be used.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    /// Shared, as most frames have the locals of the one before.
    pub locals: Arc<[Type]>,
    /// From the bottom up.
    pub stack: Vec<Type>,
}

impl Frame {
    /// Each local with its slot.
    pub fn slots(&self) -> impl Iterator<Item = (usize, Type)> {
        self.locals.iter().scan(0, |next, &local| {
            *next += local.words();
            Some((*next - local.words(), local))
        })
    }

    /// The locals that a stack map has to spell out after a frame that had `previous`. `None` if it
    /// cannot state this frame as a difference.
    pub(crate) fn appended_to(&self, previous: &[Type]) -> Option<&[Type]> {
        self.appended_by(previous, |own, other| own == other)
    }

    /// As [`Self::appended_to`], with `are_same` to compare two rows of locals of one length.
    pub(crate) fn appended_by(
        &self,
        previous: &[Type],
        are_same: impl FnOnce(&[Type], &[Type]) -> bool,
    ) -> Option<&[Type]> {
        let (locals, shared) = (&self.locals[..], previous.len().min(self.locals.len()));
        let is_close = matches!(
            (locals.len().abs_diff(previous.len()), self.stack.len()),
            (0..=3, 0) | (0, 1)
        );
        let agrees =
            || std::ptr::eq(locals, previous) || are_same(&locals[..shared], &previous[..shared]);
        (is_close && agrees()).then(|| &locals[shared..])
    }
}

/// The frame that a method implies at its start (§4.10.1.6), and the kind of its result.
pub(super) fn entry_locals(
    access: u16,
    name: Symbol,
    descriptor: Symbol,
    constants: &mut Constants<'_>,
) -> Result<(Arc<[Type]>, Kind), InvalidCode> {
    let (class, mut locals) = (constants.source(), Vec::new());
    if access & ACC_STATIC == 0 {
        let constructs =
            constants.utf8(name) == Some(b"<init>") && class.raw_name != b"java/lang/Object";
        let this = Type::Object(constants.symbol(class.this_class));
        locals.push(if constructs { Type::UninitializedThis } else { this });
    }
    let Some(Entry::Text(text)) = constants.entry(descriptor) else { return Err(BAD_REFERENCE) };
    let result = descriptor::parse_method(&text, |parameter| {
        locals.push(match parameter.kind {
            Kind::Int | Kind::Void => Type::Int,
            Kind::Float => Type::Float,
            Kind::Long => Type::Long,
            Kind::Double => Type::Double,
            Kind::Reference => {
                let class = parameter.element_class().filter(|_| parameter.dimensions == 0);
                Type::Object(
                    constants.deferred_class(part_of(&text, class.unwrap_or(parameter.text))),
                )
            }
        });
    })?;
    Ok((locals.into(), result.kind))
}

/// The frames that a method declares, each with its instruction. `label_of_new` gives the label for
/// an uninitialized object.
pub(super) fn expand(
    body: &Body,
    parameters: &Arc<[Type]>,
    constants: &Constants<'_>,
    mut label_of_new: impl FnMut(InsnId) -> Label,
) -> Result<Vec<(InsnId, Frame)>, AssemblyError> {
    let instruction = |offset| body.instruction_at(offset).filter(|&id| id < body.end());
    let mut extend = |types: &mut Vec<Type>, list: DeclaredList<'_>| {
        for declared in list.iter() {
            types.push(match declared {
                Declared::Top => Type::Top,
                Declared::Int => Type::Int,
                Declared::Float => Type::Float,
                Declared::Long => Type::Long,
                Declared::Double => Type::Double,
                Declared::Null => Type::Null,
                Declared::UninitializedThis => Type::UninitializedThis,
                Declared::Object(class) => Type::Object(constants.symbol(class)),
                Declared::Uninitialized(offset) => {
                    Type::Uninitialized(label_of_new(instruction(offset.into()).ok_or(MISPLACED)?))
                }
            });
        }
        Ok::<_, InvalidCode>(())
    };
    let (mut frames, mut types) = (Vec::new(), 0);
    let (mut locals, mut shared) = (parameters.to_vec(), parameters.clone());
    for entry in StackMap::of(body) {
        let entry = entry?;
        let (kept, added) = match entry.locals {
            Locals::Chop(gone) => {
                (locals.len().checked_sub(gone.into()).ok_or(MISPLACED)?, DeclaredList::default())
            }
            Locals::Append(more) => (locals.len(), more),
            Locals::Full(all) => (0, all),
        };
        locals.truncate(kept);
        extend(&mut locals, added)?;
        if !matches!(entry.locals, Locals::Chop(0)) && locals[..] != shared[..] {
            shared = locals[..].into();
            types += locals.len();
        }
        let mut frame = Frame { locals: shared.clone(), stack: Vec::new() };
        extend(&mut frame.stack, entry.stack)?;
        types += frame.stack.len();
        if types > MAX_TYPES {
            return Err(AssemblyError::FramesTooLarge);
        }
        // Only the uncompressed table of Java ME can go backwards.
        let is_next = |id: &InsnId| frames.last().is_none_or(|(last, _)| last < id);
        frames.push((instruction(entry.offset).filter(is_next).ok_or(MISPLACED)?, frame));
    }
    Ok(frames)
}

/// The contents of a `StackMapTable`, with each frame in its shortest form. The offsets must rise.
pub(super) fn compress(
    frames: &[(u16, &Frame)],
    parameters: &Arc<[Type]>,
    constants: &mut Constants<'_>,
    offset_of_new: impl Fn(Label) -> Result<u16, AssemblyError>,
) -> Result<Vec<u8>, AssemblyError> {
    let mut bytes = Vec::with_capacity(2 + 4 * frames.len());
    bytes.u16(frames.len() as u16);
    let (mut previous, mut next_offset) = (parameters, 0);
    for &(offset, frame) in frames {
        let (delta, Frame { locals, stack }) = (offset - next_offset, frame);
        let appended = frame.appended_to(previous);
        let form = match (appended, stack.len(), delta) {
            (None, ..) => 255,
            (_, 0, 0..64) if locals.len() == previous.len() => delta as u8,
            (_, 0, _) => (251 + locals.len() - previous.len()) as u8,
            (.., 0..64) => 64 + delta as u8,
            _ => 247,
        };
        bytes.push(form);
        if form >= 247 {
            bytes.u16(delta);
        }
        let is_full = form == 255;
        for list in [appended.unwrap_or(locals), stack] {
            if is_full {
                bytes.u16(list.len().try_into().or(Err(AssemblyError::FramesTooLarge))?);
            }
            for &value in list {
                let (tag, operand) = match value {
                    Type::Top => (0, None),
                    Type::Int => (1, None),
                    Type::Float => (2, None),
                    Type::Double => (3, None),
                    Type::Long => (4, None),
                    Type::Null => (5, None),
                    Type::UninitializedThis => (6, None),
                    Type::Object(class) => (7, Some(constants.index_of(tag::CLASS, class)?)),
                    Type::Uninitialized(new) => (UNINITIALIZED_TAG, Some(offset_of_new(new)?)),
                };
                bytes.push(tag);
                operand.into_iter().for_each(|operand| bytes.u16(operand));
            }
        }
        if bytes.len() > 8 * MAX_TYPES {
            return Err(AssemblyError::FramesTooLarge);
        }
        (previous, next_offset) = (locals, offset + 1);
    }
    Ok(bytes)
}
