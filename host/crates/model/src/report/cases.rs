//! The report of `hookproof test`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Appendix, Finding, Run, Tally};
use crate::{Decision, EventOutcome, HookKind, Verdict};

/// A project's own cases, run through its hooks.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestReport {
    #[serde(flatten)]
    pub run: Run,
    /// The release of Claude Code whose rules were applied.
    pub client_version: String,
    pub summary: TestSummary,
    /// In the order of their files.
    pub cases: Vec<CaseReport>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestSummary {
    pub total_cases: usize,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CaseReport {
    pub name: String,
    /// The test file.
    pub source: String,
    pub line: usize,
    pub event: String,
    /// The fields that its last step lays over a sample of the event. Long texts are cut.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub input: Value,
    pub verdict: Verdict,
    /// The codes of `evidence`, each once.
    pub findings: Vec<String>,
    pub evidence: Vec<Finding>,
    pub outcome: EventOutcome,
    /// The outcome in a few words.
    pub outlook: String,
    /// How long the person would wait.
    pub ms: f64,
    /// Those that fired, in the order of finishing.
    pub hooks: Vec<HookRunReport>,
    /// The event's other hooks. Only with `-v`, and from `try`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_fired: Vec<NotFired>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct NotFired {
    pub name: String,
    pub source: String,
    pub line: usize,
    pub why: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HookRunReport {
    /// Its script, its URL or its tool.
    pub name: String,
    pub source: String,
    pub line: usize,
    #[serde(rename = "type")]
    pub kind: HookKind,
    pub ms: f64,
    /// Such as "exit code 2".
    pub ending: String,
    /// Its own, before the hooks' results are merged.
    pub decision: Decision,
    /// Only with `-v`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub printed: Option<Printed>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Printed {
    pub input: Value,
    pub output: String,
    pub stderr: String,
}
