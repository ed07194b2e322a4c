//! A class to start from.

use simd_cesu8::mutf8;

use super::error::Error;
use crate::classfile::MAGIC;
use crate::classfile::pool::tag;
use crate::code::{AssemblyError, Put};

/// The bytes of a class with no members, for a [`ClassEditor`](super::ClassEditor) to fill. `access` is
/// as in JVMS §4.1, such as 0x0021 for a public class, and the names are internal ones.
///
/// # Errors
/// If a name is too long, or the pool has no room for so many interfaces.
pub fn empty_class(
    major_version: u16,
    access: u16,
    name: &str,
    superclass: &str,
    interfaces: &[&str],
) -> Result<Vec<u8>, Error> {
    let pool_count = u16::try_from(5 + 2 * interfaces.len()).or(Err(AssemblyError::PoolFull))?;
    let mut bytes = MAGIC.to_vec();
    [0, major_version, pool_count].into_iter().for_each(|field| bytes.u16(field));
    // Each name takes an odd index, and its class the even one after that.
    for (name, index) in [name, superclass].iter().chain(interfaces).zip((1..pool_count).step_by(2))
    {
        let text = mutf8::encode(name);
        bytes.push(tag::UTF8);
        bytes.u16(text.len().try_into().or(Err(AssemblyError::TextTooLong))?);
        bytes.extend_from_slice(&text);
        bytes.push(tag::CLASS);
        bytes.u16(index);
    }
    [access, 2, 4].into_iter().for_each(|field| bytes.u16(field));
    bytes.table(&(6..pool_count).step_by(2).map(|index| [index]).collect::<Vec<_>>());
    // The counts of fields, methods and attributes.
    bytes.extend([0; 6]);
    Ok(bytes)
}
