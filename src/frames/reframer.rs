//! Gives each method of a class its stack map and its maximums.

use super::computer::{Computed, FrameComputer, Request};
use super::error::{Fault, FrameError};
use super::hierarchy::Hierarchy;
use super::type_pool::TypePool;
use crate::classfile::stack_map::{STACK_MAP_VERSION, StackMap};
use crate::classfile::{Body, Class, CodeAttribute, Error, Method, debug};
use crate::code::{
    AssemblyError, Attribute, ClassPatch, Code, Contents, Layout, Tables, assemble_in_place,
};
use crate::dataflow::Budget;

/// Computes a class's stack maps and maximums, within the default [`Budget`]. For many classes or
/// another budget, use a [`Reframer`], which also says what changes in the class.
///
/// # Errors
/// As for [`Reframer::reframe`], and if the bytes are no class.
pub fn reframe(bytes: &[u8], hierarchy: &dyn Hierarchy) -> Result<Vec<u8>, FrameError> {
    Reframer::default().reframe(&Class::parse(bytes)?, hierarchy)
}

/// Computes stack maps and maximums, reusing its buffers from class to class. Keep one on each thread.
#[derive(Debug, Default)]
pub struct Reframer {
    body: Body,
    computer: FrameComputer,
}

impl Reframer {
    /// A reframer that gives up on a method or a class that needs more than `budget`.
    pub fn new(budget: Budget) -> Self {
        Self { body: Body::default(), computer: FrameComputer::new(budget) }
    }

    /// The class with a new `max_stack`, `max_locals` and `StackMapTable` in every method. Whatever
    /// it had for those is ignored.
    ///
    /// - Code that no path reaches becomes `nop`s and an `athrow`, and leaves the ranges of
    ///   exception handlers. A handler that covers nothing is dropped.
    /// - Constants that the frames need are added at the end of the pool. Everything else stays as
    ///   it is, and no instruction moves.
    /// - A class older than Java 6 has no use for stack maps, so it only gets maximums, and keeps
    ///   its dead code. So does a method of Java 6 that uses `jsr`, whose types are not checked.
    ///
    /// # Errors
    /// If a method fails one of [the checks](super#what-is-checked), the hierarchy lacks a class
    /// that is needed, the budget runs out, or the result would pass a limit of the format. Also if
    /// the old stack map has a kind of frame that this release does not know, and so cannot replace.
    pub fn reframe(
        &mut self,
        class: &Class<'_>,
        hierarchy: &dyn Hierarchy,
    ) -> Result<Vec<u8>, FrameError> {
        let has_frames = class.major_version >= STACK_MAP_VERSION;
        let mut request = self.computer.request(has_frames.then_some(hierarchy), has_frames);
        let (mut types, mut patch) = (TypePool::for_class(class), ClassPatch::default());
        for method in class.methods() {
            let computed = self.compute(method, &mut types, &mut request)?;
            let contents = self.assemble(method, computed, &mut types, &mut request);
            if let Some(contents) = contents.map_err(|fault| fault.in_method(method))? {
                patch.replace_code(method, contents);
            }
        }
        Ok(patch.write(&mut types.constants).map_err(Error::from)?)
    }

    /// As no instruction moves, the other tables can stay as bytes.
    fn compute(
        &mut self,
        method: Method<'_>,
        types: &mut TypePool<'_>,
        request: &mut Request<'_>,
    ) -> Result<(Code, Computed), FrameError> {
        let Self { body, computer } = self;
        let decoded = body.decode_attribute(method, method.code_attribute());
        let decoded = decoded.and_then(|()| StackMap::of(body).refuse_unknown_frames());
        decoded.map_err(|invalid| Fault::from(invalid).in_method(method))?;
        let mut read = |tables| Code::read(method, body, tables, &mut types.constants);
        // An annotation on a handler has to follow its row, unless javac has got its table wrong.
        let annotations = !body.handlers.is_empty();
        let code = read(Tables { annotations, ..Tables::NONE }).or_else(|_| read(Tables::NONE));
        let mut code = code.map_err(|error: AssemblyError| Fault::from(error).in_method(method))?;
        computer.compute(&mut code, types, request).map(|computed| (code, computed))
    }

    /// The new contents of the `Code` attribute, or `None` if the old are right.
    fn assemble(
        &self,
        method: Method<'_>,
        (mut code, computed): (Code, Computed),
        types: &mut TypePool<'_>,
        request: &mut Request<'_>,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let body = &self.body;
        let max_locals = max_locals(method, body)?.try_into();
        code.max_locals =
            max_locals.or(Err(Error::TooLarge("over 65,535 locals or words of stack")))?;
        let old_table = body.attributes().find(|found| found.kind == CodeAttribute::StackMapTable);
        let keeps_maximums = (code.max_stack, code.max_locals) == (body.max_stack, body.max_locals);
        let only_adds_frames = computed.only_adds_frames(&code);
        match (old_table, !computed.frames.is_empty()) {
            (None, false) if keeps_maximums && only_adds_frames => return Ok(None),
            // Keeping the name spares a search of the pool.
            (Some(old), true) => {
                let name = types.constants.symbol(old.name);
                code.attributes.push(Attribute { name, contents: Contents::Frames });
            }
            _ => {}
        }
        let constants = &mut types.constants;
        // Handing the frames straight to the assembler spares two passes over nearly every method.
        let (layout, frames) = if only_adds_frames {
            (Layout::of_resolved(&code, computed.resolved, constants), computed.frames)
        } else {
            computed.apply(&mut code, constants)?;
            (Layout::of(&code, constants)?, Vec::new())
        };
        let contents = assemble_in_place((&code, &layout), &frames, body, constants)?;
        let growth = contents.len().saturating_sub(method.entry.code.len());
        request.class_budget.spend(growth / 2).and(request.class_budget.hold(growth))?;
        Ok(Some(contents))
    }
}

/// A JVM also refuses a class whose table of variables names a slot past the maximum.
fn max_locals(method: Method<'_>, body: &Body) -> Result<usize, Fault> {
    let mut slots = body.slots_named;
    for attribute in body.attributes() {
        if matches!(attribute.kind, CodeAttribute::Variables | CodeAttribute::VariableTypes) {
            for variable in debug::variables(attribute.contents)? {
                if usize::from(variable.slot) + 2 > slots {
                    slots = slots.max(
                        usize::from(variable.slot) + usize::from(variable.words(method.pool())),
                    );
                }
            }
        }
    }
    Ok(slots)
}
