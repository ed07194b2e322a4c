//! Changes the code of a class, adds members to it, and writes it.
//!
//! A [`ClassEditor`] reads a method into [`Code`]: a list of [`Element`]s in which jumps and tables refer
//! to [`Label`]s, and instructions to [`Symbol`]s of the class's [`Constants`]. Edit that list as any
//! `Vec`, and hand it back to be assembled.
//!
//! ```
//! use jvmframes::Class;
//! use jvmframes::bytecode::Opcode;
//! use jvmframes::edit::{ClassEditor, Instruction};
//!
//! let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
//! let class = Class::parse(&bytes)?;
//! let mut editor = ClassEditor::new(&class);
//! let hook = editor.constants().method("demo/Trace", "enter", "(Ljava/lang/String;)V");
//! for method in class.methods() {
//!     let mut code = editor.read(method)?;
//!     let name = editor.constants().string(&method.name());
//!     let call = [Instruction::new(Opcode::LDC, name), Instruction::new(Opcode::INVOKESTATIC, hook)];
//!     code.elements.splice(0..0, call.map(Into::into));
//!     editor.replace_code(method, &code)?;
//! }
//! let traced = editor.finish()?;
//! # assert!(Class::parse(&traced)?.methods().zip(class.methods()).all(|(a, b)| a.code_length() > b.code_length()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Code that keeps its paths and its locals, as here, keeps its frames. After other changes, and for new
//! code, call [`ClassEditor::compute_frames`]. [`empty_class`] gives a class to start from.

mod editor;
mod empty_class;
mod error;

pub use editor::ClassEditor;
pub use empty_class::empty_class;
pub use error::Error;

pub use crate::code::{AnnotationTarget, Handler, Scope, TypeAnnotation, Variable};
pub use crate::code::{AssemblyError, Code, Constants, Element, Entry, Frame, Symbol, Type};
pub use crate::code::{Instruction, Label, Operand, Switch};
