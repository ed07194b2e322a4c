//! Single stages of a replay, for the benchmarks. No part of the library's interface.

use super::nodes::DecodedMethod;
use super::{ClassState, Replayer};
use crate::classfile::Class;

/// Decodes every method, and returns the number of instructions.
pub fn decode(replayer: &mut Replayer, class: &Class<'_>) -> usize {
    let body = &mut replayer.body;
    let decoded = class.methods().map(|method| {
        body.decode_attribute(method, method.code_attribute()).map(|()| body.instructions.len())
    });
    decoded.flatten().sum()
}

/// Runs only the analyzer on every method, and returns its merges.
pub fn analyzer(replayer: &mut Replayer, class: &Class<'_>) -> u64 {
    let Replayer { body, nodes, analyzer, options, .. } = replayer;
    let mut state = ClassState::new(class, *options);
    let merges = class.methods().filter_map(|method| {
        let decoded =
            DecodedMethod::decode(method, method.code_attribute(), options.asm, body, nodes)
                .ok()?;
        Some(analyzer.count(decoded, &mut state.budget).ok()?.merges)
    });
    merges.sum()
}

/// Runs only the writer on every method, and returns its merges.
pub fn writer(replayer: &mut Replayer, class: &Class<'_>) -> u64 {
    let Replayer { body, nodes, writer, options, .. } = replayer;
    let mut state = ClassState::new(class, *options);
    let merges = class.methods().filter_map(|method| {
        let decoded =
            DecodedMethod::decode(method, method.code_attribute(), options.asm, body, nodes)
                .ok()?;
        Some(writer.count(decoded, &mut state.types, &mut state.budget).ok()?.merges)
    });
    merges.sum()
}
