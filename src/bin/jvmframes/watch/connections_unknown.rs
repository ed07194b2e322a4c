//! Only Linux tells which processes are connected to each other.

use std::io;

use sysinfo::Pid;

pub fn is_connected(_: Pid, _: impl Iterator<Item = Pid>) -> io::Result<bool> {
    Err(io::ErrorKind::Unsupported.into())
}
