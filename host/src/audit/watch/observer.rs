//! What watching one target has taught so far: its noise, and which of its readers are of use.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Probes;
use super::frames::Seen;
use crate::audit::unflagged;
use crate::model::{Call, Target, Trial, text};
use crate::state::Noise;

/// A reader is called for every picture, so it must be quick and its reply small.
pub const READER_TIME: Duration = Duration::from_secs(1);
const READER_BYTES: usize = 1 << 20;
/// Readers whose names start like this are tried first.
const TELLING_VERBS: [&str; 7] = ["list", "read", "dump", "export", "get", "show", "status"];

pub struct Observer {
    pub probes: Arc<Probes>,
    pub target: Arc<dyn Target>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
pub struct Memory {
    pub noise: Noise,
    /// Those that have not been dropped, the most telling first.
    pub readers: Vec<String>,
    /// The readers that are known to work and to change no data.
    pub trusted: HashSet<String>,
    /// The labels of the resources and readers that were dropped.
    pub dropped: HashSet<String>,
    /// Whether asking the server touches its files, as a request log does.
    pub asking_writes: bool,
    /// A reader's first call ever, if that was made before its own trial, and what it changed.
    pub first_calls: HashMap<String, (Duration, Vec<Seen>)>,
}

impl Observer {
    pub fn new(probes: Arc<Probes>, target: Arc<dyn Target>, mut readers: Vec<String>) -> Self {
        readers.sort_by_cached_key(|name| {
            let words = text::words_of(name);
            TELLING_VERBS
                .iter()
                .position(|verb| words.iter().any(|word| word == verb))
                .unwrap_or(TELLING_VERBS.len())
        });
        Self { probes, target, memory: Mutex::new(Memory { readers, ..Memory::default() }) }
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn watches(&self, tool: &str) -> bool {
        let choice = self.probes.for_tool(tool);
        choice.auto || !choice.sources.is_empty()
    }

    /// A reader's own trial shows whether it can serve as a probe. If it served before that, the
    /// trial gets the time of its true first call.
    pub fn learn_from(&self, trial: &mut Trial) {
        let mut memory = self.memory();
        if let Some(((duration, _), warm_up)) =
            memory.first_calls.remove(&trial.tool.name).zip(trial.calls.first_mut())
        {
            warm_up.duration = warm_up.duration.max(duration);
        }
        if !trial.observation.effects.is_empty() && memory.readers.contains(&trial.tool.name) {
            let changes: Vec<bool> = trial
                .observation
                .effects
                .iter()
                .flat_map(|effect| &effect.changes)
                .map(|change| change.bookkeeping)
                .collect();
            memory.settle_reader(&trial.tool.name, are_fit_for_a_probe(&trial.calls), &changes);
        } else if !are_fit_for_a_probe(&trial.calls) {
            memory.settle_reader(&trial.tool.name, false, &[]);
        }
    }
}

impl Memory {
    /// `changes` says of each change that the reader made whether it was bookkeeping.
    pub fn settle_reader(&mut self, name: &str, is_fit: bool, changes: &[bool]) {
        if is_fit && changes.iter().all(|bookkeeping| *bookkeeping) {
            self.asking_writes |= !changes.is_empty();
            self.trusted.insert(name.into());
        } else {
            self.readers.retain(|reader| reader != name);
        }
    }
}

pub fn are_fit_for_a_probe(calls: &[Call]) -> bool {
    let is_fit = |call: &Call| {
        call.success().is_some_and(|raw| raw.len() <= READER_BYTES)
            && call.duration <= READER_TIME
            && !call.asked_person
    };
    calls.iter().all(is_fit) && calls.last().is_some_and(|last| unflagged::is_usable(last, false))
}
