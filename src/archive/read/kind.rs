//! What a file is, by its name and by its first bytes.

use super::Cause;

pub(crate) const JMOD_MAGIC: &[u8] = b"JM\x01\x00";
pub(crate) const ENTRY_MAGIC: &[u8] = b"PK\x03\x04";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Class,
    Archive,
    Source,
    Dex,
    Other,
}

impl Kind {
    /// Goes by the extension of a relative path or an entry's name.
    pub fn of_name(name: &str) -> Self {
        let mut parts = name.rsplit(['/', std::path::MAIN_SEPARATOR]);
        let file = parts.next().unwrap_or_default();
        // macOS keeps a file's attributes in a twin with the same extension.
        let is_in_twins = name.contains("__") && parts.any(|folder| folder == "__MACOSX");
        if file.starts_with("._") || is_in_twins {
            return Self::Other;
        }
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
        if is(&["class"]) {
            Self::Class
        } else if is(&["jar", "war", "ear", "aar", "zip", "jmod"]) {
            Self::Archive
        } else if is(&["java", "scala", "kt", "groovy", "clj"]) {
            Self::Source
        } else if is(&["dex"]) {
            Self::Dex
        } else {
            Self::Other
        }
    }

    pub fn is_read(self) -> bool {
        matches!(self, Self::Class | Self::Archive)
    }
}

/// Recognizes, from its first bytes, what is commonly found in place of a class or a jar.
pub(crate) fn impostor(start: &[u8]) -> Option<Cause> {
    #[rustfmt::skip]
    const FORMATS: &[(&[u8], &str)] = &[
        (b"version https://git-lfs.", "a Git LFS pointer; run `git lfs pull` to get the real file"),
        (b"<", "an HTML or XML page, perhaps from a failed download"),
        (b"dex\n", "an Android dex file; give the classes that it was made from"),
        (b"\x1F\x8B", "a gzip file; unpack it first"),
        (b"\xDA\xDA\xFE\xCA", "a JDK runtime image; give the JDK's jmods folder"),
    ];
    if start.is_empty() {
        return Some(Cause::EmptyFile);
    }
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start).trim_ascii_start();
    let (_, format) = FORMATS.iter().find(|(magic, _)| start.starts_with(magic))?;
    Some(Cause::OtherFormat(format))
}
