//! What a replay reports. `docs/counts.md` defines every figure.

use std::fmt;
use std::time::Duration;

use super::{AsmVersion, Work};
use crate::classfile::{Class, InvalidCode, Method, inlined_lines};

/// The methods of one class, measured.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassReport {
    /// The internal name, such as `demo/Router$`.
    pub name: String,
    /// The package's folder joined with the `SourceFile` attribute, such as `demo/Router.scala`.
    pub source: Option<String>,
    /// Every method that has code, in class-file order.
    pub methods: Vec<MethodReport>,
}

impl ClassReport {
    /// A report on `class` that lists these methods.
    pub fn new(class: &Class<'_>, methods: Vec<MethodReport>) -> Self {
        Self { name: class.name().into_owned(), source: class.source(), methods }
    }
}

/// One of ASM's fixpoint engines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Engine {
    /// `tree.analysis.Analyzer` with a `BasicInterpreter`.
    Analyzer,
    /// `ClassWriter.COMPUTE_FRAMES`, fed from a `ClassNode`.
    Writer,
    /// `tree.analysis.Analyzer` with a `SourceInterpreter`, as in scalac's optimizer.
    SourceAnalyzer,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Analyzer => "analyzer",
            Self::Writer => "writer",
            Self::SourceAnalyzer => "source analyzer",
        })
    }
}

/// What one method costs ASM.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodReport {
    /// The name, such as `route` or `<init>`.
    pub name: String,
    /// The descriptor, such as `(Ljava/lang/Object;)I`.
    pub descriptor: String,
    /// The smallest line number, if the method has any, apart from those of code that scalac inlined.
    pub line: Option<u32>,
    /// How large the method is.
    pub size: Size,
    /// The words that `this` and the parameters take, of which a `long` or `double` takes two.
    pub parameter_words: u32,
    /// The length of its `StackMapTable` attribute.
    pub stack_map_bytes: u32,
    /// The work of `tree.analysis.Analyzer` with a `BasicInterpreter`.
    pub analyzer: Result<Counts, Refusal>,
    /// The work of `ClassWriter.COMPUTE_FRAMES`.
    pub writer: Result<Counts, Refusal>,
    /// Present when [`Options::predict_limits`](crate::Options::predict_limits) is set.
    pub limits: Option<Box<LimitUsage>>,
}

impl MethodReport {
    /// The cost from which a method is flagged by default: about 0.1 s of ASM's time.
    pub const WARNING_COST: u64 = 25_000_000;
    /// The cost from which a method is an error by default.
    pub const ERROR_COST: u64 = 250_000_000;

    /// The most [`Self::parameter_words`] that a JVM loads. ASM has no such limit.
    pub const MAX_PARAMETER_WORDS: u32 = 255;

    /// With the name, the descriptor and the own line of `method`.
    pub(super) fn named(self, method: Method<'_>) -> Self {
        let line = inlined_lines::smallest_own_line(method).map(u32::from).or(self.line);
        Self { name: method.name().into(), descriptor: method.descriptor().into(), line, ..self }
    }

    /// For a method without code, which costs nothing.
    pub(crate) fn of_declaration(method: Method<'_>) -> Self {
        let nothing = Ok(Counts { exact: true, ..Counts::default() });
        Self {
            name: method.name().into(),
            descriptor: method.descriptor().into(),
            line: None,
            size: Size::default(),
            parameter_words: method.parameter_words(),
            stack_map_bytes: 0,
            analyzer: nothing.clone(),
            writer: nothing,
            limits: None,
        }
    }

    /// Analyzer slots plus writer slots. An engine that refused the method adds nothing.
    pub fn cost(&self) -> u64 {
        self.engines().map(|counts| counts.slots).sum()
    }

    /// False when a budget ended a replay, so that the counts are lower bounds.
    pub fn is_exact(&self) -> bool {
        self.engines().all(|counts| counts.exact)
    }

    /// Roughly how long real ASM takes to run both engines. For display only.
    pub fn estimated_time(&self) -> Duration {
        let work = |engine: &Result<Counts, Refusal>| {
            engine
                .as_ref()
                .map_or(Work::default(), |it| Work { merges: it.merges, slots: it.slots })
        };
        Work::time_of(work(&self.analyzer), work(&self.writer))
    }

    fn engines(&self) -> impl Iterator<Item = &Counts> {
        self.analyzer.iter().chain(&self.writer)
    }
}

/// The dimensions of a method. Figures that need decoded code are 0 if it cannot be decoded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Size {
    /// Length of the bytecode.
    pub bytes: u32,
    /// Bytecode instructions.
    pub instructions: u32,
    /// Instructions, labels, line numbers and frames: ASM's `MethodNode.instructions.size()`.
    pub nodes: u32,
    /// As the class file declares it.
    pub max_locals: u32,
    /// As the class file declares it.
    pub max_stack: u32,
    /// Blocks in the writer's graph.
    pub blocks: u32,
    /// Edges in the writer's graph, exception edges included.
    pub edges: u64,
    /// Entries in the exception table.
    pub handlers: u32,
}

/// The work of one engine on one method.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Counts {
    /// Calls of the engine's `Frame.merge`.
    pub merges: u64,
    /// Locals and stack values, summed over those calls.
    pub slots: u64,
    /// The merges that the same engine needs when it takes nodes in reverse postorder.
    pub ordered_merges: u64,
    /// A proved ceiling on `merges`, saturating at 2⁵³ − 1.
    pub bound: u64,
    /// False when a budget ended the run: all but `bound` are then lower bounds.
    pub exact: bool,
}

/// Why an engine has no counts for a method.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The code breaks a rule of the class-file format; the text says which, and where.
    #[error("invalid code: {0}")]
    InvalidCode(String),
    /// The method uses `jsr` or `ret`, for which ASM cannot compute frames.
    #[error("jsr/ret: ASM cannot compute frames for subroutines")]
    Subroutines,
    /// The code may well be valid, but is in a format that this release cannot read.
    #[error("unsupported: {0}")]
    Unsupported(String),
}

impl From<InvalidCode> for Refusal {
    fn from(invalid: InvalidCode) -> Self {
        let kind = if invalid.is_unsupported { Self::Unsupported } else { Self::InvalidCode };
        kind(invalid.to_string())
    }
}

/// How much of the compute limits that ASM has from 9.11 on a method uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LimitUsage {
    /// The release predicted: the one replayed if it has limits, otherwise the newest.
    pub asm: AsmVersion,
    /// `None` if the analyzer refuses the method.
    pub analyzer: Option<Usage>,
    /// `None` if the writer refuses the method.
    pub writer: Option<Usage>,
}

/// One engine's use of its limits, as ASM itself counts it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Bytes allocated over the whole run.
    pub bytes: u64,
    /// ASM's default limit on `bytes`.
    pub max_bytes: u64,
    /// Operations over the whole run.
    pub operations: u64,
    /// ASM's default limit on `operations`.
    pub max_operations: u64,
    /// False when a budget ended the run: the usage is then a lower bound.
    pub exact: bool,
}

impl Usage {
    /// Whether ASM, with its default limits, throws `LimitExceededException`.
    pub fn exceeds_limits(&self) -> bool {
        self.bytes > self.max_bytes || self.operations > self.max_operations
    }
}
