//! The text of the source file that a class was compiled from.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::policy::SourceRoots;
use crate::text::columns::truncate;
use crate::text::escape::terminal;
use crate::text::file::read_text;

/// The working directory may be a home folder or a whole disk, so the search ends after this many
/// entries.
const MAX_ENTRIES: usize = 50_000;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// A source file that has been read.
pub struct SourceText {
    pub path: PathBuf,
    lines: Vec<String>,
}

impl SourceText {
    /// Reads the file for a `source` such as `demo/Router.scala`, unless there is none or several
    /// fit. Without `roots` it looks below the working directory.
    pub fn find(roots: &[PathBuf], source: &str) -> Option<Self> {
        let path = match roots {
            [] => SourceRoots::new(&namesakes(Path::new(source).file_name()?)).find(source),
            _ => SourceRoots::new(roots).find(source),
        }?;
        let text = (fs::metadata(&path).ok()?.len() <= MAX_FILE_BYTES).then(|| read_text(&path))?;
        // Compilers end a line at a lone carriage return too.
        let text = text.ok()?.replace("\r\n", "\n").replace('\r', "\n");
        Some(Self { path, lines: text.lines().map(str::to_owned).collect() })
    }

    /// The line with this number, counted from 1: without its indentation, safe for a terminal, and
    /// at most `columns` wide.
    pub fn line(&self, number: u32, columns: usize) -> Option<String> {
        let line = self.lines.get(number.checked_sub(1)? as usize)?.trim().replace('\t', " ");
        Some(truncate(&terminal(&line), columns))
    }
}

/// The files of this name below the working directory, the shallowest first.
fn namesakes(name: &OsStr) -> Vec<PathBuf> {
    let mut folders = VecDeque::from([PathBuf::from(".")]);
    let (mut found, mut left) = (Vec::new(), MAX_ENTRIES);
    while let Some(folder) = folders.pop_front().filter(|_| left > 0) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(left) {
            left -= 1;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            match entry.file_type() {
                Ok(kind) if kind.is_dir() && !is_hidden => folders.push_back(entry.path()),
                Ok(kind) if !kind.is_dir() && entry.file_name() == name => found.push(entry.path()),
                _ => {}
            }
        }
    }
    found
}
