//! Turns an oversized class into one that a JVM takes.

use super::decode::decode;
use super::error::{Error, NotSplit, Obstacle};
use super::{MAX_CODE_LENGTH, MAX_SPLIT_LENGTH, OversizedMethod};
use crate::classfile::{Class, PoolIndex};
use crate::code::Layout;
use crate::dataflow::Budget;
use crate::edit::ClassEditor;
use crate::split::{self, MAX_PART, Remainder, Splitter};
use crate::{split_checker, text};

/// What a method gets for each byte of its code, on top of the default budget.
const WORK_PER_BYTE: u64 = 1000;
const MEMORY_PER_BYTE: u64 = 400;

/// An [`OversizedClass`](super::OversizedClass) after its split.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fitted {
    /// The class file.
    pub bytes: Vec<u8>,
    /// For each method that ASM could not write as it was, in order, how many parts it has gained. One
    /// that only had jumps to widen may have none.
    pub parts: Vec<usize>,
    /// The name and the descriptor of each of those.
    texts: Vec<[PoolIndex; 2]>,
}

impl Fitted {
    /// How many parts a method of the class that was split has gained.
    pub fn parts_of(&self, method: OversizedMethod<'_>) -> usize {
        let position = self.texts.iter().position(|texts| *texts == method.record.texts);
        position.map_or(0, |it| self.parts[it])
    }
}

pub(super) fn fit(class: &Class<'_>, methods: &[OversizedMethod<'_>]) -> Result<Fitted, NotSplit> {
    let blame = |method: Option<&OversizedMethod<'_>>, obstacle| {
        let name = |it: &OversizedMethod<'_>| {
            text::method(&class.name(), &it.stub.name(), &it.stub.descriptor())
        };
        NotSplit { method: method.map(name).unwrap_or_default(), obstacle }
    };
    let longest = methods.iter().max_by_key(|method| method.code_length());
    let length = longest.map_or(0, OversizedMethod::code_length);
    if length > MAX_SPLIT_LENGTH {
        return Err(blame(longest, Obstacle::TooLong));
    }
    let mut budget = Budget::default();
    budget.method_work += WORK_PER_BYTE * u64::from(length);
    budget.method_memory += MEMORY_PER_BYTE * u64::from(length);

    let mut editor = ClassEditor::with_budget(class, budget);
    let (mut splitter, mut results) = (Splitter::with_budget(&mut editor, budget), Vec::new());
    for method in methods {
        let parts = write(*method, &mut editor, &mut splitter);
        results.push(parts.map_err(|it| blame(Some(method), it))?);
    }
    let bytes = editor.finish().map_err(|it| blame(longest, split::Error::from(it).into()))?;
    let after = Class::parse(&bytes).map_err(|it| blame(longest, Error::from(it).into()))?;
    for method in methods {
        let proof = split_checker::check_long_method(
            method.stub,
            |constants| Some(decode(*method, constants).ok()?.code),
            &after,
            budget,
        );
        proof.map_err(|it| blame(Some(method), split::Error::from(it).into()))?;
    }
    Ok(Fitted { bytes, parts: results, texts: methods.iter().map(|it| it.record.texts).collect() })
}

/// Gives the stub its code, and returns the number of its parts. A method that fits stays whole.
fn write(
    method: OversizedMethod<'_>,
    editor: &mut ClassEditor<'_>,
    splitter: &mut Splitter,
) -> Result<usize, Obstacle> {
    if method.record.lacks_frames {
        return Err(Obstacle::NoFrames);
    }
    let code = decode(method, editor.constants())?.code;
    let length = Layout::of(&code, editor.constants()).map_err(Error::from)?.length();
    let fits = length.max(method.code_length()) <= MAX_CODE_LENGTH;
    let split = splitter.split_unproved(editor, &code, if fits { length } else { MAX_PART })?;
    if split.length > MAX_CODE_LENGTH {
        let remainder = split.remainder.unwrap_or(Remainder::Crossings);
        return Err(Obstacle::StillTooLong(split.length, remainder));
    }
    split.write(editor, method.stub).map_err(split::Error::from)?;
    Ok(split.parts.len())
}
