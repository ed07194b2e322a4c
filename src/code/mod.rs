//! The one form of code that is being changed, and the assembler that turns it into bytes.
//!
//! [`edit`](crate::edit) is its public face, and adds what needs the types of values.

mod assembler;
mod class_patch;
mod constants;
mod entry;
mod error;
mod form;
mod instruction;
mod label;
mod layout;
mod put;
mod read;
mod resolved;
mod stack_map;

pub(crate) use assembler::{assemble, assemble_in_place};
pub(crate) use class_patch::ClassPatch;
pub use constants::Constants;
pub(crate) use entry::part_of;
pub use entry::{Entry, Symbol};
pub use error::AssemblyError;
pub use form::{AnnotationTarget, Code, Element, Handler, Scope, TypeAnnotation, Variable};
pub(crate) use form::{Attribute, Contents};
pub use instruction::{Instruction, Operand, Switch};
pub use label::Label;
pub(crate) use layout::Layout;
pub(crate) use put::Put;
pub(crate) use read::{Tables, instruction as read_instruction};
pub(crate) use resolved::Resolved;
pub(crate) use stack_map::MISPLACED;
pub use stack_map::{Frame, Type};
