//! All that happened to one tool, in order. It holds no handle and no secret, so it can be saved
//! and judged again. Its JSON form is a public format: fields may be added, never changed.

mod mask;
mod snapshot;

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use snapshot::{Content, Delta, Moment, Part, Reads, SnapshotSet, SourceInfo};

use super::setup::SetupCall;
use super::{Answer, Call, Case, Change, Experiment, Gap, Input, Outcome, Refusal};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    pub case: Case,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    /// The scenario ended before the tool's first call.
    NotCalled(NotCalled),
    /// Whether the server's processes are traced.
    Traced(bool),
    /// From here on, the source is part of each snapshot.
    Source(SourceInfo),
    Call {
        purpose: Purpose,
        input: Input,
        call: Call,
    },
    /// How the tool was set up and called, with the references to replies as they were written.
    Plan {
        setup: Vec<SetupCall>,
        args: Value,
    },
    /// Seen since the last snapshot.
    Trace(TraceEvent),
    Snapshot(SnapshotSet),
    Gap(Gap),
    /// Fields that were seen to move with no call, outside this recording.
    Noise(Vec<NoiseMask>),
    /// The label of a reader that was seen to show the server's data, in another recording or before the calls.
    Proven(String),
    /// What was learned of the tool's writes outside this recording.
    Blame(Blame),
    /// The entries up to the next experiment are its outcome.
    Experiment {
        suite: String,
        request: Experiment,
    },
    Refused(Refusal),
    Answer(Answer),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NotCalled {
    NoConsent(String),
    Failed(String),
    /// The tools before it all failed slowly, for this reason.
    Unreachable(Gap),
    /// Why a client would not list the tool.
    Unlisted(String),
    /// It runs only as a task.
    NeedsTasks,
    /// No suite needed calls.
    NotNeeded,
    /// The audit was interrupted before its calls were done.
    Interrupted,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Setup,
    /// Made-up arguments that the tool refused.
    RejectedGuess,
    /// The warm-up and the timed calls.
    Measured,
    /// Another value of an enum, a boolean or an optional path.
    Variant,
    Varied,
    Experiment,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TraceEvent {
    /// A file was written, created, deleted or changed in its attributes, even to equal content.
    Wrote {
        path: String,
        bookkeeping: bool,
    },
    /// The sandbox refused a write.
    WriteRefused {
        path: String,
        bookkeeping: bool,
    },
    /// A connection was opened or used. It is refused if the sandbox has nothing at that address.
    Connected {
        address: String,
        refused: bool,
    },
    Ran(String),
}

/// A source's label, and the place or pattern of places that moves.
pub type NoiseMask = (String, String);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Blame {
    /// What else the first call changed, and what a repeat did.
    pub first: Vec<Change>,
    pub repeat: Vec<Change>,
    pub events: Vec<TraceEvent>,
    /// Stores whose changes in this recording do not come from the calls that they follow.
    pub not_own: Vec<String>,
    /// The calls that it took to find out.
    pub requests: u32,
    /// How long the tool's first call took, if that was made earlier, to try it as a reader.
    pub first_call: Option<Duration>,
}

impl Recording {
    /// The entry of the same events, if their order does not matter and it was another suite that first asked for them.
    pub fn made_for_another_suite(&self, experiment: &Experiment, asking: &str) -> Option<usize> {
        if !matches!(experiment, Experiment::Fire(request) if request.pace == crate::Pace::AnyOrder) {
            return None;
        }
        let first = self.entries.iter().enumerate().find_map(|(index, entry)| match entry {
            Entry::Experiment { suite, request } if request == experiment => Some((index, suite)),
            _ => None,
        });
        first.filter(|(_, suite)| *suite != asking).map(|(index, _)| index)
    }

    pub fn new(case: Case) -> Self {
        Self { case, entries: Vec::new() }
    }

    pub fn not_called(&self) -> Option<&NotCalled> {
        self.entries.iter().find_map(|entry| match entry {
            Entry::NotCalled(why) => Some(why),
            _ => None,
        })
    }

    /// All calls of the tool itself: not those of `setup`, or of a suite's `tools` grant.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Call { purpose, input: Input::Tool { name, .. }, call }
                if *purpose != Purpose::Setup && *name == self.case.tool.name =>
            {
                Some(call)
            }
            _ => None,
        })
    }

    /// How many calls of the tool were only measured or fired by a suite, and so are not among its `calls`.
    pub fn calls_in_series(&self) -> usize {
        let (mut is_own, mut count) = (false, 0);
        for entry in &self.entries {
            match entry {
                Entry::Experiment { request, .. } => is_own = matches!(request, Experiment::Series(None, _)),
                Entry::Answer(Answer::Measurements(calls)) if is_own => count += calls.len(),
                Entry::Answer(Answer::Fired(fired)) => {
                    count += fired.runs.iter().filter(|run| run.call.is_ok()).count()
                }
                _ => {}
            }
        }
        count
    }

    pub fn replies(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Call { call: Call { outcome: Outcome::Replied { raw, .. }, .. }, .. } => Some(&**raw),
            _ => None,
        })
    }

    /// The index of the first entry that belongs to the varied call or to an experiment.
    pub fn end_of_measured(&self) -> usize {
        let is_after = |entry: &Entry| {
            matches!(entry, Entry::Call { purpose: Purpose::Varied, .. } | Entry::Experiment { .. })
        };
        self.entries.iter().position(is_after).unwrap_or(self.entries.len())
    }

    /// Every reply and every file's content, so that equal ones can be stored once.
    pub fn for_each_blob(&mut self, mut visit: impl FnMut(&mut Arc<str>)) {
        for entry in &mut self.entries {
            match entry {
                Entry::Call { call: Call { outcome: Outcome::Replied { raw, .. }, .. }, .. } => visit(raw),
                Entry::Call { call: Call { outcome: Outcome::Exited(exit), .. }, .. } => {
                    visit(&mut exit.stdout)
                }
                Entry::Snapshot(set) => {
                    let deltas = set.parts.iter_mut().flat_map(|part| &mut part.deltas);
                    for content in deltas.flat_map(|delta| [&mut delta.before, &mut delta.after]).flatten() {
                        if let Content::Text(text) = content {
                            visit(text);
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

impl TraceEvent {
    /// The file or the address where it may have changed data.
    pub fn store(&self) -> Option<&str> {
        match self {
            Self::Wrote { path, bookkeeping } | Self::WriteRefused { path, bookkeeping } => {
                (!bookkeeping).then_some(path)
            }
            Self::Connected { address, .. } => Some(address),
            Self::Ran(_) => None,
        }
    }
}
