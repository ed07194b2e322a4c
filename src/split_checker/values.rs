//! Value numbers. Two places that hold the same number hold the same value when the code runs.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::routine::Site;
use super::types::TypeSet;
use crate::classfile::Kind;

/// The top two bits are its [`Sort`], and the rest an index. The memory budget keeps that in range.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value(u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    /// The same throughout one call of the method.
    Constant,
    Primitive,
    /// A reference of the original's, which may be null.
    Object,
    /// A reference that only the split code has: see [`Holder`].
    Holder,
}

impl Value {
    /// In a slot that nothing has been stored to.
    pub const UNSET: Self = Self(0);
    /// In a place of the split code that holds nothing which the original is known to have.
    pub const UNKNOWN: Self = Self(1);
    /// The second word of a `long` or a `double`.
    pub const SECOND_HALF: Self = Self(2);
    pub const NULL: Self = Self(3);
    pub const THIS: Self = Self(4);
    const FIRST_NUMBER: usize = 5;

    fn new(sort: Sort, index: usize) -> Self {
        Self((sort as u32) << 30 | index as u32)
    }

    pub fn sort(self) -> Sort {
        [Sort::Constant, Sort::Primitive, Sort::Object, Sort::Holder][(self.0 >> 30) as usize]
    }

    fn index(self) -> usize {
        (self.0 & (u32::MAX >> 2)) as usize
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Self::NULL | Self::THIS) || self.can_hold_objects()
    }

    pub fn can_hold_objects(self) -> bool {
        matches!(self.sort(), Sort::Object | Sort::Holder)
    }
}

/// The numeric constants, by their kind and their bits.
#[derive(Debug, Default)]
pub(super) struct Numbers(IndexSet<(Kind, u64), FxBuildHasher>);

impl Numbers {
    pub fn value(&mut self, kind: Kind, bits: u64) -> Value {
        Value::new(Sort::Constant, Value::FIRST_NUMBER + self.0.insert_full((kind, bits)).0)
    }

    pub fn int(&self, value: Value) -> Option<i32> {
        let index = (value.0 as usize).checked_sub(Value::FIRST_NUMBER)?;
        self.0.get_index(index).filter(|it| it.0 == Kind::Int).map(|&(_, bits)| bits as i32)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Object {
    pub types: TypeSet,
    /// The instruction of the split code that made it, if that could also have made a carrier.
    pub origin: Option<Site>,
    /// The [leftover](Holder::Leftover) that it becomes when the original drops it, if on each path
    /// that has been joined it is null or the original has another copy.
    pub leftover: Option<Value>,
    /// Whether the split code may have it anywhere but on a stack.
    pub was_stored: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Holder {
    /// An array that no instruction of the original ever sees, so its cells are known. Two carriers
    /// with different numbers are different arrays.
    Carrier { kind: Kind, cells: Vec<Value> },
    /// What is left in a place that is no longer used. It keeps no more objects reachable than the
    /// original does, for as long as the original has at least one value from each of these lists.
    Leftover(Vec<Vec<Value>>),
}

/// What is known of each value on one path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Values {
    primitives: usize,
    objects: Vec<Object>,
    holders: Vec<Holder>,
    /// Lets a side path be explored without a copy of all this.
    trail: Vec<Change>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Change {
    Types(Value, TypeSet),
    Cell(Value, usize, Value),
}

/// A state of the [`Values`] to [go back](Values::undo) to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark([usize; 3]);

impl Values {
    pub fn new_primitive(&mut self) -> Value {
        self.primitives += 1;
        Value::new(Sort::Primitive, self.primitives)
    }

    pub fn new_object(&mut self, object: Object) -> Value {
        self.objects.push(object);
        Value::new(Sort::Object, self.objects.len() - 1)
    }

    pub fn new_holder(&mut self, holder: Holder) -> Value {
        self.holders.push(holder);
        Value::new(Sort::Holder, self.holders.len() - 1)
    }

    pub fn object(&self, value: Value) -> Option<&Object> {
        (value.sort() == Sort::Object).then(|| &self.objects[value.index()])
    }

    pub fn holder(&self, value: Value) -> Option<&Holder> {
        (value.sort() == Sort::Holder).then(|| &self.holders[value.index()])
    }

    /// Cannot be undone.
    pub fn replace_holder(&mut self, value: Value, holder: Holder) {
        self.holders[value.index()] = holder;
    }

    /// Cannot be undone.
    pub fn set_leftover(&mut self, object: Value, lists: Vec<Vec<Value>>) {
        self.objects[object.index()].leftover = Some(self.new_holder(Holder::Leftover(lists)));
    }

    pub fn carrier(&self, value: Value) -> Option<(Kind, &[Value])> {
        let Holder::Carrier { kind, cells } = self.holder(value)? else { return None };
        Some((*kind, cells))
    }

    pub fn note_stored(&mut self, value: Value) {
        if value.sort() == Sort::Object {
            self.objects[value.index()].was_stored = true;
        }
    }

    /// The value must be an object.
    pub fn set_types(&mut self, value: Value, types: TypeSet) {
        let old = std::mem::replace(&mut self.objects[value.index()].types, types);
        self.trail.extend((old != types).then_some(Change::Types(value, old)));
    }

    /// The carrier must have that cell.
    pub fn set_cell(&mut self, carrier: Value, cell: usize, value: Value) {
        self.note_stored(value);
        let old = self.swap_cell(carrier, cell, value);
        self.trail.extend((old != value).then_some(Change::Cell(carrier, cell, old)));
    }

    fn swap_cell(&mut self, carrier: Value, cell: usize, value: Value) -> Value {
        match &mut self.holders[carrier.index()] {
            Holder::Carrier { cells, .. } => std::mem::replace(&mut cells[cell], value),
            Holder::Leftover(_) => value,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark([self.trail.len(), self.objects.len(), self.holders.len()])
    }

    pub fn undo(&mut self, Mark([trail, objects, holders]): Mark) {
        for change in self.trail.split_off(trail).into_iter().rev() {
            match change {
                Change::Types(value, types) => self.objects[value.index()].types = types,
                Change::Cell(carrier, cell, value) => _ = self.swap_cell(carrier, cell, value),
            }
        }
        self.objects.truncate(objects);
        self.holders.truncate(holders);
    }

    pub fn bytes(&self) -> usize {
        let held = self.holders.iter().map(|holder| match holder {
            Holder::Carrier { cells, .. } => size_of_val(&cells[..]),
            Holder::Leftover(lists) => lists.iter().map(|it| 24 + size_of_val(&it[..])).sum(),
        });
        size_of_val(&self.objects[..]) + size_of_val(&self.holders[..]) + held.sum::<usize>()
    }
}
