//! Answers a suite's experiments from a recording.

use async_trait::async_trait;
use hookproof_analysis as analysis;
use hookproof_model::recording::Entry;
use hookproof_model::{Experiment, ExperimentResult, Experiments, Refusal, View};
use parking_lot::Mutex;

use super::recorder::Recorder;

/// An outcome depends on the experiments before it, so a suite must ask for its own in their order.
pub struct Replay {
    recorder: Recorder,
    suite: String,
    /// The entry from which the next one is looked for.
    next: Mutex<usize>,
}

impl Replay {
    pub fn new(recorder: &Recorder, suite: &str) -> Self {
        Self { recorder: recorder.clone(), suite: suite.into(), next: Mutex::default() }
    }
}

#[async_trait]
impl Experiments for Replay {
    async fn run(&self, experiment: Experiment) -> Result<ExperimentResult, Refusal> {
        experiment.exempt_from(self.recorder.secrets());
        let (recording, mut next) = (self.recorder.lock(), self.next.lock());
        if let Some(index) = recording.made_for_another_suite(&experiment, &self.suite) {
            return analysis::experiment(&recording, index);
        }
        let own = recording.entries.iter().enumerate().skip(*next).find_map(|(index, entry)| match entry {
            Entry::Experiment { suite, request } if *suite == self.suite => Some((index, request)),
            _ => None,
        });
        let (index, _) = own.filter(|(_, request)| **request == experiment).ok_or(Refusal::NotRecorded)?;
        *next = index + 1;
        analysis::experiment(&recording, index)
    }

    async fn view(&self) -> View {
        View::default()
    }
}
