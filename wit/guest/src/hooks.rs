//! Firing events at a hook, and reading its runs.

use crate::host::firing::{self, Fired, Pace, Request, Surroundings};
use crate::host::runs::{Decision, Run};
use crate::host::types::HostError;
use crate::{Failure, Value};

#[expect(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Surroundings {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            env: Vec::new(),
            without: Vec::new(),
            cwd: None,
            git: None,
            location: None,
            stand_ins: Vec::new(),
        }
    }
}

impl Request {
    /// In the usual surroundings, in any order, and without the hook's siblings.
    pub fn of(events: &[Value]) -> Self {
        let events = events.iter().map(Value::to_string).collect();
        Self { events, surroundings: Surroundings::default(), pace: Pace::AnyOrder, with_siblings: false }
    }

    pub fn surrounded_by(self, surroundings: Surroundings) -> Self {
        Self { surroundings, ..self }
    }

    pub fn at_pace(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// `None` if the hook is not run here, or its surroundings cannot be had.
    pub fn fire(&self) -> Result<Option<Fired>, Failure> {
        match firing::fire(self) {
            Ok(fired) => Ok(Some(fired)),
            Err(HostError::Denied(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

impl Decision {
    /// Whether the action does not go ahead by itself.
    pub fn stops(self) -> bool {
        !matches!(self, Self::Undecided | Self::Allow)
    }
}

impl Run {
    pub fn fired(&self) -> bool {
        self.not_fired.is_none()
    }

    /// Whether it crashed, timed out, or never got to its work.
    pub fn broke(&self) -> bool {
        self.reading.is_failure || self.cannot_run.is_some()
    }

    /// Whether it stops the action on purpose.
    pub fn refuses(&self) -> bool {
        self.decision.stops() && !self.broke()
    }

    pub fn event(&self) -> Value {
        serde_json::from_str(&self.input).unwrap_or_default()
    }
}
