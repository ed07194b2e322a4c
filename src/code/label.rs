//! Places in code.

use crate::classfile::{Body, InsnId};

/// A place in one [`Code`](super::Code): that of the first instruction after its
/// [`Element::Label`](super::Element::Label), or the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub(crate) u32);

impl Label {
    /// A number for tables by label, below [`Code::label_count`](super::Code::label_count).
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// In code that was read, the label to which jumps to that instruction lead.
    pub(crate) fn at(instruction: InsnId) -> Self {
        Self(instruction.0.into())
    }

    /// The inverse of [`Label::at`].
    pub(crate) fn instruction(self) -> InsnId {
        InsnId::new(self.index())
    }

    /// In code that was read from `body`, the label by which frames and annotations name that
    /// instruction.
    pub(crate) fn own(instruction: InsnId, body: &Body) -> Self {
        Self(u32::from(body.end().0) + 1 + u32::from(instruction.0))
    }
}
