//! Applies passes to a method's code once, with no regard to whether that helps.

use super::slot_reuse::{Allocation, Care, infers_types};
use super::straighten::{Restraints, straighten};
use super::{Obstacle, coverage, pinning};
use crate::classfile::write::{self, NewConstants, OldFrames};
use crate::classfile::{Body, Class, Method, debug};
use crate::dataflow::{RunBudget, RunLimit};

/// Spelling out and writing a stack map is paid for by each local of each frame.
const WORK_PER_TYPE: usize = 4;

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
    class: &'class Class<'class>,
    pub constants: NewConstants<'class>,
    is_kotlin: Option<bool>,
    /// Whether the last rewrite found a jump to change, even if it then failed.
    pub has_straightened: bool,
}

impl<'class> Rewriter<'class> {
    pub fn new(class: &'class Class<'class>) -> Self {
        Self {
            class,
            constants: NewConstants::new(&class.pool),
            is_kotlin: None,
            has_straightened: false,
        }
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
        let frame_work = WORK_PER_TYPE * OldFrames::of(method, &body)?.types;
        let mut rewritten = None;
        if passes.straighten {
            run_budget.spend(frame_work)?;
            let restraints = self.restraints(method, &body, coverage, run_budget)?;
            if let Some(edit) = straighten(&body, &restraints) {
                self.has_straightened = true;
                let code = write::code_attribute(method, &body, &edit, None, &mut self.constants)?;
                body.decode_attribute(method, &code)?;
                rewritten = Some(code);
            }
        }
        if passes.reuse_slots {
            let allocation = Allocation::of(method, &body, Care::ALL, limit, run_budget)?;
            if let Some(edit) = allocation.edit(&body) {
                run_budget.spend(frame_work)?;
                let (moves, constants) = (Some(&allocation as _), &mut self.constants);
                let code = write::code_attribute(method, &body, &edit, moves, constants)?;
                body.decode_attribute(method, &code)?;
                rewritten = Some(code);
            }
        }
        let stores_null = || body.iter().any(|(id, _)| pinning::stores_null(&body, id));
        if passes.pin_types && !infers_types(method, &body) && stores_null() {
            run_budget.spend(frame_work)?;
            let (pool, constants) = (method.pool(), &mut self.constants);
            let frames = OldFrames::of(method, &body)?;
            let frozen = coverage::filtered(&body, pool, run_budget)?;
            if let Some(edit) = pinning::pin(&body, pool, &frames, &frozen, constants, run_budget)?
            {
                rewritten = Some(write::code_attribute(method, &body, &edit, None, constants)?);
            }
        }
        rewritten.ok_or(Obstacle::NoGain)
    }

    fn restraints(
        &mut self,
        method: Method<'class>,
        body: &Body,
        coverage: Coverage,
        run_budget: &mut RunBudget,
    ) -> Result<Restraints, Obstacle> {
        let count = body.instructions.len();
        let mut restraints = Restraints { frozen: vec![false; count], lines: vec![None; count] };
        if coverage == Coverage::Kept {
            restraints.lines = debug::line_of_each(body)?;
            restraints.frozen =
                match self.is_kotlin.get_or_insert_with(|| coverage::is_kotlin(self.class)) {
                    true => vec![true; count],
                    false => coverage::filtered(body, method.pool(), run_budget)?,
                };
        }
        for goto in OldFrames::of(method, body)?.narrowing_gotos()? {
            restraints.frozen[goto.index()] = true;
        }
        Ok(restraints)
    }
}
