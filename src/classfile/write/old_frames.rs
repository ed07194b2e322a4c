//! Spells out the frames that a method declares, and finds the gotos whose frames matter.

use rustc_hash::FxHashMap;

use super::Unwritable;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::{Action, Body, InsnId, InvalidCode, Kind, Method, descriptor};

pub(super) const MISPLACED: InvalidCode = InvalidCode::new("stack map does not fit the code");
pub(super) const TOO_LARGE: Unwritable = Unwritable::Because("its stack map is too large");
/// A table that is compact when stored can be vast when spelled out.
const MAX_TYPES: usize = 1 << 24;
pub(crate) const OBJECT: &[u8] = b"java/lang/Object";

pub(crate) struct OldFrames<'a, 'class> {
    method: Method<'class>,
    body: &'a Body,
    pub(super) entry_locals: Vec<Declared>,
    /// What [`Declared::Parameter`] refers to.
    pub(super) parameter_classes: Vec<&'class [u8]>,
    /// The most locals that the frames can hold between them.
    pub types: usize,
}

impl<'a, 'class> OldFrames<'a, 'class> {
    pub fn of(method: Method<'class>, body: &'a Body) -> Result<Self, Unwritable> {
        let frames = StackMap::of(body).take_while(Result::is_ok).count();
        let types = frames * usize::from(body.max_locals);
        if types > MAX_TYPES {
            return Err(TOO_LARGE);
        }
        let (entry_locals, parameter_classes) = entry_locals(method)?;
        Ok(Self { method, body, entry_locals, parameter_classes, types })
    }

    /// Calls `visit` with the instruction, the locals and the stack of each frame.
    pub(super) fn each(
        &self,
        mut visit: impl FnMut(InsnId, &[Declared], &[Declared]) -> Result<(), Unwritable>,
    ) -> Result<(), Unwritable> {
        let mut locals = self.entry_locals.clone();
        for entry in StackMap::of(self.body) {
            let entry = entry?;
            match entry.locals {
                Locals::Chop(gone) => {
                    locals.truncate(locals.len().checked_sub(gone.into()).ok_or(MISPLACED)?)
                }
                Locals::Append(more) => locals.extend(more.iter()),
                Locals::Full(all) => locals = all.iter().collect(),
            }
            let id = (self.body.instruction_at(entry.offset))
                .filter(|&id| id < self.body.end() && locals.len() <= self.body.max_locals.into())
                .ok_or(MISPLACED)?;
            visit(id, &locals, &entry.stack.iter().collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// For each instruction that has a frame, its locals with one entry for each slot.
    pub fn locals_by_slot(&self) -> Result<Vec<Option<Vec<Declared>>>, Unwritable> {
        let mut frames = vec![None; self.body.instructions.len()];
        self.each(|id, locals, _| {
            let words =
                locals.iter().flat_map(|&it| [it, Declared::Top].into_iter().take(it.words()));
            frames[id.index()] = Some(words.collect());
            Ok(())
        })?;
        Ok(frames)
    }

    /// The gotos that no path may bypass, as their frames turn an array into an interface.
    ///
    /// The verifier's assignability is not transitive (§4.10.1.2). It takes an array for an `Object`,
    /// and an `Object` for any interface, but not the array for that interface.
    pub fn narrowing_gotos(&self) -> Result<Vec<InsnId>, Unwritable> {
        let mut by_target = FxHashMap::<InsnId, Vec<_>>::default();
        self.each(|id, locals, stack| {
            if self.body[id].action == Action::Goto {
                let vague: Vec<_> = positions(locals, stack)
                    .filter(|&(_, declared)| self.class_of(declared).is_some_and(may_hide_array))
                    .collect();
                if !vague.is_empty() {
                    by_target.entry(self.body[id].target()).or_default().push((id, vague));
                }
            }
            Ok(())
        })?;
        let mut narrowing = Vec::new();
        self.each(|id, locals, stack| {
            let Some(gotos) = by_target.remove(&id) else {
                return Ok(());
            };
            let wanted: FxHashMap<_, _> = positions(locals, stack).collect();
            let narrows = |(position, given): &(i32, Declared)| {
                let class = wanted.get(position).and_then(|&found| self.class_of(found));
                class.is_some_and(|class| element(class) != OBJECT)
                    && class != self.class_of(*given)
            };
            let gotos = gotos.iter().filter(|(_, vague)| vague.iter().any(narrows));
            narrowing.extend(gotos.map(|&(goto, _)| goto));
            Ok(())
        })?;
        Ok(narrowing)
    }

    pub fn class_of(&self, declared: Declared) -> Option<&'class [u8]> {
        match declared {
            Declared::Object(class) => self.method.pool().class_name(class),
            Declared::Parameter(index) => Some(self.parameter_classes[usize::from(index)]),
            _ => None,
        }
    }
}

/// Each local with its slot, then the stack from the bottom, numbered down from -1.
fn positions(locals: &[Declared], stack: &[Declared]) -> impl Iterator<Item = (i32, Declared)> {
    let locals = locals.iter().scan(0, |next, &local| {
        let slot = *next;
        *next += local.words() as i32;
        Some((slot, local))
    });
    locals.chain((1..).map(|height: i32| -height).zip(stack.iter().copied()))
}

/// The class itself, or the innermost element of an array of references.
fn element(class: &[u8]) -> &[u8] {
    const MAX_DIMENSIONS: usize = 255;
    let brackets = class.iter().take(MAX_DIMENSIONS).take_while(|&&byte| byte == b'[');
    match &class[brackets.count()..] {
        [b'L', name @ .., b';'] => name,
        other => other,
    }
}

fn may_hide_array(class: &[u8]) -> bool {
    matches!(element(class), OBJECT | b"java/lang/Cloneable" | b"java/io/Serializable")
}

/// The frame that a method implies at its start (§4.10.1.6), and the classes that it mentions.
fn entry_locals(method: Method<'_>) -> Result<(Vec<Declared>, Vec<&[u8]>), InvalidCode> {
    let class = method.class;
    let (mut locals, mut classes) = (Vec::new(), Vec::new());
    if method.is_constructor() && class.raw_name != OBJECT {
        locals.push(Declared::UninitializedThis);
    } else if !method.is_static() {
        locals.push(Declared::Object(class.this_class));
    }
    descriptor::parse_method(method.entry.descriptor, |parameter| {
        locals.push(match parameter.kind {
            Kind::Float => Declared::Float,
            Kind::Long => Declared::Long,
            Kind::Double => Declared::Double,
            Kind::Reference => {
                classes.push(
                    parameter
                        .element_class()
                        .filter(|_| parameter.dimensions == 0)
                        .unwrap_or(parameter.text),
                );
                Declared::Parameter(classes.len() as u16 - 1)
            }
            Kind::Int | Kind::Void => Declared::Int,
        });
    })?;
    Ok((locals, classes))
}
