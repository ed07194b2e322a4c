//! A method's use of ASM's compute limits, as the JSON formats show it.

use serde::{Deserialize, Serialize};

use crate::text::serde_text;
use jvmframes::{AsmVersion, LimitUsage, Usage};

/// See [`LimitUsage`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    #[serde(with = "serde_text")]
    asm: AsmVersion,
    analyzer: Option<EngineLimits>,
    writer: Option<EngineLimits>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct EngineLimits {
    bytes: u64,
    max_bytes: u64,
    operations: u64,
    max_operations: u64,
    exceeded: bool,
    exact: bool,
}

impl From<&LimitUsage> for Limits {
    fn from(limits: &LimitUsage) -> Self {
        let engine = |usage: Usage| EngineLimits {
            bytes: usage.bytes,
            max_bytes: usage.max_bytes,
            operations: usage.operations,
            max_operations: usage.max_operations,
            exceeded: usage.exceeds_limits(),
            exact: usage.exact,
        };
        Self {
            asm: limits.asm,
            analyzer: limits.analyzer.map(engine),
            writer: limits.writer.map(engine),
        }
    }
}
