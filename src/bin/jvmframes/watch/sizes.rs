//! What the agent's copy of an oversized class tells about each method that is too large.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jvmframes::oversized::{LineBytes, OversizedClass};

use super::event::Cost;
use super::findings::{self, MethodKey};

/// The lines of each such method, in order.
#[derive(Default)]
pub struct Sizes(BTreeMap<MethodKey, Vec<LineBytes>>);

impl Sizes {
    /// A method that cannot be read is named without its lines.
    pub fn add(&mut self, copy: &[u8]) {
        let Ok(class) = OversizedClass::parse(copy) else { return };
        for method in class.methods() {
            let stub = method.stub();
            let names = [stub.class().name(), stub.name(), stub.descriptor()];
            let lines = method.profile().map(|profile| profile.lines).unwrap_or_default();
            self.0.insert((names.map(|it| Some(it.into())), None), lines);
        }
    }

    /// The agent does not tell the lines of inlined code from the method's own.
    pub fn correct(&self, cost: &mut Cost) {
        if let Some([first, .., last] | [first @ last]) =
            self.0.get(&findings::key(cost)).map(Vec::as_slice)
        {
            (cost.first_line, cost.last_line) = (Some(first.line), Some(last.line));
        }
    }

    /// The method's lines, the largest first.
    pub fn largest_lines(&self, cost: &Cost) -> Vec<LineBytes> {
        let mut lines = self.0.get(&findings::key(cost)).cloned().unwrap_or_default();
        lines.sort_by_key(|it| Reverse(it.bytes));
        lines
    }
}
