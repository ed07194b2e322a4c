//! What the agent reports, one JSON object a line.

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
        #[serde(flatten)]
        cost: Box<Cost>,
    },
    Totals(Totals),
    LeftAlone {
        class: String,
        reason: String,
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
    pub cpu_nanos: u64,
    pub running: bool,
    /// Whether ASM was already at work on it when the agent came.
    pub partial: bool,
    pub cured: bool,
    pub not_cured: Option<String>,
    /// Why its frames would change for ever.
    pub unsettled: Option<String>,
    pub failure: Option<Failure>,
}

impl Cost {
    /// The writer's cure can be begun and then taken back.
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
}
