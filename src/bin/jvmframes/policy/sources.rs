//! Finds the file on disk that a class was compiled from.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::text::file::read_text;

/// The parts of a path or a package, last first, so that those with one ending sort together.
type Reversed = Vec<OsString>;
type Packages = HashMap<Reversed, Vec<PathBuf>>;

pub struct SourceRoots<'a> {
    roots: &'a [PathBuf],
    /// Every file below the roots, once. Most runs never need it.
    files: OnceCell<BTreeMap<Reversed, PathBuf>>,
    /// By file name, so that no file is read twice.
    declared: HashMap<OsString, Packages>,
}

impl<'a> SourceRoots<'a> {
    pub fn new(roots: &'a [PathBuf]) -> Self {
        Self { roots, files: OnceCell::new(), declared: HashMap::new() }
    }

    /// The file for a `source` such as `demo/Router.scala`, unless there is none or several fit.
    pub fn find(&mut self, source: &str) -> Option<PathBuf> {
        let source = Path::new(source);
        // A class file must not send us outside the roots.
        let is_relative = source.components().all(|part| matches!(part, Component::Normal(_)));
        let mut direct = self.roots.iter().filter(|_| is_relative).map(|root| root.join(source));
        let found = direct.find(|path| path.is_file()).or_else(|| self.search(source))?;
        Some(without_dots(&found))
    }

    /// A root may be a whole repository, and Scala and Kotlin do not tie folders to packages.
    fn search(&mut self, source: &Path) -> Option<PathBuf> {
        let files = self.files.get_or_init(|| list_files(self.roots));
        let wanted = reversed(source);
        let (name, package) = wanted.split_first()?;
        let ending_in = |end: &[OsString]| {
            let end = end.to_vec();
            files
                .range(end.clone()..)
                .take_while(move |(key, _)| key.starts_with(&end))
                .map(|(_, path)| path)
        };
        // The root may also be the package's folder, or one on the way to it.
        let shorter = (1..wanted.len()).filter_map(|length| files.get(&wanted[..length]));
        let mut fitting: Vec<_> = ending_in(&wanted).chain(shorter).take(2).collect();
        if fitting.is_empty() || package.is_empty() {
            let declared = self.declared.entry(name.clone()).or_insert_with(|| {
                let mut by_package = Packages::new();
                for path in ending_in(&wanted[..1]) {
                    let Ok(text) = read_text(path) else { continue };
                    by_package.entry(declared_package(&text)).or_default().push(path.clone());
                }
                by_package
            });
            fitting = declared.get(package).into_iter().flatten().take(2).collect();
        }
        match fitting[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }
}

fn list_files(roots: &[PathBuf]) -> BTreeMap<Reversed, PathBuf> {
    let is_visible = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries =
        roots.iter().flat_map(|root| WalkDir::new(root).into_iter().filter_entry(is_visible));
    let files = entries.flatten().filter(|entry| entry.path().is_file());
    files.map(|entry| without_dots(entry.path())).map(|path| (reversed(&path), path)).collect()
}

fn reversed(path: &Path) -> Reversed {
    path.iter().rev().map(OsString::from).collect()
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// What a source file's package clauses spell, of which Scala allows a chain.
fn declared_package(text: &str) -> Reversed {
    let clauses = text.lines().filter_map(|line| line.trim_start().strip_prefix("package "));
    let names = clauses.filter_map(|clause| {
        clause.trim_start().trim_start_matches("object ").split([' ', ';', '{', ':', '/']).next()
    });
    names.flat_map(|name| name.split('.')).map(|part| part.trim_matches('`').into()).rev().collect()
}
