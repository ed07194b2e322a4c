//! The lines of code that scalac's inliner has copied from elsewhere in the same file.
//!
//! Such code keeps its own line numbers, and no attribute says so. It shows in that the line table
//! leaves the method's part of the file, and comes back to the line of the call.

use rustc_hash::{FxHashMap, FxHashSet};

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

/// The first lines of the other methods that the source declares, in ascending order.
fn starts_of_others(method: Method<'_>) -> Vec<u16> {
    // A name with a dollar may be that of a function inside this very method, and the name of such
    // a function holds that of the method around it.
    let is_around = |name: &[u8]| method.entry.name.split(|&it| it == b'$').any(|it| it == name);
    let is_other = |it: &Method<'_>| {
        it.is_written_in_one_place() && !it.entry.name.contains(&b'$') && !is_around(it.entry.name)
    };
    let others = method.class.methods().take(MOST_METHODS).filter(is_other);
    let mut starts: Vec<_> = others.filter_map(first_line).collect();
    starts.sort_unstable();
    starts
}

/// Gives each stretch of inlined lines the line of its call. Returns whether there was any.
fn to_call_sites(method: Method<'_>, lines: &mut [Option<u16>]) -> bool {
    let is_scala = method.class.source_file.is_some_and(|file| file.ends_with(b".scala"));
    // Only a table that goes back to an earlier line can have such a stretch.
    let may_have_any = is_scala && method.is_written_in_one_place() && !lines.is_sorted();
    let Some(first) = may_have_any.then(|| first_line(method)).flatten() else { return false };
    let starts = starts_of_others(method);
    let own = first..starts.iter().copied().find(|&line| line > first).unwrap_or(u16::MAX);
    let is_own = |line: &Option<u16>| line.is_none_or(|line| own.contains(&line));

    let mut excursions = Vec::new();
    let mut stretches = lines.chunk_by_mut(|a, b| is_own(a) == is_own(b)).peekable();
    let mut call = None;
    while let Some(stretch) = stretches.next() {
        if is_own(&stretch[0]) {
            call = stretch[stretch.len() - 1];
        } else if stretches.peek().is_some_and(|after| after[0] == call) {
            excursions.push((call, stretch));
        }
    }
    // A chain of operators starts to run at its last line, and so also goes back and returns. Inlined
    // code differs in that it is another method's, or is reached from more than one line.
    let mut callers = FxHashMap::<_, FxHashSet<_>>::default();
    for (call, stretch) in &excursions {
        callers.entry(stretch[0]).or_default().insert(*call);
    }
    excursions.retain(|(_, stretch)| {
        callers.get(&stretch[0]).is_some_and(|calls| calls.len() > 1)
            || stretch.iter().flatten().any(|line| starts.binary_search(line).is_ok())
    });
    excursions.iter_mut().for_each(|(call, stretch)| stretch.fill(*call));
    !excursions.is_empty()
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
