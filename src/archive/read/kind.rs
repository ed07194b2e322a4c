//! What a file is, by its name and by its first bytes.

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
