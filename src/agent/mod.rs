//! Puts calls to the Java agent of `jvmframes watch` into a copy of ASM.

mod catch_all;
mod engines;
mod hooks;
#[cfg(test)]
mod tests;

use crate::classfile::write::{NewConstants, Unwritable, patch_class};
use crate::classfile::{self, Class, Method};
use engines::Engine;

/// Why a class cannot be patched.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a class file.
    #[error(transparent)]
    Unreadable(#[from] classfile::Error),
    /// The class is one of ASM's engines, but not built as they are from ASM 6.1 on. The text gives
    /// the reason.
    #[error("{0}")]
    Unsupported(String),
}

impl From<Unwritable> for Error {
    fn from(reason: Unwritable) -> Self {
        Self::Unsupported(reason.to_string())
    }
}

/// The class with the agent's hooks in it, or `None` if it is no part of ASM's two engines.
///
/// ASM's `Analyzer`, its `MethodWriter` and that writer's `Frame` are known by their members,
/// whatever their package. Only code is changed, so a JVM accepts the result for a class that it has
/// already loaded. The result runs only beside the agent of the same release of jvmframes.
///
/// ```
/// let bytes = std::fs::read("classfiles/router-2.12.9/demo/Router$.class")?;
/// assert_eq!(jvmframes::agent::patch(&bytes)?, None);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the bytes are not a class, or are an engine that cannot be patched.
pub fn patch(class: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    let class = Class::parse(class)?;
    let Some(engine) = engines::recognize(&class)? else {
        return Ok(None);
    };
    let with_calls = edit_methods(&class, engine, hooks::insert_calls)?;
    edit_methods(&Class::parse(&with_calls)?, engine, hooks::add_handler).map(Some)
}

/// Gives the contents of a method's new `Code` attribute, or `None` to keep the old.
type MethodEdit =
    for<'a> fn(Engine, Method<'a>, &mut NewConstants<'a>) -> Result<Option<Vec<u8>>, Unwritable>;

fn edit_methods(class: &Class<'_>, engine: Engine, edit: MethodEdit) -> Result<Vec<u8>, Error> {
    let mut constants = NewConstants::new(&class.pool);
    let mut code = Vec::new();
    for method in class.methods() {
        if let Some(contents) = edit(engine, method, &mut constants)? {
            code.push((method.entry.code.clone(), contents));
        }
    }
    Ok(patch_class(class, &constants, &code))
}
