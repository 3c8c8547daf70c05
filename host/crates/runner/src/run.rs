//! One scenario that was run.

use std::path::PathBuf;

use hookproof_model::{Scenario, Step};
use hookproof_observe::Probes;
use serde_json::json;

use super::readers::Learned;
use super::recorder::Recorder;
use super::sequence::First;
use super::watching::Watching;

/// A scenario that was run, with what it takes to run it again.
pub struct Run {
    pub tool: String,
    pub scenario: Scenario,
    pub recorder: Recorder,
    /// The tool whose `stateProbe` applies.
    pub watched_as: String,
    pub readers: Vec<String>,
    /// The paths in its arguments.
    pub paths: Vec<PathBuf>,
    pub first: Option<First>,
}

pub struct Completed {
    /// Names the run for its experiments.
    pub id: usize,
    pub recorder: Recorder,
    pub first: Option<First>,
}

impl Run {
    pub fn has_setup(&self) -> bool {
        self.scenario.steps.iter().any(Step::is_setup)
    }

    pub fn watching<'a>(
        &'a self,
        probes: &'a Probes,
        learned: &'a Learned,
        asks_the_server: bool,
    ) -> Watching<'a> {
        Watching {
            probes,
            choice: probes.for_tool(&self.watched_as),
            paths: &self.paths,
            readers: asks_the_server
                .then(|| self.readers.iter().map(|name| probes.reader(name, &json!({}))).collect()),
            dropped: &learned.dropped,
            noise: learned.noise_for(&self.tool),
        }
    }
}
