//! Which macros and inline functions supply a method's bytes.
//!
//! Scala's leave no trace but the line of their call. For debuggers, kotlinc gives each inlined body
//! a variable whose range is the body: `$i$f$NAME` for a function, `$i$a$...` for a lambda passed to one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::evidence::{Evidence, variables};
use super::{InlinedFunction, Lines, Shape, ShapeFinding};
use crate::classfile::{Body, InsnId, Method, pool};

/// A long pattern or call that is written out on one line makes up to about a third of this.
const EXPANDED_LINE_BYTES: usize = 500;

/// The lines that each make far more code than they can spell out, if they make most of the method.
pub(super) fn expansion(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    // Java has neither macros nor inline functions.
    evidence.method.class.source().filter(|source| !source.ends_with(".java"))?;
    let mut bytes_by_line = evidence.bytes_by_line(InsnId(0)..evidence.body.end());
    bytes_by_line.retain(|_, bytes| *bytes >= EXPANDED_LINE_BYTES);
    let (bytes, count) = (bytes_by_line.values().sum::<usize>(), bytes_by_line.len());
    let percent = 100 * bytes / evidence.body.code.len();
    let lines =
        if count == 1 { "One line makes".to_owned() } else { format!("{count} lines make") };
    (percent >= 50).then(|| ShapeFinding {
        shape: Shape::ExpandedCode,
        lines: Lines::spanning(bytes_by_line.into_keys()),
        text: format!(
            "{lines} {bytes} bytes of code, {percent}% of the method. Unless the source is very \
             long there, a macro or an inline function made them."
        ),
    })
}

pub(super) fn functions(method: Method<'_>, body: &Body) -> Vec<InlinedFunction> {
    let mut markers: Vec<_> = variables(body)
        .filter_map(|variable| {
            Some((method.pool().utf8(variable.name)?.strip_prefix(b"$i$")?, variable.range))
        })
        .filter(|(_, range)| range.end <= body.code.len())
        .collect();
    markers.sort_by_key(|(_, range)| (range.start, Reverse(range.end)));

    // Each byte belongs to the innermost body round it.
    let mut own_bytes: Vec<_> = markers.iter().map(|(_, range)| range.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, (_, range)) in markers.iter().enumerate() {
        while open.pop_if(|outer| markers[*outer].1.end < range.end).is_some() {}
        if let Some(&outer) = open.last() {
            own_bytes[outer] = own_bytes[outer].saturating_sub(range.len());
        }
        open.push(index);
    }

    let mut totals: BTreeMap<&[u8], (u32, u32)> = BTreeMap::new();
    for ((marker, _), bytes) in markers.iter().zip(own_bytes) {
        // Newer compilers number the scopes after a backslash.
        let name =
            marker.strip_prefix(b"f$").and_then(|name| name.split(|&byte| byte == b'\\').next());
        // An inline function's own method has its marker too.
        if let Some(name) = name.filter(|&name| name != method.entry.name) {
            let (copies, total) = totals.entry(name).or_default();
            (*copies, *total) =
                (*copies + 1, total.saturating_add(bytes as u32).min(body.code.len() as u32));
        }
    }
    let function = |(name, (copies, bytes))| InlinedFunction {
        name: pool::text(name).into_owned(),
        copies,
        bytes,
    };
    let mut functions: Vec<_> = totals.into_iter().map(function).collect();
    functions.sort_by_key(|function| Reverse(function.bytes));
    functions
}
