//! A value for each index of a constant pool.

use rustc_hash::FxHashMap;

use crate::classfile::PoolIndex;

/// A table that is quick to read, backed by a map for the indices past its end. Work on one method
/// of a large class can so do without a table, which would cost more to clear than it saves.
#[derive(Debug)]
pub(super) struct PoolMap<T> {
    table: Vec<T>,
    others: FxHashMap<PoolIndex, T>,
}

impl<T: Copy + Default> PoolMap<T> {
    pub fn with_table(length: usize) -> Self {
        Self { table: vec![T::default(); length], others: FxHashMap::default() }
    }

    /// The default for an index that has not been set.
    #[inline]
    pub fn get(&self, index: PoolIndex) -> T {
        self.table.get(usize::from(index.0)).copied().unwrap_or_else(|| self.other(index))
    }

    #[cold]
    fn other(&self, index: PoolIndex) -> T {
        self.others.get(&index).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, index: PoolIndex, value: T) {
        match self.table.get_mut(usize::from(index.0)) {
            Some(place) => *place = value,
            None => _ = self.others.insert(index, value),
        }
    }
}
