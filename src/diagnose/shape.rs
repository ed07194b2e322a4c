//! The shapes of code that make a method costly.

use std::fmt;

/// What makes a method costly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Paths reach joins late and unset locals, so that everything after is analyzed again.
    LateArrivals,
    /// Frames are wide with locals that are no longer needed.
    UnreusedLocals,
    /// Each instruction feeds many exception handlers.
    HandlerFanIn,
    /// A type moves one local further on each trip round a loop.
    CopyChain,
    /// Little is repeated: there is just much code and there are many locals.
    Large,
    /// None of the others fits.
    Unknown,
    /// The method is not costly.
    Healthy,
    /// Locals start as `null` and get their type on a path that reaches a join late.
    NullThenSet,
    /// A variable is assigned in many places, each of which an optimizer keeps track of.
    ManyAssignments,
    /// Frames are wide with values on the operand stack.
    DeepStack,
    /// A few lines make most of the code, as a macro or an inline function does.
    ExpandedCode,
    /// A jump passes 32 KB, so that a writer goes over the class a second time.
    LongJump,
    /// scalac's inliner copies many calls into the method, each with branches and locals.
    InlinedCalls,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LateArrivals => "late-arrivals",
            Self::UnreusedLocals => "unreused-locals",
            Self::HandlerFanIn => "handler-fan-in",
            Self::CopyChain => "copy-chain",
            Self::Large => "large",
            Self::Unknown => "unknown",
            Self::Healthy => "healthy",
            Self::NullThenSet => "null-then-set",
            Self::ManyAssignments => "many-assignments",
            Self::DeepStack => "deep-stack",
            Self::ExpandedCode => "expanded-code",
            Self::LongJump => "long-jump",
            Self::InlinedCalls => "inlined-calls",
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Shape {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
