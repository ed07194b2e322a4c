//! Reads the files that users edit.

use std::path::Path;
use std::{fs, io};

/// Why a file could not be read, without its name.
#[derive(Debug, thiserror::Error)]
#[error("{}", match .0.kind() {
    io::ErrorKind::NotFound => "no such file or folder".to_owned(),
    io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
    _ => .0.to_string(),
})]
pub struct Unreadable(io::Error);

impl Unreadable {
    pub fn is_missing(&self) -> bool {
        self.0.kind() == io::ErrorKind::NotFound
    }
}

/// UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String, Unreadable> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path).map_err(Unreadable)?).0.into_owned())
}

/// The `format_version` of a JSON document, whose other fields may be those of any version.
pub fn format_version(json: &str) -> serde_json::Result<u32> {
    #[derive(serde::Deserialize)]
    #[serde(expecting = "an object with a `format_version`")]
    struct Versioned {
        format_version: u32,
    }
    Ok(serde_json::from_str::<Versioned>(json)?.format_version)
}
