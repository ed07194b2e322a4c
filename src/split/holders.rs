//! Which slots may hold an object that is no longer used. An interpreter keeps it alive until the slot is overwritten.

use super::listing::Listing;
use super::region::Region;
use crate::bytecode::Opcode;
use crate::code::{Frame, Type};

pub(super) struct Holders {
    /// By slot: whether a parameter puts an object there.
    is_parameter: Vec<bool>,
    /// By slot: the instructions that store a reference there, in order.
    stores: Vec<Vec<usize>>,
}

impl Holders {
    pub fn of(listing: &Listing<'_>) -> Self {
        let mut holders = Self {
            is_parameter: vec![false; listing.slots],
            stores: vec![Vec::new(); listing.slots],
        };
        let entry = Frame { locals: listing.code.parameters.clone(), stack: Vec::new() };
        for (slot, value) in entry.slots() {
            holders.is_parameter[slot] = matches!(value, Type::Object(_) | Type::UninitializedThis);
        }
        for (index, item) in listing.items.iter().enumerate() {
            let stores_null = index > 0
                && item.sources.is_none()
                && listing.items[index - 1].instruction.opcode == Opcode::ACONST_NULL;
            if item.instruction.opcode == Opcode::ASTORE && !stores_null {
                item.instruction.slots().inspect(|slots| holders.stores[slots.start].push(index));
            }
        }
        holders
    }

    /// Whether the caller of `region` may have an object in `slot` when it reaches an entry.
    pub fn may_hold(
        &self,
        slot: usize,
        entry: usize,
        region: &Region,
        listing: &Listing<'_>,
    ) -> bool {
        let (stores, item) =
            (self.stores.get(slot).map_or(&[][..], |it| it), &listing.items[entry]);
        let is_in_loop =
            item.loop_depth > 0 || item.sources.as_ref().is_some_and(|it| it.end > entry);
        let comes_out = || {
            region.exits.iter().any(|exit| matches!(exit.values.local(slot), Some(Type::Object(_))))
        };
        self.is_parameter.get(slot) == Some(&true)
            || stores.first().is_some_and(|&first| first < region.range.start)
            || (is_in_loop || entry > region.range.start) && comes_out()
            || is_in_loop && stores.last().is_some_and(|&last| last >= region.range.end)
    }

    /// By slot: whether the method can put an object there at all, once these regions have moved.
    pub fn remaining<'r>(&self, regions: impl Iterator<Item = &'r Region> + Clone) -> Vec<bool> {
        let ranges: Vec<_> = regions.clone().map(|region| region.range.clone()).collect();
        let stays = |index: &usize| {
            ranges
                .get(ranges.partition_point(|it| it.end <= *index))
                .is_none_or(|it| !it.contains(index))
        };
        let slots = self.stores.iter().zip(&self.is_parameter);
        let mut remaining: Vec<_> =
            slots.map(|(stores, &is_parameter)| is_parameter || stores.iter().any(stays)).collect();
        for &(slot, value) in regions.flat_map(|it| &it.exits).flat_map(|it| &it.values.locals) {
            remaining[slot] |= matches!(value, Type::Object(_));
        }
        remaining
    }
}
