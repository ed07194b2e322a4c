//! Applies the rules to work that was counted in a running tool, in place of a prediction.

use std::time::Duration;

use super::finding::Finding;
use super::level::{Level, Status};
use super::rule::Rule;
use super::settings::{Limit, Settings};
use crate::asm::{SourceCounts, Work};
use crate::diagnose::cost_of_time;
use crate::text::{self, duration, grouped};
use crate::tools::MethodRef;

/// What one method has cost ASM in a running tool. Start from `Observation::default()`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Observation {
    /// The internal name of its class.
    pub class: String,
    /// Its name and its descriptor. `None` for a failure of the whole class.
    pub method: Option<[String; 2]>,
    /// As [`Finding::source`].
    pub source: Option<String>,
    /// As [`Finding::line`].
    pub line: Option<u32>,
    /// Whether some of the work was done before the counting began.
    pub is_partial: bool,
    merges: u64,
    time: Duration,
    /// What ASM needed as a percentage of what it may have, and a phrase for it.
    failure: Option<(u64, String)>,
}

impl Observation {
    /// Adds merges of the writer, and the slots that they span.
    pub fn add_writer_work(&mut self, merges: u64, slots: u64) {
        self.add(merges, Work { merges, slots }.writer_time());
    }

    /// The same for the analyzer with a `BasicInterpreter`.
    pub fn add_basic_work(&mut self, merges: u64, slots: u64) {
        self.add(merges, Work { merges, slots }.analyzer_time());
    }

    /// The same with any other interpreter, and the elements of sets as in [`SourceCounts`].
    pub fn add_analyzer_work(&mut self, merges: u64, slots: u64, compared: u64, copied: u64) {
        self.add(merges, SourceCounts { merges, slots, compared, copied, exact: true }.time());
    }

    fn add(&mut self, merges: u64, time: Duration) {
        (self.merges, self.time) =
            (self.merges.saturating_add(merges), self.time.saturating_add(time));
    }

    /// Notes that ASM refused so many bytes of code, or for a class so many constants.
    pub fn set_too_large(&mut self, size: u32) {
        let unit = if self.method.is_some() { "bytes of code" } else { "constants" };
        let reason = format!("it has {} {unit}, too many for a class file", grouped(size.into()));
        self.failure = Some(((u64::from(size) * 100).div_ceil(u16::MAX.into()), reason));
    }

    /// Notes that ASM threw `LimitExceededException`.
    pub fn set_past_limits(&mut self) {
        self.failure = Some((0, "it is past ASM's compute limits".into()));
    }

    /// Its findings of [`Rule::TOOL_FAILURE`] and [`Rule::TOOL_STALL`]. They have no verdict, and the
    /// index of their method is 0.
    pub fn findings(&self, settings: &Settings) -> Vec<Finding> {
        let [name, descriptor] = self.method.clone().unwrap_or_default();
        let title = text::method(&self.class, &name, &descriptor);
        let finding = |rule: Rule, value, message| {
            let (_, limit) = (rule.0.grade)(value, settings)?;
            let is_mild = rule == Rule::TOOL_STALL && value < settings.limit(Limit::COST_ERROR);
            let (name, descriptor) = (name.clone(), descriptor.clone());
            Some(Finding {
                rule,
                level: Some(settings.level_of_value(rule, value)).filter(|&it| it != Level::Off)?,
                status: if is_mild { Status::Costly } else { rule.0.status },
                method: self.method.is_some().then_some(MethodRef { index: 0, name, descriptor }),
                source: self.source.clone(),
                line: self.line,
                value,
                limit,
                exact: !self.is_partial,
                message,
                remedy: rule.remedy(),
                verdict: None,
            })
        };
        let failure = self.failure.as_ref().and_then(|(percent, reason)| {
            finding(Rule::TOOL_FAILURE, *percent, format!("ASM refused {title}: {reason}"))
        });
        let (at_least, merges) =
            (if self.is_partial { "at least " } else { "" }, grouped(self.merges));
        let time = duration(self.time.as_micros() as u64);
        let message =
            format!("ASM did {at_least}{merges} merges on {title}, which take about {time}");
        let stall =
            (self.merges > 0).then(|| finding(Rule::TOOL_STALL, cost_of_time(self.time), message));
        failure.into_iter().chain(stall.flatten()).collect()
    }
}
