//! The types that one class mentions. Each constant is parsed once, however often it is used.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::frame::FrameType;
use super::pool_map::PoolMap;
use super::value::{NameId, Type};
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::pool::{self, BAD_REFERENCE, tag};
use crate::classfile::{Class, InvalidCode, Kind};
use crate::code::{self, Code, Constants, Element, Entry, MISPLACED, Resolved, Symbol, part_of};

pub(super) const TOO_MANY_DIMENSIONS: InvalidCode =
    InvalidCode::new("an array has over 255 dimensions");

/// What is known about a class.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Name {
    constant: Option<Symbol>,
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

/// The constants of a class, with what has been worked out about their types.
#[derive(Debug)]
pub(crate) struct TypePool<'a> {
    pub constants: Constants<'a>,
    pub(super) this: Type,
    pub(super) names: IndexMap<Cow<'a, [u8]>, Name, FxBuildHasher>,
    /// The last [`Name::mark`] that was given out.
    pub(super) searches: u64,
    /// By the symbol of a class and by that of its name; `TOP` until it is needed.
    classes: PoolMap<Type>,
    /// By the symbol of a member and by that of its descriptor, which any number of members may share.
    signatures: PoolMap<Signature>,
    parameters: Vec<Kind>,
    string: Option<Type>,
    array_constants: FxHashMap<Type, Symbol>,
}

impl<'a> TypePool<'a> {
    /// For work on all the methods.
    pub fn for_class(class: &'a Class<'a>) -> Self {
        Self::with_room(class, class.pool.len() + class.pool.len() / 4)
    }

    /// For work on few methods. It takes no time to make, whatever the size of the class.
    pub fn for_few_methods(class: &'a Class<'a>) -> Self {
        Self::with_room(class, 0)
    }

    fn with_room(class: &'a Class<'a>, symbols: usize) -> Self {
        let mut types = Self {
            constants: Constants::new(class),
            this: Type::OBJECT,
            names: IndexMap::with_capacity_and_hasher(symbols / 8 + 4, FxBuildHasher),
            classes: PoolMap::with_table(symbols),
            signatures: PoolMap::with_table(symbols),
            parameters: Vec::with_capacity(symbols / 4),
            searches: 0,
            string: None,
            array_constants: FxHashMap::default(),
        };
        types.named(b"java/lang/Object");
        let this = types.intern(class.raw_name.into());
        types.names[this.0 as usize].constant = Some(types.constants.symbol(class.this_class));
        types.this = Type::class(this);
        types
    }

    /// It would take 8 million names, far more than a class or its budget has room for, to pass
    /// [`Type::MAX_NAMES`].
    pub(super) fn intern(&mut self, name: Cow<'a, [u8]>) -> NameId {
        let entry = self.names.entry(name);
        let index = entry.index();
        entry.or_default();
        NameId(index.min(Type::MAX_NAMES - 1) as u32)
    }

    pub(super) fn named(&mut self, name: &'a [u8]) -> Type {
        Type::class(self.intern(name.into()))
    }

    pub(super) fn text(&self, name: NameId) -> &[u8] {
        self.names.get_index(name.0 as usize).map_or(&[], |(text, _)| text)
    }

    /// No less than the length of any type's spelling.
    pub(super) fn longest_spelling(&self) -> usize {
        self.names.keys().map(|name| name.len()).max().unwrap_or(0) + usize::from(u8::MAX) + 2
    }

    /// That of the class itself.
    pub(super) fn superclass_name(&self) -> Option<&'a [u8]> {
        let class = self.constants.source();
        class.pool.class_name(class.supertypes().next()?)
    }

    /// The type of a `field` within the `descriptor`; `TOP` for void.
    #[expect(clippy::ptr_arg, reason = "a name is only copied if the descriptor is not borrowed")]
    fn of_descriptor(
        &mut self,
        descriptor: &Cow<'a, [u8]>,
        field: FieldType<'_>,
    ) -> Result<Type, InvalidCode> {
        let element = match field.element_class() {
            Some(name) => Type::class(self.intern(part_of(descriptor, name))),
            None if field.dimensions == 0 => Type::of_kind(field.kind),
            None => Type::primitive(field.element_letter()),
        };
        element.array(field.dimensions).ok_or(TOO_MANY_DIMENSIONS)
    }

    /// The type that a class constant names.
    #[inline]
    pub(super) fn class(&mut self, class: Symbol) -> Result<Type, InvalidCode> {
        match self.classes.get(class) {
            known if known != Type::TOP && self.constants.tag(class) == tag::CLASS => Ok(known),
            _ => self.parse_class(class),
        }
    }

    fn utf8(&self, text: Symbol) -> Result<Cow<'a, [u8]>, InvalidCode> {
        if let Some(Entry::Text(text)) = self.constants.entry(text) {
            Ok(text)
        } else {
            Err(BAD_REFERENCE)
        }
    }

    fn parse_class(&mut self, class: Symbol) -> Result<Type, InvalidCode> {
        let Some(Entry::Class(text)) = self.constants.entry(class) else {
            return Err(BAD_REFERENCE);
        };
        let name = self.utf8(text)?;
        let found = match self.classes.get(text) {
            Type::TOP if name.starts_with(b"[") => {
                self.of_descriptor(&name, FieldType::parse(&name)?)?
            }
            Type::TOP => {
                let name = self.intern(name);
                let known = &mut self.names[name.0 as usize].constant;
                // A constant of the pool can be written without a search for it.
                *known = known.or(self.constants.own_index(class).and(Some(class)));
                Type::class(name)
            }
            known => known,
        };
        self.classes.set(text, found);
        self.classes.set(class, found);
        Ok(found)
    }

    /// [`Resolved::of`] has checked that `member` is one, and that its descriptor suits it.
    #[inline]
    pub(super) fn signature(&mut self, member: Symbol) -> Result<Signature, InvalidCode> {
        let known = self.signatures.get(member);
        if known.is_parsed { Ok(known) } else { self.parse_signature(member) }
    }

    fn parse_signature(&mut self, member: Symbol) -> Result<Signature, InvalidCode> {
        let (name, descriptor) = self.constants.name_and_type_of(member).ok_or(BAD_REFERENCE)?;
        let mut signature = self.signatures.get(descriptor);
        if !signature.is_parsed {
            let (text, first) = (self.utf8(descriptor)?, self.parameters.len());
            let result = if text.starts_with(b"(") {
                descriptor::parse_method(&text, |parameter| self.parameters.push(parameter.kind))?
            } else {
                FieldType::parse(&text)?
            };
            signature = Signature {
                result: self.of_descriptor(&text, result)?,
                first_parameter: first as u32,
                parameter_count: (self.parameters.len() - first) as u8,
                is_constructor: false,
                is_parsed: true,
            };
            self.signatures.set(descriptor, signature);
        }
        signature.is_constructor = self.constants.utf8(name) == Some(b"<init>");
        self.signatures.set(member, signature);
        Ok(signature)
    }

    pub(super) fn parameters(&self, signature: Signature) -> &[Kind] {
        &self.parameters[signature.first_parameter as usize..][..signature.parameter_count.into()]
    }

    /// The type of what `ldc` loads.
    pub(super) fn loaded(&mut self, constant: Symbol) -> Result<Type, InvalidCode> {
        Ok(match self.constants.tag(constant) {
            tag::INTEGER => Type::INT,
            tag::FLOAT => Type::FLOAT,
            tag::LONG => Type::LONG,
            tag::DOUBLE => Type::DOUBLE,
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

    /// The type that a frame of the code states.
    pub(super) fn of_declared(
        &mut self,
        of: code::Type,
        resolved: &Resolved,
    ) -> Result<Type, InvalidCode> {
        Ok(match of {
            code::Type::Top => Type::TOP,
            code::Type::Int => Type::INT,
            code::Type::Float => Type::FLOAT,
            code::Type::Long => Type::LONG,
            code::Type::Double => Type::DOUBLE,
            code::Type::Null => Type::NULL,
            code::Type::UninitializedThis => Type::UNINITIALIZED_THIS,
            code::Type::Object(class) => self.class(class)?,
            code::Type::Uninitialized(new) => {
                Type::uninitialized(resolved.checked_position(new).or(Err(MISPLACED))?)
            }
        })
    }

    /// The inverse of [`Self::of_declared`].
    #[inline]
    pub(super) fn declare(&mut self, of: Type, code: &Code) -> Result<code::Type, InvalidCode> {
        Ok(match of {
            Type::TOP => code::Type::Top,
            Type::INT => code::Type::Int,
            Type::FLOAT => code::Type::Float,
            Type::LONG => code::Type::Long,
            Type::DOUBLE => code::Type::Double,
            Type::NULL => code::Type::Null,
            Type::UNINITIALIZED_THIS => code::Type::UninitializedThis,
            _ => match of.made_by().map(|new| code.elements[..new].last()) {
                None => code::Type::Object(self.constant(of)),
                Some(Some(&Element::Label(label))) => code::Type::Uninitialized(label),
                Some(_) => return Err(InvalidCode::new("no label stands just before a new")),
            },
        })
    }

    /// Lists words as a stack map does: a long or a double once, and nothing for unusable slots at the end.
    pub(super) fn declare_all(
        &mut self,
        words: &[Type],
        code: &Code,
        values: &mut Vec<code::Type>,
    ) -> Result<(), InvalidCode> {
        let used = words.iter().rposition(|&word| word != Type::TOP).map_or(0, |last| last + 1);
        let mut follows_wide = false;
        values.clear();
        for &word in &words[..used] {
            if !std::mem::replace(&mut follows_wide, word.is_wide()) {
                values.push(self.declare(word, code)?);
            }
        }
        Ok(())
    }

    /// The constant for a class or an array.
    pub(super) fn constant(&mut self, of: Type) -> Symbol {
        let name = of.name().filter(|_| of.dimensions() == 0).map(|name| name.0 as usize);
        let known = name.map_or_else(
            || self.array_constants.get(&of).copied(),
            |name| self.names[name].constant,
        );
        known.unwrap_or_else(|| {
            let spelling = self.spelling(of).into_owned();
            let constant = self.constants.deferred_class(spelling.into());
            match name {
                Some(name) => self.names[name].constant = Some(constant),
                None => _ = self.array_constants.insert(of, constant),
            }
            constant
        })
    }

    /// An uninitialized object is known by the position of its `new`, not yet by the offset.
    pub(super) fn describe(&self, of: Type) -> FrameType {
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
            _ => of.made_by().map_or(FrameType::Top, |new| FrameType::Uninitialized(new as u32)),
        }
    }
}
