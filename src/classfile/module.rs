//! What a `module-info.class` says about its own module and about the hashes of others.

use super::class::Class;
use super::pool::{self, PoolIndex};
use super::reader::Reader;

#[derive(Debug)]
pub(crate) struct ModuleInfo {
    pub name: String,
    /// The modules whose hashes it records, in the JDK's `ModuleHashes` attribute.
    pub hashed: Vec<String>,
}

impl ModuleInfo {
    /// `None` unless the class has a well-formed `Module` attribute (§4.7.25).
    pub fn of(class: &Class<'_>) -> Option<Self> {
        let module = |contents: &mut Reader<'_>| {
            Some(pool::text(class.pool.module_name(PoolIndex(contents.u16()?))?).into_owned())
        };
        let (mut name, mut hashed) = (None, Vec::new());
        let mut attributes = Reader::new(&class.bytes[class.table_starts[2]..]);
        for _ in 0..attributes.u16()? {
            let (kind, contents) = attributes.attribute()?;
            let mut contents = Reader::new(contents);
            match class.pool.utf8(kind)? {
                b"Module" => name = module(&mut contents),
                b"ModuleHashes" if hashed.is_empty() => {
                    let _algorithm = contents.u16()?;
                    for _ in 0..contents.u16()? {
                        // A module's name is a file's name too, so a longer one is not real.
                        hashed.extend(Some(module(&mut contents)?).filter(|name| name.len() < 256));
                        let length = contents.u16()?;
                        contents.take(length.into())?;
                    }
                }
                _ => {}
            }
        }
        Some(Self { name: name?, hashed })
    }
}
