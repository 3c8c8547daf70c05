//! Tells from a file's metadata whether it has to be read again.

use std::fs::Metadata;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// What a file's metadata says of its content.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub struct Stamp {
    size: u64,
    modified: SystemTime,
    /// The inode and the time of its last change, which a writer cannot set back.
    identity: (u64, i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = (0, 0, 0);
        Self { size: metadata.len(), modified: metadata.modified().unwrap_or(UNIX_EPOCH), identity }
    }

    /// Whether a further write would be sure to move the stamp. File times tick coarsely: every
    /// few milliseconds, or on some file systems every two seconds.
    pub fn is_settled(&self) -> bool {
        let whole_seconds =
            self.modified.duration_since(UNIX_EPOCH).is_ok_and(|since| since.subsec_nanos() == 0);
        let tick = Duration::from_millis(if whole_seconds { 2100 } else { 25 });
        self.modified.elapsed().is_ok_and(|age| age > tick)
    }
}
