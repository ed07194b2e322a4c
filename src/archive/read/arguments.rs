//! Expands what the user typed, classpaths and `@file` lists included, into plain paths.

use std::ffi::OsStr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Cause, Problem};

/// What to read, and how.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Inputs {
    /// Classes, folders, archives, classpaths and `@file` lists.
    pub arguments: Vec<PathBuf>,
    /// The most threads to use.
    pub jobs: NonZeroUsize,
    /// Whether an unreadable file is only a warning.
    pub skip_unreadable: bool,
    /// Whether finding no class is fine.
    pub allow_empty: bool,
}

impl Inputs {
    /// Reads `arguments` with a thread for each core, and takes every problem as an error.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            arguments: arguments.into_iter().map(Into::into).collect(),
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            skip_unreadable: false,
            allow_empty: false,
        }
    }
}

/// Reads a file that a user edits: UTF-8, or UTF-16 with a byte order mark.
fn read_text(path: &Path) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned())
}

/// The paths in the order given, and what was wrong with the others.
#[derive(Default)]
pub(crate) struct Expansion {
    pub paths: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

impl Expansion {
    pub fn of(arguments: &[PathBuf]) -> Self {
        let mut expansion = Self::default();
        for argument in arguments {
            match argument.to_str().and_then(|text| text.strip_prefix('@')) {
                Some(list) if !is_present(argument) => expansion.add_list(Path::new(list)),
                _ => expansion.add(argument),
            }
        }
        expansion
    }

    fn add_list(&mut self, list: &Path) {
        let text = match read_text(list) {
            Ok(text) => text,
            Err(error) => return self.problems.push(Problem::at(list, error)),
        };
        if text.contains('\0') {
            let cause = Cause::OtherFormat("no list of paths; give it without the @");
            return self.problems.push(Problem::at(list, cause));
        }
        for line in text.split(['\n', '\r']).map(str::trim).map(without_option) {
            if !line.is_empty() && !line.starts_with('#') {
                let unquoted = line.strip_prefix('"').and_then(|line| line.strip_suffix('"'));
                self.add(Path::new(unquoted.unwrap_or(line)));
            }
        }
    }

    /// A name that exists is taken as it is, even if it looks like a classpath.
    fn add(&mut self, argument: &Path) {
        let elements: Vec<PathBuf> = env::split_paths(argument).collect();
        if elements.len() < 2 || is_present(argument) {
            return self.add_element(argument);
        }
        for element in elements.iter().filter(|element| !element.as_os_str().is_empty()) {
            let path = wildcard_folder(element).unwrap_or(element);
            if path.try_exists().is_ok_and(|exists| !exists) && !path.is_symlink() {
                // Build tools list folders that they never made, and the JVM ignores those.
                let remark = "this part of the classpath does not exist";
                self.problems.push(Problem::at(element, Cause::Remark(remark.into())));
            } else {
                self.add_element(element);
            }
        }
    }

    fn add_element(&mut self, element: &Path) {
        let Some(folder) = wildcard_folder(element) else {
            return self.paths.push(element.to_owned());
        };
        let is_jar = |name: &OsStr| {
            Path::new(name).extension().is_some_and(|end| end.eq_ignore_ascii_case("jar"))
        };
        match sorted_children(folder) {
            Ok(children) => {
                let jars = children.iter().filter(|(name, _)| is_jar(name));
                self.paths.extend(jars.map(|(name, _)| element.with_file_name(name)));
            }
            Err(error) => self.problems.push(Problem::at(folder, error)),
        }
    }
}

/// An argument file written for `java` has an option before its classpath.
fn without_option(line: &str) -> &str {
    match line.split_once([' ', '\t', '=']).unwrap_or((line, "")) {
        ("-cp" | "-classpath" | "--class-path", classpath) => classpath.trim_start(),
        _ => line,
    }
}

/// The folder of `lib/*`, which on a classpath stands for the jars directly in it.
fn wildcard_folder(element: &Path) -> Option<&Path> {
    let is_wildcard = element.file_name() == Some(OsStr::new("*")) && !is_present(element);
    is_wildcard.then(|| folder_of(element))
}

fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The folder that holds `path`, in a form that can be opened.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// By name, since the order that a file system gives differs between machines.
pub(crate) fn sorted_children(
    folder: &Path,
) -> io::Result<Vec<(std::ffi::OsString, fs::FileType)>> {
    let mut children = fs::read_dir(folder)?
        .map(|child| child.and_then(|child| Ok((child.file_name(), child.file_type()?))))
        .collect::<io::Result<Vec<_>>>()?;
    children.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(children)
}
