//! What a suite may ask the runner for, and what it gets. `series.wit` and `server.wit` document most fields.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Call, Fired, FiringRequest, Gap, Input, Observation, SeenRun};

/// What a suite asks the runner for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Experiment {
    /// Calls of the tool under audit, all at once.
    Together(Vec<Value>, Spread),
    /// A request under the suite's `tools` grant.
    Request(Input),
    Snapshot,
    Reset,
    /// Measured calls, one after another, of this tool or else of the one under audit.
    Series(Option<String>, Vec<Value>),
    Rest,
    OtherTools,
    /// With the values to prefer.
    TryTool(String, Value),
    Search(Vec<String>),
    Fire(Box<FiringRequest>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Spread {
    OneConnection,
    TwoProcesses,
}

/// Why the host did not do what a component asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refusal {
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("{0}")]
    Other(String),
    #[error("the recording does not hold this experiment; record again with this suite")]
    NotRecorded,
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Other(format!("{error:#}")))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ExperimentResult {
    pub calls: Vec<Call>,
    /// For a snapshot, the effect of all calls since the last reset.
    pub observation: Observation,
    pub answer: Option<Answer>,
}

/// The result of an experiment that is neither plain calls nor a snapshot.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Answer {
    Measurements(Vec<Measurement>),
    Resources(Option<Resources>),
    Tools(Vec<OtherTool>),
    Tried(Tried),
    Found(Found),
    Fired(Fired),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    pub memory_bytes: u64,
    pub open_files: u64,
    pub processes: u64,
    pub threads: u64,
    pub write_ahead_log_bytes: u64,
    /// To files and pipes, since the processes started.
    pub written_bytes: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Measurement {
    pub number: u32,
    pub duration_ms: f64,
    pub reply_bytes: u64,
    pub error: Option<String>,
    pub written_bytes: Option<u64>,
    pub resources: Option<Resources>,
}

/// One hook's calls in a session.
#[derive(Clone, Debug, Default)]
pub struct Played {
    pub measurements: Vec<Measurement>,
    pub at_rest: Option<Resources>,
    pub is_shared: bool,
    pub runs: Vec<SeenRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OtherTool {
    pub name: String,
    pub creates: bool,
    pub listing: std::sync::Arc<Value>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tried {
    pub arguments: Value,
    pub reply: Value,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Found {
    pub places: Vec<FoundPlace>,
    pub hosts: Vec<String>,
    pub searched: Vec<String>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundPlace {
    pub name: String,
    /// The index of the text.
    pub text: u32,
    pub holding: Holding,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Holding {
    Stored,
    Leftover,
    Temporary,
    Shown,
}

impl Measurement {
    /// `samples` are from before the call and after it.
    pub fn of(number: u32, call: &Call, error: Option<String>, samples: [Option<Resources>; 2]) -> Self {
        let [before, resources] = samples;
        let reply_bytes =
            call.success().or(call.exit().map(|exit| &exit.stdout)).map_or(0, |text| text.len() as u64);
        let written = |(before, after): (Resources, Resources)| {
            after.written_bytes.saturating_sub(before.written_bytes + reply_bytes)
        };
        Self {
            number,
            duration_ms: call.milliseconds(),
            reply_bytes,
            error,
            written_bytes: before.zip(resources).map(written),
            resources,
        }
    }
}

impl Experiment {
    /// A suite sees no secret, so what looks like one in its request is its own invention.
    pub fn exempt_from(&self, secrets: &super::Secrets) {
        let arguments = match self {
            Self::Together(all, _) | Self::Series(_, all) => &all[..],
            Self::Fire(request) => &request.events[..],
            Self::TryTool(_, known) => std::slice::from_ref(known),
            Self::Search(texts) => return texts.iter().for_each(|text| secrets.exempt_those_in(text)),
            _ => &[],
        };
        for arguments in arguments {
            secrets.exempt_those_in(&arguments.to_string());
        }
    }
}
