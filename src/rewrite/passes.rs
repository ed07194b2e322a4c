//! Applies passes to a method's code once, with no regard to whether that helps.

use super::obstacle::Obstacle;
use super::slot_reuse::{Allocation, SlotConstraints, infers_types};
use super::straighten::{JumpConstraints, may_straighten, straighten};
use super::{coverage, declared_types, pinning};
use crate::bytecode::Opcode;
use crate::classfile::stack_map::StackMap;
use crate::classfile::{Action, Body, Class, CodeAttribute, InvalidCode, Method, debug};
use crate::code::{AssemblyError, Code, Layout, MISPLACED, Tables, assemble};
use crate::dataflow::{RunBudget, RunLimit};
use crate::frames::TypePool;

/// Spelling out and writing a stack map is paid for by each local of each frame.
const WORK_PER_TYPE: usize = 4;
/// The most locals that a method's frames may hold between them.
const MAX_TYPES: usize = 1 << 24;
/// Frames that were stored as differences may have to be written in full, but not to more than this.
const MAX_GROWTH: usize = 8 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Passes {
    pub(super) straighten: bool,
    pub(super) reuse_slots: bool,
    pub(super) pin_types: bool,
}

impl Passes {
    pub const ALL: Self = Self { pin_types: true, ..Self::JUMPS_AND_SLOTS };
    pub const JUMPS_AND_SLOTS: Self = Self { straighten: true, ..Self::REUSE_SLOTS };
    pub const STRAIGHTEN: Self = Self { straighten: true, ..Self::NONE };
    pub const REUSE_SLOTS: Self = Self { reuse_slots: true, ..Self::NONE };
    pub const PIN_TYPES: Self = Self { pin_types: true, ..Self::NONE };
    const NONE: Self = Self { straighten: false, reuse_slots: false, pin_types: false };
}

/// Whether straightening keeps what coverage tools count. Code that does not is only measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    Kept,
    Ignored,
}

/// Rewrites the methods of one class.
pub(super) struct Rewriter<'class> {
    pub types: TypePool<'class>,
    is_kotlin: Option<bool>,
    /// Whether the last rewrite found a jump to change, even if it then failed.
    pub has_straightened: bool,
}

impl<'class> Rewriter<'class> {
    pub fn new(class: &'class Class<'class>) -> Self {
        Self { types: TypePool::for_few_methods(class), is_kotlin: None, has_straightened: false }
    }

    /// New contents for the `Code` attribute `code`.
    pub fn rewrite(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        (passes, coverage): (Passes, Coverage),
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Vec<u8>, Obstacle> {
        self.has_straightened = false;
        let mut body = Body::with_code(method, code)?;
        if body.uses_subroutines {
            return Err(Obstacle::Subroutines);
        }
        let types =
            StackMap::of(&body).take_while(Result::is_ok).count() * usize::from(body.max_locals);
        if types > MAX_TYPES {
            return Err(AssemblyError::FramesTooLarge.into());
        }
        let (frame_work, mut rewritten) = (WORK_PER_TYPE * types, None);
        // Most methods have no goto to straighten, and no slots but those of their parameters, which stay.
        if passes.straighten && body.transfers.iter().any(|&id| body[id].action == Action::Goto) {
            run_budget.spend(frame_work)?;
            let mut constraints = self.constraints(method, &body, coverage, run_budget)?;
            if may_straighten(&body, &constraints) {
                let mut code = self.read(method, &body)?;
                for goto in declared_types::narrowing_gotos(&body, &code, &self.types.constants) {
                    constraints.frozen[goto.index()] = true;
                }
                self.has_straightened = straighten(&body, &constraints, &mut code);
                if self.has_straightened {
                    rewritten = Some(self.write(method, code, &mut body)?);
                }
            }
        }
        if passes.reuse_slots && usize::from(body.max_locals) > body.parameter_slots() {
            let allocation =
                Allocation::of(method, &body, SlotConstraints::ALL, limit, run_budget)?;
            if allocation.max_locals < body.max_locals.into() {
                run_budget.spend(frame_work)?;
                let mut code = self.read(method, &body)?;
                allocation.apply(&mut code)?;
                rewritten = Some(self.write(method, code, &mut body)?);
            }
        }
        let stores_null = || body.iter().any(|(id, _)| pinning::stores_null(&body, id));
        if passes.pin_types && !infers_types(method, &body) && stores_null() {
            run_budget.spend(frame_work)?;
            let frozen = coverage::filtered(&body, method.pool(), run_budget)?;
            let mut code = self.read(method, &body)?;
            if pinning::pin(&body, &frozen, &mut code, &mut self.types, run_budget)? {
                rewritten = Some(self.write(method, code, &mut body)?);
            }
        }
        rewritten.ok_or(Obstacle::NoGain)
    }

    /// The passes find what to do in the decoded `body`, and do it to this form of it.
    fn read(&mut self, method: Method<'_>, body: &Body) -> Result<Code, Obstacle> {
        let code = Code::read(method, body, Tables::ALL, &mut self.types.constants)?;
        let mut frames = code.elements.iter().filter_map(|element| element.frame());
        if frames.any(|frame| frame.locals.len() > body.max_locals.into()) {
            return Err(MISPLACED.into());
        }
        Ok(code)
    }

    /// Assembles `code`, which was read from `body`, and decodes the result into that for the next pass.
    fn write(
        &mut self,
        method: Method<'_>,
        mut code: Code,
        body: &mut Body,
    ) -> Result<Vec<u8>, Obstacle> {
        // The form mends these faults, but the checker could not tell that the meaning has stayed.
        if body.attributes_of(CodeAttribute::StackMapTable).nth(1).is_some() {
            return Err(InvalidCode::new("several stack maps").into());
        }
        for table in body.attributes_of(CodeAttribute::LineNumbers) {
            debug::lines(table)?
                .try_for_each(|it| debug::boundary(body, it.offset.into()).map(drop))?;
        }
        let constants = &mut self.types.constants;
        code.refuse_unknown_attributes(constants)?;
        // The checker compares all but slots and jumps by their bytes.
        code.instructions_mut()
            .filter(|it| it.opcode != Opcode::LDC)
            .for_each(|it| it.min_length = 0);
        let layout = Layout::of(&code, constants)?;
        if !layout.far_branches.is_empty() {
            return Err(Obstacle::LongJump);
        }
        let contents = assemble(&code, &layout, constants)?;
        if contents.len() > method.entry.code.len() + MAX_GROWTH {
            return Err(AssemblyError::FramesTooLarge.into());
        }
        body.decode_attribute(method, &contents)?;
        Ok(contents)
    }

    fn constraints(
        &mut self,
        method: Method<'class>,
        body: &Body,
        coverage: Coverage,
        run_budget: &mut RunBudget,
    ) -> Result<JumpConstraints, Obstacle> {
        let count = body.instructions.len();
        let mut constraints =
            JumpConstraints { frozen: vec![false; count], lines: vec![None; count] };
        if coverage == Coverage::Kept {
            constraints.lines = debug::line_of_each(body)?;
            constraints.frozen =
                match self.is_kotlin.get_or_insert_with(|| coverage::is_kotlin(method.class)) {
                    true => vec![true; count],
                    false => coverage::filtered(body, method.pool(), run_budget)?,
                };
        }
        Ok(constraints)
    }
}
