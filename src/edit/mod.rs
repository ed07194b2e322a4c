//! Changes the code of a class, adds members to it, and writes it.

mod editor;

pub use editor::ClassEditor;

pub use crate::code::{AnnotationTarget, Handler, Scope, TypeAnnotation, Variable};
pub use crate::code::{AssemblyError, Code, Constants, Element, Entry, Frame, Symbol, Type};
pub use crate::code::{Instruction, Label, Operand, Switch};
