//! Numbers constants as a `ClassWriter` does: each distinct one once, on its first use.

use rustc_hash::FxHashMap;

use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::{Class, InvalidCode, PoolIndex};
use crate::code::{Constants, Entry, Symbol};

/// Dynamic constants can refer to each other, and in a corrupt class any constants can, even in a
/// circle.
const MAX_NESTING: u32 = 200;

#[derive(Debug)]
pub(crate) struct SymbolTable<'a> {
    pub constants: Constants<'a>,
    /// Whether the pool starts as a copy of the class's own.
    is_copy: bool,
    /// By symbol, its index, or 0 if it has not been asked for. An index can be past 65,535.
    indices: Vec<u32>,
    /// By the number of a bootstrap method, the number that it shares with all that equal it.
    bootstraps: FxHashMap<usize, usize>,
    count: u32,
}

impl<'a> SymbolTable<'a> {
    /// An empty pool, for constants that come from `class`.
    pub fn empty(class: &'a Class<'a>) -> Self {
        let (constants, bootstraps) = (Constants::new(class), FxHashMap::default());
        Self { constants, is_copy: false, indices: Vec::new(), bootstraps, count: 1 }
    }

    /// Takes over the pool of `class` as it is. Of equal constants, ASM then finds the last.
    pub fn copy_of(class: &'a Class<'a>) -> Result<Self, InvalidCode> {
        let mut table =
            Self { is_copy: true, count: class.pool.len() as u32, ..Self::empty(class) };
        let mut last_equal = FxHashMap::default();
        for number in 0..class.bootstrap_methods().len() {
            last_equal.insert(table.shared_bootstrap(number, 0).ok_or(BAD_REFERENCE)?, number);
        }
        for index in (1..=u16::MAX).take(class.pool.len() - 1).map(PoolIndex) {
            let symbol = table.constants.symbol(index);
            // If an equal bootstrap method hides the constant's own, ASM will add the constant again.
            if matches!(class.pool.tag(index), tag::DYNAMIC | tag::INVOKE_DYNAMIC)
                && let Some(Entry::Dynamic(number, _) | Entry::CallSite(number, _)) =
                    table.constants.entry(symbol)
                && table.bootstraps.get(&number).and_then(|it| last_equal.get(it)) == Some(&number)
            {
                let shared = table.shared(symbol, 0).ok_or(BAD_REFERENCE)?;
                table.set_index(shared, index.0.into());
            }
        }
        Ok(table)
    }

    /// `constant_pool_count`: one more than the highest index.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Puts a constant into the pool, after its parts, unless it is there. Returns its index.
    #[inline]
    pub fn add(&mut self, symbol: Symbol) -> Result<u32, InvalidCode> {
        match self.indices.get(symbol.index()) {
            Some(&index) if index != 0 => Ok(index),
            _ => self.add_nested(symbol, 0).ok_or(BAD_REFERENCE),
        }
    }

    pub fn add_text(&mut self, text: &str) -> Result<u32, InvalidCode> {
        let symbol = self.constants.text(text);
        self.add(symbol)
    }

    fn add_nested(&mut self, symbol: Symbol, depth: u32) -> Option<u32> {
        if let Some(index) = self.index(symbol) {
            return Some(index);
        }
        let shared = self.shared(symbol, depth)?;
        let copied = self.constants.own_index(shared).filter(|_| self.is_copy);
        let index = match self.index(shared).or(copied.map(|index| index.0.into())) {
            Some(index) => index,
            None => self.append(shared, depth)?,
        };
        self.set_index(symbol, index);
        Some(index)
    }

    fn append(&mut self, symbol: Symbol, depth: u32) -> Option<u32> {
        let mut entry = self.constants.entry(symbol)?;
        if let Entry::Dynamic(number, _) | Entry::CallSite(number, _) = entry {
            let (handle, arguments) = self.constants.bootstrap(number)?;
            for part in [arguments, &[handle]].concat() {
                self.add_nested(part, depth + 1)?;
            }
        }
        for (&mut part, _) in entry.parts() {
            self.add_nested(part, depth + 1)?;
        }
        let index = self.count;
        self.count += if matches!(entry, Entry::Long(_) | Entry::Double(_)) { 2 } else { 1 };
        self.set_index(symbol, index);
        Some(index)
    }

    /// The one symbol for all constants that equal this one. Unlike [`Constants::canonical`], ASM
    /// compares bootstrap methods by value too.
    fn shared(&mut self, symbol: Symbol, depth: u32) -> Option<Symbol> {
        (depth <= MAX_NESTING).then_some(())?;
        let mut entry = match self.constants.tag(symbol) {
            0 => return None,
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => self.constants.entry(symbol)?,
            _ => return Some(self.constants.canonical(symbol)),
        };
        if let Entry::Dynamic(number, _) | Entry::CallSite(number, _) = &mut entry {
            *number = self.shared_bootstrap(*number, depth + 1)?;
        }
        Some(self.constants.add(entry))
    }

    fn shared_bootstrap(&mut self, number: usize, depth: u32) -> Option<usize> {
        if let Some(&known) = self.bootstraps.get(&number) {
            return Some(known);
        }
        let (handle, arguments) = self.constants.bootstrap(number)?;
        let mut parts = [&[handle], arguments].concat();
        for part in &mut parts {
            *part = self.shared(*part, depth)?;
        }
        let shared = self.constants.add_bootstrap(parts[0], &parts[1..]);
        self.bootstraps.extend([(number, shared), (shared, shared)]);
        Some(shared)
    }

    fn index(&self, symbol: Symbol) -> Option<u32> {
        self.indices.get(symbol.index()).copied().filter(|&index| index != 0)
    }

    fn set_index(&mut self, symbol: Symbol, index: u32) {
        self.indices.resize(self.indices.len().max(symbol.index() + 1), 0);
        self.indices[symbol.index()] = index;
    }
}
