//! One tool's part of a report.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{AddedCall, Finding, Place, Timing};
use crate::setup::SetupCall;
use crate::{HookTrace, Verdict};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ToolReport {
    pub tool: String,
    /// The weighted mean of the suites' scores.
    pub score: u32,
    /// Every call that was made to audit it, those of experiments included.
    #[serde(default)]
    pub calls: u32,
    /// Whether some call gave a result that is no error.
    #[serde(default)]
    pub replied: bool,
    /// The arguments of the timed calls.
    #[serde(default)]
    pub args: Value,
    /// The start of the first reply, if the arguments were made up. It shows whether they were understood.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// The calls that were made first. With `args`, they can be pasted into `probes`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<SetupCall>,
    pub suite_results: Vec<SuiteResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub state: Option<StateReport>,
    /// Absent if the tool was not called, or its server was not traced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<TraceReport>,
    /// Absent if the tool was not called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// A short hash of each part of the tool's definition, so that a baseline can tell what changed.
    #[serde(default)]
    pub definition: Arc<BTreeMap<String, String>>,
    /// For a mod's tool, the `$` methods that it used.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub touched: Vec<String>,
    /// With `--event`, the settings that would hook up a tool that fits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Value>,
}

impl ToolReport {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.suite_results.iter().flat_map(|result| &result.evidence)
    }

    pub fn verdict(&self) -> Verdict {
        self.suite_results.iter().map(|result| result.verdict).max().unwrap_or_default()
    }

    pub fn result(&self, suite: &str) -> Option<&SuiteResult> {
        self.suite_results.iter().find(|result| result.suite == suite)
    }

    /// What the suites say of it in words, each with the suite's name.
    pub fn summaries(&self) -> impl Iterator<Item = (&str, String)> {
        self.suite_results
            .iter()
            .filter_map(|result| Some((&*result.suite, result.details.get("summary").as_str()?.into())))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SuiteResult {
    pub suite: String,
    /// That of the worst finding.
    pub verdict: Verdict,
    pub score: u32,
    /// The codes of `evidence`, each once.
    pub findings: Vec<String>,
    /// The suite's measurements.
    #[serde(default)]
    #[schemars(with = "Map<String, Value>")]
    pub details: Details,
    #[serde(default)]
    pub evidence: Vec<Finding>,
    /// The calls that the suite had made, beside those that every suite judges.
    #[serde(default, rename = "addedCalls", skip_serializing_if = "Vec::is_empty")]
    pub added_calls: Vec<AddedCall>,
}

/// A JSON object. It is kept as text, since as a tree it would be the largest part of a report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Map<String, Value>", into = "Map<String, Value>")]
pub struct Details(Box<str>);

impl Details {
    pub fn parsed(&self) -> Map<String, Value> {
        match crate::json::parse(&self.0) {
            Ok(Value::Object(members)) => members,
            _ => Map::new(),
        }
    }

    /// `null` if there is no such member.
    pub fn get(&self, key: &str) -> Value {
        self.parsed().remove(key).unwrap_or_default()
    }
}

impl From<Map<String, Value>> for Details {
    fn from(members: Map<String, Value>) -> Self {
        Self(Value::from(members).to_string().into())
    }
}

impl From<Details> for Map<String, Value> {
    fn from(details: Details) -> Self {
        details.parsed()
    }
}

impl SuiteResult {
    /// What the suite saw, as labels and texts for people.
    pub fn facts(&self) -> Vec<(String, String)> {
        let fact = |fact: &Value| Some((fact[0].as_str()?.into(), fact[1].as_str()?.into()));
        self.details.get("facts").as_array().into_iter().flatten().filter_map(fact).collect()
    }

    pub fn new(suite: &str, evidence: Vec<Finding>, details: Map<String, Value>) -> Self {
        let verdict = evidence.iter().map(|finding| finding.verdict).max().unwrap_or_default();
        Self {
            suite: suite.into(),
            verdict,
            score: verdict.points(),
            findings: Finding::codes(&evidence),
            details: details.into(),
            evidence,
            added_calls: Vec::new(),
        }
    }
}

/// What was watched while the tool was called, and what changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StateReport {
    pub observed: Vec<String>,
    /// Why a change could have gone unseen.
    pub gaps: Vec<String>,
    pub first_call: Changes,
    /// Of the second call; if that changed nothing, of the later ones.
    pub repeat: Changes,
}

impl StateReport {
    pub fn steps(&self) -> [(&'static str, &Changes); 2] {
        [("first call", &self.first_call), ("a repeat", &self.repeat)]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changes {
    /// The first few.
    pub shown: Vec<StateChange>,
    /// Up to 1,000.
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StateChange {
    #[serde(flatten)]
    pub place: Place,
    pub bookkeeping: bool,
}

/// What the server and its children did during the tool's calls. Each list holds up to 100 items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TraceReport {
    /// Written, created, deleted or changed in their attributes.
    pub files: Vec<String>,
    /// Opened or used.
    pub connections: Vec<String>,
    pub programs: Vec<String>,
}

impl TraceReport {
    pub fn of(trace: &HookTrace) -> Self {
        let listed = |done: &BTreeSet<String>, refused: &BTreeSet<String>| {
            done.iter()
                .cloned()
                .chain(refused.iter().map(|item| format!("{item} (refused)")))
                .take(100)
                .collect()
        };
        Self {
            files: listed(&trace.wrote, &trace.refused_writes),
            connections: listed(&trace.connected, &trace.refused_connections),
            programs: listed(&trace.programs, &BTreeSet::new()),
        }
    }

    /// The lists that are not empty, each with its verb.
    pub fn lists(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let all = [("wrote", &self.files), ("connected to", &self.connections), ("ran", &self.programs)];
        all.into_iter().filter(|(_, items)| !items.is_empty())
    }
}
