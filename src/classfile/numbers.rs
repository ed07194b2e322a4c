//! Numbers that the format defines: access flags (§4.1, §4.6), kinds of method handle (§5.4.3.5), and
//! the major version of each Java.

pub const ACC_PRIVATE: u16 = 0x0002;
pub const ACC_PROTECTED: u16 = 0x0004;
pub const ACC_FINAL: u16 = 0x0010;
pub const ACC_SYNCHRONIZED: u16 = 0x0020;
pub const ACC_INTERFACE: u16 = 0x0200;
pub const ACC_ABSTRACT: u16 = 0x0400;
pub const ACC_STRICT: u16 = 0x0800;
pub const ACC_SYNTHETIC: u16 = 0x1000;
pub const ACC_MODULE: u16 = 0x8000;

pub const REF_INVOKE_STATIC: u8 = 6;
pub const REF_NEW_INVOKE_SPECIAL: u8 = 8;

pub const JAVA_5: u16 = 49;
/// The first whose frames go into a `StackMapTable`.
pub const JAVA_6: u16 = 50;
pub const JAVA_7: u16 = 51;
pub const JAVA_8: u16 = 52;
pub const JAVA_9: u16 = 53;
pub const JAVA_11: u16 = 55;
pub const JAVA_17: u16 = 61;
