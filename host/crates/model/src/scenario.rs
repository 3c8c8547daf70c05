//! What the runner is asked to do with one tool, as plain data.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::setup::SetupCall;
use super::{HookContext, HookView, Input, Tool};

#[derive(Clone, Debug)]
pub struct Scenario {
    pub case: Case,
    pub steps: Vec<Step>,
    /// For each call.
    pub deadline: Duration,
}

/// One tool, and what it is judged against.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Case {
    pub tool: Tool,
    pub budget: Budget,
    pub expectations: Expectations,
    pub hook: Option<Box<HookContext>>,
    /// For a hook of a project, if some suite needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<Arc<HookView>>,
    /// Whether hookproof chose some of the arguments' values.
    pub is_guess: bool,
    pub isolated: bool,
    /// A short hash of each part of the tool's definition, from before its secrets were masked.
    pub definition: Arc<BTreeMap<String, String>>,
}

/// What a hook would send to its tool.
#[derive(Clone, Debug)]
pub struct HookInput {
    pub usual: Value,
    /// The same for another prompt.
    pub varied: Value,
}

/// One hook's part in an event. An event's calls are all made at once.
#[derive(Clone, Debug)]
pub struct HookCall {
    /// The index of its target.
    pub target: usize,
    pub input: Input,
    pub deadline: Duration,
}

/// The rare ones are boxed, since each tool of a server keeps a list of these.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// A call that prepares the state. The scenario ends if it fails.
    Setup(Box<SetupCall>),
    /// Calls that prepare the state further, tried in turn until one works. None need do so.
    TrySetup(Vec<SetupCall>),
    /// Has this tool, with these arguments, show the state in each snapshot, if it works.
    Witness(Box<Witness>),
    /// Snapshots with no call between them. All that changes after this is the tool's doing.
    Baseline,
    /// Tries the arguments in turn. The first that work are those of each `Repeat`.
    FirstUsable(Vec<Value>, Option<Box<Corrections>>),
    Repeat,
    /// One call with this value at this JSON pointer, which may make a reader write.
    Variant(String, Box<Value>),
    /// Up to so many calls, each with one name or id that nothing has, and a snapshot after it.
    UnknownNames(usize),
    /// Lets the server finish its work, and takes a snapshot.
    Snapshot,
    /// If the calls changed something, looks for the same change with no call.
    FindNoise,
    /// One call with other arguments, which no cache has seen.
    Varied(Box<Value>),
}

/// One of the server's listing or searching tools, as a way to read a store that cannot be decoded.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub tool: String,
    /// They are tried in turn.
    pub candidates: Vec<Value>,
    /// What the audited tool has stored already. To show one of these is to see the store.
    pub stored: Vec<String>,
}

/// What an error message may change in made-up arguments.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Corrections {
    /// By JSON pointer, a value for each optional property, in case it asks for one.
    pub options: Map<String, Value>,
    /// The values of each enum and boolean, after its JSON pointer.
    pub choices: Vec<(String, Value)>,
    /// The values that were thought of for each open property, after its JSON pointer.
    pub guesses: Vec<(String, Vec<Value>)>,
    /// Whether a value that it names may be a real thing's.
    pub is_harmless: bool,
    /// Whether a flag such as `confirm` may be set.
    pub may_write: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Budget {
    pub p50_ms: f64,
    pub p95_ms: f64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { p50_ms: 30_000.0, p95_ms: 60_000.0 }
    }
}

impl Budget {
    pub fn timeout(&self) -> Duration {
        const YEAR_MS: f64 = 3.2e10;
        Duration::from_secs_f64(self.p95_ms.clamp(0.0, YEAR_MS) / 1000.0)
    }

    /// When a call is cancelled: late enough to say by how much a slow tool missed its budget.
    pub fn deadline(&self) -> Duration {
        self.timeout() + Duration::from_secs(5)
    }
}

/// What the user's config says of the tool.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Expectations {
    pub volatile: Vec<String>,
    pub nondeterministic: bool,
    pub appends: bool,
    /// The files, folders and tables that the config's `bookkeeping` names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bookkeeping: Vec<String>,
}

impl Case {
    pub fn new(tool: Tool) -> Self {
        let (budget, expectations) = Default::default();
        Self {
            definition: tool.fingerprints().into(),
            tool,
            budget,
            expectations,
            hook: None,
            view: None,
            is_guess: false,
            isolated: false,
        }
    }
}

impl Step {
    pub fn is_setup(&self) -> bool {
        matches!(self, Self::Setup(_) | Self::TrySetup(_))
    }

    /// The arguments of every call that it may make, whole or in part.
    pub fn arguments(&self) -> Vec<Value> {
        match self {
            Self::FirstUsable(candidates, _) => candidates.clone(),
            Self::Setup(call) => vec![call.args.clone().into()],
            Self::TrySetup(calls) => calls.iter().map(|call| call.args.clone().into()).collect(),
            Self::Varied(arguments) | Self::Variant(_, arguments) => vec![Value::clone(arguments)],
            _ => Vec::new(),
        }
    }
}

impl Scenario {
    pub fn arguments(&self) -> impl Iterator<Item = Value> {
        self.steps.iter().flat_map(Step::arguments)
    }
}
