//! Finds the modules that may not change, because another module records their hashes.
//!
//! `jmod hash` and `jar --hash-modules` store the hash of a module's whole file in a module that it
//! depends on. `jlink` and `java` then refuse any other content. The hashed module bears no mark, so
//! the others are searched: those in the input, and those in the same folder.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::read::Origin;
use crate::archive::read::arguments::{Expansion, folder_of, sorted_children};
use crate::archive::read::kind::JMOD_MAGIC;
use crate::archive::read::reader::Reader;
use crate::archive::read::walk::{Step, Walk};
use crate::archive::read::zip::{Archive, Entry};
use crate::classfile::{Class, ModuleInfo};

/// It records the hashes of the other modules of its JDK.
const JDK_BASE: &str = "java.base";

/// Each place is searched once, and only when a module is about to change.
pub(super) struct ModuleHashes {
    inputs: Vec<PathBuf>,
    in_inputs: Option<Recorded>,
    in_folders: HashMap<PathBuf, Recorded>,
}

#[derive(Default)]
struct Recorded {
    modules: HashSet<String>,
    /// For the name of each hashed module, the first descriptor that holds its hash.
    recorders: HashMap<String, Origin>,
}

impl ModuleHashes {
    pub fn new(inputs: Vec<PathBuf>) -> Self {
        Self { inputs, in_inputs: None, in_folders: HashMap::new() }
    }

    /// Refuses an archive that would no longer link if it changed.
    pub fn check(&mut self, archive: &Arc<Archive>) -> io::Result<()> {
        let Some(ModuleInfo { name, .. }) = descriptor(archive)? else { return Ok(()) };
        let file = archive.origin.file();
        let folders = [&file, &file.canonicalize()?].map(|path| folder_of(path).to_owned());
        for folder in &folders {
            let search = |folder: &PathBuf| Recorded::of(modules_in(folder));
            self.in_folders.entry(folder.clone()).or_insert_with_key(search);
        }
        let in_inputs = &*self.in_inputs.get_or_insert_with(|| Recorded::of(self.inputs.clone()));
        let places = [in_inputs, &self.in_folders[&folders[0]], &self.in_folders[&folders[1]]];

        if let Some(recorder) = places.iter().find_map(|place| place.recorders.get(&name)) {
            return Err(io::Error::other(format!(
                "the hash of module {name} is recorded in {recorder}, so with a changed class it \
                 would no longer link; fix its classes before the hashes are recorded"
            )));
        }
        let is_of_jdk = archive.prefix.has(JMOD_MAGIC, 0)
            && ["java.", "jdk."].iter().any(|prefix| name.starts_with(prefix));
        if is_of_jdk && !places.iter().any(|place| place.modules.contains(JDK_BASE)) {
            return Err(io::Error::other(format!(
                "a JDK records the hashes of its modules in {JDK_BASE}, so with a changed class \
                 {name} may no longer link; name that JDK's {JDK_BASE}.jmod too, to find out"
            )));
        }
        Ok(())
    }
}

impl Recorded {
    /// What cannot be read is passed over: it cannot be linked either.
    fn of(paths: Vec<PathBuf>) -> Self {
        let (mut recorded, mut reader) = (Self::default(), Reader::default());
        for step in Walk::new(Expansion { paths, problems: Vec::new() }) {
            let Step::Class(found) = step else { continue };
            let is_wanted = match &found.inside {
                Some((_, entry)) => is_descriptor(&entry.name),
                None => found.origin.file().ends_with(DESCRIPTOR),
            };
            if is_wanted && let Some(module) = found.read(&mut reader).ok().and_then(parse) {
                for name in module.hashed {
                    recorded.recorders.entry(name).or_insert_with(|| found.origin.clone());
                }
                recorded.modules.insert(module.name);
            }
        }
        recorded
    }
}

const DESCRIPTOR: &str = "module-info.class";

/// At the top of a jar, in a jmod's classes, or in one release of a multi-release jar.
fn is_descriptor(entry: &str) -> bool {
    let folder = entry.strip_suffix(DESCRIPTOR);
    folder.is_some_and(|it| matches!(it, "" | "classes/") || it.starts_with("META-INF/versions/"))
}

fn parse(class: &[u8]) -> Option<ModuleInfo> {
    ModuleInfo::of(&Class::parse(class).ok()?)
}

fn descriptor(archive: &Arc<Archive>) -> io::Result<Option<ModuleInfo>> {
    let (mut module, mut reader) = (None, Reader::default());
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let listed = archive.for_each_record(&mut buffer, |record| {
        let entry = Entry::new(record);
        if module.is_none() && is_descriptor(&entry.name) {
            module = reader.class_entry(archive, &entry).ok().and_then(parse);
        }
        Ok(())
    });
    listed.map(|()| module).map_err(io::Error::other)
}

/// The files that a module path of this folder would offer.
fn modules_in(folder: &Path) -> Vec<PathBuf> {
    let children = sorted_children(folder).unwrap_or_default();
    let paths = children.into_iter().map(|(name, _)| folder.join(name));
    paths.filter(|path| path.extension().is_some_and(|it| it == "jar" || it == "jmod")).collect()
}
