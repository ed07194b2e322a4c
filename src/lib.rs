//! Finds the JVM methods whose shape makes ASM's `Frame.merge` explode.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod asm;

pub use asm::{
    AsmVersion, Budget, ClassReport, Counts, LimitUsage, MethodReport, Options, Refusal, Size,
    UnknownAsmVersion, Usage,
};
