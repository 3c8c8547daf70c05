//! A recording that is still being written, shared with whoever judges it.

use std::sync::Arc;

use hookproof_model::recording::Entry;
use hookproof_model::{Case, Console, Gap, Recording, Secrets};
use parking_lot::{Mutex, MutexGuard};

#[derive(Clone)]
pub struct Recorder {
    recording: Arc<Mutex<Recording>>,
    console: Arc<dyn Console>,
}

impl Recorder {
    pub fn new(case: Case, console: &Arc<dyn Console>) -> Self {
        Self::of(Recording::new(case.masked(console.secrets())), console)
    }

    pub fn of(recording: Recording, console: &Arc<dyn Console>) -> Self {
        Self { recording: Arc::new(Mutex::new(recording)), console: console.clone() }
    }

    pub fn lock(&self) -> MutexGuard<'_, Recording> {
        self.recording.lock()
    }

    pub fn secrets(&self) -> &Secrets {
        self.console.secrets()
    }

    pub fn push(&self, entry: Entry) {
        self.lock().push(entry, self.console.secrets());
    }

    pub fn extend(&self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.push(entry));
    }

    pub fn amend(&self, entries: impl IntoIterator<Item = Entry>) {
        entries.into_iter().for_each(|entry| self.lock().amend(entry, self.console.secrets()));
    }

    pub fn gaps(&self) -> Vec<Gap> {
        let gap = |entry: &Entry| if let Entry::Gap(gap) = entry { Some(gap.clone()) } else { None };
        self.lock().entries.iter().filter_map(gap).collect()
    }
}
