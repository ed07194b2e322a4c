//! What the decoder needs of a constant, in one word: which instructions can name it, and what it adds
//! to their effect. One mask and one addition then serve every instruction.

use super::descriptor::{self, FieldType, Kind};
use super::opcode::Effect;
use super::pool_index::tag;

/// From the lowest byte up: values popped, words popped, the kind pushed, and the roles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Summary(pub u32);

/// What a constant can be to an instruction. Each is a bit.
pub(super) mod role {
    /// Of index 0, which stands for the constant of an instruction that has none.
    pub const NONE: u8 = 1;
    pub const CLASS: u8 = 2;
    pub const LOADABLE: u8 = 4;
    pub const FIELD: u8 = 8;
    pub const METHOD: u8 = 16;
    pub const CALL_SITE: u8 = 32;
    /// A method whose parameters leave room for a receiver (§4.3.3).
    pub const INSTANCE_METHOD: u8 = 64;
    /// A text that has been read as the descriptor of a method. No instruction asks for it.
    pub const METHOD_TEXT: u8 = 128;
    /// A text that has been read as the descriptor of a field. It needs no bit, as such a summary pops
    /// a value and so differs from [`Summary::UNKNOWN`](super::Summary::UNKNOWN).
    pub const FIELD_TEXT: u8 = 0;
}

/// The parts of a summary that an instruction takes.
pub(super) mod part {
    pub const POPS: u32 = 0xFFFF;
    pub const PUSH: u32 = 0xFF_0000;
}

impl Summary {
    /// Of a constant whose descriptor has not been read yet, or that has no role.
    pub const UNKNOWN: Self = Self(0);
    /// Of a text that is no descriptor. It is what a field of type `V` would get, and no field has that type.
    const MALFORMED: Self =
        Self::new(Effect { pop_values: 1, pop_words: 0, push: Kind::Void }, role::FIELD_TEXT);
    pub const NONE: Self = Self::pushing(Kind::Void, role::NONE);

    pub const fn new(Effect { pop_values, pop_words, push }: Effect, roles: u8) -> Self {
        Self(u32::from_le_bytes([pop_values, pop_words, push as u8, roles]))
    }

    const fn pushing(push: Kind, roles: u8) -> Self {
        Self::new(Effect { pop_values: 0, pop_words: 0, push }, roles)
    }

    /// The summary of a constant, as far as its tag alone tells it.
    pub const fn of_tag(tag: u8) -> Self {
        let loadable = match tag {
            tag::CLASS => return Self::pushing(Kind::Reference, role::CLASS | role::LOADABLE),
            tag::INTEGER => Kind::Int,
            tag::FLOAT => Kind::Float,
            tag::LONG => Kind::Long,
            tag::DOUBLE => Kind::Double,
            tag::STRING | tag::METHOD_TYPE | tag::METHOD_HANDLE => Kind::Reference,
            _ => return Self::UNKNOWN,
        };
        Self::pushing(loadable, role::LOADABLE)
    }

    /// Of a text, as a descriptor. A field's value is both popped and pushed.
    pub fn of_descriptor(text: &[u8]) -> Self {
        let (mut values, mut words) = (0usize, 0usize);
        let mut pop = |taken: FieldType<'_>| {
            values += 1;
            words += usize::from(taken.kind.words());
        };
        let (result, roles) = match text.starts_with(b"(") {
            true => (descriptor::parse_method(text, pop), role::METHOD_TEXT),
            false => (FieldType::parse(text).inspect(|&it| pop(it)), role::FIELD_TEXT),
        };
        // A method takes at most 255 words (§4.3.3).
        match (result, u8::try_from(words)) {
            (Ok(result), Ok(pop_words)) => {
                Self::new(Effect { pop_values: values as u8, pop_words, push: result.kind }, roles)
            }
            _ => Self::MALFORMED,
        }
    }

    /// From the summary of a descriptor, that of a constant which has it.
    pub fn for_tag(self, tag: u8) -> Option<Self> {
        let effect = self.effect();
        let is_field = self.roles() == role::FIELD_TEXT && effect.push != Kind::Void;
        let is_method = self.roles() == role::METHOD_TEXT;
        let roles = match tag {
            tag::FIELD if is_field => role::FIELD,
            tag::DYNAMIC if is_field => role::LOADABLE,
            tag::METHOD | tag::INTERFACE_METHOD if is_method => match effect.pop_words {
                u8::MAX => role::METHOD,
                _ => role::METHOD | role::INSTANCE_METHOD,
            },
            tag::INVOKE_DYNAMIC if is_method => role::CALL_SITE,
            _ => return None,
        };
        Some(Self::new(effect, roles))
    }

    fn roles(self) -> u8 {
        (self.0 >> 24) as u8
    }

    pub fn has(self, role: u8) -> bool {
        self.roles() & role != 0
    }

    /// `own` with the `parts` of this added. It must push nothing if they have [`part::PUSH`].
    #[inline]
    pub fn added_to(self, own: Self, parts: u32) -> Effect {
        Self(own.0 + (self.0 & parts)).effect()
    }

    #[inline]
    fn effect(self) -> Effect {
        use Kind::{Double, Float, Int, Long, Reference, Void};
        const KINDS: [Kind; 8] = [Void, Int, Float, Long, Double, Reference, Void, Void];
        let [pop_values, pop_words, push, _] = self.0.to_le_bytes();
        Effect { pop_values, pop_words, push: KINDS[usize::from(push % 8)] }
    }
}
