//! Puts calls to the Java agent of `jvmframes watch` into a copy of ASM.

mod compilers;
mod engines;
mod error;
mod hooks;
mod resume;
#[cfg(test)]
mod tests;

use crate::classfile::Class;
use crate::edit::ClassEditor;
pub use error::Error;

/// The class with the agent's hooks in it, or `None` if it needs none.
///
/// ASM's `Analyzer`, `ClassWriter`, `MethodWriter`, `Frame` and `ByteVector` are known by their members,
/// whatever their package. javac, ecj and Janino get a hook where they find a method too large. Only code is changed, so a JVM accepts the result for a class that it has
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
    let mut editor = ClassEditor::new(&class);
    if let Some(engine) = engines::recognize(&class)? {
        class.methods().try_for_each(|method| hooks::insert(engine, method, &mut editor))?;
    } else if !compilers::insert(&class, &mut editor)? {
        return Ok(None);
    }
    Ok(Some(editor.finish()?))
}
