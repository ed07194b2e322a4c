//! What a profiled replay shows about one method, and the method's source positions.

use std::ops::Range;

use super::{Engine, Lines};
use crate::asm::{ClassState, Profile};
use crate::classfile::debug::{self, VariableEntry};
use crate::classfile::{Body, CodeAttribute, InsnId, pool};
use crate::dataflow::Meter;
use crate::rewrite::webs::Webs;
use crate::{ControlFlowGraph, Counts, Method, MethodReport, Replayer, SourceMap};

pub(super) struct Evidence<'a> {
    pub method: Method<'a>,
    pub report: &'a MethodReport,
    pub body: Body,
    /// The engine that does more work; the rest is about it.
    pub engine: Engine,
    pub counts: Counts,
    pub profile: Profile,
    pub repeated_slots: u64,
    pub handler_slots: u64,
    /// `None` for a method too large or too broken to tell.
    pub cfg: Option<ControlFlowGraph>,
    pub webs: Option<Webs>,
    pub most_live: Option<u32>,
    lines: Vec<Option<u32>>,
    /// Sorted by slot and start.
    variables: Vec<VariableEntry>,
}

impl<'a> Evidence<'a> {
    /// `report` must be the last that `replayer` made.
    pub fn gather(
        method: Method<'a>,
        report: &'a MethodReport,
        replayer: &mut Replayer,
    ) -> Option<Self> {
        let body = Body::of(method).ok()?;
        let engines = [
            (Engine::Writer, &report.writer),
            (Engine::Analyzer, &report.analyzer),
        ];
        let counted = engines
            .into_iter()
            .filter_map(|(engine, counts)| Some((engine, *counts.as_ref().ok()?)));
        let (engine, counts) = counted.max_by_key(|(_, counts)| counts.slots)?;
        let mut state = ClassState::new(method.class, replayer.options);
        let allowance = state.purse.allowance(report.size.nodes);
        let profile = match engine {
            Engine::Analyzer => replayer.profile_analyzer(method, &mut state),
            Engine::Writer => replayer.profile_writer(method, &mut state),
        }?;

        let handler_slots = profile.graph.nodes().map(|node| {
            let edges = profile.graph.successors(node);
            let handlers = edges.iter().filter(|edge| edge.handler.is_some()).count() as u64;
            profile.nodes[node.index()].own_slots * handlers / edges.len().max(1) as u64
        });
        let webs = (!body.uses_subroutines)
            .then(|| Webs::find(&body, &[], allowance, &mut Meter::new(allowance)).ok())
            .flatten();
        let tables = body
            .attributes_of(CodeAttribute::Variables)
            .filter_map(|table| debug::variables(table).ok());
        let mut variables: Vec<_> = tables.flatten().collect();
        variables.sort_by_key(|variable| (variable.slot, variable.range.start));
        Some(Self {
            method,
            report,
            engine,
            counts,
            repeated_slots: profile.nodes.iter().map(|node| node.caused_slots).sum(),
            handler_slots: handler_slots.sum(),
            cfg: ControlFlowGraph::of(method).ok(),
            most_live: webs
                .as_ref()
                .map(|webs| webs.most_live().max(body.parameter_slots()) as u32),
            webs,
            lines: source_lines(method, &body)?,
            variables,
            profile,
            body,
        })
    }

    /// As a share of the engine's slots.
    pub fn percent(&self, slots: u64) -> u32 {
        (u128::from(slots) * 100 / u128::from(self.counts.slots.max(1))).min(100) as u32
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
        self.body
            .instruction_at(offset as usize)
            .unwrap_or_default()
    }

    /// The name of the variable that last came into scope in `slot` at or before `offset`.
    pub fn local_name(&self, slot: u32, offset: u32) -> Option<String> {
        let key =
            |variable: &VariableEntry| (u32::from(variable.slot), variable.range.start as u32);
        let earlier = &self.variables[..self
            .variables
            .partition_point(|variable| key(variable) <= (slot, offset))];
        let variable = earlier
            .last()
            .filter(|variable| u32::from(variable.slot) == slot)?;
        Some(pool::text(self.method.pool().utf8(variable.name)?).into_owned())
    }

    /// Whether the class's source file has this extension.
    pub fn is_written_in(&self, extension: &str) -> bool {
        self.method
            .class
            .source()
            .is_some_and(|source| source.ends_with(extension))
    }

    /// The last instruction that runs on every path to `instruction`: where those paths part.
    pub fn fork_before(&self, instruction: InsnId) -> InsnId {
        let fork = self.cfg.as_ref().and_then(|cfg| {
            let block = cfg.block_at(self.body.offset_of(instruction).into())?;
            let end = cfg.graph()[cfg.dominators().immediate_dominator(block)?]
                .offsets
                .end;
            self.instruction_at(end).index().checked_sub(1)
        });
        fork.map_or(instruction, InsnId::new)
    }
}

/// Each instruction's line in the class's own source. Inlined code has the line of its call, or
/// where that is not recorded, of the code before it.
fn source_lines(method: Method<'_>, body: &Body) -> Option<Vec<Option<u32>>> {
    let (map, own_file) = (SourceMap::of(method.class), method.class.source());
    let file_name = |path: &Option<String>| {
        path.as_deref()
            .and_then(|path| path.rsplit('/').next())
            .map(str::to_owned)
    };
    let own_file = file_name(&own_file);
    let (mut recorded, mut mapped) = (None, None);
    let lines = debug::line_of_each(body).ok()?.into_iter().map(|line| {
        if std::mem::replace(&mut recorded, line) != line {
            let location = line.map(|line| map.locate(line.into()));
            mapped = location
                .filter(|found| file_name(&found.file) == own_file)
                .map(|found| found.line)
                .or(mapped);
        }
        mapped
    });
    Some(lines.collect())
}
