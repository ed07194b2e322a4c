//! What `explain` finds. `docs/explain.md` describes the JSON that these types make.

use std::fmt;
use std::time::Duration;

use super::Shape;
use super::concern::time_of_cost;
use crate::asm::Engine;
use crate::tools::Tool;

/// Why one method costs what it does, and what to do about it.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation {
    /// The cause and the place.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub diagnosis: Diagnosis,
    /// The Kotlin inline functions in the method, the one with most bytes first.
    pub inlined: Vec<InlinedFunction>,
    /// What to change in the source.
    pub advice: Vec<Advice>,
    /// The part of the control-flow graph to draw.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub graph: HotRegion,
}

/// What one profiled replay shows.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Diagnosis {
    /// The engine that does most of the work. Everything below is about it.
    pub engine: Engine,
    /// The tool whose delay is explained, if it is a tool's.
    pub tool: Option<Tool>,
    /// The cost that is explained: the method's own, or the tool's delay on the same scale.
    pub cost: u64,
    /// The main shape, then any that make it worse. Never empty.
    pub shapes: Vec<ShapeFinding>,
    /// The share of the engine's slots that it spends on code that it has seen before.
    pub repeated_percent: u32,
    /// The share that it spends on merging into exception handlers.
    pub handler_percent: u32,
    /// The most local slots whose values are needed at once; `None` if that could not be found.
    pub most_live: Option<u32>,
    /// The joins that set off repeated work, the costliest group first.
    pub joins: Vec<JoinGroup>,
    /// If the length of the code is what is explained, the lines that make most of it, the longest first.
    pub longest_lines: Vec<LineLength>,
    /// Visits along the source lines, or along the code if it has no line numbers.
    pub heat: Vec<Heat>,
}

impl Diagnosis {
    /// The shape that accounts for most of the work.
    pub fn shape(&self) -> Shape {
        self.shapes.first().map_or(Shape::Unknown, |it| it.shape)
    }

    /// The time that [`Self::tool`] takes for a cost, such as one that an [`Advice`] expects.
    pub fn time_of(&self, cost: u64) -> Option<Duration> {
        self.tool.map(|_| time_of_cost(cost))
    }

    pub(super) fn find(&self, shape: Shape) -> Option<&ShapeFinding> {
        self.shapes.iter().find(|found| found.shape == shape)
    }
}

/// A shape, and the evidence for it.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ShapeFinding {
    /// Which.
    pub shape: Shape,
    /// Where it is in the source.
    pub lines: Option<Lines>,
    /// The evidence, as a sentence or two.
    pub text: String,
}

/// Source lines, both included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Lines {
    /// The lowest.
    pub first: u32,
    /// The highest.
    pub last: u32,
}

impl Lines {
    pub(super) fn spanning(lines: impl IntoIterator<Item = u32>) -> Option<Self> {
        let single = lines.into_iter().map(|line| Self { first: line, last: line });
        single.reduce(|a, b| Self { first: a.first.min(b.first), last: a.last.max(b.last) })
    }
}

/// ` on line 7`, or nothing.
pub(super) fn place(lines: Option<Lines>) -> String {
    lines.map_or(String::new(), |lines| format!(" on {lines}"))
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, last } if first == last => write!(f, "line {first}"),
            Self { first, last } => write!(f, "lines {first}-{last}"),
        }
    }
}

/// What happens at a join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum JoinKind {
    /// A path arrives late and unsets locals.
    Unsets,
    /// A path arrives late and widens the types of locals.
    Widens,
    /// A trip round a loop changes the frame at its start.
    Loop,
    /// A covered instruction changes the frame of an exception handler.
    Handler,
    /// A path arrives late with other instructions that can have produced a value.
    AddsProducers,
}

/// Joins of one kind.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct JoinGroup {
    /// What they have in common.
    pub kind: JoinKind,
    /// The lines that hold them.
    pub lines: Option<Lines>,
    /// The slots of repeated work that they set off.
    pub slots: u64,
    /// The same, as a share of the engine's slots.
    pub percent: u32,
    /// The joins, in the order of the code.
    pub joins: Vec<Join>,
    /// The index in `joins` of a typical one.
    pub typical: usize,
    /// The instructions around the typical one.
    pub listing: Vec<Listed>,
}

/// A place where paths meet, and one arrived after the code beyond had been analyzed.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Join {
    /// In the bytecode.
    pub offset: u32,
    /// The line of the instruction there.
    pub line: Option<u32>,
    /// The offset of the instruction from which a path first arrived late.
    pub late_offset: u32,
    /// The slots of repeated work downstream that this join set off.
    pub slots: u64,
    /// The first few locals that changed here.
    pub locals: Vec<Local>,
}

/// A local variable.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Local {
    /// Its slot.
    pub slot: u32,
    /// From the debug information, if it has the name.
    pub name: Option<String>,
}

/// A line of a listing.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Listed {
    /// In the bytecode.
    pub offset: u32,
    /// In the source.
    pub line: Option<u32>,
    /// The mnemonic and operand.
    pub instruction: String,
    /// The instruction's part in the join.
    pub note: Option<&'static str>,
    /// Whether instructions are left out just before this one.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub follows_gap: bool,
}

/// A Kotlin inline function, as it appears in one method.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct InlinedFunction {
    /// Its simple name.
    pub name: String,
    /// How many times it is inlined.
    pub copies: u32,
    /// The bytes of all copies, without those of lambdas and other functions inlined into them.
    pub bytes: u32,
}

/// A kind of change to the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Remedy {
    /// Move code into methods of its own.
    Split,
    /// Declare locals where they are used.
    NarrowScopes,
    /// Use another release of the compiler.
    ChangeCompiler,
    /// Give locals their final type before a loop.
    BreakCopyChain,
    /// Inline less.
    StopInlining,
    /// Start locals with a value of their type, not with a bare `null`.
    TypeNulls,
    /// Build a value in steps, not in one deeply nested expression.
    FlattenExpression,
    /// Leave the stores to final fields where they are, and move the code that makes their values.
    MoveValues,
    /// Spread the members of the class over several.
    SplitClass,
    /// Something other than a change to the method; the text says what.
    Other,
}

/// One thing to do in the source.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Advice {
    /// Its kind.
    pub remedy: Remedy,
    /// The lines to change; for a split, those of each new method or class. They do not overlap.
    pub parts: Vec<Lines>,
    /// About what the code will cost afterwards, all new methods together.
    pub expected_cost: Option<u64>,
    /// For a split with an expected cost, that of each of the parts.
    pub part_costs: Vec<u64>,
    /// In words.
    pub text: String,
}

impl Advice {
    pub(super) fn new(remedy: Remedy, parts: Vec<Lines>, text: String) -> Self {
        Self { remedy, parts, expected_cost: None, part_costs: Vec::new(), text }
    }

    pub(super) fn with_part_costs(self, part_costs: Vec<u64>) -> Self {
        Self { expected_cost: Some(part_costs.iter().sum()), part_costs, ..self }
    }
}

/// The code that one source line makes.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LineLength {
    /// In the class's own source.
    pub line: u32,
    /// With those of the code that is inlined there.
    pub bytes: u32,
    /// The same, as a share of the method.
    pub percent: u32,
}

/// How hard one source line, or one stretch of code, is worked.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Heat {
    /// `None` throughout a method without line numbers.
    pub line: Option<u32>,
    /// Where its code first starts.
    pub offset: u32,
    /// The visits of its most visited instruction.
    pub visits: u32,
    /// The slots of repeated work that joins here set off.
    pub join_slots: u64,
}

/// Consecutive basic blocks: the whole method, or its hottest stretch.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct HotRegion {
    /// In the order of the code.
    pub blocks: Vec<HotBlock>,
    /// How many blocks are left out before these.
    pub before: usize,
    /// How many are left out after.
    pub after: usize,
    /// The edges into these from the blocks left out, as indices among all of the method's blocks.
    pub entries: Vec<(usize, usize)>,
}

/// A basic block of a [`HotRegion`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HotBlock {
    /// Its bytecode offsets.
    pub offsets: std::ops::Range<u32>,
    /// Its source lines.
    pub lines: Option<Lines>,
    /// The visits of its first instruction.
    pub visits: u32,
    /// Whether it starts with a join that set off repeated work.
    pub repeats_work: bool,
    /// Indices among all of the method's blocks, each with whether an exception leads there.
    pub successors: Vec<(usize, bool)>,
}
