//! Who may see the agent's files, and which of them are still in use. A user's folder for program
//! data is private already, and there is no public one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

pub fn create_private(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn private_temporary(home: &Path, prefix: &str) -> io::Result<TempDir> {
    TempDir::with_prefix_in(prefix, home)
}

pub fn public() -> io::Result<PathBuf> {
    Err(ErrorKind::Unsupported.into())
}

pub fn let_all_read(_: &File) -> io::Result<()> {
    Ok(())
}

/// Opens a file unless another process holds it. It is held until it is closed, or its holder dies.
pub fn hold(path: &Path) -> io::Result<File> {
    File::options().write(true).share_mode(0).open(path)
}
