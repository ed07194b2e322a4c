//! Finds the file on disk that a class was compiled from.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::text::file::read_text;

pub struct SourceRoots<'a> {
    roots: &'a [PathBuf],
    /// Every file below the roots, by name. Most runs never need it.
    index: OnceCell<HashMap<OsString, Vec<PathBuf>>>,
}

impl<'a> SourceRoots<'a> {
    pub fn new(roots: &'a [PathBuf]) -> Self {
        Self { roots, index: OnceCell::new() }
    }

    /// The file for a `source` such as `demo/Router.scala`, unless there is none or several fit.
    pub fn find(&self, source: &str) -> Option<PathBuf> {
        let source = Path::new(source);
        // A class file must not send us outside the roots.
        let is_relative = source.components().all(|part| matches!(part, Component::Normal(_)));
        let mut direct = self.roots.iter().filter(|_| is_relative).map(|root| root.join(source));
        let found = direct.find(|path| path.is_file()).or_else(|| self.search(source))?;
        Some(without_dots(&found))
    }

    /// A root may be a whole repository, and Scala and Kotlin do not tie folders to packages.
    fn search(&self, source: &Path) -> Option<PathBuf> {
        let namesakes = self.index.get_or_init(|| self.list_files()).get(source.file_name()?)?;
        let package: Vec<&OsStr> = source.parent()?.iter().collect();
        let in_its_folder = |path: &&PathBuf| {
            !package.is_empty() && (path.ends_with(source) || source.ends_with(path))
        };
        let mut fitting: Vec<&PathBuf> = namesakes.iter().filter(in_its_folder).collect();
        if fitting.is_empty() {
            fitting.extend(
                namesakes
                    .iter()
                    .filter(|path| read_text(path).is_ok_and(|text| declares(&text, &package))),
            );
        }
        match fitting[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    fn list_files(&self) -> HashMap<OsString, Vec<PathBuf>> {
        let is_visible = |entry: &DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let entries = self
            .roots
            .iter()
            .flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_visible));
        let mut index: HashMap<OsString, Vec<PathBuf>> = HashMap::new();
        for entry in entries.flatten().filter(|entry| entry.path().is_file()) {
            index.entry(entry.file_name().to_owned()).or_default().push(without_dots(entry.path()));
        }
        // Roots may overlap.
        for paths in index.values_mut() {
            paths.sort_unstable();
            paths.dedup();
        }
        index
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// Whether a source file's package clauses, of which Scala allows a chain, spell `package`.
fn declares(text: &str, package: &[&OsStr]) -> bool {
    let clauses = text.lines().filter_map(|line| line.trim_start().strip_prefix("package "));
    let names = clauses.filter_map(|clause| {
        clause.trim_start().trim_start_matches("object ").split([' ', ';', '{', ':', '/']).next()
    });
    let parts =
        names.flat_map(|name| name.split('.')).map(|part| OsStr::new(part.trim_matches('`')));
    parts.eq(package.iter().copied())
}
