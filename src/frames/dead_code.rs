//! Makes code that no path reaches acceptable to a verifier, which checks it all the same.
//!
//! It has no types to infer, so it becomes `nop`s and an `athrow`, which need nothing but an
//! exception on the stack. No offset changes, so lines and variables stay as they are.

use std::ops::Range;

use crate::classfile::opcode::{ATHROW, NOP};
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::write::Put;
use crate::classfile::{Error, InvalidCode};

/// The `target_type` of an annotation on a `catch` clause's type (§4.7.20.1).
const CATCH_TARGET: u8 = 0x42;

pub(super) fn blank(code: &mut [u8], dead: &[Range<u16>]) {
    for run in dead {
        code[run.start.into()..run.end.into()].fill(NOP);
        code[usize::from(run.end) - 1] = ATHROW;
    }
}

/// An exception table that covers no dead code, whose frames would not suit the handlers, and has
/// no empty range, which a JVM refuses.
pub(super) struct LiveHandlers {
    pub rows: Vec<[u16; 4]>,
    /// For each old row, the first of those that it became.
    moved: Vec<Option<u16>>,
}

impl LiveHandlers {
    pub fn of(old: &[[u16; 4]], dead: &[Range<u16>]) -> Result<Self, Error> {
        let (mut rows, mut moved) = (Vec::with_capacity(old.len()), Vec::with_capacity(old.len()));
        for &[start, end, target, class] in old {
            let (first, mut from) = (rows.len(), start);
            let inside = dead[dead.partition_point(|run| run.end <= start)..].iter();
            for gap in inside.take_while(|run| run.start < end).chain([&(end..end)]) {
                rows.extend((from < gap.start).then_some([from, gap.start, target, class]));
                from = gap.end;
            }
            if rows.len() > u16::MAX.into() {
                return Err(Error::TooLarge("leaving out dead code takes over 65,535 handlers"));
            }
            moved.push((first < rows.len()).then_some(first as u16));
        }
        Ok(Self { rows, moved })
    }

    pub fn are_renumbered(&self) -> bool {
        self.moved.iter().enumerate().any(|(old, &new)| new != Some(old as u16))
    }

    /// An attribute of type annotations, with those on handlers following their rows.
    pub fn renumber(&self, contents: &[u8]) -> Result<Vec<u8>, InvalidCode> {
        let (mut bytes, mut count) = (vec![0, 0], 0u16);
        for mut annotation in type_annotations::parse(contents)? {
            if let (CATCH_TARGET, Target::Handler(row)) =
                (annotation.target_type, &mut annotation.target)
            {
                let Some(&Some(new)) = self.moved.get(usize::from(*row)) else { continue };
                *row = new;
            }
            bytes.push(annotation.target_type);
            match annotation.target {
                Target::Handler(word) | Target::Instruction(word) => bytes.u16(word),
                Target::Variable(ranges) => {
                    let rows = ranges
                        .iter()
                        .map(|it| [it.range.start as u16, it.range.len() as u16, it.slot]);
                    bytes.table(&rows.collect::<Vec<_>>());
                }
            }
            bytes.extend_from_slice(annotation.rest);
            count += 1;
        }
        bytes[..2].copy_from_slice(&count.to_be_bytes());
        Ok(bytes)
    }
}
