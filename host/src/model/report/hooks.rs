//! The report of `hookproof hooks`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Appendix, Finding, Run, Tally, ToolReport, is_false};
use crate::model::{HookKind, Verdict};

/// The audit of the hooks of a project or a plugin.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HooksReport {
    #[serde(flatten)]
    pub run: Run,
    /// The release of Claude Code whose rules were applied.
    pub client_version: String,
    /// Whether `--all` took in the hooks of every type, and not only `mcp_tool` ones.
    #[serde(default, skip_serializing_if = "is_false")]
    pub all_types: bool,
    /// Whether `--static` kept all hooks from being run.
    #[serde(default, skip_serializing_if = "is_false")]
    pub only_files: bool,
    pub summary: HooksSummary,
    pub hooks: Vec<HookReport>,
    /// How long the person waits on each event.
    pub events: Vec<EventWait>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HooksSummary {
    pub total_hooks: usize,
    /// The hooks of other types that are left out without `--all`.
    pub other_hooks: usize,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HookReport {
    /// The file that holds the hook: relative to the working directory if it lies below that.
    pub source: String,
    pub line: usize,
    pub event: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    #[serde(default, rename = "type")]
    pub kind: HookKind,
    /// Empty for another type than `mcp_tool`.
    pub server: String,
    /// For another type, a short name that `--tool`, `probes` and `ignore` know it by.
    pub tool: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, rename = "async", skip_serializing_if = "is_false")]
    pub is_async: bool,
    /// The arguments that Claude Code would send for a sample event.
    pub input: Value,
    /// That of the worst finding.
    pub verdict: Verdict,
    /// What will happen, in plain words.
    pub outlook: String,
    /// The codes of `evidence`, each once.
    pub findings: Vec<String>,
    /// On the wiring and from the suites, together.
    pub evidence: Vec<Finding>,
    /// Null if the tool was not audited.
    pub tool_report: Option<ToolReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventWait {
    pub event: String,
    /// How many of its hooks can fire.
    pub hooks: usize,
    /// How many of those were timed.
    pub measured: usize,
    /// The slowest hook's median, since an event's hooks run at once. No hook counts for more than its timeout.
    pub usual_ms: Option<f64>,
    /// The slowest call, the first included.
    pub worst_ms: Option<f64>,
}
