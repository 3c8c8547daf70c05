//! What some calls did to the state.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Gap;

/// Where a snapshot comes from. A change is shown by the first of these that saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SourceKind {
    /// Files that `"auto"` found.
    Files,
    /// A probe that reads a store.
    Probe,
    /// One of the server's own tools or resources.
    Reader,
}

/// One field that differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub source: String,
    pub kind: SourceKind,
    /// The file that holds it, else the source.
    pub store: String,
    /// The entry's key, and after `#` the place inside its value.
    pub place: String,
    /// JSON text.
    pub before: Option<String>,
    pub after: Option<String>,
    pub bookkeeping: bool,
    /// Whether only the bytes of a binary file are known to differ.
    pub opaque: bool,
    pub added_bytes: i64,
    /// 1 for an entry that is new, -1 for one that is gone.
    pub added_entries: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub calls: u32,
    pub changes: Vec<Change>,
    pub added_bytes: i64,
    pub added_entries: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub watched: Vec<String>,
    /// Of the first call, the second, and the rest.
    pub effects: Vec<Effect>,
    pub gaps: Vec<Gap>,
    /// Whether some call wrote or changed something. Writing equal content counts.
    pub wrote: bool,
}

/// The file system as a server sees it.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Where an isolated server's `/` can be reached. `None` for the machine's own.
    pub root: Option<PathBuf>,
    /// For a sandbox of copies, the only folders that `root` holds. All else is the machine's own.
    pub copied: Vec<PathBuf>,
    /// The network namespace of a sandbox that has services. Loopback addresses are then its own.
    pub network: Option<PathBuf>,
}

impl View {
    /// Where the host finds what the server knows as the absolute `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match &self.root {
            Some(root) if self.copied.is_empty() || self.has_a_copy_of(path) => {
                root.join(path.strip_prefix("/").unwrap_or(path))
            }
            _ => path.to_owned(),
        }
    }

    pub fn has_a_copy_of(&self, path: &Path) -> bool {
        self.copied.iter().any(|folder| path.starts_with(folder)) && self.original_of(path).is_none()
    }

    /// The path that a copy stands for. `None` for a path that is no copy.
    pub fn original_of(&self, copy: &Path) -> Option<PathBuf> {
        Some(Path::new("/").join(copy.strip_prefix(self.root.as_ref()?).ok()?))
    }
}
