//! What the processes of one hook's run did. `runs.wit` documents the fields.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::recording::TraceEvent;

/// Of each list.
const MOST_ITEMS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HookTrace {
    pub wrote: BTreeSet<String>,
    pub refused_writes: BTreeSet<String>,
    pub connected: BTreeSet<String>,
    pub refused_connections: BTreeSet<String>,
    pub programs: BTreeSet<String>,
    /// Whether a list is full, or a system call could not be read.
    pub is_incomplete: bool,
}

/// One call of a program that a stand-in has replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
    /// The variables that hookproof's own environment lacks, or has another value for.
    pub env: BTreeMap<String, String>,
}

impl HookTrace {
    pub fn add(&mut self, event: TraceEvent) {
        let (list, item) = match event {
            TraceEvent::Wrote { path, .. } => (&mut self.wrote, path),
            TraceEvent::WriteRefused { path, .. } => (&mut self.refused_writes, path),
            TraceEvent::Connected { address, refused: false } => (&mut self.connected, address),
            TraceEvent::Connected { address, refused: true } => (&mut self.refused_connections, address),
            TraceEvent::Ran(program) => (&mut self.programs, program),
        };
        if list.len() < MOST_ITEMS {
            list.insert(item);
        } else {
            self.is_incomplete = true;
        }
    }

    pub fn lists(&self) -> [&BTreeSet<String>; 5] {
        [&self.wrote, &self.refused_writes, &self.connected, &self.refused_connections, &self.programs]
    }

    pub fn lists_mut(&mut self) -> [&mut BTreeSet<String>; 5] {
        [
            &mut self.wrote,
            &mut self.refused_writes,
            &mut self.connected,
            &mut self.refused_connections,
            &mut self.programs,
        ]
    }

    pub fn merge(&mut self, other: &Self) {
        for (own, theirs) in self.lists_mut().into_iter().zip(other.lists()) {
            own.extend(theirs.iter().cloned());
        }
        self.is_incomplete |= other.is_incomplete;
    }

    pub fn rewrite(&mut self, rewrite: impl Fn(&str) -> String) {
        for list in self.lists_mut() {
            *list = list.iter().map(|item| rewrite(item)).collect();
        }
    }

    /// What the sandbox kept the hook from. Python goes on alike if it cannot cache its bytecode.
    pub fn refusals(&self) -> Vec<String> {
        let writes = self.refused_writes.iter().filter(|path| !path.contains("__pycache__"));
        self.refused_connections.iter().cloned().chain(writes.map(|path| format!("writing {path}"))).collect()
    }
}
