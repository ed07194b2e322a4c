//! What an instruction works on, looked up in the constant pool.

use std::borrow::Cow;
use std::fmt;

use crate::classfile::constant::{Constant, Constants, Dynamic, Member};
use crate::classfile::{Action, Body, InsnId, opcode as op};

/// The operand of an [`Instruction`](super::Instruction).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// It works on the stack alone.
    None,
    /// The slot of a load, a store or `ret`.
    Local(usize),
    /// The slot of an `iinc`, and how much it adds.
    Increment(usize, i16),
    /// What `ldc`, `bipush`, `sipush` or one of the `const` instructions pushes.
    Constant(Constant<'a>),
    /// The offset that a conditional jump, `goto` or `jsr` leads to.
    Target(u32),
    /// For either kind of switch, each value with its offset, and then the offset for other values.
    Switch(Vec<(i32, u32)>, u32),
    /// The class of `new`, `checkcast` or `instanceof`, or that of the elements of `anewarray`: an
    /// internal name, or an array's descriptor.
    Class(Cow<'a, str>),
    /// The descriptor of the array that `newarray` or `multianewarray` makes, such as `[I`, and how
    /// many lengths it takes from the stack.
    Array(Cow<'a, str>, u8),
    /// The field that is read or written.
    Field(Member<'a>),
    /// The method that is called.
    Method(Member<'a>),
    /// The call site of an `invokedynamic`.
    CallSite(Dynamic<'a>),
}

/// `None` if the instruction refers to an unsuitable constant.
pub(super) fn resolve<'a>(
    body: &Body,
    id: InsnId,
    constants: Constants<'a>,
) -> Option<Operand<'a>> {
    let decoded = &body[id];
    let offset = |target| u32::from(body.offset_of(target));
    Some(match decoded.action {
        Action::Load | Action::Store | Action::Ret => Operand::Local(decoded.slot()),
        Action::Increment => Operand::Increment(decoded.slot(), body.increment(id)),
        Action::Branch | Action::Goto | Action::Jsr => Operand::Target(offset(decoded.target())),
        Action::Switch => {
            let (&default, cases) = body.switch_targets(decoded).split_first()?;
            let cases = cases.iter().enumerate();
            let cases = cases.map(|(case, &target)| (body.switch_key(id, case), offset(target)));
            Operand::Switch(cases.collect(), offset(default))
        }
        Action::Shuffle | Action::Exit => Operand::None,
        Action::Compute => {
            let index = decoded.constant();
            match decoded.opcode {
                op::LDC => Operand::Constant(constants.loadable(index)?),
                op::GETSTATIC..=op::PUTFIELD => Operand::Field(constants.member(index)?),
                op::INVOKEVIRTUAL..=op::INVOKEINTERFACE => {
                    Operand::Method(constants.member(index)?)
                }
                op::INVOKEDYNAMIC => Operand::CallSite(constants.dynamic(index)?),
                op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF => {
                    Operand::Class(constants.class(index)?)
                }
                op::NEWARRAY => {
                    Operand::Array(format!("[{}", char::from(decoded.array_letter())).into(), 1)
                }
                op::MULTIANEWARRAY => {
                    Operand::Array(constants.class(index)?, decoded.effect.pop_values)
                }
                _ => immediate(body.bytes_of(id)).map_or(Operand::None, Operand::Constant),
            }
        }
    })
}

/// The constant that an instruction holds in its own bytes.
fn immediate(bytes: &[u8]) -> Option<Constant<'static>> {
    Some(match *bytes {
        [op::ACONST_NULL] => Constant::Null,
        [it @ op::ICONST_M1..=op::ICONST_5] => {
            Constant::Int(i32::from(it) - i32::from(op::ICONST_0))
        }
        [it @ op::LCONST_0..=op::LCONST_1] => Constant::Long((it - op::LCONST_0).into()),
        [it @ op::FCONST_0..=op::FCONST_2] => Constant::Float((it - op::FCONST_0).into()),
        [it @ op::DCONST_0..=op::DCONST_1] => Constant::Double((it - op::DCONST_0).into()),
        [op::BIPUSH, value] => Constant::Int(value.cast_signed().into()),
        [op::SIPUSH, high, low] => Constant::Int(i16::from_be_bytes([high, low]).into()),
        _ => return None,
    })
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Local(slot) => slot.fmt(f),
            Self::Increment(slot, by) => write!(f, "{slot}, {by}"),
            Self::Constant(constant) => constant.fmt(f),
            Self::Target(offset) => offset.fmt(f),
            Self::Switch(cases, default) => {
                cases.iter().try_for_each(|(key, offset)| write!(f, "{key}: {offset}, "))?;
                write!(f, "default: {default}")
            }
            Self::Class(name) => name.fmt(f),
            Self::Array(descriptor, lengths) => write!(f, "{descriptor}, {lengths}"),
            Self::Field(member) | Self::Method(member) => member.fmt(f),
            Self::CallSite(site) => site.fmt(f),
        }
    }
}
