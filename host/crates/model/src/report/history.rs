//! The report of `hookproof history`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Appendix, Finding, Run, SessionSummary};
use crate::Verdict;

/// What a project's hooks did in past sessions, by Claude Code's own records.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryReport {
    #[serde(flatten)]
    pub run: Run,
    /// The folders or files that were read.
    pub searched: Vec<String>,
    /// RFC 3339. Earlier records were left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    pub summary: SessionSummary,
    pub sessions: usize,
    /// The lines that are cut off, too long, or about hooks in an unknown form.
    pub skipped_lines: usize,
    /// The records of hooks that the project no longer has.
    pub records_of_removed_hooks: usize,
    pub by_day: Vec<Day>,
    /// Today's hooks.
    pub hooks: Vec<PastHook>,
    /// For each event, the records that name no hook, or fit several.
    pub events: Vec<PastHook>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

/// What the records add up to. A silent success leaves none, but on Stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub failures: usize,
    pub timeouts: usize,
    pub refusals: usize,
    pub total_ms: f64,
    pub context_chars: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Day {
    /// In UTC, such as 2026-03-31.
    pub day: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastHook {
    pub name: String,
    pub event: String,
    /// Or its URL, or its tool. Empty under `events`, as is `source`.
    pub command: String,
    pub source: String,
    pub line: usize,
    #[serde(flatten)]
    pub counts: Counts,
    /// The days with a record.
    pub by_day: Vec<Day>,
    /// Its figures in a few words.
    pub outlook: String,
    /// INDETERMINATE if it has no record.
    pub verdict: Verdict,
    /// The codes of `evidence`, each once.
    pub findings: Vec<String>,
    pub evidence: Vec<Finding>,
}

impl PastHook {
    pub fn full_name(&self) -> String {
        format!("{} {}", self.event, self.name)
    }
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.failures += other.failures;
        self.timeouts += other.timeouts;
        self.refusals += other.refusals;
        self.total_ms += other.total_ms;
        self.context_chars += other.context_chars;
    }
}
