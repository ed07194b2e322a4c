//! Tells whether a path still leads to the file that was opened, with the content that it had.

use std::fs::Metadata;
use std::time::SystemTime;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    len: u64,
    modified: Option<SystemTime>,
    created: Option<SystemTime>,
    #[cfg(unix)]
    inode: Inode,
}

#[cfg(unix)]
#[derive(Debug, Clone, Copy)]
struct Inode {
    device_and_number: (u64, u64),
    /// Unlike the time of modification, a build cannot set this one back.
    changed: (i64, i64),
    links: u64,
}

impl Stamp {
    pub fn of(file: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            len: file.len(),
            modified: file.modified().ok(),
            created: file.created().ok(),
            #[cfg(unix)]
            inode: Inode {
                device_and_number: (file.dev(), file.ino()),
                changed: (file.ctime(), file.ctime_nsec()),
                links: file.nlink(),
            },
        }
    }

    pub fn matches(&self, file: &Metadata) -> bool {
        let now = Self::of(file);
        // Replacing another hard link to the file changes its inode, but not its content.
        #[cfg(unix)]
        if now.inode.device_and_number != self.inode.device_and_number
            || (now.inode.changed != self.inode.changed && now.inode.links == self.inode.links)
        {
            return false;
        }
        (now.len, now.modified, now.created) == (self.len, self.modified, self.created)
    }
}
