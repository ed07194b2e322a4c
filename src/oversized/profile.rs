//! What makes a method's code: its bytes by line and by call.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::OversizedMethod;
use super::cuts::{self, Cut};
use super::decode::{Decoded, decode};
use super::error::Error;
use super::inlined::{InlineFunction, Markers};
use crate::classfile::{SourceMap, opcode as op};
use crate::code::{Code, Constants, Element, Resolved};
use crate::text;

/// Where the bytes of a method come from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// How many instructions it has.
    pub instructions: usize,
    /// The lines of its source file that have code, in order. Inlined code counts for the line of its call.
    /// There are none if the compiler recorded none.
    pub lines: Vec<LineBytes>,
    /// The functions that kotlinc has inlined into it, the largest first.
    pub inline_functions: Vec<InlineFunction>,
    /// The methods that it calls, the commonest first.
    pub callees: Vec<Callee>,
    /// How to shorten its source.
    pub cut: Cut,
}

/// The code of one source line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineBytes {
    /// From 1.
    pub line: u32,
    /// The bytes of all its instructions.
    pub bytes: u32,
}

/// A method that is called.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Callee {
    /// As people write it, such as `demo.Codec$.quad(Codec)`.
    pub name: String,
    /// How many instructions call it.
    pub calls: u32,
}

/// An instruction, as far as its size is concerned.
#[derive(Debug, Clone, Copy)]
pub(super) struct Site {
    /// Its place among the elements.
    pub position: usize,
    pub bytes: u32,
    /// In the method's own file.
    pub line: Option<u32>,
    /// Whether it was written somewhere else.
    pub is_inlined: bool,
}

pub(super) fn of(method: OversizedMethod<'_>) -> Result<Profile, Error> {
    let mut constants = Constants::new(method.stub.class);
    let decoded = decode(method, &mut constants)?;
    let (code, sites) = (&decoded.code, sites(&decoded, &SourceMap::of(method.stub.class)));
    let resolved = Resolved::of(code, &constants)?;
    let mut by_line = BTreeMap::new();
    for site in &sites {
        site.line.inspect(|&line| *by_line.entry(line).or_default() += site.bytes);
    }
    let lines = Vec::from_iter(by_line.into_iter().map(|(line, bytes)| LineBytes { line, bytes }));
    let markers = Markers::of(code, &resolved, &constants);
    Ok(Profile {
        instructions: sites.len(),
        inline_functions: markers.weigh(code, &sites),
        callees: callees(code, &constants),
        cut: cuts::choose(
            &lines,
            &cuts::difficulties(code, &resolved, &constants, &sites, &markers),
        ),
        lines,
    })
}

fn sites(Decoded { code, offsets }: &Decoded, map: &SourceMap) -> Vec<Site> {
    let (own_file, mut sites) = (map.locate(1).file, Vec::with_capacity(offsets.len()));
    // What comes before the first line, such as a check of the parameters, counts for that line.
    let first = code.elements.iter().filter(|it| matches!(it, Element::Line(1..))).take(1);
    let (mut line, mut is_inlined) = (None, false);
    for (position, element) in first.map(|it| (0, it)).chain(code.elements.iter().enumerate()) {
        match *element {
            Element::Line(number @ 1..) => {
                let place = map.locate(number.into());
                is_inlined = place.file != own_file || place.line != u32::from(number);
                // kotlinc has lines that belong to no call, which stay with the code before them.
                line = (place.file == own_file).then_some(place.line).or(line);
            }
            Element::Instruction(_) => {
                let bytes = offsets[sites.len() + 1] - offsets[sites.len()];
                sites.push(Site { position, bytes, line, is_inlined });
            }
            _ => {}
        }
    }
    sites
}

fn callees(code: &Code, constants: &Constants<'_>) -> Vec<Callee> {
    let mut counts = FxHashMap::default();
    for (_, call) in code.instructions().filter(|(_, it)| op::calls_method(it.opcode.0)) {
        call.constant().inspect(|&callee| *counts.entry(callee).or_default() += 1);
    }
    let named = counts.into_iter().filter_map(|(callee, calls)| {
        let member = constants.member(callee)?;
        Some(Callee { name: text::method(&member.owner, &member.name, &member.descriptor), calls })
    });
    let mut callees = Vec::from_iter(named);
    callees.sort_by(|a, b| (Reverse(a.calls), &a.name).cmp(&(Reverse(b.calls), &b.name)));
    callees
}
