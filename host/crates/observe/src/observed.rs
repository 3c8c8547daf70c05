//! What a snapshot asks for, and what it gives.

use hookproof_analysis::merge;
use hookproof_model::recording::{Entry, SnapshotSet};

/// Which sources beside the files a snapshot asks.
#[derive(Clone, Copy, PartialEq)]
pub enum Ask {
    All,
    /// Not the readers that have answered before: the server has done nothing since.
    Unsure,
    /// Those that read files or a database.
    Stores,
    /// Only those that read files, since the server may be gone.
    Files,
}

/// A snapshot, with the trace's events and the gaps that came before it.
pub struct Observed {
    pub entries: Vec<Entry>,
    pub set: SnapshotSet,
}

impl Observed {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.set.parts.iter().all(|part| part.deltas.is_empty())
    }

    /// One in place of two in a row.
    pub fn then(mut self, later: Self) -> Self {
        self.entries.extend(later.entries);
        Self { entries: self.entries, set: merge(self.set, later.set) }
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.entries.into_iter().chain([Entry::Snapshot(self.set)])
    }
}
