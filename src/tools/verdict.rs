//! What a tool will do with a method or a class.

use super::harm::Harm;
use super::inliner::Inlining;
use super::tool::Tool;

/// One harm that one tool will meet.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Verdict {
    /// With the release that was predicted.
    pub tool: Tool,
    /// Whether the tool is the compiler that made the class, so that it has certainly met it.
    pub made_the_class: bool,
    /// `None` if no single method is the cause.
    pub method: Option<MethodRef>,
    /// What happens.
    pub harm: Harm,
    /// What inlining does to the method, if that is the cause of a delay.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) inlining: Option<Box<Inlining>>,
}

/// A method of the class that a [`Verdict`] is about.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct MethodRef {
    /// Its position in [`Class::methods`](crate::Class::methods). A method without code has one
    /// past their end.
    pub index: usize,
    /// Such as `route`.
    pub name: String,
    /// Such as `(Ljava/lang/Object;)I`.
    pub descriptor: String,
}
