//! An anonymous copy of a method, measured against the original, and the files that share it.

use std::path::Path;
use std::{fs, io};

use crate::output::write_atomically;
use crate::rewrite::repro::anonymous_copy;
use crate::{Class, Error, Method, MethodReport, Options, Replayer};

const RUNNER: &str = include_str!("RunAsm.java");

/// A class that holds one method's shape and nothing else.
#[derive(Debug)]
pub struct Repro {
    /// The class file.
    pub bytes: Vec<u8>,
    /// The counts of the user's method.
    pub original: MethodReport,
    /// The counts of the copy, from replaying `bytes`.
    pub copy: MethodReport,
}

impl Repro {
    /// The names of the class file and of the program that runs real ASM on it.
    pub const FILES: [&str; 2] = ["Repro.class", "RunAsm.java"];

    /// Copies `method`, whose counts are `original`, and replays the copy.
    pub fn of(method: Method<'_>, original: MethodReport, options: Options) -> Result<Self, Error> {
        let mut replayer = Replayer::new(options);
        let bytes = anonymous_copy(method)?;
        let copy = replayer.analyze(&Class::parse(&bytes)?).methods.pop();
        Ok(Self {
            copy: copy.ok_or_else(|| Error::Corrupt("the copy has no method".into()))?,
            original,
            bytes,
        })
    }

    /// Whether every size and count of the copy is that of the original.
    pub fn is_faithful(&self) -> bool {
        let (original, copy) = (&self.original, &self.copy);
        (original.size, &original.analyzer, &original.writer)
            == (copy.size, &copy.analyzer, &copy.writer)
    }

    /// Writes [`Repro::FILES`] into `folder`. Other content under those names is only replaced with `force`.
    pub fn save(&self, folder: &Path, force: bool) -> io::Result<()> {
        let at = |path: &Path, error: io::Error| {
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        };
        if folder.exists() && !folder.is_dir() {
            return Err(at(folder, io::Error::other("not a folder")));
        }
        let files = Self::FILES
            .map(|name| folder.join(name))
            .into_iter()
            .zip([&self.bytes[..], RUNNER.as_bytes()]);
        for (path, content) in files.clone() {
            if !force
                && path.symlink_metadata().is_ok()
                && !fs::read(&path).is_ok_and(|old| old == content)
            {
                return Err(at(
                    &path,
                    io::Error::other("exists with other content; --force replaces it"),
                ));
            }
        }
        fs::create_dir_all(folder).map_err(|error| at(folder, error))?;
        files.into_iter().try_for_each(|(path, content)| {
            write_atomically(&path, content).map_err(|error| at(&path, error))
        })
    }
}
