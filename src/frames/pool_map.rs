//! A value for each constant of a class.

use rustc_hash::FxHashMap;

use crate::code::Symbol;

/// A table that is quick to read, backed by a map for the symbols past its end. Work on one method
/// of a large class can so do without a table, which would cost more to clear than it saves.
#[derive(Debug)]
pub(super) struct PoolMap<T> {
    table: Vec<T>,
    others: FxHashMap<Symbol, T>,
}

impl<T: Copy + Default> PoolMap<T> {
    pub fn with_table(length: usize) -> Self {
        Self { table: vec![T::default(); length], others: FxHashMap::default() }
    }

    /// The default for a symbol that has not been set.
    #[inline]
    pub fn get(&self, symbol: Symbol) -> T {
        self.table.get(symbol.index()).copied().unwrap_or_else(|| self.other(symbol))
    }

    #[cold]
    fn other(&self, symbol: Symbol) -> T {
        self.others.get(&symbol).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, symbol: Symbol, value: T) {
        match self.table.get_mut(symbol.index()) {
            Some(place) => *place = value,
            None => _ = self.others.insert(symbol, value),
        }
    }
}
