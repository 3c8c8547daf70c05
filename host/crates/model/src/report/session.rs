//! The report of `hookproof session`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Appendix, Finding, Run, Tally};
use crate::{HookKind, Verdict};

/// What a project's hooks cost over a whole session.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionReport {
    #[serde(flatten)]
    pub run: Run,
    /// The release of Claude Code whose rules were applied.
    pub client_version: String,
    /// Absent for a made-up session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// The transcript's lines that are of another type, cut off, or too long.
    pub skipped_lines: usize,
    pub summary: SessionSummary,
    pub turns: usize,
    /// How long the person waits in all. An event's hooks run at once, so its slowest counts.
    pub wait_ms: f64,
    /// What is added to Claude's context in all.
    pub context_chars: usize,
    /// An estimate: one for every four bytes of UTF-8.
    pub context_tokens: usize,
    /// The session's start is part of the first turn, and its end of the last.
    pub by_turn: Vec<Turn>,
    pub hooks: Vec<SessionHook>,
    #[serde(flatten)]
    pub appendix: Appendix,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary {
    pub total_hooks: usize,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    pub wait_ms: f64,
    pub context_chars: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionHook {
    /// Its script, its URL or its tool.
    pub name: String,
    pub source: String,
    pub line: usize,
    #[serde(rename = "type")]
    pub kind: HookKind,
    pub event: String,
    pub calls: usize,
    /// The calls that failed or timed out, or whose result reads as an error.
    pub failures: usize,
    pub total_ms: f64,
    pub p95_ms: f64,
    pub context_chars: usize,
    pub context_tokens: usize,
    /// How many calls ended in each of its own decisions.
    pub decisions: BTreeMap<String, usize>,
    /// The first 50 events that it refused.
    pub stopped: Vec<Stopped>,
    /// Its figures in a few words.
    pub outlook: String,
    pub verdict: Verdict,
    /// The codes of `evidence`, each once.
    pub findings: Vec<String>,
    pub evidence: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stopped {
    /// From 1.
    pub turn: usize,
    /// Such as the tool and its command. Tokens of known shapes are masked.
    pub what: String,
    pub reason: String,
}

impl SessionHook {
    pub fn full_name(&self) -> String {
        format!("{} {}", self.event, self.name).trim().into()
    }

    pub fn refusals(&self) -> usize {
        ["deny", "block"]
            .iter()
            .filter_map(|decision| self.decisions.get(*decision))
            .fold(0, |sum, count| sum.saturating_add(*count))
    }
}
