//! Reads the files that users edit or store. An error is a message that lacks the file's name.

use std::fmt::Display;
use std::path::Path;
use std::{fs, io};

use jvmframes::archive::path_text;
use serde::de::DeserializeOwned;

/// A message about a file.
pub fn at(path: &Path, message: impl Display) -> String {
    format!("{}: {message}", path_text(path))
}

/// UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<String, String> {
    let bytes = fs::read(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => "no such file or folder".to_owned(),
        io::ErrorKind::PermissionDenied => "permission denied".to_owned(),
        _ => error.to_string(),
    })?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// Parses a JSON document whose `format_version` must be `version`. Messages call it `name`, and
/// start with `malformed` if it is no such document.
pub fn parse_versioned<T: DeserializeOwned>(
    json: &str,
    version: u32,
    [name, malformed]: [&str; 2],
) -> Result<T, String> {
    #[derive(serde::Deserialize)]
    #[serde(expecting = "an object with a `format_version`")]
    struct Versioned {
        format_version: u32,
    }
    let malformed = |error| format!("{malformed}: {error}");
    match serde_json::from_str::<Versioned>(json).map_err(malformed)?.format_version {
        found if found == version => serde_json::from_str(json).map_err(malformed),
        found => Err(format!(
            "the {name} has format version {found}, and this jvmframes reads version {version}"
        )),
    }
}
