//! Finds the files that may not change, because they are part of a signed jar, packed or unpacked.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::archive::read::arguments::sorted_children;
use crate::archive::read::origin::{Location, path_text};

/// The JAR specification's signature file, which every signed jar has.
pub(super) fn is_signature(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    name.strip_prefix("META-INF/").is_some_and(|file| file.ends_with(".SF") && !file.contains('/'))
}

pub(super) fn refusal(jar: &str, signature: &str) -> io::Error {
    io::Error::other(format!(
        "{jar} is signed ({signature}), and a changed class would break the signature; \
         fix it before signing"
    ))
}

/// Each folder is looked at once, and only when a file below it is about to change.
#[derive(Default)]
pub(super) struct SignedFolders(HashMap<PathBuf, Option<Signed>>);

struct Signed {
    signature: String,
    entries: HashSet<PathBuf>,
}

impl SignedFolders {
    /// Refuses a file of an unpacked signed jar. A folder of the input counts as that jar would. One
    /// above the input may have nothing to do with it, so there the signature must name the file.
    pub fn check(&mut self, at: &Location) -> io::Result<()> {
        // Writing reports an input that has gone.
        let Ok(root) = dunce::canonicalize(&at.root) else { return Ok(()) };
        let path = at.below(&root);
        for folder in path.ancestors().skip(1) {
            let signed = self.0.entry(folder.to_owned()).or_insert_with(|| Signed::of(folder));
            let Some(Signed { signature, entries }) = signed else { continue };
            if folder.starts_with(&root)
                || path.strip_prefix(folder).is_ok_and(|entry| entries.contains(entry))
            {
                return Err(refusal(
                    &format!("the jar unpacked in {}", path_text(folder)),
                    signature,
                ));
            }
        }
        Ok(())
    }
}

impl Signed {
    fn of(folder: &Path) -> Option<Self> {
        let children = sorted_children(&folder.join("META-INF")).ok()?.into_iter();
        let names = children.map(|(name, _)| format!("META-INF/{}", name.to_string_lossy()));
        let signatures: Vec<_> =
            names.filter(|name| is_signature(name) && folder.join(name).is_file()).collect();
        let mut entries = HashSet::new();
        for signature in &signatures {
            entries.extend(named_entries(&fs::read(folder.join(signature)).unwrap_or_default()));
        }
        Some(Self { signature: signatures.into_iter().next()?, entries })
    }
}

/// A line that starts with a space goes on with the one before, even in the middle of a character.
fn named_entries(signature: &[u8]) -> Vec<PathBuf> {
    let mut headers: Vec<Vec<u8>> = Vec::new();
    for line in signature.split(|byte| b"\r\n".contains(byte)) {
        match (line, headers.last_mut()) {
            ([], _) => {}
            ([b' ', rest @ ..], Some(header)) => header.extend(rest),
            _ => headers.push(line.to_vec()),
        }
    }
    let names = headers.iter().filter_map(|header| header.strip_prefix(b"Name: "));
    names.map(|name| String::from_utf8_lossy(name).into_owned().into()).collect()
}
