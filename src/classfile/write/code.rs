//! Writes an edited `Code` attribute, carrying over everything that refers to offsets or slots.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::instructions::Assembled;
use super::{NewConstants, Put, Unwritable, frames};
use crate::classfile::debug::{self, Scope};
use crate::classfile::stack_map::Declared;
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::{
    Body, CodeAttribute, InsnId, Instruction, InvalidCode, Method, PoolIndex, pool,
};

const MAX_NAME_SHOWN: usize = 80;

/// Changes to a [`Body`]. Instructions keep their indices, so nothing else has to be renumbered.
#[derive(Debug, Clone)]
pub(crate) struct Edit {
    /// `None` for one that is removed. Only a slot, a condition or a jump target may differ.
    pub instructions: Vec<Option<Instruction>>,
    /// Encoded instructions, without jumps, to put before an instruction that is kept. Whatever
    /// led to or began at that instruction now leads to or begins at them.
    pub before: BTreeMap<InsnId, Vec<u8>>,
    /// The same, to put after it. They run only when it falls through, and share its line, its
    /// handlers and its variables.
    pub after: BTreeMap<InsnId, Vec<u8>>,
    /// For an instruction that has a frame, the slots in which a class takes the place of `null`.
    pub retyped: BTreeMap<InsnId, BTreeMap<usize, PoolIndex>>,
    pub max_stack: u16,
    pub max_locals: u16,
}

impl Edit {
    pub fn none(body: &Body) -> Self {
        Self {
            instructions: body.instructions.iter().copied().map(Some).collect(),
            before: BTreeMap::new(),
            after: BTreeMap::new(),
            retyped: BTreeMap::new(),
            max_stack: body.max_stack,
            max_locals: body.max_locals,
        }
    }

    /// The locals of the frame at `id`, with [`Edit::retyped`] applied.
    pub(super) fn retype(&self, id: InsnId, locals: &[Declared]) -> Vec<Declared> {
        let (classes, mut next) = (self.retyped.get(&id), 0);
        let retyped = locals.iter().map(|&local| {
            let class = classes.and_then(|classes| classes.get(&next));
            next += local.words();
            class.map_or(local, |&class| Declared::Object(class))
        });
        retyped.collect()
    }

    pub fn kept(&self) -> impl Iterator<Item = (InsnId, &Instruction)> {
        self.instructions
            .iter()
            .enumerate()
            .filter_map(|(index, kept)| Some((InsnId::new(index), kept.as_ref()?)))
    }
}

/// Where an edit has put the locals.
pub(crate) trait SlotMoves {
    /// The new slot of one of [`debug::scopes`].
    fn slot_in(&self, scope: &Scope) -> Option<u16>;

    /// The slots set aside for what was in `slot`, before an instruction that has a frame.
    /// `None` if the value is not needed there.
    fn slots_before(&self, instruction: InsnId, slot: usize) -> Option<Range<usize>>;
}

/// The contents of the `Code` attribute for `body` with `edit` made.
pub(crate) fn code_attribute<'a>(
    method: Method<'a>,
    body: &Body,
    edit: &Edit,
    moves: Option<&dyn SlotMoves>,
    constants: &mut NewConstants<'a>,
) -> Result<Vec<u8>, Unwritable> {
    let assembled = Assembled::of(body, edit)?;
    let mut tables = Tables {
        body,
        edit,
        moves,
        assembled: &assembled,
        line_survives: surviving_lines(body, edit)?,
        old_lines: debug::line_of_each(body)?,
        variables_seen: FxHashSet::default(),
    };
    let mut attributes = Vec::new();
    for attribute in body.attributes() {
        let contents = attribute.contents;
        let rewritten = match attribute.kind {
            CodeAttribute::LineNumbers => tables.lines(contents)?,
            CodeAttribute::Variables | CodeAttribute::VariableTypes => {
                tables.variables(attribute.kind, contents)?
            }
            CodeAttribute::TypeAnnotations => tables.type_annotations(contents)?,
            CodeAttribute::StackMapTable if body.attributes_of(attribute.kind).nth(1).is_none() => {
                frames::stack_map_table(method, body, edit, moves, &assembled, constants)?
            }
            CodeAttribute::StackMapTable => {
                return Err(InvalidCode::new("several stack maps").into());
            }
            CodeAttribute::StackMap | CodeAttribute::Unknown => {
                let name = method.pool().utf8(attribute.name).unwrap_or(b"nameless");
                return Err(Unwritable::Attribute(
                    pool::text(name).chars().take(MAX_NAME_SHOWN).collect(),
                ));
            }
        };
        attributes.push((attribute.name, rewritten));
    }

    let mut bytes = Vec::new();
    bytes.u16(edit.max_stack);
    bytes.u16(edit.max_locals);
    bytes.sized(&assembled.code);
    bytes.table(&body.exception_table(|id| assembled.offset(id)));
    bytes.attributes(&attributes);
    Ok(bytes)
}

/// For each instruction, whether it or a later one of the same line is kept.
fn surviving_lines(body: &Body, edit: &Edit) -> Result<Vec<bool>, Unwritable> {
    let mut has_line = vec![false; body.instructions.len() + 1];
    for table in body.attributes_of(CodeAttribute::LineNumbers) {
        for entry in debug::lines(table)? {
            has_line[debug::boundary(body, entry.offset.into())?.index()] = true;
        }
    }
    let mut survives = vec![false; has_line.len()];
    for (at, instruction) in edit.instructions.iter().enumerate().rev() {
        survives[at] = instruction.is_some() || (survives[at + 1] && !has_line[at + 1]);
    }
    Ok(survives)
}

struct Tables<'a> {
    body: &'a Body,
    edit: &'a Edit,
    moves: Option<&'a dyn SlotMoves>,
    assembled: &'a Assembled,
    line_survives: Vec<bool>,
    old_lines: Vec<Option<u16>>,
    /// Whether it is in a table of types, then the start, length, name and slot.
    variables_seen: FxHashSet<(bool, [u16; 4])>,
}

impl Tables<'_> {
    fn lines(&self, table: &[u8]) -> Result<Vec<u8>, Unwritable> {
        let mut rows = Vec::new();
        for entry in debug::lines(table)? {
            let start = debug::boundary(self.body, entry.offset.into())?;
            // Of several lines at one offset, HotSpot gives the first to that instruction and the
            // last to those after it, one of which takes its place if it is removed.
            let applies = || {
                self.edit.instructions[start.index()].is_some()
                    || self.old_lines[start.index()] == Some(entry.line)
            };
            if self.line_survives[start.index()] && applies() {
                rows.push([self.assembled.offset(start), entry.line]);
            }
        }
        let mut bytes = Vec::new();
        bytes.table(&rows);
        Ok(bytes)
    }

    /// The new start, length and slot of a variable.
    fn scope(&self, range: &Range<usize>, slot: u16) -> Result<[u16; 3], Unwritable> {
        let scope = Scope::new(self.body, range, slot)?;
        let (start, end) = (self.assembled.offset(scope.start), self.assembled.offset(scope.end));
        let slot = self.moves.map_or(Some(slot), |moves| moves.slot_in(&scope));
        let slot = slot.filter(|_| usize::from(start) < self.assembled.code.len());
        Ok([
            start,
            end - start,
            slot.ok_or(Unwritable::Because("a variable's range lies past its last instruction"))?,
        ])
    }

    fn variables(&mut self, kind: CodeAttribute, table: &[u8]) -> Result<Vec<u8>, Unwritable> {
        let mut rows = Vec::new();
        let has_types = kind == CodeAttribute::VariableTypes;
        for entry in debug::variables(table)? {
            let [start, length, slot] = self.scope(&entry.range, entry.slot)?;
            // HotSpot refuses a class with such a pair.
            if !self.variables_seen.insert((has_types, [start, length, entry.name.0, slot])) {
                return Err(Unwritable::Because(
                    "two entries of its variable table would be the same",
                ));
            }
            rows.push([start, length, entry.name.0, entry.descriptor.0, slot]);
        }
        let mut bytes = Vec::new();
        bytes.table(&rows);
        Ok(bytes)
    }

    fn type_annotations(&self, contents: &[u8]) -> Result<Vec<u8>, Unwritable> {
        let annotations = type_annotations::parse(contents)?;
        let mut bytes = Vec::new();
        bytes.u16(annotations.len() as u16);
        for annotation in annotations {
            bytes.push(annotation.target_type);
            match annotation.target {
                Target::Variable(ranges) => {
                    let rows: Result<Vec<_>, _> =
                        ranges.iter().map(|found| self.scope(&found.range, found.slot)).collect();
                    bytes.table(&rows?);
                }
                Target::Handler(index) => bytes.u16(index),
                Target::Instruction(offset) => {
                    bytes.u16(self.assembled.own_offset(debug::boundary(self.body, offset.into())?))
                }
            }
            bytes.extend_from_slice(annotation.rest);
        }
        Ok(bytes)
    }
}
