//! Pictures of state, and what differs between them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One probe's entries, by key.
pub type Picture = BTreeMap<String, String>;

/// One field that differs between two pictures.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub source: String,
    pub place: String,
    /// JSON text.
    pub before: Option<String>,
    pub after: Option<String>,
    pub bookkeeping: bool,
}

/// What some calls did to the state.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub calls: u32,
    pub changes: Vec<Change>,
    pub added_bytes: i64,
    pub added_entries: i64,
}

/// Why a change could have gone unseen.
#[derive(Clone, Debug, PartialEq)]
pub enum Gap {
    Unobserved(String),
    ProbeFailed(String),
}

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub watched: Vec<String>,
    pub effects: Vec<Effect>,
    pub gaps: Vec<Gap>,
}

/// The file system as a server sees it.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Where an isolated server's `/` can be reached. `None` for the machine's own.
    pub root: Option<PathBuf>,
}

impl View {
    /// Where the host finds what the server knows as the absolute `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        match &self.root {
            Some(root) => root.join(path.strip_prefix("/").unwrap_or(path)),
            None => path.to_owned(),
        }
    }
}
