//! The attribute in which scalac notes what its inliner must know of a class.

use super::class::Class;
use super::pool::PoolIndex;
use super::reader::Reader;

const VERSION: u8 = 1;
const FINAL: u8 = 1;
/// Of a class, in early releases.
const HAS_SELF_TYPE: u8 = 2;
const HAS_SINGLE_ABSTRACT_METHOD: u8 = 4;
/// Of a method.
const INLINE: u8 = 4;
const NO_INLINE: u8 = 8;

#[derive(Debug, Default)]
pub(crate) struct InlineInfo {
    /// Also if it is not declared so, but can have no subclass.
    pub is_final: bool,
    /// Whether a function literal can implement it.
    pub is_function: bool,
    /// By name and descriptor.
    pub methods: Vec<(PoolIndex, PoolIndex, MethodInlineInfo)>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct MethodInlineInfo {
    pub is_final: bool,
    pub is_inline: bool,
    pub is_noinline: bool,
}

impl InlineInfo {
    pub fn of(class: &Class<'_>) -> Option<Self> {
        let named = |name| class.attributes().named(name, &class.pool);
        let mut reader =
            Reader::new(named("ScalaInlineInfo").or_else(|| named("Scala3InlineInfo"))?);
        reader.u8().filter(|&version| version == VERSION)?;
        let flags = reader.u8()?;
        let is_function = flags & HAS_SINGLE_ABSTRACT_METHOD != 0;
        reader.take(2 * usize::from(flags & HAS_SELF_TYPE != 0) + 4 * usize::from(is_function))?;
        let methods = (0..reader.u16()?).map(|_| {
            let (name, descriptor, flags) = (reader.u16()?, reader.u16()?, reader.u8()?);
            let info = MethodInlineInfo {
                is_final: flags & FINAL != 0,
                is_inline: flags & INLINE != 0,
                is_noinline: flags & NO_INLINE != 0,
            };
            Some((PoolIndex(name), PoolIndex(descriptor), info))
        });
        let methods = methods.collect::<Option<_>>()?;
        Some(Self { is_final: flags & FINAL != 0, is_function, methods })
    }
}
