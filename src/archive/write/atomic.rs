//! Replaces a file in one step.

use std::fs::{self, Permissions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use crate::archive::read::arguments::folder_of;

/// Gives `path` the content `bytes`, so that a crash or a full disk leaves it either old or new.
/// It keeps its permissions. If it is a link, the link is replaced and its target left alone.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = fs::metadata(path).ok().map(|old| old.permissions());
    TempFile::write(path, permissions, |out| out.write_all(bytes))?.commit(|| Ok(()))
}

/// Renaming over a device or a pipe would not write to it, but remove it.
pub(super) fn refuse_special(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(old) if !old.is_file() && !old.is_dir() => {
            Err(io::Error::other("it is not a regular file"))
        }
        _ => Ok(()),
    }
}

/// The whole new content of a file, beside it under a name that no reader takes for a class or a
/// jar. Dropping it removes it.
pub(super) struct TempFile<'a> {
    file: NamedTempFile,
    destination: &'a Path,
}

impl<'a> TempFile<'a> {
    pub fn builder() -> Builder<'static, 'static> {
        let mut builder = Builder::new();
        builder.prefix(".jvmframes-").suffix(".tmp");
        builder
    }

    pub fn write(
        destination: &'a Path,
        permissions: Option<Permissions>,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Self> {
        refuse_special(destination)?;
        #[cfg_attr(not(unix), expect(unused_mut))]
        let mut builder = Self::builder();
        // Temporary files are private; a new file should get what the umask allows.
        #[cfg(unix)]
        if permissions.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let file = builder.tempfile_in(folder_of(destination))?;
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
        fill(&mut out)?;
        out.into_inner().map_err(io::IntoInnerError::into_error)?;
        // A build that runs as root must not leave the owner a file that they cannot write. Only root
        // may change the owner, so a failure does not matter.
        #[cfg(unix)]
        if let Ok(old) = destination.symlink_metadata() {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        }
        if let Some(permissions) = permissions {
            file.as_file().set_permissions(permissions)?;
        }
        Ok(Self { file, destination })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Renames it over the destination, unless `last_check` fails. That runs after the slow flush, so
    /// that little time passes between the check and the rename.
    pub fn commit(self, last_check: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        // Otherwise a power cut could keep the rename and lose the data, old and new.
        if self.destination.symlink_metadata().is_ok() {
            self.file.as_file().sync_all()?;
        }
        last_check()?;
        self.file.persist(self.destination)?;
        Ok(())
    }
}
