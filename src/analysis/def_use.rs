//! Def-use chains of locals, from reaching definitions.

use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::problem::{Analysis, Options};
use super::solution::solve;
use super::state::State;
use crate::bytecode::{Code, Instruction};
use crate::classfile::Error;
use crate::dataflow::Direction;
use crate::dataflow::{Halt, RunBudget};

/// Where the value of a local comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Definition {
    /// `this` or the parameter that starts in this slot.
    Parameter(usize),
    /// The store or `iinc` at this offset.
    Store(u32),
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(slot) => write!(f, "the parameter in slot {slot}"),
            Self::Store(offset) => write!(f, "the store at offset {offset}"),
        }
    }
}

/// Links each read of a local to the writes whose value it may see, and back. An `iinc` is both.
///
/// ```
/// use jvmframes::analysis::{DefUse, Definition, Options};
/// # let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
/// # let class = jvmframes::Class::parse(&bytes)?;
/// # let method = class.methods().find(|method| method.name() == "sum").unwrap();
///
/// let chains = DefUse::of(&jvmframes::bytecode::Code::of(method)?, Options::default())?;
/// let first_read = chains.uses(Definition::Parameter(0))[0];
/// assert_eq!(chains.definitions(first_read), [Definition::Parameter(0)]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DefUse {
    definitions: FxHashMap<u32, Vec<Definition>>,
    uses: FxHashMap<Definition, Vec<u32>>,
}

impl DefUse {
    /// Finds the chains of one method.
    ///
    /// # Errors
    /// As for [`solve`]. The chains count against the budget's memory.
    pub fn of(code: &Code<'_>, options: Options) -> Result<Self, Error> {
        let solution = solve(code, Reaching::of(code), options)?;
        let (reaching, mut cursor) = (solution.analysis(), solution.cursor());
        let (mut chains, mut budget) = (Self::default(), RunBudget::new(options.budget.into()));
        for read in code.instructions().filter(|found| !found.reads().is_empty()) {
            let Some(State { locals: words, .. }) = cursor.before(read.offset()) else { continue };
            let mut found = Vec::new();
            for (word, mask) in masks(reaching.bits(read.reads().start)) {
                let mut bits = words[word] & mask;
                budget.spend(1)?;
                while bits != 0 {
                    found.push(reaching.0[word * 64 + bits.trailing_zeros() as usize].1);
                    bits &= bits - 1;
                }
            }
            hold_links(&mut budget, found.len())?;
            found.iter().for_each(|&from| chains.uses.entry(from).or_default().push(read.offset()));
            chains.definitions.insert(read.offset(), found);
        }
        Ok(chains)
    }

    /// What the load or `iinc` at `offset` may read, in order. Empty for any other offset, and for
    /// code that no path reaches.
    pub fn definitions(&self, offset: u32) -> &[Definition] {
        self.definitions.get(&offset).map_or(&[], Vec::as_slice)
    }

    /// The offsets of the instructions that may read this value, in order.
    pub fn uses(&self, definition: Definition) -> &[u32] {
        self.uses.get(&definition).map_or(&[], Vec::as_slice)
    }
}

fn hold_links(budget: &mut RunBudget, links: usize) -> Result<(), Halt> {
    budget.hold(links * (size_of::<Definition>() + size_of::<u32>()))
}

/// Each definition with its first slot. They are sorted, so that the bits of one slot lie together.
struct Reaching(Vec<(usize, Definition)>);

impl Reaching {
    fn of(code: &Code<'_>) -> Self {
        let parameters = code.body.parameters.iter().scan(0, |next, kind| {
            let slot = std::mem::replace(next, *next + usize::from(kind.words()));
            Some((slot, Definition::Parameter(slot)))
        });
        let stores = code
            .instructions()
            .filter_map(|found| Some((found.writes().next()?, Definition::Store(found.offset()))));
        let mut all: Vec<_> = parameters.chain(stores).collect();
        all.sort_unstable();
        Self(all)
    }

    fn bits(&self, slot: usize) -> Range<usize> {
        self.0.partition_point(|found| found.0 < slot)
            ..self.0.partition_point(|found| found.0 <= slot)
    }
}

/// The words that hold some bits, each with its part of them.
fn masks(bits: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let below =
        |bit: usize, word: usize| !u64::MAX.unbounded_shl(bit.saturating_sub(64 * word) as u32);
    (bits.start / 64..bits.end.div_ceil(64))
        .map(move |word| (word, below(bits.end, word) & !below(bits.start, word)))
}

impl Analysis for Reaching {
    type Value = u64;
    const DIRECTION: Direction = Direction::Forward;

    fn start(&self, _: &Code<'_>) -> State<u64> {
        let mut words = vec![0; self.0.len().div_ceil(64)];
        for (bit, (_, definition)) in self.0.iter().enumerate() {
            words[bit / 64] |=
                u64::from(matches!(definition, Definition::Parameter(_))) << (bit % 64);
        }
        State::new(words)
    }

    fn transfer(&self, instruction: Instruction<'_>, state: &mut State<u64>) {
        let Some(slot) = instruction.writes().next() else { return };
        for (word, mask) in instruction.writes().flat_map(|slot| masks(self.bits(slot))) {
            state.locals[word] &= !mask;
        }
        if let Ok(bit) = self.0.binary_search(&(slot, Definition::Store(instruction.offset()))) {
            state.locals[bit / 64] |= 1 << (bit % 64);
        }
    }

    fn join(&self, a: u64, b: u64) -> u64 {
        a | b
    }

    fn height(&self) -> u32 {
        u64::BITS
    }
}
