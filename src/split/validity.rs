//! Where a slot holds the value that it had in the original, so that a debugger may show it.
//!
//! Only live values pass between a method and its parts. Elsewhere a slot can be unset or out of date.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::listing::overlap;

/// Notes, as code is built in the order of a listing, the ranges of instructions over which each slot is valid.
#[derive(Default)]
pub(super) struct Validity {
    /// By slot: where its current range began, and its earlier ranges.
    open: FxHashMap<usize, usize>,
    closed: FxHashMap<usize, Vec<Range<usize>>>,
}

impl Validity {
    /// From this instruction on, exactly these slots are valid. They are in order.
    pub fn reset(&mut self, index: usize, slots: &[usize]) {
        for (slot, start) in self.open.extract_if(|slot, _| slots.binary_search(slot).is_err()) {
            self.closed.entry(slot).or_default().push(start..index);
        }
        slots.iter().for_each(|&slot| self.set(index, slot));
    }

    /// From this instruction on, the slot is valid too.
    pub fn set(&mut self, index: usize, slot: usize) {
        self.open.entry(slot).or_insert(index);
    }

    /// The pieces of `scope` in which the slot is valid. Call [`Self::reset`] at the end of the code first.
    pub fn within(&self, slot: usize, scope: &Range<usize>) -> Vec<Range<usize>> {
        let ranges = self.closed.get(&slot).map_or(&[][..], |it| it);
        let later = ranges[ranges.partition_point(|it| it.end <= scope.start)..].iter();
        later.take_while(|it| it.start < scope.end).map(|it| overlap(it, scope)).collect()
    }
}
