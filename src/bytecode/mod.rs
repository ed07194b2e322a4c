//! A method's instructions, with their operands resolved.
//!
//! [`Code::of`] decodes a [`Method`](crate::Method). An [`Instruction`] is a small `Copy` handle
//! into it, and names and strings borrow from the class file's bytes.
//!
//! ```
//! use jvmframes::Class;
//! use jvmframes::bytecode::{Code, Opcode, Operand};
//!
//! let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
//! let class = Class::parse(&bytes)?;
//! let mut constructed = Vec::new();
//! for method in class.methods() {
//!     for instruction in Code::of(method)?.instructions() {
//!         if let (Opcode::NEW, Operand::Class(name)) = (instruction.opcode(), instruction.operand()) {
//!             constructed.push(name.into_owned());
//!         }
//!     }
//! }
//! assert!(constructed.contains(&"java/lang/String".into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod code;
mod instruction;
mod opcode;
mod operand;

pub use code::{Code, Handler};
pub use instruction::Instruction;
pub use opcode::Opcode;
pub use operand::Operand;

pub use crate::classfile::constant::{BootstrapMethod, Constant, Dynamic, Member};
