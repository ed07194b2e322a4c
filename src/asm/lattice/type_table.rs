//! Turns one class's constants and descriptors into [`Type`]s, interning each name once.

use rustc_hash::FxHashMap;

use super::typed::{Element, NameId, Type, TypedLattice};
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::{Class, InvalidCode, Method, PoolIndex};

/// The classes that instructions yield without naming them, in the order of their ids.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Implied {
    /// Id 0 is `Object`, to which different classes merge.
    Throwable = 1,
    String,
    Class,
    MethodType,
    MethodHandle,
}

pub(crate) const IMPLIED_NAMES: [&[u8]; 6] = [
    b"java/lang/Object",
    b"java/lang/Throwable",
    b"java/lang/String",
    b"java/lang/Class",
    b"java/lang/invoke/MethodType",
    b"java/lang/invoke/MethodHandle",
];

impl Implied {
    pub fn as_type(self) -> Type {
        Type::of(Element::Class(NameId(self as u32)))
    }
}

#[derive(Debug)]
pub(crate) struct TypeTable<'a> {
    pub lattice: TypedLattice,
    class: &'a Class<'a>,
    /// The names after the implied ones.
    names: Vec<&'a [u8]>,
    ids: FxHashMap<&'a [u8], NameId>,
    /// By the index of a text in the pool: the types that it gives as a class's name and as a
    /// descriptor. Left empty until needed, as most classes never get this far.
    known: Vec<[Type; 2]>,
}

impl<'a> TypeTable<'a> {
    pub fn new(class: &'a Class<'a>, lattice: TypedLattice) -> Self {
        Self { lattice, class, names: Vec::new(), ids: FxHashMap::default(), known: Vec::new() }
    }

    /// Call between methods. One method cannot use half of the ids, so they never run out.
    pub fn make_room(&mut self) {
        if self.names.len() > NameId::LIMIT / 2 {
            *self = Self::new(self.class, self.lattice);
        }
    }

    fn name(&self, id: NameId) -> &'a [u8] {
        let index = id.0 as usize;
        IMPLIED_NAMES.get(index).unwrap_or_else(|| &self.names[index - IMPLIED_NAMES.len()])
    }

    /// The name of a class, or the descriptor of an array. `None` for any other type.
    pub fn class_name(&self, value: Type) -> Option<Vec<u8>> {
        let brackets = b"[".repeat(usize::try_from(self.lattice.dimensions(value)).ok()?);
        match (value.element(), brackets.is_empty()) {
            (Element::Class(name), true) => Some(self.name(name).to_vec()),
            (Element::Class(name), false) => {
                Some([&brackets, &b"L"[..], self.name(name), b";"].concat())
            }
            (Element::Simple(letter), false) => Some([brackets, vec![letter]].concat()),
            _ => None,
        }
    }

    fn class_named(&mut self, name: &'a [u8]) -> Type {
        let id = match IMPLIED_NAMES.iter().position(|&implied| implied == name) {
            Some(index) => NameId(index as u32),
            None => *self.ids.entry(name).or_insert_with(|| {
                self.names.push(name);
                NameId((IMPLIED_NAMES.len() + self.names.len() - 1) as u32)
            }),
        };
        Type::of(Element::Class(id))
    }

    pub fn this_class(&mut self) -> Type {
        self.class_named(self.class.raw_name)
    }

    fn of_field_type(&mut self, field: FieldType<'a>) -> Type {
        Type::primitive(field.kind).unwrap_or_else(|| {
            let element = match field.element_class() {
                Some(name) => self.class_named(name),
                None => Type::simple(field.element_letter()),
            };
            self.lattice.deepen(element, field.dimensions as i32)
        })
    }

    /// The type that a class constant names, or that a member or dynamic constant yields.
    pub fn of_constant(&mut self, index: PoolIndex) -> Result<Type, InvalidCode> {
        let pool = &self.class.pool;
        let is_class = pool.tag(index) == tag::CLASS;
        let text_index = match is_class {
            true => pool.class_name_index(index),
            false => pool.name_and_type(index).map(|(_, descriptor)| descriptor),
        };
        let text_index = text_index.ok_or(BAD_REFERENCE)?;
        let text = pool.utf8(text_index).ok_or(BAD_REFERENCE)?;
        self.known.resize(pool.len(), Default::default());
        let (row, column) = (usize::from(text_index.0), usize::from(is_class));
        if self.known[row][column] == Type::default() {
            self.known[row][column] = if is_class && !text.starts_with(b"[") {
                self.class_named(text)
            } else {
                self.of_field_type(descriptor::result_type(text)?)
            };
        }
        Ok(self.known[row][column])
    }

    pub fn of_catch(&mut self, catch_type: Option<PoolIndex>) -> Result<Type, InvalidCode> {
        catch_type.map_or(Ok(Implied::Throwable.as_type()), |index| self.of_constant(index))
    }

    /// Sets `locals` to the `count` locals with which `method` starts.
    pub fn entry_locals(
        &mut self,
        method: Method<'a>,
        count: usize,
        locals: &mut Vec<Type>,
    ) -> Result<(), InvalidCode> {
        locals.clear();
        if !method.is_static() {
            locals.push(if method.is_constructor() {
                Type::UNINITIALIZED_THIS
            } else {
                self.this_class()
            });
        }
        descriptor::parse_method(method.entry.descriptor, |parameter| {
            locals.push(self.of_field_type(parameter));
            if parameter.kind.words() == 2 {
                locals.push(Type::TOP);
            }
        })?;
        locals.resize(count, Type::TOP);
        Ok(())
    }
}
