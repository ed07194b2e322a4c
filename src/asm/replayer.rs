//! From a method to its report: decodes it and runs both engines on it.

use super::analyzer::Analyzer;
use super::ceiling::TightCeiling;
use super::class_budget::ClassBudget;
use super::nodes::{DecodedMethod, Nodes};
use super::steady::SteadyPass;
use super::straight::Outcome;
use super::validity::HeightCheck;
use super::version::Behaviour;
use super::writer::Writer;
use super::{AsmVersion, LimitUsage, MethodReport, Options, Size, straight};
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::TypedLattice;
use crate::classfile::{Body, Class, InsnId, Method};
use crate::dataflow::bound::MAX_BOUND;

/// Replays ASM's engines. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Replayer {
    pub(crate) options: Options,
    pub(super) body: Body,
    pub(super) nodes: Nodes,
    pub(super) analyzer: Analyzer,
    pub(super) writer: Writer,
    pub(super) steady: SteadyPass,
    pub(super) last_count: Counted,
    pub(super) heights: HeightCheck,
    pub(super) tight_ceiling: TightCeiling,
}

/// How a method's counts were found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Counted {
    ByEngines,
    ByShortCut { lacks_bound: bool },
}

/// What the replays of one class's methods share.
#[derive(Debug)]
pub(crate) struct ClassState<'class> {
    pub budget: ClassBudget,
    pub(super) types: TypeTable<'class>,
}

impl<'class> ClassState<'class> {
    pub fn new(class: &'class Class<'class>, options: Options) -> Self {
        Self {
            budget: ClassBudget::new(options.budget),
            types: type_table(class, options.asm.behaviour()),
        }
    }
}

fn type_table<'class>(class: &'class Class<'class>, behaviour: Behaviour) -> TypeTable<'class> {
    TypeTable::new(class, TypedLattice::with_depth_bits(behaviour.dimension_bits))
}

impl Replayer {
    /// A replayer with the given settings.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            body: Body::default(),
            nodes: Nodes::new(options.streaming),
            analyzer: Analyzer::default(),
            writer: Writer::default(),
            steady: SteadyPass::default(),
            last_count: Counted::ByShortCut { lacks_bound: false },
            heights: HeightCheck::default(),
            tight_ceiling: TightCeiling::default(),
        }
    }

    /// Measures `method` as it would be with `code` as the contents of its `Code` attribute.
    pub(crate) fn measure<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        state: &mut ClassState<'class>,
    ) -> MethodReport {
        let mut report = self.count(method, code, state).named(method);
        self.add_other_orders(&mut report, method, &mut state.types, &mut state.budget);
        let Size { nodes, max_locals, max_stack, .. } = report.size;
        self.free_buffers_after(u64::from(nodes) * u64::from(max_locals + max_stack));
        report
    }

    /// Frees the buffers after a method with very many `frame_slots`. Kept, they would come on top
    /// of the memory of whatever runs next.
    pub(crate) fn free_buffers_after(&mut self, frame_slots: u64) {
        if frame_slots > 1 << 22 {
            *self = Self::new(self.options);
        }
    }

    /// Counts both engines' work. The report lacks its names, and what [`Self::add_other_orders`]
    /// gives.
    pub(super) fn count<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        state: &mut ClassState<'class>,
    ) -> MethodReport {
        let Self { body, nodes, analyzer, writer, steady, last_count, options, .. } = self;
        analyzer.known_usage = None;
        let (mut size, mut line) = (Size::default(), None);
        let (analyzer, writer) = match DecodedMethod::decode(method, code, options.asm, body, nodes)
        {
            Err(invalid) => (Err(invalid.into()), Err(invalid.into())),
            Ok(decoded @ DecodedMethod { body, nodes, .. }) => {
                line = nodes.smallest_line.map(u32::from);
                size.instructions = body.instructions.len() as u32;
                size.nodes = nodes.count;
                size.handlers = body.handlers.len() as u32;
                let short_cut = match body.is_straight() {
                    _ if analyzer.plain => None,
                    true => straight::count(decoded, &mut analyzer.frame),
                    false => steady.count(decoded),
                };
                if let Some(Outcome { analyzer, writer, blocks, lacks_bound }) = short_cut {
                    *last_count = Counted::ByShortCut { lacks_bound };
                    (size.blocks, size.edges) = (blocks, writer.merges);
                    (Ok(analyzer), Ok(writer))
                } else {
                    *last_count = Counted::ByEngines;
                    let analyzed = analyzer.count(decoded, &mut state.budget);
                    let written = writer.count(decoded, &mut state.types, &mut state.budget);
                    (size.blocks, size.edges) =
                        (writer.blocks.len() as u32, writer.blocks.graph.edge_count());
                    (analyzed, written)
                }
            }
        };
        size.bytes = body.code.len() as u32;
        (size.max_locals, size.max_stack) = (body.max_locals.into(), body.max_stack.into());
        MethodReport {
            name: String::new(),
            descriptor: String::new(),
            line,
            size,
            parameter_words: match size.instructions {
                0 => method.parameter_words(),
                _ => body.parameter_slots() as u32,
            },
            stack_map_bytes: body.stack_map_bytes(),
            analyzer,
            writer,
            limits: None,
        }
    }

    /// Gives `ordered_merges` and `bound` to the `report` of the method just counted.
    pub(super) fn add_other_orders<'class>(
        &mut self,
        report: &mut MethodReport,
        method: Method<'class>,
        types: &mut TypeTable<'class>,
        budget: &mut ClassBudget,
    ) {
        let Self { body, nodes, analyzer, writer, options, last_count, .. } = self;
        let decoded = DecodedMethod { method, body, nodes, behaviour: options.asm.behaviour() };
        match (*last_count, &mut report.analyzer, &mut report.writer) {
            (Counted::ByEngines, analyzed, written) => {
                if let Ok(counts) = analyzed {
                    analyzer.add_other_orders(counts, decoded, budget);
                }
                if let Ok(counts) = written {
                    writer.add_other_orders(counts, decoded, types, budget);
                }
            }
            // Should the budget end these runs, the counts stand, and the bounds are only higher.
            (Counted::ByShortCut { lacks_bound: true }, Ok(analyzed), Ok(written)) => {
                (analyzed.bound, written.bound) = (MAX_BOUND, MAX_BOUND);
                if let Ok(mut again) = analyzer.count(decoded, budget) {
                    analyzer.add_other_orders(&mut again, decoded, budget);
                    analyzed.bound = again.bound;
                }
                if let Ok(mut again) = writer.count(decoded, types, budget) {
                    writer.add_other_orders(&mut again, decoded, types, budget);
                    written.bound = again.bound;
                }
            }
            _ => {}
        }
    }

    /// The words on the stack before each instruction, 0 where none is reached. `None` if they
    /// cannot be told.
    pub(crate) fn stack_heights(&mut self, method: Method<'_>) -> Option<Vec<u32>> {
        let Self { body, nodes, heights, options, .. } = self;
        let code = method.code_attribute();
        heights.run(DecodedMethod::decode(method, code, options.asm, body, nodes).ok()?)?;
        Some((0..=body.end().0).map(|id| heights.before(InsnId(id))).collect())
    }

    /// What the release `asm` charges against its compute limits, for the method that was just
    /// counted.
    pub(super) fn predict_limits<'class>(
        &mut self,
        method: Method<'class>,
        asm: AsmVersion,
        state: &mut ClassState<'class>,
    ) -> Option<Box<LimitUsage>> {
        let behaviour = asm.behaviour();
        if !asm.counts_like(self.options.asm) {
            self.nodes.find(&self.body, method.pool(), behaviour).ok()?;
        }
        let decoded = DecodedMethod { method, body: &self.body, nodes: &self.nodes, behaviour };
        Some(Box::new(LimitUsage {
            asm,
            analyzer: (self.analyzer.known_usage.take())
                .or_else(|| self.analyzer.usage(decoded, &mut state.budget)),
            writer: self.writer.usage(decoded, &mut state.types, &mut state.budget),
        }))
    }
}
