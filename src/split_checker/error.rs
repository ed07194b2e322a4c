//! Why a split was not proved.

use std::fmt;

use crate::bytecode::Opcode;
use crate::dataflow::Halt;

/// What stands in the way of the proof.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
pub(crate) enum Reason {
    #[error("the proof takes more than the budget allows")]
    OutOfBudget,
    #[error("the code is invalid, or uses subroutines")]
    InvalidCode,
    #[error("something other than code and new methods has changed")]
    ClassChanged,
    #[error("a part is not a new private method that runs as its caller does")]
    BadPart,
    #[error("a part is called recursively, or on another object than `this`")]
    BadCall,
    #[error("another instruction runs next")]
    OtherInstruction,
    #[error("an instruction may get another value")]
    OtherValue,
    #[error("an exception may reach another handler")]
    OtherHandler,
    #[error("an instruction has lost its line")]
    OtherLine,
    #[error("a store to a final field has left its initializer")]
    FinalStore,
    #[error("a monitor is entered in one method and left in another")]
    Monitor,
    #[error("an object stays reachable for longer")]
    Retention,
}

impl From<Halt> for Reason {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Invalid(_) => Self::InvalidCode,
            Halt::OutOfBudget => Self::OutOfBudget,
        }
    }
}

/// A method, and perhaps one of its instructions, counted from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub method: String,
    pub instruction: Option<(usize, Opcode)>,
}

/// A split that may be wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) struct Unproved {
    pub reason: Reason,
    /// Where the proof stopped. Of two places, the first is in the original.
    pub places: Vec<Place>,
}

impl From<Reason> for Unproved {
    fn from(reason: Reason) -> Self {
        Self { reason, places: Vec::new() }
    }
}

impl fmt::Display for Unproved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        for (place, lead) in self.places.iter().zip([": ", ", against "]) {
            f.write_str(lead)?;
            if let Some((number, opcode)) = place.instruction {
                write!(f, "instruction {number} ({opcode}) of ")?;
            }
            f.write_str(&place.method)?;
        }
        Ok(())
    }
}
