//! Dataflow analyses of your own, forward or backward, on the solver that the rest of the crate uses.
//!
//! Implement [`Analysis`], pass it to [`solve`], and read the [`Solution`] through a [`Cursor`].
//! [`Liveness`] and [`DefUse`] come ready. This backward analysis finds the instructions from which
//! every path to the method's end makes a call:
//!
//! ```
//! use jvmframes::Class;
//! use jvmframes::analysis::{Analysis, Direction, Options, State, solve};
//! use jvmframes::bytecode::{Code, Instruction, Operand};
//!
//! struct WillCall;
//!
//! impl Analysis for WillCall {
//!     type Value = bool;
//!     const DIRECTION: Direction = Direction::Backward;
//!
//!     // One fact for the whole method, and so one value. At an exit, no call is to come.
//!     fn start(&self, _: &Code) -> State<bool> {
//!         State::new(vec![false])
//!     }
//!
//!     fn transfer(&self, instruction: Instruction, state: &mut State<bool>) {
//!         state.locals[0] |= matches!(instruction.operand(), Operand::Method(_));
//!     }
//!
//!     fn join(&self, a: bool, b: bool) -> bool {
//!         a && b
//!     }
//!
//!     // A join can only turn `true` into `false`, once.
//!     fn height(&self) -> u32 {
//!         1
//!     }
//! }
//!
//! let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
//! let class = Class::parse(&bytes)?;
//! let code = Code::of(class.methods().find(|method| method.name() == "<init>").unwrap())?;
//!
//! let solution = solve(&code, WillCall, Options::default())?;
//! assert!(solution.cursor().before(0).unwrap().locals[0]);
//! assert!(solution.counts().merges <= solution.counts().bound);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `examples/nullness.rs` is a forward analysis that follows values through the stack.

mod backward;
mod cursor;
mod def_use;
mod forward;
mod liveness;
mod problem;
mod run;
mod solution;
mod state;

pub use cursor::Cursor;
pub use def_use::{DefUse, Definition};
pub use liveness::Liveness;
pub use problem::{Analysis, Options, Order};
pub use solution::{Counts, Solution, solve};
pub use state::State;

pub use crate::dataflow::Direction;
