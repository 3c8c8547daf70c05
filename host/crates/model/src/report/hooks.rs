//! The report of `hookproof hooks`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Appendix, Finding, Run, Tally, ToolReport, is_false};
use crate::{HookKind, Verdict};

/// The audit of the hooks of a project or a plugin.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HooksReport {
    #[serde(flatten)]
    pub run: Run,
    /// The release of Claude Code whose rules were applied.
    pub client_version: String,
    /// Whether the hooks of every type were taken in.
    #[serde(default, skip_serializing_if = "is_false")]
    pub all_types: bool,
    /// Otherwise, those that `--type` named. Without either, it is `mcp_tool`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<HookKind>,
    /// Whether `--static` kept all hooks from being run.
    #[serde(default, skip_serializing_if = "is_false")]
    pub only_files: bool,
    pub summary: HooksSummary,
    pub hooks: Vec<HookReport>,
    /// The plugins whose mods were left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mods: Vec<String>,
    /// With no hook: where they were looked for, and the servers of `.mcp.json`, which `check` can audit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searched: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    /// How long the person waits on each event.
    pub events: Vec<EventWait>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HooksSummary {
    pub total_hooks: usize,
    /// The hooks of other types that `--type` left out.
    pub other_hooks: usize,
    /// Those that `--event`, `--tool` and `toolFilter` left out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub filtered_hooks: usize,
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
    /// What decides, beside the matcher, how much it can stop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub firing: Option<Firing>,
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
    /// How often it was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<u32>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Firing {
    #[serde(default, rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    pub timeout_ms: f64,
    #[serde(default, skip_serializing_if = "is_false")]
    pub blocks_on_failure: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub once: bool,
    /// Whether it belongs to a skill, a command or an agent.
    #[serde(default, skip_serializing_if = "is_false")]
    pub only_while_active: bool,
    /// A short hash of its command, URL, prompt or `input`.
    pub action: String,
}

impl Firing {
    /// Whether it does the same as `before`, on no fewer events, and gives up no sooner.
    pub fn covers(&self, before: &Self) -> bool {
        self.action == before.action
            && (self.condition.is_none() || self.condition == before.condition)
            && self.timeout_ms >= before.timeout_ms
            && self.blocks_on_failure >= before.blocks_on_failure
            && self.once <= before.once
            && self.only_while_active <= before.only_while_active
    }
}

impl HooksReport {
    pub fn takes_in(&self, kind: HookKind) -> bool {
        self.all_types || self.types.contains(&kind) || (self.types.is_empty() && kind == HookKind::McpTool)
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_that_fires_less_or_gives_up_sooner_does_not_cover_its_old_self() {
        let guard = || Firing { timeout_ms: 5000.0, blocks_on_failure: true, ..Firing::default() };
        for weaker in [
            Firing { condition: Some("Bash(ls *)".into()), ..guard() },
            Firing { timeout_ms: 100.0, ..guard() },
            Firing { blocks_on_failure: false, ..guard() },
            Firing { once: true, ..guard() },
            Firing { only_while_active: true, ..guard() },
        ] {
            assert!(!weaker.covers(&guard()) && guard().covers(&weaker), "{weaker:?}");
        }
        assert!(!Firing { action: "other".into(), ..guard() }.covers(&guard()));
    }
}
