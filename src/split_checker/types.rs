//! The classes that a value is known to belong to, which tell whether a cast can fail.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A class or an array type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TypeId(u32);

impl TypeId {
    const OBJECT: Self = Self(0);
    pub const THROWABLE: Self = Self(1);
}

/// The types that the original's verifier has given one value. The default is the empty set.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct TypeSet(u32);

#[derive(Debug)]
pub(super) struct Types {
    names: IndexSet<Box<[u8]>, FxBuildHasher>,
    /// Each is sorted.
    sets: IndexSet<Box<[TypeId]>, FxBuildHasher>,
    additions: FxHashMap<(TypeSet, TypeId), TypeSet>,
    intersections: FxHashMap<[TypeSet; 2], TypeSet>,
    components: FxHashMap<TypeSet, TypeSet>,
    /// The bytes allocated since the caller last took this count.
    pub allocated: usize,
}

impl Types {
    pub fn new() -> Self {
        let (names, sets, additions, intersections, components) = Default::default();
        let mut types = Self { names, sets, additions, intersections, components, allocated: 0 };
        types.named(b"java/lang/Object");
        types.named(b"java/lang/Throwable");
        types.set(Vec::new());
        types
    }

    /// By a class's internal name, or an array's descriptor.
    pub fn named(&mut self, name: &[u8]) -> TypeId {
        let index = self.names.get_index_of(name).unwrap_or_else(|| {
            self.allocated += name.len() + 32;
            self.names.insert_full(name.into()).0
        });
        TypeId(index as u32)
    }

    /// By a field descriptor. `None` for a primitive.
    pub fn described(&mut self, descriptor: &[u8]) -> Option<TypeId> {
        match descriptor {
            [b'L', name @ .., b';'] => Some(self.named(name)),
            [b'[', ..] => Some(self.named(descriptor)),
            _ => None,
        }
    }

    pub fn has(&self, set: TypeSet, class: TypeId) -> bool {
        class == TypeId::OBJECT || self.members(set).binary_search(&class).is_ok()
    }

    pub fn with(&mut self, set: TypeSet, class: TypeId) -> TypeSet {
        if self.has(set, class) {
            return set;
        }
        self.additions.get(&(set, class)).copied().unwrap_or_else(|| {
            let larger = self.set([self.members(set), &[class]].concat());
            self.additions.insert((set, class), larger);
            larger
        })
    }

    pub fn intersection(&mut self, a: TypeSet, b: TypeSet) -> TypeSet {
        if a == b {
            return a;
        }
        self.intersections.get(&[a, b]).copied().unwrap_or_else(|| {
            self.allocated += size_of_val(self.members(a));
            let common = self.members(a).iter().copied().filter(|&class| self.has(b, class));
            let common = self.set(common.collect());
            self.intersections.insert([a, b], common);
            common
        })
    }

    /// The types of what `aaload` reads from an array of these types.
    pub fn components(&mut self, arrays: TypeSet) -> TypeSet {
        self.components.get(&arrays).copied().unwrap_or_else(|| {
            let mut found = Vec::new();
            for array in self.members(arrays).to_vec() {
                let name = self.names[array.0 as usize].clone();
                self.allocated += name.len();
                found.extend(name.strip_prefix(b"[").and_then(|rest| self.described(rest)));
            }
            let found = self.set(found);
            self.components.insert(arrays, found);
            found
        })
    }

    fn members(&self, set: TypeSet) -> &[TypeId] {
        &self.sets[set.0 as usize]
    }

    fn set(&mut self, mut members: Vec<TypeId>) -> TypeSet {
        members.sort_unstable();
        self.allocated += size_of_val(&members[..]) + 48;
        TypeSet(self.sets.insert_full(members.into()).0 as u32)
    }
}
