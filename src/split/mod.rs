//! Cuts a method that is too long into private methods, called parts, that do the same.
//!
//! It works on the [editable form](crate::edit), so the method can be longer than any class could hold.
//! It needs no class path.
//!
//! ```
//! use jvmframes::Class;
//! use jvmframes::edit::ClassEditor;
//! use jvmframes::split::Splitter;
//!
//! let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
//! let class = Class::parse(&bytes)?;
//! let mut editor = ClassEditor::new(&class);
//! let mut splitter = Splitter::new(&mut editor);
//! for method in class.methods().filter(|method| method.code_length() > 1000) {
//!     let code = editor.read(method)?;
//!     splitter.split(&mut editor, &code, 1000)?.write(&mut editor, method)?;
//! }
//! let written = editor.finish()?;
//! assert!(Class::parse(&written)?.methods().all(|method| method.code_length() <= 1000));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! A *region* is a range of instructions. It moves into a part, and a *stub* that calls the part takes the
//! place of each of its entries. Live values go in as arguments. One comes back as the result, and any
//! others in small arrays, the *carriers*. A part with several exits also says which one it took. All such
//! added code is *glue*. Stubs are ordinary code, so a later round can move them too.

mod builder;
mod class;
mod classes;
mod error;
mod extraction;
mod glue;
mod holders;
mod listing;
mod liveness;
mod part;
mod pins;
mod region;
mod search;
mod signature;
mod splitter;
mod stub;
mod switches;
mod validity;

pub use class::{SplitClass, SplitMethod, split_class};
pub use error::{Error, Remainder};
pub(crate) use splitter::MAX_PART;
pub use splitter::{Split, Splitter};
