//! Live locals, as an analysis that a caller can solve.

use super::problem::Analysis;
use super::state::State;
use crate::bytecode::{Code, Instruction};
use crate::dataflow::Direction;

/// For each local slot, whether some path reads its value before it is written again.
///
/// ```
/// use jvmframes::analysis::{Liveness, Options, solve};
/// # let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
/// # let class = jvmframes::Class::parse(&bytes)?;
/// # let method = class.methods().find(|method| method.name() == "sum").unwrap();
///
/// let code = jvmframes::bytecode::Code::of(method)?;
/// let solution = solve(&code, Liveness, Options::default())?;
/// let mut cursor = solution.cursor();
/// let dead_stores = code.instructions().filter(|instruction| {
///     let live = &cursor.after(instruction.offset()).unwrap().locals;
///     instruction.writes().any(|slot| !live[slot])
/// });
/// assert_eq!(dead_stores.count(), 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Liveness;

impl Analysis for Liveness {
    type Value = bool;
    const DIRECTION: Direction = Direction::Backward;

    fn start(&self, code: &Code<'_>) -> State<bool> {
        State::new(vec![false; code.max_locals()])
    }

    fn transfer(&self, instruction: Instruction<'_>, state: &mut State<bool>) {
        state.locals.get_mut(instruction.writes()).unwrap_or_default().fill(false);
        state.locals.get_mut(instruction.reads()).unwrap_or_default().fill(true);
    }

    fn join(&self, a: bool, b: bool) -> bool {
        a || b
    }

    fn height(&self) -> u32 {
        1
    }
}
