//! The lines of code that scalac's inliner has copied from elsewhere in the same file.
//!
//! Such code keeps its own line numbers, and no attribute says so. It shows in that the line table
//! leaves the method's part of the file, and comes back to the line of the call.

use std::ops::Range;

use super::body::{Body, CodeAttribute};
use super::class::Method;
use super::debug::{self, LineEntry};
use super::error::InvalidCode;
use super::reader::Reader;

/// In a class with more methods, the search for the next one in the file would take too long.
const MOST_METHODS: usize = 2000;

/// The line at which a method starts to run, found without decoding its code.
fn first_line(method: Method<'_>) -> Option<u16> {
    let mut tables = method.attributes_of_code(CodeAttribute::LineNumbers);
    Some(debug::lines(tables.next()?).ok()?.next()?.line)
}

impl<'a> Method<'a> {
    /// The contents of the code's attributes of one kind, as far as they can be read.
    fn attributes_of_code(self, kind: CodeAttribute) -> impl Iterator<Item = &'a [u8]> {
        let mut reader = Reader::new(self.code_attribute());
        let count = (|| {
            let (_maximums, length) = (reader.u32()?, reader.u32()?);
            reader.take(length as usize)?;
            drop(reader.table::<4>()?);
            reader.u16()
        })();
        let all = (0..count.unwrap_or(0)).map_while(move |_| reader.attribute());
        let is_wanted = move |name| self.pool().utf8(name).map(CodeAttribute::named) == Some(kind);
        all.filter_map(move |(name, contents)| is_wanted(name).then_some(contents))
    }

    /// A constructor has lines from all over its class, and so has much that a compiler makes up.
    fn is_written_in_one_place(self) -> bool {
        !self.entry.name.starts_with(b"<") && !self.is_bridge()
    }
}

/// The lines from the method's first to that of the next method in the file.
fn own_lines(method: Method<'_>) -> Option<Range<u16>> {
    let is_scala = method.class.source_file.is_some_and(|file| file.ends_with(b".scala"));
    let first = first_line(method).filter(|_| is_scala && method.is_written_in_one_place())?;
    // A name with a dollar may be that of a function inside this very method.
    let is_member =
        |it: &Method<'_>| it.is_written_in_one_place() && !it.entry.name.contains(&b'$');
    let members = method.class.methods().take(MOST_METHODS).filter(is_member);
    let next = members.filter_map(first_line).filter(|&line| line > first).min();
    Some(first..next.unwrap_or(u16::MAX))
}

/// Gives each stretch of inlined lines the line of its call. Returns whether there was any.
fn to_call_sites(method: Method<'_>, lines: &mut [Option<u16>]) -> bool {
    // Only a table that goes back to an earlier line can have such a stretch.
    let own = (!lines.is_sorted()).then(|| own_lines(method)).flatten();
    let Some(own) = own else { return false };
    let is_own = |line: &Option<u16>| line.is_none_or(|line| own.contains(&line));
    let mut stretches = lines.chunk_by_mut(|a, b| is_own(a) == is_own(b)).peekable();
    let (mut call, mut found) = (None, false);
    while let Some(stretch) = stretches.next() {
        if is_own(&stretch[0]) {
            call = stretch[stretch.len() - 1];
        } else if stretches.peek().is_some_and(|after| after[0] == call) {
            stretch.fill(call);
            found = true;
        }
    }
    found
}

/// As [`debug::line_of_each`], with the line of the call for code that scalac has inlined.
pub(crate) fn line_of_each(
    method: Method<'_>,
    body: &Body,
) -> Result<Vec<Option<u16>>, InvalidCode> {
    let mut lines = debug::line_of_each(body)?;
    to_call_sites(method, &mut lines);
    Ok(lines)
}

/// The method's smallest line apart from inlined ones. `None` if it has no inlined lines.
pub(crate) fn smallest_own_line(method: Method<'_>) -> Option<u16> {
    let tables = method.attributes_of_code(CodeAttribute::LineNumbers);
    let entries = tables.flat_map(debug::lines).flatten();
    let mut lines: Vec<_> = entries.map(|LineEntry { line, .. }| Some(line)).collect();
    to_call_sites(method, &mut lines).then(|| lines.into_iter().flatten().min())?
}
