//! The rules of `check`, their levels and their limits. `docs/check.md` explains each.

use super::words::words;
use crate::MethodReport;

words! {
    /// Something that can be wrong with a method.
    Rule, "rule" {
        /// The value is the method's cost.
        MergeCost = "merge-cost",
        /// The value is the length of the bytecode, since the cost is unknown.
        OutOfBudget = "out-of-budget",
        /// The value is the percentage used of the tightest limit.
        AsmLimits = "asm-limits",
        /// The value is in bytes.
        FrameMemory = "frame-memory",
        /// The value is the length of the bytecode.
        MethodSize = "method-size",
        /// The value is the length of the bytecode.
        InvalidCode = "invalid-code",
        /// The value is the length of the bytecode.
        JitSize = "jit-size",
        /// The value is the method's size as a percentage of the tightest guard.
        OptimizerGuard = "optimizer-guard",
    }
}

impl Rule {
    /// The level without any configuration.
    pub fn default_level(self) -> Level {
        match self {
            Self::MergeCost | Self::OutOfBudget => Level::Error,
            Self::AsmLimits | Self::FrameMemory | Self::MethodSize | Self::InvalidCode => {
                Level::Warning
            }
            Self::JitSize | Self::OptimizerGuard => Level::Note,
        }
    }

    /// What the rule finds, in one sentence.
    pub fn description(self) -> &'static str {
        match self {
            Self::MergeCost => {
                "ASM merges so many frame slots for the method that builds slow down"
            }
            Self::OutOfBudget => {
                "The replay ran out of budget, so the method's true figures are unknown"
            }
            Self::AsmLimits => "ASM 9.11 and later throw LimitExceededException, or come close",
            Self::FrameMemory => "ASM's analyzer holds much memory for the method's frames",
            Self::MethodSize => "The method is close to 65,535 bytes, where instrumentation fails",
            Self::InvalidCode => "The method's code is invalid, so it cannot be measured",
            Self::JitSize => "The method is too long for HotSpot to compile",
            Self::OptimizerGuard => {
                "The method is too large for some optimizations of scalac or kotlinc"
            }
        }
    }
}

words! {
    /// How much a finding matters, least first.
    Level, "level" {
        /// The rule is not applied.
        Off = "off",
        /// Worth knowing.
        Note = "note",
        /// Worth correcting.
        Warning = "warning",
        /// Fails the check by default.
        Error = "error",
    }
}

words! {
    /// The lowest level that fails a check.
    FailOn, "level" {
        /// Every finding fails.
        Note = "note",
        /// Warnings and errors fail.
        Warning = "warning",
        /// Errors fail.
        Error = "error",
        /// Nothing fails.
        Never = "never",
    }
}

impl FailOn {
    pub(super) fn covers(self, level: Level) -> bool {
        match self {
            Self::Note => level >= Level::Note,
            Self::Warning => level >= Level::Warning,
            Self::Error => level >= Level::Error,
            Self::Never => false,
        }
    }
}

words! {
    /// A threshold that users can move.
    Limit, "limit" {
        /// The cost from which `merge-cost` warns.
        CostWarning = "cost-warning",
        /// The cost from which `merge-cost` has its full level.
        CostError = "cost-error",
        /// The percentage of ASM's limits above which `asm-limits` notes the headroom.
        AsmLimitsPercent = "asm-limits-percent",
        /// The most bytes of frames that pass.
        FrameMemory = "frame-memory",
        /// The longest bytecode that passes `method-size`.
        MethodSize = "method-size",
        /// The longest bytecode that passes `jit-size`.
        JitSize = "jit-size",
    }
}

impl Limit {
    /// The value without any configuration.
    pub fn default_value(self) -> u64 {
        match self {
            Self::CostWarning => MethodReport::WARNING_COST,
            Self::CostError => MethodReport::ERROR_COST,
            Self::AsmLimitsPercent => 80,
            Self::FrameMemory => 64 << 20,
            Self::MethodSize => 60_000,
            // HotSpot's `HugeMethodLimit`.
            Self::JitSize => 8000,
        }
    }
}
