//! Splits the methods of a finished class, and writes only what the checker proves from the bytes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::error::{Error, Remainder};
use super::splitter::Splitter;
use crate::classfile::Class;
use crate::code::AssemblyError;
use crate::dataflow::Budget;
use crate::edit::ClassEditor;
use crate::split_checker;

/// A class after [`split_class`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SplitClass {
    /// The new class file, or `None` if no method was split. The old methods keep their positions in it.
    pub bytes: Option<Vec<u8>>,
    /// What became of each method that was to be split, by its position in [`Class::methods`].
    pub methods: BTreeMap<usize, Result<SplitMethod, Error>>,
}

/// A method after [`split_class`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SplitMethod {
    /// The positions of its parts in the new class's [`Class::methods`]. If there are none, it is unchanged.
    pub parts: Range<usize>,
    /// If it is still over its limit, why.
    pub remainder: Option<Remainder>,
}

/// Splits some methods of a class. `limits` has the position of each in [`Class::methods`], and the most
/// bytes that it and its parts may have. Each method has the budget to itself.
///
/// A method that cannot reach its limit is split only if that takes off a quarter of it.
pub fn split_class(class: &Class<'_>, limits: &BTreeMap<usize, u32>, budget: Budget) -> SplitClass {
    let mut refused = BTreeMap::new();
    // This ends, since each turn but the last refuses at least one more method.
    loop {
        let known = refused.len();
        let (bytes, mut methods) = write(class, limits, budget, &mut refused);
        let changed: Vec<_> =
            methods.iter().filter(|it| !it.1.parts.is_empty()).map(|it| *it.0).collect();
        if let Some(bytes) = bytes.as_ref().filter(|_| refused.len() == known) {
            refused.extend(refute(class, bytes, &changed, budget));
        }
        if refused.len() == known || changed.is_empty() && bytes.is_none() {
            methods.retain(|index, _| !refused.contains_key(index));
            let (split, refused) = (methods.into_iter(), refused.into_iter());
            let methods =
                split.map(|it| (it.0, Ok(it.1))).chain(refused.map(|it| (it.0, Err(it.1))));
            return SplitClass {
                bytes: bytes.filter(|_| !changed.is_empty()),
                methods: methods.collect(),
            };
        }
    }
}

/// The class is of no use if a method is added to `refused`, since some of its parts may be in it.
fn write(
    class: &Class<'_>,
    limits: &BTreeMap<usize, u32>,
    budget: Budget,
    refused: &mut BTreeMap<usize, Error>,
) -> (Option<Vec<u8>>, BTreeMap<usize, SplitMethod>) {
    let mut editor = ClassEditor::with_budget(class, budget);
    let (mut splitter, mut methods) = (Splitter::with_budget(&mut editor, budget), BTreeMap::new());
    let mut count = class.methods().len();
    for (index, method) in class.methods().enumerate() {
        let Some(&limit) = limits.get(&index).filter(|_| !refused.contains_key(&index)) else {
            continue;
        };
        let written = editor.read(method).map_err(Error::from).and_then(|code| {
            let split = splitter.split_unproved(&mut editor, &code, limit)?;
            let is_useful =
                split.remainder.is_none() || split.length <= method.code_length() / 4 * 3;
            let first = count;
            if is_useful && !split.parts.is_empty() {
                split.write(&mut editor, method)?;
                count += split.parts.len();
            }
            Ok(SplitMethod { parts: first..count, remainder: split.remainder })
        });
        match written {
            Ok(split) => _ = methods.insert(index, split),
            Err(error) => _ = refused.insert(index, error),
        }
    }
    if count == class.methods().len() {
        return (None, methods);
    }
    let finished = editor.finish().map_err(|error| {
        refused.extend(methods.keys().map(|&index| (index, error.clone().into())));
    });
    (finished.ok(), methods)
}

/// The methods whose split the checker cannot prove.
fn refute(
    before: &Class<'_>,
    after: &[u8],
    changed: &[usize],
    budget: Budget,
) -> Vec<(usize, Error)> {
    let all = |error: Error| changed.iter().map(|&index| (index, error.clone())).collect();
    let after = match Class::parse(after) {
        Ok(after) => after,
        Err(error) => return all(AssemblyError::from(error).into()),
    };
    let Err(unproved) = split_checker::check_class(before, &after, budget) else {
        return Vec::new();
    };
    let methods =
        before.methods().enumerate().filter(|(index, _)| changed.binary_search(index).is_ok());
    let blamed: Vec<_> = methods
        .filter_map(|(index, it)| {
            Some((index, split_checker::check_method(it, &after, budget).err()?.into()))
        })
        .collect();
    if blamed.is_empty() { all(unproved.into()) } else { blamed }
}
