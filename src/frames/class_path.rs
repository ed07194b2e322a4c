//! A hierarchy over folders, jars and jmods.

use std::fmt;
use std::path::PathBuf;
use std::sync::RwLock;

use rustc_hash::FxHashMap;

use super::hierarchy::{Hierarchy, HierarchyError};
use crate::archive::{ClassIndex, Problem};

/// A [`Hierarchy`] over folders, jars and jmods. Needs the `archive` feature.
///
/// Opening it only lists names. A class is read when it is first asked about, and threads that
/// share the class path share the answers. Archives stay open until it is dropped.
///
/// ```
/// use jvmframes::frames::{ClassPath, Hierarchy};
///
/// let classes = ClassPath::open(["classfiles/java"])?;
/// assert_eq!(classes.superclass("demo/Assorted")?.unwrap(), "java/lang/Object");
/// assert_eq!(classes.superclass("java/lang/String")?, None);
/// # Ok::<(), jvmframes::frames::HierarchyError>(())
/// ```
pub struct ClassPath {
    index: ClassIndex,
    superclasses: RwLock<FxHashMap<String, Option<String>>>,
}

impl ClassPath {
    /// Lists the classes in folders, jars and jmods, and in the archives that those hold. The JDK
    /// is not included unless its `jmods` folder is. An entry may also be a whole class path, as
    /// `java -cp` takes it.
    ///
    /// Of several classes with one name the first counts. One in a nested archive, or for a
    /// particular release in a multi-release jar, counts only if there is no other.
    ///
    /// # Errors
    /// If an entry does not exist, or is an archive that cannot be opened. Also for a JDK that has no
    /// `jmods` folder, with a message that says how to unpack its classes.
    pub fn open(entries: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Self, Problem> {
        let entries: Vec<_> = entries.into_iter().map(Into::into).collect();
        Ok(Self { index: ClassIndex::of(&entries)?, superclasses: RwLock::default() })
    }

    /// The class file that has an internal name, such as `scala/Option`, if there is one.
    ///
    /// # Errors
    /// If it cannot be read, or is corrupt.
    pub fn read(&self, class: &str) -> Result<Option<Vec<u8>>, Problem> {
        self.index.find(class, |class| class.bytes.to_vec())
    }
}

impl Hierarchy for ClassPath {
    fn superclass(&self, class: &str) -> Result<Option<String>, HierarchyError> {
        if let Some(known) = self.superclasses.read().ok().and_then(|all| all.get(class).cloned()) {
            return Ok(known);
        }
        let found = self.index.find(class, |class| class.superclass().map(Into::into))?.flatten();
        if let Ok(mut all) = self.superclasses.write() {
            all.insert(class.into(), found.clone());
        }
        Ok(found)
    }
}

impl fmt::Debug for ClassPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClassPath").finish_non_exhaustive()
    }
}
