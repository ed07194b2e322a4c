//! The debug tables of a method: line numbers (§4.7.12) and local variables (§4.7.13, §4.7.14).

use std::ops::Range;

use super::body::{Body, CodeAttribute, InsnId};
use super::descriptor::Kind;
use super::error::InvalidCode;
use super::opcode::Action;
use super::pool::{Pool, PoolIndex};
use super::reader::Reader;
use super::type_annotations::{self, Target};

const CUT_OFF: InvalidCode = InvalidCode::new("a debug table is cut off");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LineEntry {
    pub offset: u16,
    pub line: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct VariableEntry {
    /// In bytes. Nothing says that it lies within the code.
    pub range: Range<usize>,
    pub name: PoolIndex,
    /// The descriptor, or in a `LocalVariableTypeTable` the generic signature.
    pub descriptor: PoolIndex,
    pub slot: u16,
}

pub(crate) fn lines(table: &[u8]) -> Result<impl Iterator<Item = LineEntry>, InvalidCode> {
    let rows = Reader::new(table).table().ok_or(CUT_OFF)?;
    Ok(rows.map(|[offset, line]| LineEntry { offset, line }))
}

pub(crate) fn variables(table: &[u8]) -> Result<impl Iterator<Item = VariableEntry>, InvalidCode> {
    let rows = Reader::new(table).table().ok_or(CUT_OFF)?;
    Ok(rows.map(|[start, length, name, descriptor, slot]| VariableEntry {
        range: usize::from(start)..usize::from(start) + usize::from(length),
        name: PoolIndex(name),
        descriptor: PoolIndex(descriptor),
        slot,
    }))
}

impl VariableEntry {
    /// How many slots the variable takes.
    pub fn words(&self, pool: &Pool<'_>) -> u8 {
        let letter = pool.utf8(self.descriptor).and_then(|text| text.first());
        letter.and_then(|&letter| Kind::from_letter(letter)).map_or(1, |kind| kind.words().max(1))
    }
}

/// The instruction at an offset that a table gives, or the end of the code.
pub(crate) fn boundary(body: &Body, offset: usize) -> Result<InsnId, InvalidCode> {
    body.instruction_at(offset)
        .ok_or(InvalidCode::new("a debug table or annotation points between instructions"))
}

/// Instructions over which a table says that a slot holds a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub start: InsnId,
    pub end: InsnId,
    pub slot: u16,
}

impl Scope {
    /// The part in which the variable has a value. scalac starts a scope at the variable's first
    /// store; taken at its word, that would need the slot all the way from the method's start.
    pub fn assigned(self, body: &Body) -> Self {
        let first = body.slice(self.start..self.end).first();
        let initializes = first.is_some_and(|first| {
            first.action == Action::Store && first.slot() == usize::from(self.slot)
        });
        Self { start: if initializes { self.start.next() } else { self.start }, ..self }
    }

    pub fn new(body: &Body, range: &Range<usize>, slot: u16) -> Result<Self, InvalidCode> {
        Ok(Self { start: boundary(body, range.start)?, end: boundary(body, range.end)?, slot })
    }
}

/// The scopes in both kinds of variable table and in type annotations, in the file's order, each
/// with how many slots its variable is known to take.
pub(crate) fn scopes(body: &Body, pool: &Pool<'_>) -> Result<Vec<(Scope, u8)>, InvalidCode> {
    let mut scopes = Vec::new();
    for attribute in body.attributes() {
        match attribute.kind {
            CodeAttribute::Variables | CodeAttribute::VariableTypes => {
                for entry in variables(attribute.contents)? {
                    scopes.push((Scope::new(body, &entry.range, entry.slot)?, entry.words(pool)));
                }
            }
            CodeAttribute::TypeAnnotations => {
                for annotation in type_annotations::parse(attribute.contents)? {
                    if let Target::Variable(ranges) = annotation.target {
                        for variable in ranges {
                            scopes.push((Scope::new(body, &variable.range, variable.slot)?, 1));
                        }
                    }
                }
            }
            _ => {}
        }
    }
    Ok(scopes)
}

/// The line of each instruction: that of the last entry at or before it.
pub(crate) fn line_of_each(body: &Body) -> Result<Vec<Option<u16>>, InvalidCode> {
    let mut found = vec![None; body.instructions.len() + 1];
    for table in body.attributes_of(CodeAttribute::LineNumbers) {
        for entry in lines(table)? {
            found[body.instruction_from(entry.offset).index()] = Some(entry.line);
        }
    }
    found.pop();
    for index in 1..found.len() {
        found[index] = found[index].or(found[index - 1]);
    }
    Ok(found)
}
