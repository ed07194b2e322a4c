//! scalac with its optimizer.
//!
//! The guards are `AsmAnalyzer.sizeOKFor…` in Scala 2.12.21 and 2.13.18, and `Limits` in 3.9.0.

use super::assessment::Assessment;
use super::compiler::Compiler;
use super::tool::{Definition, Role};
use super::{guards, scalac};

/// Scala 3 has an optimizer from 3.8 on, and those releases make classes for Java 17 or later.
const JAVA_17: u16 = 61;

const BASIC_VALUE: &str = "inlining and most optimizations";
const SOURCE_VALUE: &str = "closure, box and store elimination";
const NULLNESS: &str = "nullness tracking and copy propagation";

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac-opt",
    title: "scalac -opt",
    summary: "the analyzer, behind size guards",
    role: Role::CompilerOption(scalac::COMPILERS),
    releases: scalac::RELEASES,
    assess,
};

fn assess(class: &mut Assessment<'_, '_>) {
    if class.compiler == Some(Compiler::Scala3) && class.class.major_version < JAVA_17 {
        return;
    }
    let is_scala_2 = class.release.version.starts_with("2.");
    for &(method, outline) in class.methods {
        let (nodes, locals) = (u64::from(outline.nodes), u64::from(outline.max_locals));
        let cubic = |skipped, limit| (skipped, "nodes x locals^2", nodes * locals * locals, limit);
        let reached = match is_scala_2 {
            true => guards::reached(&[
                cubic(BASIC_VALUE, 9000 * 1000 * 1000),
                cubic(SOURCE_VALUE, 8000 * 950 * 950),
                cubic(NULLNESS, 5000 * 600 * 600),
            ]),
            false => guards::reached(&[
                (BASIC_VALUE, "nodes", nodes, 3000),
                (BASIC_VALUE, "locals", locals, 600),
                (SOURCE_VALUE, "nodes", nodes, 2500),
                (SOURCE_VALUE, "locals", locals, 500),
                (NULLNESS, "locals", locals, 300),
            ]),
        };
        reached.into_iter().for_each(|harm| class.report(Some(method), harm));
    }
}
