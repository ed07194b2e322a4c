//! What a profiled replay shows about one method, and the method's source positions.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Lines;
use super::concern::Measurement;
use crate::asm::{MethodReport, Profile};
use crate::classfile::debug::{self, VariableEntry};
use crate::classfile::inlined_lines;
use crate::classfile::{Body, CodeAttribute, InsnId, Method, SourceMap, pool};
use crate::rewrite::webs::Webs;
use crate::tools::Inlining;

/// Every join can repeat a name, so a huge one would multiply.
const MAX_NAME_BYTES: usize = 200;

pub(super) struct Evidence<'a> {
    pub method: Method<'a>,
    pub report: &'a MethodReport,
    pub body: Body,
    /// What is to be explained. The profile is of the engine that this names.
    pub measurement: Measurement,
    /// What scalac's inliner adds, if that causes the delay. The profile is still of the method as it
    /// is written.
    pub inlining: Option<&'a Inlining>,
    pub profile: Profile,
    /// False if a budget ended the profile, which then shows only how the work begins.
    pub is_complete: bool,
    /// `None` for a method too large or too broken to tell.
    pub webs: Option<Webs>,
    /// The words on the stack before each instruction; empty if the code is too broken to tell.
    pub heights: Vec<u32>,
    pub lines: Vec<Option<u32>>,
    pub totals: Totals,
    /// Sorted by slot and start.
    pub variables: Vec<VariableEntry>,
}

/// The slots that a profile saw merged.
pub(super) struct Totals {
    pub all: u64,
    /// In second and later visits.
    pub repeated: u64,
    /// Into handlers, taking a node's edges to share its work equally.
    pub handlers: u64,
}

impl Totals {
    pub fn of(profile: &Profile) -> Self {
        let handlers = profile.graph.nodes().map(|node| {
            let edges = profile.graph.successors(node);
            let handlers = edges.iter().filter(|edge| edge.handler.is_some()).count() as u128;
            let own = u128::from(profile.nodes[node.index()].own_slots);
            (own * handlers / edges.len().max(1) as u128) as u64
        });
        Self {
            all: profile.nodes.iter().map(|node| node.own_slots).sum(),
            repeated: profile.nodes.iter().map(|node| node.caused_slots).sum(),
            handlers: handlers.sum(),
        }
    }
}

impl Evidence<'_> {
    /// The most local slots that are needed at once.
    pub fn most_live(&self) -> Option<u32> {
        Some(self.webs.as_ref()?.most_live().max(self.body.parameter_slots()) as u32)
    }

    /// As a share of the engine's slots.
    pub fn percent(&self, slots: u64) -> u32 {
        (u128::from(slots) * 100 / u128::from(self.totals.all.max(1))).min(100) as u32
    }

    /// Whether code is visited more than the three times or so that ordinary loops and branches need.
    pub fn repeats_much(&self) -> bool {
        self.percent(self.totals.repeated) >= 70
    }

    /// The measurement's cost, times `part` over `whole`.
    pub fn part_of_cost(&self, part: u64, whole: u64) -> u64 {
        let cost = u128::from(self.measurement.cost) * u128::from(part) / u128::from(whole.max(1));
        cost.try_into().unwrap_or(u64::MAX)
    }

    /// The bytes of code that each line makes among these instructions.
    pub fn bytes_by_line(&self, instructions: Range<InsnId>) -> BTreeMap<u32, usize> {
        self.sum_by_line(instructions, |id| self.body.bytes_of(id).len())
    }

    pub fn sum_by_line(
        &self,
        instructions: Range<InsnId>,
        weight: impl Fn(InsnId) -> usize,
    ) -> BTreeMap<u32, usize> {
        let mut sums = BTreeMap::new();
        for id in (instructions.start.0..instructions.end.0).map(InsnId) {
            if let Some(line) = self.line(id) {
                *sums.entry(line).or_insert(0) += weight(id);
            }
        }
        sums
    }

    pub fn line(&self, instruction: InsnId) -> Option<u32> {
        *self.lines.get(instruction.index())?
    }

    pub fn lines(&self, instructions: Range<InsnId>) -> Option<Lines> {
        Lines::spanning(
            (instructions.start.0..instructions.end.0).filter_map(|id| self.line(InsnId(id))),
        )
    }

    pub fn instruction_at(&self, offset: u32) -> InsnId {
        self.body.instruction_at(offset as usize).unwrap_or_default()
    }

    /// The name of the variable that last came into scope in `slot` at or before `offset`.
    pub fn local_name(&self, slot: u32, offset: u32) -> Option<String> {
        let key =
            |variable: &VariableEntry| (u32::from(variable.slot), variable.range.start as u32);
        let earlier = &self.variables
            [..self.variables.partition_point(|variable| key(variable) <= (slot, offset))];
        let variable = earlier.last().filter(|variable| u32::from(variable.slot) == slot)?;
        let name = self.method.pool().utf8(variable.name)?;
        Some(pool::text(&name[..name.len().min(MAX_NAME_BYTES)]).into_owned())
    }

    /// Where the paths to `join` part: the latest instruction such that nothing before it jumps past
    /// it to `join` or to the code between.
    pub fn fork_before(&self, join: InsnId) -> InsnId {
        let body = &self.body;
        let jumps = body.iter().flat_map(|(id, instruction)| {
            body.jump_targets(instruction).map(move |target| (id, target))
        });
        let throws = body.handlers.iter().map(|it| (it.start, it.target));
        let mut forward: Vec<_> =
            (jumps.chain(throws)).filter(|&(from, to)| from < to && to <= join).collect();
        forward.sort_unstable_by_key(|&(_, to)| std::cmp::Reverse(to));
        forward.into_iter().fold(
            join,
            |fork, (from, to)| {
                if to > fork || to == join { fork.min(from) } else { fork }
            },
        )
    }
}

/// The entries of the method's tables of local variables.
pub(super) fn variables(body: &Body) -> impl Iterator<Item = VariableEntry> {
    let tables = body.attributes_of(CodeAttribute::Variables);
    tables.filter_map(|table| debug::variables(table).ok()).flatten()
}

pub(super) fn sorted_variables(body: &Body) -> Vec<VariableEntry> {
    let mut variables: Vec<_> = variables(body).collect();
    variables.sort_by_key(|variable| (variable.slot, variable.range.start));
    variables
}

/// Each instruction's line in the class's own source. Inlined code has the line of its call, or
/// where that is not recorded, of the code before it; so has generated code, whose line is 0.
pub(super) fn source_lines(
    method: Method<'_>,
    body: &Body,
    map: &SourceMap,
) -> Option<Vec<Option<u32>>> {
    fn file_name(path: &Option<String>) -> Option<&str> {
        path.as_deref()?.rsplit('/').next()
    }
    let own_file = method.class.source();
    let (mut recorded, mut mapped) = (None, None);
    let lines = inlined_lines::line_of_each(method, body).ok()?.into_iter().map(|line| {
        if std::mem::replace(&mut recorded, line) != line {
            let location = line.map(|line| map.locate(line.into()));
            mapped = location
                .filter(|found| found.line > 0 && file_name(&found.file) == file_name(&own_file))
                .map(|found| found.line)
                .or(mapped);
        }
        mapped
    });
    Some(lines.collect())
}
