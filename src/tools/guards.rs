//! The sizes from which scalac and kotlinc skip optimizations without a word.
//!
//! The formulas are those of `AsmAnalyzer.sizeOKFor…` in Scala 2.12.21 and 2.13.18, `Limits` in
//! Scala 3.9.0 and `OptimizationMethodVisitor.canBeOptimized…` in Kotlin 2.3.21. The compilers
//! apply them before optimizing, so near a guard the finished class gives only an estimate.

use crate::classfile::{Body, PoolIndex, opcode};
use crate::{Class, Method, Size};

/// Scala 3 has an optimizer from 3.8 on, and those releases make classes for Java 17 or later.
const JAVA_17: u16 = 61;
/// kotlinc divides by 2²⁰, rounding down, and compares with 50.
const KOTLIN_WEIGHT: u64 = 50 << 20;
/// For handlers it tests `> 50` instead of `>= 50`.
const KOTLIN_HANDLER_WEIGHT: u64 = 51 << 20;
const KOTLIN_FREE_HANDLERS: usize = 16;

const BASIC_VALUE: &str = "inlining and most optimizations";
const SOURCE_VALUE: &str = "closure, box and store elimination";
const NULLNESS: &str = "nullness tracking and copy propagation";

/// A compiler whose optimizer has size guards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compiler {
    /// scalac 2.
    Scala2,
    /// scalac 3, in the releases that have an optimizer.
    Scala3,
    /// kotlinc.
    Kotlin,
}

/// A size guard that a method has reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guard {
    /// Whose guard it is.
    pub compiler: Compiler,
    /// What the compiler leaves out.
    pub skipped: &'static str,
    /// How it measures the method.
    pub formula: &'static str,
    /// The method's size by that formula.
    pub size: u64,
    /// The smallest size that is skipped.
    pub limit: u64,
}

impl Guard {
    /// Rounded down, so that it is 100 or more exactly when the guard is reached.
    fn percent(&self) -> u64 {
        self.size.saturating_mul(100) / self.limit
    }
}

impl Compiler {
    /// Goes by the attribute or annotation that each compiler leaves. Tools that read those have
    /// the same constants, so the source file's extension must agree.
    pub fn of(class: &Class<'_>, source: Option<&str>) -> Option<Self> {
        let is_in = |extensions: &[&str]| {
            source.is_none_or(|file| extensions.iter().any(|end| file.ends_with(end)))
        };
        let has = |name: &str| {
            (1..class.pool.len())
                .any(|index| class.pool.utf8(PoolIndex(index as u16)) == Some(name.as_bytes()))
        };
        let is_scala = is_in(&[".scala", ".sc", ".sbt"]);
        if is_scala && has("ScalaInlineInfo") {
            Some(Self::Scala2)
        } else if is_scala && class.major_version >= JAVA_17 && has("Scala") {
            Some(Self::Scala3)
        } else {
            (is_in(&[".kt", ".kts"]) && has("Lkotlin/Metadata;")).then_some(Self::Kotlin)
        }
    }

    /// The reached guard that skips the most, and the method's percentage of the tightest one.
    pub fn reached_guard<'a>(
        self,
        size: &Size,
        method: impl FnOnce() -> Option<Method<'a>>,
    ) -> Option<(Guard, u64)> {
        let guard =
            |skipped, formula, size, limit| Guard { compiler: self, skipped, formula, size, limit };
        let (nodes, locals) = (u64::from(size.nodes), u64::from(size.max_locals));
        let guards: &[Guard] = match self {
            Self::Scala2 => {
                let cubic = |skipped, limit| {
                    guard(skipped, "nodes x locals^2", nodes.saturating_mul(locals * locals), limit)
                };
                &[
                    cubic(BASIC_VALUE, 9000 * 1000 * 1000),
                    cubic(SOURCE_VALUE, 8000 * 950 * 950),
                    cubic(NULLNESS, 5000 * 600 * 600),
                ]
            }
            Self::Scala3 => &[
                guard(BASIC_VALUE, "nodes", nodes, 3000),
                guard(BASIC_VALUE, "locals", locals, 600),
                guard(SOURCE_VALUE, "nodes", nodes, 2500),
                guard(SOURCE_VALUE, "locals", locals, 500),
                guard(NULLNESS, "locals", locals, 300),
            ],
            Self::Kotlin => {
                let frame = locals + u64::from(size.max_stack);
                let heaviest = u64::from(size.instructions).pow(2) * frame;
                if heaviest.saturating_mul(size.handlers.max(1).into()) < KOTLIN_WEIGHT {
                    return None;
                }
                let (length, covered) = kotlin_lengths(&Body::of(method()?).ok()?);
                let (all, pops) = ("all optimizations", "the removal of unused values");
                &[
                    guard(all, "instructions x frame", length * frame, KOTLIN_WEIGHT),
                    guard(
                        all,
                        "instructions in try ranges x frame",
                        covered * frame,
                        KOTLIN_HANDLER_WEIGHT,
                    ),
                    guard(pops, "instructions^2 x frame", length * length * frame, KOTLIN_WEIGHT),
                    guard(
                        pops,
                        "instructions x those in try ranges x frame",
                        (length * covered).saturating_mul(frame),
                        KOTLIN_HANDLER_WEIGHT,
                    ),
                ]
            }
        };
        let reached = guards.iter().find(|guard| guard.size >= guard.limit)?;
        Some((*reached, guards.iter().map(Guard::percent).max()?))
    }
}

/// The instructions other than `nop`: in all, and summed over the handlers if those count.
fn kotlin_lengths(body: &Body) -> (u64, u64) {
    let mut before = vec![0];
    let mut length = 0;
    for instruction in &body.instructions {
        length += u64::from(instruction.opcode != opcode::NOP);
        before.push(length);
    }
    if body.handlers.len() <= KOTLIN_FREE_HANDLERS {
        return (length, 0);
    }
    let covered = body
        .handlers
        .iter()
        .map(|it| before[it.end.index()].saturating_sub(before[it.start.index()]));
    (length, covered.sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn skipped(compiler: Compiler, nodes: u32, max_locals: u32) -> Option<&'static str> {
        let size = Size { nodes, max_locals, ..Size::default() };
        compiler.reached_guard(&size, || None).map(|(guard, _)| guard.skipped)
    }

    #[test]
    fn scalac_skips_from_exactly_its_limits() {
        for (compiler, nodes, locals, below, at) in [
            (Compiler::Scala2, 5000, 600, None, NULLNESS),
            (Compiler::Scala2, 8000, 950, Some(NULLNESS), SOURCE_VALUE),
            (Compiler::Scala2, 9000, 1000, Some(SOURCE_VALUE), BASIC_VALUE),
            (Compiler::Scala3, 2500, 299, None, SOURCE_VALUE),
            (Compiler::Scala3, 3000, 299, Some(SOURCE_VALUE), BASIC_VALUE),
        ] {
            assert_eq!(skipped(compiler, nodes - 1, locals), below);
            assert_eq!(skipped(compiler, nodes, locals), Some(at));
        }
        assert_eq!(skipped(Compiler::Scala3, 10, 300), Some(NULLNESS));
    }
}
