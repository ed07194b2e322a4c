//! Puts rewritten files on disk: over the old ones, or in a copy of the input.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::atomic::{TempFile, refuse_special};
use super::layout::Layout;
use crate::archive::read::WriteRefusal;
use crate::archive::read::arguments::folder_of;
use crate::archive::read::origin::Location;
use crate::archive::read::source::Source;

/// Writes the content of a file.
pub(super) type Content<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// Fails if the input is no longer what the content was made from.
pub(super) type Unchanged<'a> = &'a dyn Fn() -> io::Result<()>;

/// The outcome of an [`Unchanged`], from whether the file is the same.
pub(super) fn require_same(is_same: io::Result<bool>) -> io::Result<()> {
    match is_same {
        Ok(true) => Ok(()),
        Ok(false) => Err(io::Error::other(WriteRefusal::InputChanged)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(io::Error::other(WriteRefusal::InputRemoved))
        }
        Err(error) => Err(error),
    }
}

/// Changes the input itself.
#[derive(Default)]
pub(super) struct InPlace {
    /// Files that were links and are now files of their own, with where they led.
    detached: HashMap<PathBuf, PathBuf>,
}

impl InPlace {
    /// Refuses a file that is reached through a linked folder.
    pub fn check_folders(path: &Path) -> io::Result<()> {
        // Links at the top of the file system, such as macOS's /tmp, are the system's own.
        let is_users = |folder: &Path| !folder.has_root() || folder.iter().count() > 2;
        let mut folders = path.ancestors().skip(1);
        if let Some(link) = folders.find(|folder| folder.is_symlink() && is_users(folder)) {
            let (link, target) = (link.to_owned(), link.canonicalize()?);
            return Err(io::Error::other(WriteRefusal::LinkedFolder { link, target }));
        }
        Ok(())
    }

    pub fn replace(
        &mut self,
        path: &Path,
        content: Content<'_>,
        unchanged: Unchanged<'_>,
    ) -> io::Result<()> {
        Self::check_folders(path)?;
        unchanged()?;
        let target = path.is_symlink().then(|| path.canonicalize()).transpose()?;
        let temp = TempFile::write(path, Some(fs::metadata(path)?.permissions()), content);
        // An archive that is overwritten meanwhile may also fail to be read.
        temp.or_else(|error| unchanged().and(Err(error)))?.commit(unchanged)?;
        self.detached.extend(target.map(|target| (path.to_owned(), target)));
        Ok(())
    }

    /// If `of` was a link into a cache and has been replaced, gives the same new content to `at`,
    /// which is a second link to that cached file.
    pub fn alias(&mut self, at: &Path, of: &Path) -> io::Result<()> {
        let Some(target) = self.detached.get(of).cloned() else { return Ok(()) };
        if at.canonicalize()? == of.canonicalize()?
            || (!at.is_symlink() && at.canonicalize()? == target)
        {
            return Ok(());
        }
        let unchanged = || require_same(at.canonicalize().map(|now| now == target));
        self.replace(at, &|out| Source::open(of)?.copy_to(out), &unchanged)
    }
}

/// Builds a copy of the input.
pub(super) struct Copy {
    pub layout: Layout,
    pub overwrite: bool,
}

impl Copy {
    pub fn file(
        &self,
        at: &Location,
        content: Content<'_>,
        unchanged: Unchanged<'_>,
    ) -> io::Result<()> {
        unchanged()?;
        self.layout.make_folders(at, false)?;
        let path = self.layout.path(at);
        let temp = TempFile::write(&path, Some(fs::metadata(at.path())?.permissions()), content)?;
        if path.is_file() && have_same_content(&path, temp.path())? {
            return Ok(());
        }
        temp.commit(|| unchanged().and_then(|()| self.check_free(&path)))
    }

    /// A second name in the input is a link in the copy.
    pub fn alias(&self, at: &Location, of: &Location) -> io::Result<()> {
        let (from, to) = (self.layout.relative(at), self.layout.relative(of));
        if from == to {
            return Ok(());
        }
        let target = pathdiff::diff_paths(&to, from.parent().unwrap_or(&from)).unwrap_or(to);
        let target = if target.as_os_str().is_empty() { ".".into() } else { target };
        self.layout.make_folders(at, false)?;
        let path = self.layout.path(at);
        if fs::read_link(&path).is_ok_and(|old| old == target) {
            return Ok(());
        }
        refuse_special(&path)?;
        self.check_free(&path)?;
        let link = TempFile::builder()
            .make_in(folder_of(&path), |temp| link(&target, temp, at.path().is_dir()))?;
        Ok(link.persist(path)?)
    }

    fn check_free(&self, path: &Path) -> io::Result<()> {
        if self.overwrite || path.symlink_metadata().is_err() {
            return Ok(());
        }
        Err(io::Error::other(WriteRefusal::Exists))
    }
}

#[cfg(unix)]
fn link(target: &Path, path: &Path, _is_folder: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &Path, path: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, path) } else { symlink_file(target, path) }
}

fn have_same_content(a: &Path, b: &Path) -> io::Result<bool> {
    const CHUNK: usize = 1 << 20;
    let (a, b) = (Source::open(a)?, Source::open(b)?);
    if a.len() != b.len() {
        return Ok(false);
    }
    for start in (0..a.len()).step_by(CHUNK) {
        let chunk = |source: &Source| source.slice(start..start + CHUNK as u64).to_vec();
        if chunk(&a)? != chunk(&b)? {
            return Ok(false);
        }
    }
    Ok(true)
}
