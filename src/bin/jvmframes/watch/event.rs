//! What the agent reports, one JSON object a line.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum Event {
    /// The whole state of a method's cost, which replaces any earlier one with the same id.
    Method {
        id: u64,
        news: Option<News>,
        /// A class file in the session's folder that holds the method.
        copy: Option<String>,
        /// A file there that holds the method's whole class, if the method is too large for that.
        oversized: Option<String>,
        /// With news, all of the method's line numbers, as ranges.
        #[serde(default)]
        lines: Vec<Range<u32>>,
        /// Whether the tool is one that gives a class its source map only at the end.
        #[serde(default, rename = "awaitsSourceMap")]
        awaits_source_map: bool,
        #[serde(flatten)]
        cost: Box<Cost>,
    },
    /// The class's `SourceDebugExtension`, which is empty if it has none.
    SourceMap {
        class: String,
        text: String,
    },
    Totals(Totals),
    LeftAlone {
        class: String,
        reason: String,
    },
    /// A class has more constants than it can hold.
    PoolIsFull {
        class: String,
        constants: u32,
        description: String,
    },
    /// A compiler that writes classes by itself has found one too large.
    RefusedWithoutAsm {
        compiler: String,
    },
    Ended,
}

/// Why a method is named at once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
    Slow,
    Cured,
    NotCured,
    Unsettled,
    Failed,
    Split,
    /// ASM has passed its limits in widening long jumps, and the cure has done that instead.
    Widened,
}

/// What one method has cost in one engine. A name is missing if the JVM could not tell it.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(rename_all(deserialize = "camelCase"))]
pub struct Cost {
    pub class: Option<String>,
    pub name: Option<String>,
    pub descriptor: Option<String>,
    pub source: Option<String>,
    pub first_line: Option<u32>,
    pub last_line: Option<u32>,
    pub engine: Engine,
    pub interpreter: Option<String>,
    pub runs: u64,
    pub merges: u64,
    /// What the merges went through, which the agent counts only for `--fail-on`.
    #[serde(default, skip_serializing)]
    pub slots: u64,
    #[serde(default, skip_serializing)]
    pub compared: u64,
    #[serde(default, skip_serializing)]
    pub copied: u64,
    pub cpu_nanos: u64,
    pub running: bool,
    /// Whether ASM was already at work on it when the agent came.
    pub partial: bool,
    pub cured: bool,
    pub not_cured: Option<String>,
    /// Why its frames would change for ever.
    pub unsettled: Option<String>,
    pub failure: Option<Failure>,
    /// The bytes of its code, if that is too many for a class.
    pub code_length: Option<u32>,
    /// How many parts it has gained by a split.
    #[serde(default)]
    pub parts: u32,
    /// Why the cure could not split it.
    pub not_split: Option<String>,
    /// The class that gave ASM more code than a method may have.
    #[serde(skip_serializing)]
    pub caller: Option<String>,
}

impl Cost {
    /// One run can be cured and another not.
    pub fn is_cured(&self) -> bool {
        self.cured && self.not_cured.is_none()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Analyzer,
    Writer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Failure {
    Limit,
    Size,
    Memory,
}

/// The work of both engines on all methods.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub runs: u64,
    pub merges: u64,
    pub cpu_nanos: u64,
    /// The time by the clock in which any thread was in ASM.
    pub busy_nanos: u64,
    /// These are counted only for `--fail-on`.
    #[serde(default)]
    pub methods: u64,
    #[serde(default)]
    pub classes: u64,
}
