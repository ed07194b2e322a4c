//! The check of a class that has been written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Place, Reason, Unproved};
use super::method;
use super::parts::ACC_PRIVATE;
use crate::classfile::{Body, Class, Method, opcode as op};
use crate::code::{Code, Constants, Resolved, Tables};
use crate::dataflow::Budget;
use crate::edit::ClassEditor;

/// The magic number and the version come before the count of the pool, and its entries after.
const POOL_COUNT: std::ops::Range<usize> = 8..10;

/// Proves that `after` is `before` with some of its methods split, and with no other change. Each method
/// has a budget of its own.
pub(crate) fn check_class(
    before: &Class<'_>,
    after: &Class<'_>,
    budget: Budget,
) -> Result<(), Unproved> {
    let mut comparison = Comparison::new(before, after, budget)?;
    for (old, new) in before.methods().zip(after.methods()) {
        if old.code_attribute() != new.code_attribute() {
            comparison.check(old, new)?;
        }
    }
    // A part that only dead code called has no caller left, but it must still be hidden.
    let visible = comparison.parts.values().any(|part| part.access_flags() & ACC_PRIVATE == 0);
    if visible { Err(Reason::BadPart.into()) } else { Ok(()) }
}

/// As [`check_method`], for a method of which `before` has only a stub, since no class can hold it.
/// `original` gives its code, with the symbols of the constants that it is given.
pub(crate) fn check_long_method(
    before: Method<'_>,
    original: impl FnOnce(&mut Constants<'_>) -> Option<Code>,
    after: &Class<'_>,
    budget: Budget,
) -> Result<(), Unproved> {
    let mut comparison = Comparison::new(before.class, after, budget)?;
    let new = after.methods().find(|it| it.entry.texts == before.entry.texts);
    let original = original(comparison.editor.constants());
    comparison.check_against(before, original, new.ok_or(Reason::ClassChanged)?)
}

/// As [`check_class`], but it compares the code of only one method.
pub(crate) fn check_method(
    before: Method<'_>,
    after: &Class<'_>,
    budget: Budget,
) -> Result<(), Unproved> {
    check_long_method(before, |constants| read(before, true, constants).ok(), after, budget)
}

struct Comparison<'a> {
    /// Of the new class, whose pool starts with the old one. So its constants serve for both.
    editor: ClassEditor<'a>,
    /// The new methods, by name and descriptor.
    parts: FxHashMap<[&'a [u8]; 2], Method<'a>>,
    budget: Budget,
}

impl<'a> Comparison<'a> {
    fn new(before: &Class<'_>, after: &'a Class<'a>, budget: Budget) -> Result<Self, Reason> {
        let added = || after.methods().skip(before.methods().len());
        let parts: FxHashMap<_, _> =
            added().map(|it| ([it.entry.name, it.entry.descriptor], it)).collect();
        if before.method_infos().count() + parts.len() != after.method_infos().count()
            || !only_grew(before, after)
        {
            return Err(Reason::ClassChanged);
        }
        Ok(Self { editor: ClassEditor::with_budget(after, budget), parts, budget })
    }

    fn check(&mut self, old: Method<'_>, new: Method<'_>) -> Result<(), Unproved> {
        let original = read(old, true, self.editor.constants()).ok();
        self.check_against(old, original, new)
    }

    fn check_against(
        &mut self,
        old: Method<'_>,
        original: Option<Code>,
        new: Method<'_>,
    ) -> Result<(), Unproved> {
        let in_method = |reason| Unproved {
            reason,
            places: vec![Place { method: old.name().into_owned(), instruction: None }],
        };
        let codes = self.read(original, new).map_err(in_method)?;
        method::check(old.class, &Vec::from_iter(&codes), self.editor.constants(), self.budget)
    }

    /// The original, the method that replaces it, and the parts that this calls, directly or not.
    fn read(&mut self, original: Option<Code>, new: Method<'_>) -> Result<Vec<Code>, Reason> {
        let constants = self.editor.constants();
        let mut original = original.ok_or(Reason::InvalidCode)?;
        let resolved = Resolved::of(&original, constants).or(Err(Reason::InvalidCode))?;
        if resolved.require_frames(&original).is_err() {
            self.editor.compute_frames(&mut original, None).or(Err(Reason::InvalidCode))?;
        }
        let constants = self.editor.constants();
        let mut codes = vec![original, read(new, false, constants)?];
        let (mut seen, mut next) = (FxHashSet::default(), 1);
        while let Some(code) = codes.get(next) {
            let calls = code.instructions().filter(|(_, it)| op::calls_method(it.opcode.0));
            let callees = calls.filter_map(|(_, call)| {
                let (name, descriptor) = constants.name_and_type_of(call.constant()?)?;
                self.parts.get(&[constants.utf8(name)?, constants.utf8(descriptor)?]).copied()
            });
            let found: Vec<_> = callees.filter(|part| seen.insert(part.entry.texts)).collect();
            for part in found {
                codes.push(read(part, false, constants)?);
            }
            next += 1;
        }
        Ok(codes)
    }
}

fn read(method: Method<'_>, frames: bool, constants: &mut Constants<'_>) -> Result<Code, Reason> {
    let body = Body::of(method).or(Err(Reason::InvalidCode))?;
    let tables = Tables { frames, annotations: false, ..Tables::ALL };
    Code::read(method, &body, tables, constants).or(Err(Reason::InvalidCode))
}

/// Whether the classes are the same byte for byte, but for the code of methods, and for what follows the
/// old constants and the old methods.
fn only_grew(before: &Class<'_>, after: &Class<'_>) -> bool {
    let (old, new) = (before.bytes, after.bytes);
    let ([_, old_methods, old_end], [_, new_methods, new_end]) =
        (before.table_starts, after.table_starts);
    let (mut old_from, mut new_from) = (old_methods + 2, new_methods + 2);
    let has_same_methods = before.methods().zip(after.methods()).all(|(a, b)| {
        // The length of an attribute stands just before its contents.
        let is_same =
            old[old_from..a.entry.code.start - 4] == new[new_from..b.entry.code.start - 4];
        (old_from, new_from) = (a.entry.code.end, b.entry.code.end);
        is_same
    });
    has_same_methods
        && before.methods().len() <= after.methods().len()
        && new[new_from..new_end].starts_with(&old[old_from..old_end])
        && old[..POOL_COUNT.start] == new[..POOL_COUNT.start]
        && new[POOL_COUNT.end..after.pool_end].starts_with(&old[POOL_COUNT.end..before.pool_end])
        && old[before.pool_end..old_methods] == new[after.pool_end..new_methods]
        && old[old_end..] == new[new_end..]
}
