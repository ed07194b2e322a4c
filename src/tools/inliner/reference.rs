//! What the inliner needs to know of the constant that an instruction names.

use std::sync::Arc;

use crate::classfile::opcode::Effect;
use crate::classfile::{Kind, descriptor};

/// A method, as a call names it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Signature {
    pub owner: String,
    pub name: String,
    pub descriptor: String,
}

impl Signature {
    pub fn bytes(&self) -> usize {
        self.owner.len() + self.name.len() + self.descriptor.len()
    }

    /// The parameters, without the receiver, and the result.
    pub fn types(&self) -> (Vec<descriptor::FieldType<'_>>, Kind) {
        let mut parameters = Vec::new();
        let result = descriptor::parse_method(self.descriptor.as_bytes(), |it| parameters.push(it));
        (parameters, result.map_or(Kind::Void, |result| result.kind))
    }

    /// The kinds of the parameters, after that of the receiver if there is one, and of the result.
    pub fn kinds(&self, has_receiver: bool) -> (Vec<Kind>, Kind) {
        let (parameters, result) = self.types();
        let receiver = has_receiver.then_some(Kind::Reference);
        (receiver.into_iter().chain(parameters.iter().map(|it| it.kind)).collect(), result)
    }
}

/// A function literal: an `invokedynamic` of `LambdaMetafactory`.
#[derive(Debug)]
pub(super) struct Closure {
    /// Its name is that of the interface's method, and its parameters are the captured values.
    pub factory: Signature,
    pub body: Arc<Signature>,
    pub body_has_receiver: bool,
}

/// The calls through which code came to be where it is, innermost first.
#[derive(Debug)]
pub(super) struct Chain {
    pub callee: Arc<Signature>,
    pub outer: Option<Arc<Chain>>,
}

#[derive(Debug, Clone, Default)]
pub(super) enum Reference {
    /// The optimizer's choices do not depend on it.
    #[default]
    Other,
    Call(Arc<Signature>, Option<Arc<Chain>>),
    Closure(Arc<Closure>),
    /// An `instanceof` for an array of primitives, by which generic code picks its branch.
    ArrayTest,
    /// A cast, a field or an `anewarray` whose type is an array.
    Array,
}

/// The effect of the call of a static method. It takes at most 255 words, as in a class file.
pub(super) fn call_effect(parameters: &[Kind], push: Kind) -> Effect {
    let pop_words = parameters.iter().map(|kind| kind.words()).fold(0, u8::saturating_add);
    Effect { pop_values: parameters.len() as u8, pop_words, push }
}
