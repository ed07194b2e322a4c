//! Gives each method of a class its stack map and its maximums.

use super::dead_code::{self, LiveHandlers};
use super::error::Fault;
use super::inference::{Inference, Subject};
use super::table::Table;
use super::type_pool::TypePool;
use super::{FrameError, Hierarchy, heights};
use crate::classfile::write::{NewConstants, Put, patch_class};
use crate::classfile::{Body, Class, CodeAttribute, Error, Method, PoolIndex, debug};
use crate::dataflow::{Budget, RunBudget, RunLimit};

/// Java 6, the first with stack maps and the last with subroutines.
const STACK_MAP_VERSION: u16 = 50;
const STACK_MAP_TABLE: &[u8] = b"StackMapTable";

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
    budget: Budget,
    body: Body,
    inference: Inference,
    table: Table,
}

/// What the methods of one class share.
struct Shared<'s, 'a> {
    hierarchy: &'s dyn Hierarchy,
    types: TypePool<'a>,
    constants: NewConstants<'a>,
    table_name: Option<PoolIndex>,
    /// Pays for all the work, and holds the new stack maps.
    budget: RunBudget,
}

impl Reframer {
    /// A reframer that gives up on a method or a class that needs more than `budget`.
    pub fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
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
    /// that is needed, the budget runs out, or the result would pass a limit of the format.
    pub fn reframe(
        &mut self,
        class: &Class<'_>,
        hierarchy: &dyn Hierarchy,
    ) -> Result<Vec<u8>, FrameError> {
        let mut shared = Shared {
            hierarchy,
            types: TypePool::for_class(class),
            constants: NewConstants::new(&class.pool),
            table_name: None,
            budget: RunBudget::new(RunLimit {
                work: self.budget.class_work,
                memory: self.budget.method_memory,
            }),
        };
        let mut code = Vec::with_capacity(class.methods().len());
        for method in class.methods() {
            let contents =
                self.method(method, &mut shared).map_err(|fault| fault.in_method(method))?;
            code.push((method.entry.code.clone(), contents));
        }
        Ok(patch_class(class, &shared.constants, &code))
    }

    /// The new contents of the `Code` attribute.
    fn method<'a>(
        &mut self,
        method: Method<'a>,
        shared: &mut Shared<'_, 'a>,
    ) -> Result<Vec<u8>, Fault> {
        self.body.decode_attribute(method, method.code_attribute())?;
        self.table.clear();
        let max_stack = self.infer(method, shared)?;
        let (body, table) = (&self.body, &self.table);
        // Dead code throws, and the verifier of old classes wants room even for a dead handler.
        let max_stack =
            max_stack.max(usize::from(!table.dead.is_empty() || !body.handlers.is_empty()));

        let mut bytes = Vec::with_capacity(method.entry.code.len() + table.bytes.len() + 6);
        for maximum in [max_stack, max_locals(method, body)?] {
            bytes.u16(
                maximum
                    .try_into()
                    .or(Err(Error::TooLarge("over 65,535 locals or words of stack")))?,
            );
        }
        bytes.sized(&body.code);
        let code_start = bytes.len() - body.code.len();
        dead_code::blank(&mut bytes[code_start..], &table.dead);
        let handlers =
            LiveHandlers::of(&body.exception_table(|id| body.offset_of(id)), &table.dead)?;
        bytes.table(&handlers.rows);

        let kept = || body.attributes().filter(|found| found.kind != CodeAttribute::StackMapTable);
        let count = kept().count() + usize::from(!table.bytes.is_empty());
        bytes.u16(count.try_into().or(Err(Error::TooLarge("over 65,535 attributes")))?);
        for attribute in kept() {
            bytes.u16(attribute.name.0);
            if attribute.kind == CodeAttribute::TypeAnnotations && handlers.are_renumbered() {
                bytes.sized(&handlers.renumber(attribute.contents)?);
            } else {
                bytes.sized(attribute.contents);
            }
        }
        if !table.bytes.is_empty() {
            let old = body.attributes().find(|found| found.kind == CodeAttribute::StackMapTable);
            bytes.u16(old.map_or_else(|| shared.table_name(), |old| Ok(old.name))?.0);
            bytes.sized(&table.bytes);
        }
        Ok(bytes)
    }

    /// Fills in the table if the method needs one, and returns `max_stack`.
    fn infer<'a>(
        &mut self,
        method: Method<'a>,
        shared: &mut Shared<'_, 'a>,
    ) -> Result<usize, Fault> {
        let Self { budget: limits, body, inference, table } = self;
        let Shared { hierarchy, types, constants, budget, .. } = shared;
        let version = method.class.major_version;
        if body.uses_subroutines {
            return if version > STACK_MAP_VERSION {
                Err(Error::Subroutines.into())
            } else {
                Ok(heights::max_stack(body)?)
            };
        }
        let limit = RunLimit {
            work: limits.method_work.min(budget.left().work),
            memory: limits.method_memory,
        };
        if body.is_straight() {
            let mut own = RunBudget::new(limit);
            inference.run_straight(method, body, types, &mut own)?;
            budget.absorb(&own)?;
            return Ok(inference.machine.max_stack);
        }
        let hierarchy = Some(*hierarchy).filter(|_| version >= STACK_MAP_VERSION);
        inference.solve(Subject { method, body, hierarchy, declared: None }, types, limit)?;
        budget.spend(inference.solver.work_done() as usize)?;
        if version >= STACK_MAP_VERSION {
            table.write(inference, body, types, constants, budget)?;
        }
        Ok(inference.machine.max_stack)
    }
}

impl Shared<'_, '_> {
    fn table_name(&mut self) -> Result<PoolIndex, Fault> {
        let pool = &self.types.class.pool;
        // Compilers put the names of attributes late.
        let mut indices = (1..pool.len()).rev().map(|index| PoolIndex(index as u16));
        let known = self
            .table_name
            .or_else(|| indices.find(|&index| pool.utf8(index) == Some(STACK_MAP_TABLE)));
        let name = known.map_or_else(|| self.constants.text(STACK_MAP_TABLE), Ok)?;
        Ok(*self.table_name.insert(name))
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
