//! Bytes to methods, instructions and debug tables. Section numbers refer to the JVMS.

mod body;
mod class;
pub(crate) mod constant;
pub(crate) mod constant_uses;
pub(crate) mod debug;
mod decode;
pub(crate) mod descriptor;
pub(crate) mod encodings;
mod error;
pub(crate) mod inline_info;
pub(crate) mod inlined_lines;
pub(crate) mod members;
#[cfg(feature = "archive")]
mod module;
pub(crate) mod numbers;
pub(crate) mod opcode;
pub(crate) mod pool;
mod pool_index;
mod reader;
mod search;
mod source_map;
pub(crate) mod stack_map;
pub(crate) mod summary;
mod synthetic;
#[cfg(test)]
mod tests;
pub(crate) mod type_annotations;

pub(crate) use body::{Body, CodeAttribute, Handler, InsnId, Instruction};
pub(crate) use class::{ACC_STATIC, MAGIC};
pub use class::{Class, Method};
pub(crate) use descriptor::Kind;
pub(crate) use descriptor::parameter_types;
pub(crate) use error::InvalidCode;
pub use error::{Error, Warning};
pub use members::Declaration;
#[cfg(feature = "archive")]
pub(crate) use module::ModuleInfo;
pub(crate) use opcode::Action;
pub(crate) use pool::{Pool, PoolIndex};
pub use source_map::{Location, SourceMap};
