//! What the analysis makes of one tool's recording, and all that the suites get to see of it.

use serde_json::Value;

use super::{Call, Case, HookTrace, Observation};

#[derive(Clone, Debug)]
pub struct Facts {
    pub case: Case,
    /// Those of every call in `calls`.
    pub arguments: Value,
    /// The warm-up, then the timed calls.
    pub calls: Vec<Call>,
    pub varied_call: Option<Call>,
    /// Whether some call gave a usable reply.
    pub replied: bool,
    pub observation: Observation,
    /// `None` if the server was not traced.
    pub trace: Option<HookTrace>,
}
