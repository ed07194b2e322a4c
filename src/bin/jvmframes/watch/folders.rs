//! Who may see the agent's files, and which of them are still in use.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use tempfile::TempDir;

pub use std::os::unix::fs::symlink;

pub fn create_private(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub fn private_temporary(home: &Path, prefix: &str) -> io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(home)
}

/// A folder that only this user can change, but that a JVM of any user and in any locale can read.
/// Unlike `/tmp`, its parent is not emptied by builds or at a restart.
pub fn public() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let path = PathBuf::from(format!("/var/tmp/jvmframes-{user}"));
    // It is mostly there already, and any other failure shows in the next step.
    let _ = DirBuilder::new().mode(0o755).create(&path);
    let found = fs::symlink_metadata(&path)?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    fs::set_permissions(&path, Permissions::from_mode(0o755))?;
    Ok(path)
}

pub fn let_all_read(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o644))
}

/// Opens a file unless another process holds it. It is held until it is closed, or its holder dies.
pub fn hold(path: &Path) -> io::Result<File> {
    let file = File::options().write(true).open(path)?;
    flock(&file, FlockOperation::NonBlockingLockExclusive)?;
    Ok(file)
}
