//! Where a class came from, and which parts of that stay the same from one build to the next.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kind::Kind;

/// A file or folder, as reached from one of the paths that the user gave.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub root: Arc<Path>,
    /// Empty for the root itself.
    pub relative: PathBuf,
}

impl Location {
    pub fn path(&self) -> PathBuf {
        self.below(&self.root)
    }

    /// Where this would be if its root were at `base`.
    pub fn below(&self, base: &Path) -> PathBuf {
        // Joining an empty path would add a separator, which no file's name may end in.
        if self.is_root() { base.to_owned() } else { base.join(&self.relative) }
    }

    pub fn is_root(&self) -> bool {
        self.relative.as_os_str().is_empty()
    }

    pub fn join(&self, more: impl AsRef<Path>) -> Self {
        let relative = self.relative.iter().chain(more.as_ref()).collect();
        Self { root: self.root.clone(), relative }
    }
}

/// A file, or an entry in it. Displays as `app.jar!BOOT-INF/lib/core.jar!demo/Router.class`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    pub(crate) file: Arc<Location>,
    /// Outermost first.
    pub(crate) entries: Vec<Arc<str>>,
}

/// What tells the copies of one class apart, in terms that survive a new version number, another
/// working folder and packing a folder into a jar.
///
/// To pair two builds, group by class and `release`. Where a group has several copies, pair those
/// with the same `container` first, and the others in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Placement {
    /// The way from the given path to the root package, with the versions cut from the names of
    /// archives: `app.jar!BOOT-INF/lib/guava.jar`, `test-classes`, or empty for a plain folder.
    pub container: String,
    /// The `N` of `META-INF/versions/N` in a multi-release jar.
    pub release: Option<u32>,
}

impl From<PathBuf> for Origin {
    fn from(file: PathBuf) -> Self {
        Self::of_file(Arc::new(Location { root: file.into(), relative: PathBuf::new() }))
    }
}

impl Origin {
    pub(crate) fn of_file(file: Arc<Location>) -> Self {
        Self { file, entries: Vec::new() }
    }

    pub(crate) fn entry(&self, name: &Arc<str>) -> Self {
        let entries = self.entries.iter().chain([name]).cloned().collect();
        Self { file: self.file.clone(), entries }
    }

    /// The file on disk: the class itself, or the outermost archive.
    pub fn file(&self) -> PathBuf {
        self.file.path()
    }

    /// The placement of the class found here, whose internal name is `class`.
    pub fn placement(&self, class: &str) -> Placement {
        let file: Vec<_> = if self.file.is_root() {
            self.file.root.file_name().into_iter().collect()
        } else {
            self.file.relative.iter().collect()
        };
        let file: Vec<_> = file.iter().map(|name| text(name.as_encoded_bytes())).collect();
        let file = file.join("/");
        let mut archives: Vec<&str> = vec![&file];
        archives.extend(self.entries.iter().map(|name| &**name));

        let mut folders: Vec<&str> = archives.pop().unwrap_or_default().split('/').collect();
        folders.pop();
        for package in class.rsplit('/').skip(1) {
            if folders.pop_if(|folder| *folder == package).is_none() {
                break;
            }
        }
        let release = match folders[..] {
            [.., "META-INF", "versions", release] => release.parse().ok(),
            _ => None,
        };
        if release.is_some() {
            folders.truncate(folders.len() - 3);
        }

        let mut parts: Vec<String> = archives.into_iter().map(without_version).collect();
        if !folders.is_empty() {
            parts.push(folders.join("/"));
        }
        Placement { container: parts.join("!"), release }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&path_text(&self.file()))?;
        self.entries.iter().try_for_each(|name| write!(f, "!{name}"))
    }
}

/// `lib/guava-33.0-jre.jar` becomes `lib/guava.jar`: a version starts at a dash before a digit.
fn without_version(archive: &str) -> String {
    let (stem, extension) = match archive.rfind('.') {
        Some(dot) if Kind::of_name(archive) == Kind::Archive => archive.split_at(dot),
        _ => (archive, ""),
    };
    let name = stem.rfind('/').map_or(0, |slash| slash + 1);
    let version = stem.as_bytes()[name..]
        .windows(2)
        .position(|pair| pair[0] == b'-' && pair[1].is_ascii_digit());
    format!("{}{extension}", version.map_or(stem, |dash| &stem[..name + dash]))
}

/// Bytes that are not UTF-8 become `\xE9`, so that different names stay different.
pub(crate) fn text(name: &[u8]) -> Cow<'_, str> {
    if let Ok(valid) = str::from_utf8(name) {
        return valid.into();
    }
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text.into()
}

/// A path as origins and problems spell it: with `/` on every system, so that reports compare, and
/// with bytes that are not UTF-8 as `\xE9`.
pub fn path_text(path: &Path) -> Cow<'_, str> {
    let bytes = dunce::simplified(path).as_os_str().as_encoded_bytes();
    if cfg!(windows) {
        let forward: Vec<_> = bytes.iter().map(|&it| if it == b'\\' { b'/' } else { it }).collect();
        return text(&forward).into_owned().into();
    }
    text(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placement_ignores_versions_and_the_way_to_the_input() {
        #[rustfmt::skip]
        let cases: &[(_, _, &[&str], _, _)] = &[
            ("target/classes", "a/b/C.class", &[], "", None),
            ("target/classes/a/b/C.class", "", &[], "", None),
            ("target/classes/a", "b/C.class", &[], "", None),
            ("target", "test-classes/a/b/C.class", &[], "test-classes", None),
            ("out", "META-INF/versions/11/a/b/C.class", &[], "", Some(11)),
            ("v-1/guava-33.0-jre.jar", "", &["a/b/C.class"], "guava.jar", None),
            ("lib", "cats-core_2.13-2.9.0.jar", &["a/b/C.class"], "cats-core_2.13.jar", None),
            ("m.jar", "", &["META-INF/versions/9/a/b/C.class"], "m.jar", Some(9)),
            ("app-1.war", "", &["WEB-INF/classes/a/b/C.class"], "app.war!WEB-INF/classes", None),
            ("app-1.2", "", &["x-1/y-2.jar", "a/b/C.class"], "app!x-1/y.jar", None),
        ];
        for &(root, relative, entries, container, release) in cases {
            let file = Location { root: Path::new(root).into(), relative: relative.into() };
            let entries = entries.iter().map(|&name| name.into()).collect();
            let origin = Origin { file: file.into(), entries };
            let expected = Placement { container: container.into(), release };
            assert_eq!(origin.placement("a/b/C"), expected, "{origin}");
        }
    }
}
