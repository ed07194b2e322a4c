//! From a class to its report: decodes each method and runs both engines on it.

use super::analyzer::Analyzer;
use super::nodes::{Nodes, Subject};
use super::purse::Purse;
use super::version::Behaviour;
use super::writer::Writer;
use super::{AsmVersion, ClassReport, LimitUsage, MethodReport, Options, Size, straight};
use crate::classfile::{Body, Class, Error, Method};
use crate::dataflow::type_table::TypeTable;
use crate::dataflow::typed::TypedLattice;

/// Measures every method of one class file, with the default [`Options`].
///
/// ```
/// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
/// let report = jvmframes::analyze(&bytes)?;
/// let worst = report.methods.iter().max_by_key(|method| method.cost()).unwrap();
/// assert_eq!(worst.name, "run");
/// assert_eq!(worst.analyzer.as_ref().unwrap().merges, 3_860_400);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Class::parse`]. Invalid code in a method is not an error: see [`Refusal`](crate::Refusal).
pub fn analyze(bytes: &[u8]) -> Result<ClassReport, Error> {
    Ok(Replayer::new(Options::default()).analyze(&Class::parse(bytes)?))
}

/// Replays ASM's engines. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Replayer {
    pub(crate) options: Options,
    pub(super) body: Body,
    pub(super) nodes: Nodes,
    pub(super) analyzer: Analyzer,
    pub(super) writer: Writer,
}

/// What the replays of one class's methods share.
#[derive(Debug)]
pub(crate) struct ClassState<'class> {
    pub purse: Purse,
    pub(super) types: TypeTable<'class>,
}

impl<'class> ClassState<'class> {
    pub fn new(class: &'class Class<'class>, options: Options) -> Self {
        Self {
            purse: Purse::new(options.budget),
            types: type_table(class, options.asm.behaviour()),
        }
    }
}

fn type_table<'class>(class: &'class Class<'class>, behaviour: Behaviour) -> TypeTable<'class> {
    TypeTable::new(class, TypedLattice::with_depth_bits(behaviour.dimension_bits))
}

fn named(report: MethodReport, method: Method<'_>) -> MethodReport {
    MethodReport { name: method.name().into(), descriptor: method.descriptor().into(), ..report }
}

impl Replayer {
    /// A replayer with the given settings.
    pub fn new(options: Options) -> Self {
        Self {
            options,
            body: Body::default(),
            nodes: Nodes::default(),
            analyzer: Analyzer::default(),
            writer: Writer::default(),
        }
    }

    /// Measures every method that has code.
    pub fn analyze(&mut self, class: &Class<'_>) -> ClassReport {
        self.analyze_where(class, |_| true)
    }

    /// Measures the methods that `wanted` accepts. The others cost next to nothing.
    pub fn analyze_where(
        &mut self,
        class: &Class<'_>,
        wanted: impl FnMut(&Method<'_>) -> bool,
    ) -> ClassReport {
        self.analyze_keeping(class, wanted, |_| true)
    }

    /// Also leaves out the reports that `keep` rejects. It sees them without their names, which
    /// take as long to copy as a short method does to count.
    pub(crate) fn analyze_keeping(
        &mut self,
        class: &Class<'_>,
        mut wanted: impl FnMut(&Method<'_>) -> bool,
        mut keep: impl FnMut(&MethodReport) -> bool,
    ) -> ClassReport {
        let mut state = ClassState::new(class, self.options);
        // The prediction has a budget of its own, so that asking for it changes no count.
        let limited =
            if self.options.asm.has_limits() { self.options.asm } else { AsmVersion::NEWEST };
        let mut limits_state = ClassState::new(class, Options { asm: limited, ..self.options });
        let mut methods = Vec::new();
        for method in class.methods().filter(|method| wanted(method)) {
            let mut report = self.count(method, method.code_attribute(), &mut state);
            if self.options.predict_limits && (report.analyzer.is_ok() || report.writer.is_ok()) {
                report.limits = self.predict_limits(method, limited, &mut limits_state);
            }
            if keep(&report) {
                methods.push(named(report, method));
            }
        }
        ClassReport { name: class.name().into_owned(), source: class.source(), methods }
    }

    /// Measures `method` as it would be with `code` as the contents of its `Code` attribute.
    pub(crate) fn measure<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        state: &mut ClassState<'class>,
    ) -> MethodReport {
        named(self.count(method, code, state), method)
    }

    fn count<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        state: &mut ClassState<'class>,
    ) -> MethodReport {
        let Self { body, nodes, analyzer, writer, options } = self;
        let (mut size, mut line) = (Size::default(), None);
        let (analyzer, writer) = match Subject::decode(method, code, options.asm, body, nodes) {
            Err(invalid) => (Err(invalid.into()), Err(invalid.into())),
            Ok(subject @ Subject { body, nodes, .. }) => {
                line = nodes.smallest_line.map(u32::from);
                size.instructions = body.instructions.len() as u32;
                size.nodes = nodes.count;
                size.handlers = body.handlers.len() as u32;
                let is_straight = body.is_straight() && !analyzer.plain;
                if let Some((analyzed, written)) =
                    is_straight.then(|| straight::count(subject, &mut analyzer.frame)).flatten()
                {
                    (size.blocks, size.edges) = (written.merges as u32 + 1, written.merges);
                    (Ok(analyzed), Ok(written))
                } else {
                    let analyzed = analyzer.count(subject, &mut state.purse);
                    let written = writer.count(subject, &mut state.types, &mut state.purse);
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
            analyzer,
            writer,
            limits: None,
        }
    }

    /// The method must be the one just measured.
    fn predict_limits<'class>(
        &mut self,
        method: Method<'class>,
        asm: AsmVersion,
        state: &mut ClassState<'class>,
    ) -> Option<Box<LimitUsage>> {
        let behaviour = asm.behaviour();
        if !asm.counts_like(self.options.asm) {
            self.nodes.find(&self.body, method.pool(), behaviour).ok()?;
        }
        let subject = Subject { method, body: &self.body, nodes: &self.nodes, behaviour };
        Some(Box::new(LimitUsage {
            asm,
            analyzer: self.analyzer.usage(subject, &mut state.purse),
            writer: self.writer.usage(subject, &mut state.types, &mut state.purse),
        }))
    }
}
