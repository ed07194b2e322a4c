//! How the values of a region get into its part and out again.

use rustc_hash::FxHashMap;

use super::classes::{self, Classes, OBJECT, Passage};
use super::error::Remainder;
use super::region::Region;
use crate::classfile::Kind;
use crate::code::{Constants, Symbol, Type};

/// The most slots that `this` and the parameters can take (§4.3.3).
const MAX_PARAMETER_SLOTS: usize = 255;
/// The kinds of element that carriers have. A carrier is an array in which a part leaves values for its caller.
pub(super) const KINDS: [Kind; 5] =
    [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];

/// The constants that glue needs.
#[derive(Debug, Clone, Copy)]
pub(super) struct Names {
    pub object: Symbol,
    /// The array class of each of [`KINDS`].
    pub carriers: [Symbol; 5],
}

impl Names {
    pub fn new(constants: &mut Constants<'_>) -> Self {
        let arrays: [&[u8]; 5] = [b"[I", b"[J", b"[F", b"[D", b"[Ljava/lang/Object;"];
        Self {
            object: constants.deferred_class(OBJECT.into()),
            carriers: arrays.map(|it| constants.deferred_class(it.into())),
        }
    }
}

pub(super) fn kind(value: Type) -> Kind {
    match value {
        Type::Int => Kind::Int,
        Type::Long => Kind::Long,
        Type::Float => Kind::Float,
        Type::Double => Kind::Double,
        _ => Kind::Reference,
    }
}

/// The index of a value's kind in [`KINDS`], which is also the order of the opcodes that move values.
pub(super) fn kind_index(value: Type) -> usize {
    KINDS.iter().position(|&it| it == kind(value)).unwrap_or_default()
}

/// A value on its way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Passed {
    /// The type with which it travels.
    pub declared: Type,
    /// The cast that gives it back its own type.
    pub cast: Option<Symbol>,
}

/// What a parameter brings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    /// The nth value above the floor, at the entries whose stack is that of this one.
    Stack { entry: usize, nth: usize },
    /// The slot, at the entries at which it has this type.
    Local(usize, Type),
    /// The number of the entry.
    Selector,
    /// The carrier for the nth of [`KINDS`].
    Carrier(usize),
}

/// How a value leaves a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Returned,
    /// At this index in the carrier of its kind.
    Carried(usize, Passed),
    /// It is known to be null.
    Null,
}

/// How a part says which of its exits it has taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    /// It has one exit, or none.
    None,
    Returned,
    /// First in the carrier of ints, since the result is needed for a reference that no carrier can hold.
    Carried,
}

pub(super) struct Signature {
    /// Whether the part is called on `this`. A static call could wait for the class's initializer.
    pub has_receiver: bool,
    pub parameters: Vec<(Source, Passed)>,
    /// For each entry, the first one that has the same types above the floor.
    pub stack_twins: Vec<usize>,
    pub result: Option<Passed>,
    pub choice: Choice,
    /// For each exit: its stack from the bottom up, and then its locals.
    pub routes: Vec<Vec<Route>>,
    /// For each of [`KINDS`], the length of its carrier. Zero means none.
    pub carriers: [usize; 5],
}

/// Says how values can be passed within one method.
pub(super) struct Signer<'s> {
    pub classes: &'s Classes,
    pub names: Names,
    pub keeps_this: bool,
    pub known: FxHashMap<Symbol, Passage>,
}

impl Signer<'_> {
    pub fn sign(
        &mut self,
        region: &Region,
        constants: &Constants<'_>,
    ) -> Result<Signature, Remainder> {
        let is_own = |value| matches!(value, Some(Type::Object(class)) if constants.raw_class_name(class) == Some(constants.source().raw_name));
        let mut signature = Signature {
            has_receiver: self.keeps_this
                && region.entries.iter().all(|it| is_own(it.state.local(0))),
            parameters: Vec::new(),
            stack_twins: Vec::new(),
            result: None,
            choice: if region.exits.len() > 1 { Choice::Returned } else { Choice::None },
            routes: Vec::new(),
            carriers: [0; 5],
        };
        self.add_inputs(region, &mut signature, constants)?;
        self.add_outputs(region, &mut signature, constants)?;
        let plain = |declared| Passed { declared, cast: None };
        let parameters = &mut signature.parameters;
        parameters
            .extend((region.entries.len() > 1).then_some((Source::Selector, plain(Type::Int))));
        let carriers = (0..KINDS.len()).filter(|&kind| signature.carriers[kind] > 0);
        parameters.extend(
            carriers.map(|kind| {
                (Source::Carrier(kind), plain(Type::Object(self.names.carriers[kind])))
            }),
        );
        let slots: usize = parameters.iter().map(|it| it.1.declared.words()).sum();
        if slots + usize::from(signature.has_receiver) > MAX_PARAMETER_SLOTS {
            return Err(Remainder::Crossings);
        }
        Ok(signature)
    }

    fn add_inputs(
        &mut self,
        region: &Region,
        signature: &mut Signature,
        constants: &Constants<'_>,
    ) -> Result<(), Remainder> {
        let above = |entry: usize| region.entries[entry].state.split_stack(region.floor).1;
        for entry in 0..region.entries.len() {
            let twin = (0..entry).find(|&earlier| above(earlier) == above(entry));
            signature.stack_twins.push(twin.unwrap_or(entry));
            for (nth, &value) in above(entry).iter().enumerate().filter(|_| twin.is_none()) {
                signature
                    .parameters
                    .push((Source::Stack { entry, nth }, self.by_descriptor(value, constants)?));
            }
        }
        let mut locals: Vec<_> =
            region.entries.iter().flat_map(|entry| &entry.state.locals).collect();
        locals.retain(|it| {
            region.slots.contains(it.0)
                && it.1 != Type::Null
                && !(it.0 == 0 && signature.has_receiver)
        });
        locals.sort_by_key(|local| local.0);
        for same_slot in locals.chunk_by(|a, b| a.0 == b.0) {
            for (nth, &&(slot, value)) in same_slot.iter().enumerate() {
                if same_slot[..nth].iter().all(|earlier| earlier.1 != value) {
                    signature
                        .parameters
                        .push((Source::Local(slot, value), self.by_descriptor(value, constants)?));
                }
            }
        }
        Ok(())
    }

    fn add_outputs(
        &mut self,
        region: &Region,
        signature: &mut Signature,
        constants: &Constants<'_>,
    ) -> Result<(), Remainder> {
        let values = |exit: usize| {
            let values = &region.exits[exit].values;
            // The result lands on the caller's stack first, so of the stack only the lowest value can be it.
            let stack = values.stack.iter().enumerate().map(|(nth, &value)| (value, nth == 0));
            stack.chain(values.locals.iter().map(|local| (local.1, true)))
        };
        let all = || (0..region.exits.len()).flat_map(values).filter(|it| it.0 != Type::Null);
        let stranded = all().find(|it| self.by_carrier(it.0, constants).is_err());
        let only = || all().find(|it| it.1).filter(|_| signature.choice == Choice::None);
        let returned = stranded.or_else(only).map(|it| it.0);
        signature.result = match (returned, signature.choice) {
            (Some(value), choice) => {
                signature.choice = if choice == Choice::None { choice } else { Choice::Carried };
                Some(self.by_descriptor(value, constants)?)
            }
            (None, Choice::None) => None,
            (None, _) => Some(Passed { declared: Type::Int, cast: None }),
        };
        for exit in 0..region.exits.len() {
            let (mut used, mut routes, mut result) = ([0; 5], Vec::new(), returned);
            used[0] = usize::from(signature.choice == Choice::Carried);
            for (value, may_return) in values(exit) {
                routes.push(if value == Type::Null {
                    Route::Null
                } else if may_return
                    && result.take_if(|it| is_same(*it, value, constants)).is_some()
                {
                    Route::Returned
                } else {
                    used[kind_index(value)] += 1;
                    Route::Carried(used[kind_index(value)] - 1, self.by_carrier(value, constants)?)
                });
            }
            signature.routes.push(routes);
            signature.carriers =
                std::array::from_fn(|kind| signature.carriers[kind].max(used[kind]));
        }
        if signature.carriers.iter().any(|&length| length > i16::MAX as usize) {
            return Err(Remainder::Crossings);
        }
        Ok(())
    }

    fn by_descriptor(
        &mut self,
        value: Type,
        constants: &Constants<'_>,
    ) -> Result<Passed, Remainder> {
        match value {
            Type::Object(class) if self.passage(class, constants).by_name => {
                Ok(Passed { declared: value, cast: None })
            }
            _ => self.by_carrier(value, constants),
        }
    }

    fn by_carrier(&mut self, value: Type, constants: &Constants<'_>) -> Result<Passed, Remainder> {
        let object = Type::Object(self.names.object);
        match value {
            Type::Uninitialized(_) | Type::UninitializedThis => Err(Remainder::Uninitialized),
            Type::Null => Ok(Passed { declared: object, cast: None }),
            Type::Object(class) => match self.passage(class, constants).as_object {
                Some(needs_cast) => {
                    Ok(Passed { declared: object, cast: needs_cast.then_some(class) })
                }
                None => {
                    Err(classes::remainder(constants.raw_class_name(class).unwrap_or_default()))
                }
            },
            _ => Ok(Passed { declared: value, cast: None }),
        }
    }

    fn passage(&mut self, class: Symbol, constants: &Constants<'_>) -> Passage {
        let name = || constants.raw_class_name(class).unwrap_or_default();
        *self.known.entry(class).or_insert_with(|| self.classes.passage(name()))
    }
}

fn is_same(one: Type, other: Type, constants: &Constants<'_>) -> bool {
    match (one, other) {
        (Type::Object(one), Type::Object(other)) => {
            constants.raw_class_name(one) == constants.raw_class_name(other)
        }
        _ => one == other,
    }
}

impl Signature {
    pub fn descriptor(&self, constants: &Constants<'_>) -> Vec<u8> {
        let spell = |value: Type| match value {
            Type::Object(class) => match constants.raw_class_name(class).unwrap_or(OBJECT) {
                array @ [b'[', ..] => array.to_vec(),
                name => [b"L", name, b";"].concat(),
            },
            _ => vec![b"IJFD"[kind_index(value)]],
        };
        let parameters: Vec<_> =
            self.parameters.iter().flat_map(|it| spell(it.1.declared)).collect();
        let result = self.result.map_or(b"V".to_vec(), |it| spell(it.declared));
        [b"(", &parameters[..], b")", &result[..]].concat()
    }
}
