//! The types that one class mentions. Each constant is parsed once, however often it is used.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::FrameType;
use super::pool_map::PoolMap;
use super::value::{NameId, Type};
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::pool::{self, BAD_REFERENCE, tag};
use crate::classfile::stack_map::Declared;
use crate::classfile::write::{NewConstants, Unwritable};
use crate::classfile::{Body, Class, InvalidCode, Kind, PoolIndex};

pub(super) const TOO_MANY_DIMENSIONS: InvalidCode =
    InvalidCode::new("an array has over 255 dimensions");

/// What is known about a class.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Name {
    constant: Option<PoolIndex>,
    pub superclass: Option<NameId>,
    /// The last search for a common superclass that came by.
    pub mark: u64,
}

/// What the descriptor of a field, a method, a call site or a dynamic constant says.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Signature {
    /// The field's type or the method's result; `TOP` for void.
    pub result: Type,
    first_parameter: u32,
    parameter_count: u8,
    pub is_constructor: bool,
    is_parsed: bool,
}

#[derive(Debug)]
pub(super) struct TypePool<'a> {
    pub class: &'a Class<'a>,
    pub this: Type,
    pub names: IndexMap<Cow<'a, [u8]>, Name, FxBuildHasher>,
    /// The last [`Name::mark`] that was given out.
    pub searches: u64,
    /// By the index of a class and by that of its name; `TOP` until it is needed.
    classes: PoolMap<Type>,
    /// By the index of a member and by that of its descriptor, which any number of members may share.
    signatures: PoolMap<Signature>,
    parameters: Vec<Kind>,
    string: Option<Type>,
    array_constants: FxHashMap<Type, PoolIndex>,
}

impl<'a> TypePool<'a> {
    /// For work on all the methods.
    pub fn for_class(class: &'a Class<'a>) -> Self {
        Self::with_room(class, class.pool.len())
    }

    pub fn for_one_method(class: &'a Class<'a>) -> Self {
        Self::with_room(class, 0)
    }

    fn with_room(class: &'a Class<'a>, constants: usize) -> Self {
        let mut types = Self {
            class,
            this: Type::OBJECT,
            names: IndexMap::with_capacity_and_hasher(constants / 8 + 4, FxBuildHasher),
            classes: PoolMap::with_table(constants),
            signatures: PoolMap::with_table(constants),
            parameters: Vec::with_capacity(constants / 4),
            searches: 0,
            string: None,
            array_constants: FxHashMap::default(),
        };
        types.named(b"java/lang/Object");
        let this = types.intern(class.raw_name.into());
        types.names[this.0 as usize].constant = Some(class.this_class);
        types.this = Type::class(this);
        types
    }

    /// It would take 16 million names, far more than a class or its budget has room for, to pass
    /// [`Type::MAX_NAMES`].
    pub fn intern(&mut self, name: Cow<'a, [u8]>) -> NameId {
        let entry = self.names.entry(name);
        let index = entry.index();
        entry.or_default();
        NameId(index.min(Type::MAX_NAMES - 1) as u32)
    }

    pub fn named(&mut self, name: &'a [u8]) -> Type {
        Type::class(self.intern(name.into()))
    }

    pub fn text(&self, name: NameId) -> &[u8] {
        self.names.get_index(name.0 as usize).map_or(&[], |(text, _)| text)
    }

    /// No less than the length of any type's spelling.
    pub fn longest_spelling(&self) -> usize {
        self.names.keys().map(|name| name.len()).max().unwrap_or(0) + usize::from(u8::MAX) + 2
    }

    /// That of the class itself.
    pub fn superclass_name(&self) -> Option<&'a [u8]> {
        self.class.pool.class_name(self.class.supertypes().next()?)
    }

    /// `TOP` for void.
    pub fn of_descriptor(&mut self, field: FieldType<'a>) -> Result<Type, InvalidCode> {
        let element = match field.element_class() {
            Some(name) => self.named(name),
            None if field.dimensions == 0 => Type::of_kind(field.kind),
            None => Type::primitive(field.element_letter()),
        };
        element.array(field.dimensions).ok_or(TOO_MANY_DIMENSIONS)
    }

    /// The type that a class constant names.
    #[inline]
    pub fn class(&mut self, index: PoolIndex) -> Result<Type, InvalidCode> {
        match self.classes.get(index) {
            known if known != Type::TOP && self.class.pool.tag(index) == tag::CLASS => Ok(known),
            _ => self.parse_class(index),
        }
    }

    fn parse_class(&mut self, index: PoolIndex) -> Result<Type, InvalidCode> {
        let pool = &self.class.pool;
        let name_index = pool.class_name_index(index).ok_or(BAD_REFERENCE)?;
        let name = pool.utf8(name_index).ok_or(BAD_REFERENCE)?;
        let found = match self.classes.get(name_index) {
            Type::TOP if name.starts_with(b"[") => self.of_descriptor(FieldType::parse(name)?)?,
            Type::TOP => {
                let name = self.intern(name.into());
                self.names[name.0 as usize].constant.get_or_insert(index);
                Type::class(name)
            }
            known => known,
        };
        self.classes.set(name_index, found);
        self.classes.set(index, found);
        Ok(found)
    }

    /// The decoder has checked that `member` is one, and that its descriptor suits it.
    #[inline]
    pub fn signature(&mut self, member: PoolIndex) -> Result<Signature, InvalidCode> {
        let known = self.signatures.get(member);
        if known.is_parsed { Ok(known) } else { self.parse_signature(member) }
    }

    fn parse_signature(&mut self, member: PoolIndex) -> Result<Signature, InvalidCode> {
        let pool = &self.class.pool;
        let (name, descriptor) = pool.name_and_type(member).ok_or(BAD_REFERENCE)?;
        let mut signature = self.signatures.get(descriptor);
        if !signature.is_parsed {
            let (text, first) =
                (pool.utf8(descriptor).ok_or(BAD_REFERENCE)?, self.parameters.len());
            let result = if text.starts_with(b"(") {
                descriptor::parse_method(text, |parameter| self.parameters.push(parameter.kind))?
            } else {
                FieldType::parse(text)?
            };
            signature = Signature {
                result: self.of_descriptor(result)?,
                first_parameter: first as u32,
                parameter_count: (self.parameters.len() - first) as u8,
                is_constructor: false,
                is_parsed: true,
            };
            self.signatures.set(descriptor, signature);
        }
        signature.is_constructor = pool.utf8(name) == Some(b"<init>");
        self.signatures.set(member, signature);
        Ok(signature)
    }

    pub fn parameters(&self, signature: Signature) -> &[Kind] {
        &self.parameters[signature.first_parameter as usize..][..signature.parameter_count.into()]
    }

    /// The type of a reference that `ldc` loads.
    pub fn loaded(&mut self, constant: PoolIndex) -> Result<Type, InvalidCode> {
        Ok(match self.class.pool.tag(constant) {
            tag::STRING => {
                let string = self.string.unwrap_or_else(|| self.named(b"java/lang/String"));
                *self.string.insert(string)
            }
            tag::CLASS => self.named(b"java/lang/Class"),
            tag::METHOD_TYPE => self.named(b"java/lang/invoke/MethodType"),
            tag::METHOD_HANDLE => self.named(b"java/lang/invoke/MethodHandle"),
            _ => self.signature(constant)?.result,
        })
    }

    /// A class's name or an array's descriptor.
    fn spelling(&self, reference: Type) -> Cow<'_, [u8]> {
        let brackets = b"[".repeat(reference.dimensions());
        match reference.name() {
            Some(name) if brackets.is_empty() => self.text(name).into(),
            Some(name) => [&brackets, &b"L"[..], self.text(name), b";"].concat().into(),
            None => [brackets, vec![reference.letter()]].concat().into(),
        }
    }

    /// The type as a stack map has it, with a new constant if the class has none for it.
    #[inline]
    pub fn declare(
        &mut self,
        of: Type,
        body: &Body,
        constants: &mut NewConstants<'a>,
    ) -> Result<Declared, Unwritable> {
        Ok(match of {
            Type::INT => Declared::Int,
            Type::FLOAT => Declared::Float,
            Type::LONG => Declared::Long,
            Type::DOUBLE => Declared::Double,
            Type::NULL => Declared::Null,
            Type::UNINITIALIZED_THIS => Declared::UninitializedThis,
            _ if of.is_object() => Declared::Object(self.constant(of, constants)?),
            _ => {
                of.made_by().map_or(Declared::Top, |new| Declared::Uninitialized(body[new].offset))
            }
        })
    }

    fn constant(
        &mut self,
        of: Type,
        constants: &mut NewConstants<'a>,
    ) -> Result<PoolIndex, Unwritable> {
        let name = of.name().filter(|_| of.dimensions() == 0).map(|name| name.0 as usize);
        let known = name.map_or_else(
            || self.array_constants.get(&of).copied(),
            |name| self.names[name].constant,
        );
        if let Some(known) = known {
            return Ok(known);
        }
        let constant = constants.class(&self.spelling(of))?;
        match name {
            Some(name) => self.names[name].constant = Some(constant),
            None => _ = self.array_constants.insert(of, constant),
        }
        Ok(constant)
    }

    pub fn describe(&self, of: Type, body: &Body) -> FrameType {
        match of {
            Type::INT => FrameType::Int,
            Type::FLOAT => FrameType::Float,
            Type::LONG => FrameType::Long,
            Type::DOUBLE => FrameType::Double,
            Type::NULL => FrameType::Null,
            Type::UNINITIALIZED_THIS => FrameType::UninitializedThis,
            _ if of.is_object() => {
                FrameType::Reference(pool::text(&self.spelling(of)).into_owned())
            }
            _ => of
                .made_by()
                .map_or(FrameType::Top, |new| FrameType::Uninitialized(body[new].offset.into())),
        }
    }
}
