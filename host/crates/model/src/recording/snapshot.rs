//! A snapshot as it is recorded: only the entries that differ from the one before.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::{Change, SourceKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceInfo {
    /// Names it in evidence.
    pub label: String,
    /// Says what it watches. Empty if another source's description covers it.
    pub description: String,
    pub kind: SourceKind,
    pub reads: Reads,
    /// Whether the user named it. One that `"auto"` found is dropped if it is of no use.
    pub configured: bool,
}

/// Which of the places that a server writes to a source can see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reads {
    /// Folders and files. `/` stands for all that is written.
    pub paths: Vec<String>,
    /// As `host:port`.
    pub addresses: Vec<String>,
    /// Whether the user named a probe that may show what the server keeps in any place.
    pub anything: bool,
}

/// One snapshot from each source.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotSet {
    pub moment: Moment,
    /// Whether the server was still busy, or had a timer running.
    pub pending: bool,
    pub parts: Vec<Part>,
}

/// What happened since the snapshot before.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Moment {
    /// The server's start, or `setup` calls.
    Start,
    /// Calls of the tool.
    AfterCall,
    /// Nothing, or a request that calls no tool.
    Idle,
    /// A call of a tool that the server does not have, which it refused.
    AfterRefusal,
    /// The server's readers were asked for their snapshots.
    AfterReaders,
    /// The server was left to finish, after its last call or between two tools.
    Late,
    /// The server was asked to exit.
    Exit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub source: String,
    pub kind: SourceKind,
    /// How many entries the snapshot has.
    pub size: usize,
    pub deltas: Vec<Delta>,
    /// What the analysis has made of `deltas`. Whoever changes those must empty this.
    #[serde(skip)]
    pub changes: OnceLock<Vec<Change>>,
}

impl Part {
    pub fn new(source: impl Into<String>, kind: SourceKind, size: usize, deltas: Vec<Delta>) -> Self {
        Self { source: source.into(), kind, size, deltas, changes: OnceLock::new() }
    }
}

/// One entry that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delta {
    pub key: String,
    /// The file that holds the entry, if one does.
    pub file: Option<String>,
    /// Whether that is named like a log, a cache or a lock.
    pub bookkeeping: bool,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Content {
    Text(Arc<str>),
    /// Text that is too long to keep.
    LongText {
        size: u64,
        digest: String,
    },
    Binary {
        size: u64,
        digest: String,
    },
}

impl Content {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Text(text) => text.len() as u64,
            Self::LongText { size, .. } | Self::Binary { size, .. } => *size,
        }
    }
}
