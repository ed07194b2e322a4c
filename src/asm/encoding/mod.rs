//! What `ClassWriter.toByteArray` makes of a class: the length of each method, the constant pool,
//! and the second pass that follows a jump past 32 KB.

pub(crate) mod ceiling;
pub(crate) mod code;
pub(crate) mod counts;
mod encoder;
mod layout;
mod new_pool;
mod read;
mod results;
mod running_frame;
mod same_pool;
mod second_pass;
pub(crate) mod symbols;

pub(crate) use encoder::{Encoder, FrameSource, JAVA_6};
pub(crate) use new_pool::{write_edited, write_with_new_pool};
pub(crate) use results::MAX_SIZE;
pub use results::{ClassSizes, MethodSizes, WriteFailure};
pub(crate) use running_frame::RunningFrame;
pub use same_pool::{WriterFlag, predict_sizes};
