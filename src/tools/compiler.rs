//! Which compiler made a class.

use crate::classfile::{Class, PoolIndex};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compiler {
    Scala2,
    Scala3,
    Kotlin,
    Groovy,
    /// One that does not run ASM, such as javac, or that is not modelled.
    Other,
}

impl Compiler {
    /// Whether the name of a source file has one of its extensions.
    pub fn compiles(self, file: &[u8]) -> bool {
        let extensions: &[&str] = match self {
            Self::Scala2 | Self::Scala3 => &[".scala", ".sc", ".sbt"],
            Self::Kotlin => &[".kt", ".kts"],
            Self::Groovy => &[".groovy", ".gradle"],
            Self::Other => &[".java", ".clj", ".aj"],
        };
        extensions.iter().any(|end| file.ends_with(end.as_bytes()))
    }

    /// Goes by the attribute or annotation that each compiler leaves. Tools that read those have
    /// the same constants, so the source file's extension must agree. `None` if nothing tells.
    pub fn of(class: &Class<'_>) -> Option<Self> {
        let source = class.source_file;
        let is_in = |language: Self| source.is_none_or(|file| language.compiles(file));
        // Compilers that use ASM put the names of attributes last.
        let has = |name: &str| {
            let mut indices = (1..class.pool.len()).rev().map(|index| PoolIndex(index as u16));
            indices.any(|index| class.pool.utf8(index) == Some(name.as_bytes()))
        };
        let is_scala = is_in(Self::Scala2);
        if is_scala && has("ScalaInlineInfo") {
            Some(Self::Scala2)
        } else if is_scala && has("Scala") {
            Some(Self::Scala3)
        } else if is_in(Self::Kotlin) && has("Lkotlin/Metadata;") {
            Some(Self::Kotlin)
        } else if is_in(Self::Groovy) && has("$getStaticMetaClass") {
            Some(Self::Groovy)
        } else {
            (source.is_some() && is_in(Self::Other)).then_some(Self::Other)
        }
    }
}
