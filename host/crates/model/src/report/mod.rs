//! The report value. Its JSON form is a public format: fields may be added, never changed.
//! Doc comments here become the published JSON Schema.

mod added;
mod cases;
mod finding;
mod history;
mod hooks;
mod session;
mod subject;
mod timing;
mod tool;

use std::collections::BTreeMap;

pub use added::AddedCall;
pub use cases::{CaseReport, HookRunReport, NotFired, Printed, TestReport, TestSummary};
pub use finding::{Finding, Place};
pub use history::{Counts, Day, HistoryReport, PastHook};
pub use hooks::{EventWait, Firing, HookReport, HooksReport, HooksSummary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use session::{SessionHook, SessionReport, SessionSummary, Stopped, Turn};
pub use subject::{Listed, Report, Subject};
pub use timing::Timing;
pub use tool::{Changes, StateChange, StateReport, SuiteResult, ToolReport, TraceReport};

use super::{Rule, Verdict};

pub const SCHEMA_VERSION: u32 = 1;

/// The audit of one server or mod.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    #[serde(flatten)]
    pub run: Run,
    pub server: String,
    /// The mean of the tools' scores.
    pub aggregate_score: u32,
    pub summary: Summary,
    /// In the server's order.
    pub tool_reports: Vec<ToolReport>,
    /// The file that names the server, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// By tool, its line in `source`. The empty name has the server's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lines: BTreeMap<String, usize>,
    /// The event that the tools were judged for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    /// For a mod: the Claude Code that ran it, and what else it adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub about: Vec<String>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

/// What every report starts with.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Absent from a report of mcp-hook-conformance.
    #[serde(default)]
    pub schema_version: u32,
    #[serde(default)]
    pub hookproof_version: String,
    /// RFC 3339.
    #[serde(default)]
    pub generated_at: String,
    /// The name of the project's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Whether the server ran under `--isolate`.
    #[serde(default, skip_serializing_if = "is_false")]
    pub isolated: bool,
    /// Why there was no sandbox, if the default one could not be had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_sandboxed: Option<String>,
    /// The real files and stores that were changed, by what changed them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub really_changed: Vec<Named>,
    /// The real files that got a token which a server rotated in its sandbox.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_credentials: Vec<String>,
    /// Why the server's processes were not traced, if they run on this machine and were not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub not_traced: Option<String>,
    /// Whether the audit was stopped, so that some tools, hooks or cases have no verdict.
    #[serde(default, skip_serializing_if = "is_false")]
    pub interrupted: bool,
}

impl Run {
    pub fn now() -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            hookproof_version: env!("CARGO_PKG_VERSION").into(),
            generated_at: format!("{:.3}", jiff::Timestamp::now()),
            ..Self::default()
        }
    }
}

/// What every report ends with.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Appendix {
    /// The meaning of each code that the report uses.
    #[serde(default)]
    pub rules: BTreeMap<String, Rule>,
    /// The suites and probes that ran.
    #[serde(default)]
    pub components: Vec<ComponentUse>,
    /// The user's suites that judged nothing, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suites_not_run: Vec<Named>,
    /// The `ignore` entries that matched no finding.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unused_ignores: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
}

/// How the audit differs from its baseline. The findings that are not new have `known`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Comparison {
    /// When the baseline was made.
    pub generated_at: String,
    /// The codes that are gone.
    pub fixed: Vec<Named>,
    /// Tools or hooks that came, and that went.
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The hooks that could block, and that went, fire less or give up sooner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_guards: Vec<String>,
    /// The parts of a tool's definition that changed.
    pub changed: Vec<Named>,
    /// Your components that came or went, or whose hash or grants changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_components: Vec<Named>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    /// A tool or a hook.
    pub name: String,
    pub what: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ComponentUse {
    pub name: String,
    /// `suite` or `probe`.
    pub kind: String,
    pub builtin: bool,
    pub sha256: String,
    /// What it was granted, by kind of grant.
    pub grants: BTreeMap<String, Vec<String>>,
}

/// Counts the suite results of all tools, or the hooks, by verdict.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub pass: usize,
    pub warn: usize,
    pub fail: usize,
    pub indeterminate: usize,
    /// Findings that an `ignore` entry keeps from deciding the exit code.
    #[serde(default)]
    pub ignored: usize,
}

impl FromIterator<Verdict> for Tally {
    fn from_iter<I: IntoIterator<Item = Verdict>>(verdicts: I) -> Self {
        let mut tally = Self::default();
        for verdict in verdicts {
            *match verdict {
                Verdict::Pass => &mut tally.pass,
                Verdict::Warn => &mut tally.warn,
                Verdict::Indeterminate => &mut tally.indeterminate,
                Verdict::Fail => &mut tally.fail,
            } += 1;
        }
        tally
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub total_tools: usize,
    #[serde(flatten)]
    pub tally: Tally,
}

fn is_false(value: &bool) -> bool {
    !value
}
